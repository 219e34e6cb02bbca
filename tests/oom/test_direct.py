import numpy as np
import pytest

from workbench import oom
from workbench.oom.counts.counting import count
from workbench.oom.counts.svd import leading
from workbench.oom.ec.conditioning import column_by_column, condition_indicator
from workbench.oom.ec.direct import centred, direct
from workbench.oom.symbols import encode


@pytest.mark.parametrize("most", [None, 30])
@pytest.mark.parametrize("m", [1, 2, 5])
def test_the_direct_minimum_lies_between_the_lower_bound_and_cbcs(m, most):
    counts = count(encode(oom.random_hmm(6, 3).sample(5000)), 3, most)
    V, c = counts.V, counts.c
    steps = list(direct(V, c, leading(centred(V, c), 5)[0][:, : m - 1], tol=1e-7, passes=100))
    best = steps[-1]
    np.testing.assert_allclose(best.P.sum(axis=0), c, atol=1e-10)
    assert best.kappa == pytest.approx(condition_indicator(V, best.P, best.Q))
    assert np.all(np.diff([step.kappa for step in steps]) < 0)

    rng = np.random.default_rng(0)
    *_, cbc = column_by_column(V, *(rng.standard_normal((m, n)) for n in V.shape), c=c)
    bound = np.sum(1 / np.linalg.svd(V)[1][:m])
    assert bound <= best.kappa <= cbc.kappa * (1 + 1e-4)


def test_the_direct_minimiser_starts_near_where_cbc_ends_and_needs_fewer_passes():
    data = oom.probability_clock().sample(20_000)
    default, cbc = (
        next(oom.iterate(data, method="ec", m=3, d=4, **options))
        for options in ({}, {"minimizer": "cbc"})
    )
    assert default.settings["minimizer"] == "direct"
    assert default.kappas[[0, -1]] == pytest.approx(cbc.kappas[-1], rel=0.01)
    assert 2 * len(default.kappas) < len(cbc.kappas)
