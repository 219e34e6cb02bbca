"""How online EC chooses P and Q: by the CbC scheme (Zhao & Jaeger, §3.4, step 1), or afresh."""

import math
from functools import partial

import numpy as np
from scipy.sparse.linalg import LinearOperator

from workbench._common.arrays import Floats
from workbench.oom.counts.svd import leading
from workbench.oom.ec import conditioning
from workbench.oom.ec.conditioning import Conditioning, CountMatrix
from workbench.oom.ec.direct import centred, direct
from workbench.oom.online.running_counts import Projection, RunningCounts, StartCounts

# A run moves the columns of this many words at most: the most frequent.
_COLUMNS = 1024
# It has saturated once a sweep gains less than this share, or after this many sweeps.
_SATURATION = 0.01
_SWEEPS = 20
# With many words it has fewer sweeps: their number times the entries of P stays below this.
_WORK = 1_000_000
# A refresh holds V whole up to this many words, and improves on its start this many times.
_DENSE, _PASSES = 100, 2


def random_projection(start: StartCounts, rng: np.random.Generator) -> Projection:
    """A random P with 1ᵀP = 1ᵀ, and a Q with the same row space, which suits the start counts."""
    N, m = start.pasts.shape
    Pt = conditioning.constrained(rng.uniform(-1, 1, (m, N)), np.ones(N)).T
    return Projection.of(Pt, _orthonormal(Pt), start)


def recondition(counts: RunningCounts, now: Projection, target: float) -> Projection:
    """Sweep until κ₁ of the normalised counts is down to ``target``, or stops falling."""
    V = counts.normalised()
    sweep = partial(conditioning.sweep, V, columns=counts.most_frequent(_COLUMNS))
    sweeps = min(_SWEEPS, max(1, _WORK // now.Pt.size))
    start = _invertible(V, now, counts.start)
    for best in conditioning.until_saturated(sweep, start, _SATURATION, sweeps):
        if best.kappa <= target:
            break
    P = conditioning.constrained(best.P, np.ones(counts.N))
    return Projection.of(P.T, _orthonormal(best.Q.T), counts.start)


def refreshed(counts: RunningCounts, now: Projection) -> Projection:
    """The P and Q that offline EC's direct minimiser finds for these counts."""
    (N, m), sums = now.Pt.shape, np.ones(counts.N)
    if N <= _DENSE:
        V = counts.block(np.arange(N), np.arange(N)) / counts.time(raw=False)
    else:
        C = counts.normalised()
        forward, backward = (lambda X: C.times(X.T)), (lambda Y: C.after(Y.T).T)
        V = LinearOperator(C.shape, forward, backward, forward, np.float64, backward)
    directions = leading(centred(V, sums), m - 1)[0] if m > 1 else np.empty((N, 0))
    if directions.shape[1] < m - 1:
        return now
    *_, best = direct(V, sums, directions, passes=_PASSES)
    P = conditioning.constrained(best.P, sums)
    return Projection.of(P.T, _orthonormal(best.Q.T), counts.start)


def _invertible(V: CountMatrix, now: Projection, start: StartCounts) -> Conditioning:
    """The present P and Q. If PVQᵀ is singular, a new Q; if it still is, a new P too."""
    pair = conditioning.rescaled(V, now.Pt.T, now.Qt.T)
    if math.isinf(pair.kappa):
        pair = conditioning.with_best_q(V, now.Pt.T)
    if math.isinf(pair.kappa):
        pair = conditioning.with_best_q(V, random_projection(start, np.random.default_rng(0)).Pt.T)
    return pair


def _orthonormal(columns: Floats) -> Floats:
    return np.linalg.qr(columns).Q
