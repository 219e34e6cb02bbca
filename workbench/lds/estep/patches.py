"""Exact corrections around a few gaps, so that ASOS or the steady-state smoother can do the rest.

A gap changes the posterior only within the filter's memory of it. So fill the gaps with zeros, let
a fast E-step do that complete series, and add a patch for the window around each gap:

    patch = textbook(window) − steady(filled window)

Only the gap's own rows need the textbook smoother. On both sides the change dies away through the
filter's closed loop G, so the covariances' share is a Stein sum, as in `edges`.
"""

import math

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.generators import drain
from workbench.lds._linalg.doubling import stein
from workbench.lds._linalg.matrices import identity, inverse, recur
from workbench.lds._linalg.rows import Rows, lazy
from workbench.lds.estep import exact, smoother
from workbench.lds.estep.gaps import filled
from workbench.lds.estep.statistics import Statistics
from workbench.lds.estep.steady import SteadyState
from workbench.lds.estep.stepping import Sweep
from workbench.lds.inference.kalman import filter_blocks
from workbench.lds.inference.kalman_kernels import backward_covariances, backward_means, impute
from workbench.lds.parameters import Parameters

# A longer stretch of gaps is not held in memory at once.
_LONGEST_GAP = 1_000


def sweep(p: Parameters, ss: SteadyState, y: Rows, start: int, stop: int) -> Sweep:
    """The patch for the rows of ``y`` from ``start`` to ``stop``."""
    if start > 0 and stop < len(y) and stop - start <= 2 * ss.memory + _LONGEST_GAP:
        return _between_steady_margins(p, ss, y[start:stop])
    window = lazy(lambda first, last: y[first:last], range(start, stop), y.shape[1])
    return (yield from exact.sweep(p, window)) - drain(smoother.sweep(p, ss, [filled(window)]))


def _fading(first: Floats, rows: int, loop: Floats) -> Floats:
    """The rows first, loop · first, loop² · first, …"""
    powers = np.zeros((rows, len(first)))
    powers[0] = first
    recur(powers, 1, loop)
    return powers


def _between_steady_margins(p: Parameters, ss: SteadyState, z: Floats) -> Statistics:
    """The patch for a window in whose first and last rows the filter is in its steady state."""
    (m, n), A, G, Sigma, N, D = p.C.shape, p.A, ss.loop, ss.Sigma, ss.N, ss.D
    missing = np.isnan(z)
    holes = np.flatnonzero(missing.ravel()) // z.shape[1]
    a, b, zeroed = holes[0], holes[-1] + 1, np.where(missing, 0.0, z)
    predicted = smoother.predicted(p, ss, zeroed, np.zeros((1, n)))
    adjoints, e = smoother.adjoints(p, ss, zeroed, predicted, np.zeros((1, n)))
    s = (predicted + adjoints @ Sigma)[:-1]

    # Filter the gap. The rows after it see its end as a prior of their own: see `edges`.
    at_gap = p._replace(mean0=predicted[a], cov0=Sigma)
    blocks = list(filter_blocks(at_gap, z[a:b], freeze=False))
    moved, Delta = blocks[-1].after.mean - predicted[b], blocks[-1].after.cov - Sigma
    shrink, log_det = inverse(identity(n) + Delta @ N)
    B, score = shrink @ Delta, adjoints[b] - N @ moved
    total = sum(block.log_likelihood for block in blocks) + 0.5 * (
        moved @ (adjoints[b] + score)
        + score @ B @ score
        - log_det
        + (b - a) * (m * math.log(2 * math.pi) + ss.log_det_S)
        + np.vdot(e[a:b], e[a:b] @ ss.S_inverse)
    )

    # Smooth it. V and NAF are what the sums of V_t and of N A F gain over the steady ones.
    r, N_gap, V_after = score @ shrink, N @ shrink, ss.Lambda0 + D @ B @ D.T
    V, NAF = (a - b) * ss.Lambda0, (a - b) * N @ A @ ss.F
    true_s, y, yx, yy = s.copy(), zeroed[:, :m].copy(), np.zeros((m, n)), np.zeros((m, m))
    for block in reversed(blocks):
        backward_means(A, block.slot, block.z, block.covs, block.G, block.B, r, block.means)
        backward_covariances(A, p.Q, block.covs, block.G, block.B, N_gap, V_after, NAF)
        impute(p.C, p.R, block.means, block.covs, block.y, yx, yy)
        true_s[a:][block.rows], y[a:][block.rows] = block.means, block.y + block.u @ p.D.T
        V, V_after = V + block.covs.sum(axis=0), block.covs[0].copy()

    # Carry the change into the margins.
    true_s[:a] += (_fading(r - adjoints[a], a + 1, ss.loop_t_squares[0]) @ Sigma)[:0:-1]
    true_s[b:] += _fading(moved + B @ score, len(z) - b, G) @ D.T
    before = stein(ss.loop_t_squares, N_gap - N, ss.loop_squares)
    after = stein(ss.loop_squares, B, ss.loop_t_squares) @ D.T
    V -= Sigma @ G.T @ before @ G @ Sigma
    cross = A @ V - p.Q @ (NAF + before @ A @ ss.F) + D @ G @ after

    def products(means: Floats, outputs: Floats) -> list[Floats]:
        r = np.hstack([means, z[:, m:]])
        return [r.T @ r, means[1:].T @ r[:-1], outputs.T @ r, outputs[a:b].T @ outputs[a:b]]

    rr, x1r, yr, outputs = map(np.subtract, products(true_s, y), products(s, zeroed[:, :m]))
    yr[:, :n] += yx
    none = np.zeros((n, n))
    ends = np.zeros(n), none, np.zeros_like(rr)
    patch = Statistics(rr, x1r, yr, outputs + yy, *ends, 0, 0, float(total))
    return patch._with_covariances(V + D @ after, cross, none, none)
