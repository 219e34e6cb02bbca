"""The E-step and the M-step by hand, and a student's smoother in a fit and in the race."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pykalman import KalmanFilter

from workbench import lds

SOURCE = lds.oscillators(3, 2, radius=0.9)
Y = [5, -300] + SOURCE.sample(400) * [1, 100]
# As if it were written down by hand.
START = replace(lds.fit(Y, n_x=3, init="random", max_iter=1).model, learned=None)
NAMES = ("A", "C", "Q", "R", "mean0", "cov0", "offset")


def mine(model, y, inputs=None):
    s = model.smooth(y, inputs=inputs)
    return lds.Statistics.from_states(y, s.mean, s.cov, s.cross, inputs=inputs, model=model)


def assert_same(ours, expected, names=NAMES, rtol=1e-7):
    for name in names:
        assert_allclose(getattr(ours, name), getattr(expected, name), rtol, 1e-8, err_msg=name)


@pytest.mark.parametrize("method", ["em", "steady-state", "asos"])
def test_e_step_gives_the_smoothers_products_in_the_datas_units(method):
    stats, s = lds.e_step(START, Y, method=method, k_lim=150), START.smooth(Y)
    assert_allclose(stats.xx, s.mean.T @ s.mean + s.cov.sum(0), rtol=1e-8)
    assert_allclose(stats.x1x, s.mean[1:].T @ s.mean[:-1] + s.cross.sum(0), rtol=1e-8)
    assert_allclose(stats.yx, (Y - Y.mean(0)).T @ s.mean, rtol=1e-8)
    assert stats.log_likelihood == pytest.approx(START.log_likelihood(Y), rel=1e-10)
    assert_same(stats, mine(START, Y), ("rr", "x1r", "yr", "yy", "first", "last", "centre"))


def test_the_two_halves_make_an_iteration_of_fit():
    by_hand = lds.m_step(lds.e_step(START, Y))
    assert_same(by_hand, lds.fit(Y, init=START, method="em", max_iter=1).model)


def test_the_two_halves_take_pykalmans_step_when_the_offset_is_held():
    theirs = ["transition_matrices", "observation_matrices", "transition_covariance"]
    theirs += ["observation_covariance", "initial_state_mean", "initial_state_covariance"]
    given = {key: getattr(START, name).copy() for key, name in zip(theirs, NAMES, strict=False)}
    peer = KalmanFilter(**given).em(Y - START.offset, n_iter=1, em_vars=theirs)
    ours = lds.m_step(mine(START, Y), model=START, learn=NAMES[:-1])
    for key, name in zip(theirs, NAMES, strict=False):
        assert_allclose(getattr(ours, name), getattr(peer, key), rtol=1e-7, atol=1e-9)


def test_statistics_of_series_at_different_levels_add():
    parts = [pd.DataFrame(y, columns=["a", "b"]) for y in (Y[:150], Y[150:] + 3)]
    model = lds.m_step(sum(mine(START, y) for y in parts))
    assert_same(model, lds.m_step(lds.e_step(START, parts)))
    assert model.columns == ("a", "b")


def gappy():
    y = Y.copy()
    y[::9, 0] = y[50:60] = np.nan
    return y


@pytest.mark.parametrize(
    ("y", "arguments"),
    [
        (Y, {}),
        (Y + 1e7, {"accelerate": True}),
        ([Y[:100], Y[100:]], {"init": START}),
        (gappy(), {}),
        (Y, {"inputs": 50 + lds.random_inputs(400, 2)}),
    ],
    ids=["plain", "far from zero", "several", "gaps", "inputs"],
)
def test_a_smoother_alone_gives_the_fit_of_textbook_em(y, arguments):
    ours, em = (lds.fit(y, n_x=3, method=m, max_iter=8, **arguments) for m in (mine, "em"))
    assert ours.log_likelihood == pytest.approx(em.log_likelihood, rel=1e-8)
    assert_same(ours.model, em.model, rtol=1e-4)
    again = lds.fit(y, inputs=arguments.get("inputs"), **ours.settings)
    assert (again.method, again.log_likelihood) == ("mine", ours.log_likelihood)


def test_own_lanes_race_and_a_broken_one_says_what_was_expected():
    def transposed(model, y):
        s = model.smooth(y)
        return lds.Statistics.from_states(y, s.mean.T, s.cov, s.cross)

    extra = {
        "mine": mine,
        "raises": lambda model, y: 1 / 0,
        "array": lambda model, y: y,
        "short": lambda model, y: mine(model, y[1:]),
        "transposed": transposed,
    }
    race = lds.Race(Y, n_x=3, extra=extra)
    for _ in range(3):
        list(race.step())
    lanes = {lane.label: lane for lane in race.lanes}
    assert [lane.iteration for lane in race.lanes] == [3, 3, 3, 3, 0, 0, 0, 0]
    assert_same(lanes["mine"].model, lanes["EM"].model)
    assert lanes["mine"].seconds > 0 and "mine" in set(race.history["method"])
    assert "ZeroDivisionError" in lanes["raises"].failure
    assert "returned ndarray. Expected: e_step(model, y)" in lanes["array"].failure
    assert "Expected: (400, 2, 3, 0)" in lanes["short"].failure
    assert "mean must have the shape (T, N_x) = (400, 3)" in lanes["transposed"].failure


@pytest.mark.parametrize("extra", [{"em": mine}, {"EM": mine}, {"a": 1}, [mine], mine])
def test_a_bad_extra_is_refused(extra):
    with pytest.raises(ValueError, match="extra"):
        lds.Race(Y, n_x=2, extra=extra)


def test_wrong_statistics_end_a_fit_with_advice_and_keep_the_best_model():
    def wrong(model, y):
        s = model.smooth(y)
        return lds.Statistics.from_states(y, s.mean, s.cov, 50 * s.cross)

    result = lds.fit(Y, init=START, method=wrong)
    assert result.stop_reason == "failed" and "lds.e_step" in result.message
    assert result.log_likelihood >= START.log_likelihood(Y) - 1e-6
