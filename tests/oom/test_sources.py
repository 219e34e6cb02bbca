import numpy as np
import pytest

from workbench import oom
from workbench.oom.sources import _iterate_logistic


def test_the_clock_has_its_known_predictions_and_stationary_state():
    clock = oom.probability_clock()
    ticks = clock.predictions([1] * 4)[:, 0]
    np.testing.assert_allclose(ticks, [0.5477, 0.3986, 0.3079, 0.3695, 0.7313], atol=5e-5)
    np.testing.assert_allclose(clock.stationary_state(), [0.78727, 0.07779, 0.13494], atol=5e-6)


def test_logistic_symbols_follow_the_arcsine_law():
    found = np.bincount(oom.logistic_map().sample(200_000)) / 200_000
    expected = np.diff(2 / np.pi * np.arcsin(np.sqrt(np.linspace(0, 1, 11))))
    np.testing.assert_allclose(found, expected, atol=0.005)


def test_a_logistic_orbit_that_lands_on_zero_goes_on():
    orbit = np.array([0.5, 0.1, 0.2, 0.3])
    _iterate_logistic(orbit)
    np.testing.assert_allclose(orbit, [0.5, 1.0, 0.2, 0.64])


def test_the_switching_hmm_follows_each_regime_in_turn():
    source = oom.switching_hmm(2000)
    x = source.sample(4000)
    assert source.log_likelihood(x[:2000]) == pytest.approx(source.before.log_likelihood(x[:2000]))
    assert source.before.description_accuracy(x[:2000]) == pytest.approx(0.69, abs=0.04)
    assert source.after.description_accuracy(x[2000:]) == pytest.approx(0.69, abs=0.04)
    assert source.before.description_accuracy(x[2000:]) < 0


def test_a_random_hmm_is_stationary_and_of_full_dimension():
    model = oom.random_hmm(5, "abc", seed=2)
    np.testing.assert_allclose(model.start @ model.transition, model.start)
    assert model.to_oom().minimal().m == 5


@pytest.mark.parametrize(
    ("source", "bits"),
    [
        (oom.golden_mean(), 2 / 3),
        (oom.even_process(), 2 / 3),
        (oom.rrxor(), 2 / 3),
        (oom.mess3(), 1.145),
    ],
)
def test_the_standard_processes_are_stationary_and_have_their_entropy_rates(source, bits):
    np.testing.assert_allclose(source.start @ source.transition.sum(axis=0), source.start)
    surprise = source.surprise(source.sample(200_000))
    assert surprise.mean() / np.log(2) == pytest.approx(bits, abs=0.008)


def test_the_standard_processes_keep_their_rules():
    golden, even, xor = (
        "".join(map(str, source.sample(3000)))
        for source in (oom.golden_mean(0.3), oom.even_process(0.3), oom.rrxor())
    )
    assert "00" not in golden and golden.count("0") / 3000 == pytest.approx(0.3 / 1.3, abs=0.02)
    assert {len(run) % 2 for run in even.split("0")[1:-1]} == {0}
    assert even.count("1") / 3000 == pytest.approx(0.6 / 1.3, abs=0.04)
    odd = [{xor[t : t + 3].count("1") % 2 for t in range(k, 2990, 3)} for k in range(3)]
    assert odd.count({0}) == 1
    np.testing.assert_allclose(oom.mess3().transition[0, 1], [0.0425, 0.0675, 0.00375])
