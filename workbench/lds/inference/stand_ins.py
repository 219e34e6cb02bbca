"""The filter's and the smoother's time loops, for the app's first start, until those compile.

Each runs its kernel as plain Python for as long as the covariances change. Over the rows where they
have settled, what is left is a linear recursion, which NumPy does all at once.
"""

import numpy as np

from workbench._common.arrays import Floats, Ints
from workbench._common.meanwhile import stands_in_for, uncompiled
from workbench.lds._linalg.stand_ins import recur
from workbench.lds.inference import kalman_kernels as kernels
from workbench.lds.inference import sampling

_CHUNK = 8
_SETTLED = 1e-13


@stands_in_for(kernels.forward)
def forward(
    A: Floats, C: Floats, Q: Floats, R: Floats, y: Floats, drive: Floats, freeze: bool,
    x: Floats, P: Floats, settling: Floats, slot: Ints, *outputs: Floats,
) -> tuple[int, float]:  # fmt: skip
    by_row = uncompiled(kernels.forward)
    if len(y) <= _CHUNK or np.isnan(y).any() or np.linalg.eigvalsh(R)[0] <= 1e-10 * np.trace(R):
        return by_row(A, C, Q, R, y, drive, freeze, x, P, settling, slot, *outputs)
    means, errors, z, *slots = outputs
    t, total, room, settled = 0, 0.0, min(len(y), len(slots[0])), False
    while t < room and not settled:
        rows, before = slice(t, min(t + _CHUNK, room)), P.copy()
        given = y[rows], drive[rows], False, x, P, settling, slot[rows]
        total += by_row(A, C, Q, R, *given, *(each[rows] for each in outputs))[1]
        slot[rows] += t
        t, settled = rows.stop, _is_same(before, P)
    stop = len(y) if freeze else room
    if not settled or t == stop:
        return t, total

    rows, G, B = slice(t, stop), slots[2][t - 1], slots[3][t - 1]
    whiten = np.linalg.inv(np.linalg.cholesky(C @ P @ C.T + R)).T
    predicted = np.vstack([x, y[rows] @ whiten @ B @ A.T + (drive[rows] if len(drive) else 0.0)])
    recur(predicted, 1, A - A @ B.T @ G)
    errors[rows] = y[rows] - predicted[:-1] @ C.T
    z[rows] = errors[rows] @ whiten
    means[rows], x[:] = predicted[:-1] + z[rows] @ B, predicted[-1]
    slot[rows] = t - 1 if freeze else np.arange(t, stop)
    for each in () if freeze else slots:
        each[rows] = each[t - 1]
    constant = np.log(np.diag(whiten)).sum() - 0.5 * len(C) * kernels.LOG_2PI
    return stop, total + (stop - t) * constant - 0.5 * np.vdot(z[rows], z[rows])


@stands_in_for(kernels.backward_means)
def backward_means(
    A: Floats, slot: Ints, z: Floats, F: Floats, G: Floats, B: Floats, r: Floats, means: Floats
) -> None:
    if not len(means):
        return
    k = slot[len(means) - 1]
    t = int(np.searchsorted(slot[: len(means)], _settled_from(F[: k + 1], G, B)))
    scores = np.vstack([z[t : len(means)] @ G[k], r])
    recur(scores, -1, A.T - G[k].T @ B[k] @ A.T)
    means[t:] += scores[1:] @ A @ F[k].T
    r[:] = scores[0]
    uncompiled(kernels.backward_means)(A, slot, z, F, G, B, r, means[:t])


@stands_in_for(kernels.backward_covariances)
def backward_covariances(
    A: Floats, Q: Floats, F: Floats, G: Floats, B: Floats, N: Floats, V: Floats, NAF: Floats
) -> None:
    by_row = uncompiled(kernels.backward_covariances)
    t, first = len(F), _settled_from(F, G, B)
    while t > 0:
        rows, before = slice(max(t - _CHUNK, 0), t), N.copy()
        by_row(A, Q, F[rows], G[rows], B[rows], N, V, NAF)
        t, V = rows.start, F[rows.start]
        if t > first and _is_same(before, N):
            NAF += (t - first) * N @ A @ F[first]
            F[first:t], t = V, first


@stands_in_for(sampling._drive)
def _drive(A: Floats, x: Floats, w: Floats) -> None:
    states = np.vstack([x, w])
    recur(states, 1, A)
    w[:], x[:] = states[:-1], states[-1]


def _is_same(old: Floats, new: Floats) -> bool:
    scale = np.sqrt(np.abs(np.diag(old)))
    return bool((np.abs(new - old) <= _SETTLED * np.outer(scale, scale)).all())


def _settled_from(F: Floats, G: Floats, B: Floats) -> int:
    """The first slot from which all are the same as the last of ``F``."""
    n = len(F)
    differs = [(each[:n] != each[n - 1 : n]).any(axis=(1, 2)) for each in (F, G, B)]
    return int(np.flatnonzero(np.any(differs, axis=0)).max(initial=-1)) + 1
