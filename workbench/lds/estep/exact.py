"""The textbook E-step."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.lds.estep.plan import Plan
from workbench.lds.estep.statistics import Statistics
from workbench.lds.estep.stepping import Sweep, in_turn
from workbench.lds.inference.kalman import smooth_blocks
from workbench.lds.inference.kalman_kernels import impute
from workbench.lds.parameters import Parameters
from workbench.lds.units import Rows


def sweep(p: Parameters, y: NDArray) -> Sweep:
    """The O(N_x³T) E-step for one centred series, yielding the share done every few milliseconds.

    Missing cells are latent variables like the states, so EM stays monotone.
    """
    m, n = p.C.shape
    xx, x1x, V_sum = np.zeros((n, n)), np.zeros((n, n)), np.zeros((n, n))
    yx, yy = np.zeros((m, n)), np.zeros((m, m))
    total = 0.0
    for done, block, noise_state in smooth_blocks(p, y, covariances=True):
        if block is not None:
            s, V = block.means, block.covs
            if np.isnan(block.y).any():
                impute(p.C, p.R, s, V, block.y, yx, yy)
            if block.rows.stop == len(y):
                s_first = np.zeros(n)
                s_last, V_last = s[-1].copy(), V[-1].copy()
            xx += s.T @ s
            x1x += s[1:].T @ s[:-1] + s_first[:, None] * s[-1] + noise_state
            yx += block.y.T @ s
            yy += block.y.T @ block.y
            V_sum += V.sum(axis=0)
            total += block.log_likelihood
            s_first, V_first = s[0].copy(), V[0].copy()
        yield done
    return Statistics(
        xx=xx + V_sum,
        x1x=x1x + p.A @ (V_sum - V_last),
        yx=yx,
        yy=yy,
        first_mean=s_first,
        first=V_first + s_first[:, None] * s_first,
        last=V_last + s_last[:, None] * s_last,
        rows=len(y),
        series=1,
        log_likelihood=total,
    )


def sweep_all(p: Parameters, series: Sequence[Rows], plan: Plan, memo: dict[str, Any]) -> Sweep:
    """This method's entry in the table."""
    return in_turn((sweep(p, y) for y in series), list(map(len, series)))
