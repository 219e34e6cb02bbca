"""The filter that runs on the app's first start gives what the compiled one gives."""

import numpy as np
import pytest

from workbench import oom
from workbench._common import meanwhile
from workbench.oom.core import filtering

FLOORS = np.array([1e-3, 0.0, 0.05])


def overfitted(ends, seed):
    """A filter with negative predictions, and codes with gaps."""
    rng = np.random.default_rng(seed)
    source = oom.random_hmm(3, 4, seed=seed).to_oom()
    noise = 0.3 * rng.normal(size=source.operators.shape)
    operators = source.operators + noise - noise.mean(axis=0)
    codes = rng.integers(-1, 4, 300)
    return filtering.Filter(operators, source.w0, source.w0, ends), codes, rng.random(300)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("ends", [False, True])
@pytest.mark.parametrize("use", ["score", "keep", "draw", "resume", "nothing"])
def test_it_scores_keeps_draws_and_restarts_as_the_kernel_does(monkeypatch, use, ends, seed):
    model, given, draws = overfitted(ends, seed)
    given = given[: {"resume": 6, "nothing": 0}.get(use)]
    bounds = np.array([0, 100, 100, 300] if use in ("score", "keep") else [0, len(given)])
    options = {
        "score": {},
        "keep": {"keep": 250},
        "draw": {"draws": draws},
        "resume": {"keep": 1, "resume": np.array([3.0, -4.0, 2.0])},
        "nothing": {"keep": 1},
    }[use]

    def results():
        codes = given.copy()
        found = model.run(codes, bounds, FLOORS, **options)
        scores = found.by_floor[5 if use == "resume" else 0 :]
        return codes, scores, found.distributions, found.states, found.floored, found.restarted

    expected = results()
    stand_in = np.errstate(all="ignore")(meanwhile._STAND_INS[filtering._filter])
    monkeypatch.setattr(filtering, "_filter", stand_in)
    for got, wanted in zip(results(), expected, strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-8, atol=1e-10)
    if use == "score":
        assert min(expected[-2:]) > 0


def test_a_long_sequence_is_compiled_rather_than_left_to_the_stand_in():
    interim = meanwhile.Interim(filtering._filter)
    interim._allowance = 3.5

    def is_light(length):
        return interim._is_light((np.empty((27, 3, 3)), *[None] * 5, np.empty(length, int)))

    assert is_light(50_000) and not is_light(1_000_000)
