"""The distribution of a fitted model's first state.

EM fits mean0 and cov0 to the first rows. One series has just one first state, so cov0 shrinks
towards zero, and the model would insist that every series starts there. A model that leaves EM
therefore gets a start that suits any stretch of the process: where its states have been.
"""

import numpy as np
from scipy.special import chdtri

from workbench._common.arrays import Floats
from workbench.lds._linalg.rows import Rows
from workbench.lds.em.mstep import at_least
from workbench.lds.inference.kalman import Checkpoint, filter_blocks
from workbench.lds.parameters import Parameters
from workbench.lds.units import Standardised

# A level that wanders or rises can be anywhere in another stretch. Its spread is widened this much.
_UNBOUNDED = 10.0
# A first state counts as unusual if so small a share of the states lies further out.
_UNUSUAL = 0.01


def for_any_stretch(
    p: Parameters, moments: Floats, data: Standardised, keep_mean: bool
) -> Parameters:
    """``p`` with a start that covers both the data's first states and all their later ones.

    ``moments`` is the mean of E[r rᵀ] over the rows, where r is the state and then the inputs.
    Many more series than states do show how a series starts, so then the first states prevail.
    """
    n = len(p.A)
    weight = min(n / len(data.series), 1.0) ** 2
    usual = moments[:n, -1] if data.constant else np.zeros(n)
    spread = at_least(moments[:n, :n] - np.outer(usual, usual), data.floor)
    radius = max(np.abs(np.linalg.eigvals(p.A)).max(), 1.0)
    # The mean of Aᵏ over waits k of about a quarter of the rows. Modes that decay or turn drop out.
    wait = data.rows / 32
    lasting = np.linalg.matrix_power((1 + wait) * np.eye(n) - wait / radius * p.A, -8)
    # Two such modes can feed each other, as a slope does a level, and so outgrow the bound.
    later = lasting @ spread @ lasting.T
    growth = max(np.trace(np.linalg.solve(spread, later)) / n, 1.0)
    spread += _UNBOUNDED**2 / growth * later

    away = p.mean0 - usual
    if keep_mean:
        return p._replace(cov0=(1 - weight) * p.cov0 + weight * (spread + np.outer(away, away)))
    # A series may start far from where it settles, as a cooling curve does.
    distance, bound = away @ np.linalg.solve(spread, away), chdtri(n, _UNUSUAL)
    spread += (1 - bound / max(distance, bound)) * np.outer(away, away)
    cov0 = (1 - weight) * (p.cov0 + weight * np.outer(away, away)) + weight * spread
    return p._replace(mean0=p.mean0 - weight * away, cov0=cov0)


def change_in_log_likelihood(old: Parameters, new: Parameters, y: Rows) -> float:
    """That of two models that differ only in their start. It reads until the filter forgets it."""
    rows = 256
    while True:
        (before, a), (after, b) = (_filtered(p, y[:rows]) for p in (old, new))
        pairs = (a.mean, b.mean), (a.cov, b.cov)
        if rows >= len(y) or all(np.abs(u - v).max() <= 1e-9 * np.abs(u).max() for u, v in pairs):
            return after - before
        rows *= 8


def _filtered(p: Parameters, y: Rows) -> tuple[float, Checkpoint]:
    total = 0.0
    for block in filter_blocks(p, y):
        total += block.log_likelihood
    return total, block.after
