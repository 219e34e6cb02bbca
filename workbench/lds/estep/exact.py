"""The textbook E-step."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench._common.generators import drain
from workbench.lds._linalg.rows import Rows
from workbench.lds.estep.plan import Plan
from workbench.lds.estep.statistics import Statistics
from workbench.lds.estep.stepping import Sweep, in_turn
from workbench.lds.inference import vague
from workbench.lds.inference.kalman import log_likelihood, smooth_blocks
from workbench.lds.inference.kalman_kernels import impute
from workbench.lds.parameters import Parameters

# In standardised units, only a prior that is meant to be vague has a variance above this.
_WIDE = 1e6


def sweep(p: Parameters, y: NDArray) -> Sweep:
    """The O(N_x³T) E-step for one centred series, yielding the share done every few milliseconds.

    Missing cells are latent variables like the states, so EM stays monotone.
    """
    return _under_vague_prior(p, y) if p.cov0.max() > _WIDE else _smoothed(p, y)


def _under_vague_prior(p: Parameters, y: NDArray) -> Sweep:
    """The moderate model's statistics, and those of each unknown shift of x₁: see `vague`."""
    moderate, unknown = vague.split(p, y, np.zeros(len(p.C)))
    stats, blank = (yield from _smoothed(moderate, y)), vague.blank(y)
    unshifted = drain(_smoothed(moderate._replace(mean0=0.0 * p.mean0), blank))
    for shift in unknown:
        stats += drain(_smoothed(moderate._replace(mean0=np.array(shift)), blank)) - unshifted
        yield 1.0
    return replace(stats, log_likelihood=log_likelihood(p, y))


def _smoothed(p: Parameters, y: NDArray) -> Sweep:
    (m, n), size = p.C.shape, sum(p.B.shape)
    rr, x1r, yr = np.zeros((size, size)), np.zeros((n, size)), np.zeros((m, size))
    V_sum, V1_sum, yx, yy = np.zeros((n, n)), np.zeros((n, n)), np.zeros((m, n)), np.zeros((m, m))
    total = 0.0
    for done, block, noise_state in smooth_blocks(p, y, covariances=True):
        if block is not None and noise_state is not None:
            s, V = block.means, block.covs
            if np.isnan(block.y).any():
                impute(p.C, p.R, s, V, block.y, yx, yy)
            r, outputs = np.hstack([s, block.u]), block.y + block.u @ p.D.T
            if block.rows.stop == len(y):
                s_first = np.zeros(n)
                r_last, V_last = r[-1].copy(), V[-1].copy()
            rr += r.T @ r
            x1r += s[1:].T @ r[:-1] + s_first[:, None] * r[-1]
            yr += outputs.T @ r
            yy += outputs.T @ outputs
            V_sum += V.sum(axis=0)
            V1_sum += noise_state
            total += block.log_likelihood
            s_first, V_first = s[0].copy(), V[0].copy()
        yield done
    yr[:, :n] += yx
    ends = s_first, np.outer(s_first, s_first), np.outer(r_last, r_last)
    means = Statistics(rr, x1r, yr, yy, *ends, len(y), 1, total)
    return means._with_covariances(V_sum, V1_sum + p.A @ (V_sum - V_last), V_first, V_last)


def sweep_all(p: Parameters, series: Sequence[Rows], plan: Plan, memo: dict[str, Any]) -> Sweep:
    """This method's entry in the table."""
    return in_turn((sweep(p, y) for y in series), list(map(len, series)))
