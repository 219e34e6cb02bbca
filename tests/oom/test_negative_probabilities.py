from itertools import product

import numpy as np
import pytest

from tests.oom import brute_force
from workbench import oom

CLOCK = oom.probability_clock()
BROKEN = oom.OOM(CLOCK.operators, [0.5, 0, 0.5], alphabet=CLOCK.alphabet, floor=0.01)


def test_a_raw_probability_is_the_closed_form_and_can_be_negative():
    for t in range(8):
        expected = 2.0 ** -(t + 1) * (1 + np.cos(t) + np.sin(t))
        assert BROKEN.probability([1] * t, raw=True) == pytest.approx(expected)
    assert BROKEN.probability([1] * 4, raw=True) < 0 < BROKEN.probability([1] * 4)


@pytest.mark.parametrize("method", ["hmm", "te-hmm", "markov", "refined"])
def test_without_remedies_raw_changes_nothing(method):
    strings = [CLOCK.sample(n % 5, seed=n) for n in range(200)]
    model = oom.fit(strings, method=method, m=2, d=1, floor=0, ends=True).model
    assert model.probability([1, None, 2], raw=True) == pytest.approx(
        model.probability([1, None, 2])
    )


@pytest.mark.parametrize("ends", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_the_negative_word_is_as_short_as_any_that_brute_force_finds(seed, ends):
    data = [oom.even_process().sample(3 + n % 9, seed=1000 * seed + n) for n in range(300)]
    model = oom.fit(data, method="ec", m=3, d=2, ends=ends).model
    words = (word for n in range(11) for word in product((0, 1), repeat=n))
    shortest = next(w for w in words if brute_force.probability(model, w + (2,) * ends) < -1e-12)
    found = model.negative_word()
    assert len(found) == len(shortest) and model.probability(found, raw=True) < 0


def test_the_search_gives_up_at_the_length_asked_for():
    n = len(BROKEN.negative_word())
    assert BROKEN.negative_word(longest=n) and BROKEN.negative_word(longest=n - 1) is None


@pytest.mark.parametrize("source", [oom.even_process(), oom.rrxor(), oom.mess3()])
def test_rounding_in_another_basis_is_not_taken_for_a_negative_probability(source):
    M = np.random.default_rng(0).dirichlet(np.ones(source.m), source.m).T
    model = source.to_oom().change_basis(M)
    assert model.operators.min() < 0 and model.negative_word(longest=20) is None
    assert model.remedies(source.sample(2000))["negative"] == 0


def test_every_negative_prediction_is_counted_even_of_symbols_that_never_came():
    x = oom.even_process().sample(400)
    model = oom.fit(oom.even_process().sample(2000, seed=4), method="ec", m=2, d=2).model
    w, negative = model.w0, 0
    for a in x:
        negative += (model.operators.sum(axis=1) @ w).min() < 0
        w = model.operators[a] @ w / (model.operators[a] @ w).sum()
    assert negative > 40
    assert model.remedies(x) == {"symbols": 400, "negative": negative, "floored": 0, "restarted": 0}
