"""Smoothing under a vague prior, such as cov0 = 1e12, without losing digits.

The prior is split (de Jong, 1991): x₁ is a draw from a moderate prior, plus a shift μ that holds
all the vagueness. The innovations are linear in μ, so its posterior is a small regression. The
smoothed means are then the moderate model's, started from mean0 + E[μ], and each covariance gains
what is left unknown of μ.
"""

import numpy as np
from numpy.typing import NDArray

from workbench._common.arrays import Floats, for_kernel
from workbench.lds.inference.kalman import filter_blocks
from workbench.lds.inference.sampling import root
from workbench.lds.parameters import Parameters

# A prior is vague if it spreads the observations over this many times the variance of their noise.
_VAGUE = 1e8


def split(p: Parameters, y: NDArray, offset: Floats) -> tuple[Parameters, Floats]:
    """The moderate model, and rows w whose Σ w wᵀ is Cov[μ]. A prior that is not vague has none."""
    noise = np.diag(p.R + p.C @ p.Q @ p.C.T)
    view, ratio = p.C[noise > 0] / np.sqrt(noise[noise > 0, None]), 0.0
    step = p.A / max(np.abs(np.linalg.eigvals(p.A)).max(), 1.0)
    for _ in range(len(p.A)):
        ratio, view = np.max(np.sum(view @ p.cov0 * view, axis=1), initial=ratio), view @ step
    if not _VAGUE < ratio < np.inf:
        return p, np.empty((0, len(p.A)))
    moderate, shifts = p._replace(cov0=p.cov0 / ratio), root(p.cov0 * (1 - 1 / ratio)).T

    def whitened(mean0: Floats, series: NDArray, centre: Floats | float) -> Floats:
        blocks = filter_blocks(moderate._replace(mean0=for_kernel(mean0)), series, centre)
        return np.concatenate([block.z.ravel() for block in blocks])

    empty = blank(y)
    Z = np.column_stack([whitened(shift, empty, 0.0) for shift in shifts])
    U, s, Vt = np.linalg.svd(np.vstack([Z, np.eye(len(shifts))]), full_matrices=False)
    unknown = Vt / s[:, None] @ shifts
    mean0 = p.mean0 - whitened(p.mean0, y, offset) @ U[: len(Z)] @ unknown
    return moderate._replace(mean0=mean0), unknown


def blank(y: NDArray) -> Floats:
    """Zeros, with the gaps of ``y``. On them a filter's means answer to mean0 alone."""
    return 0.0 * np.asarray(y[:], dtype=float)
