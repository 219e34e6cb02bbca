"""Draw series from an LDS."""

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.jit import kernel
from workbench.lds.parameters import Parameters

_CHUNK_CELLS = 1 << 18


def sample(
    p: Parameters, u: Floats, rng: np.random.Generator, hidden: Floats | None = None
) -> Floats:
    """Centred observations, one for each row of the inputs ``u``, which may have no columns.

    With the same seed, a longer series begins with the shorter one. The states are written in
    ``hidden``, if it is given.
    """
    rows = len(u)
    m, n = p.C.shape
    Q_root, R_root = root(p.Q), root(p.R)
    x = p.mean0 + root(p.cov0) @ rng.standard_normal(n)
    y = np.empty((rows, m))
    step = max(_CHUNK_CELLS // (n + m), 1)
    for start in range(0, rows, step):
        noise = rng.standard_normal((min(step, rows - start), n + m))
        states = noise[:, :n] @ Q_root.T + u[start : start + step] @ p.B.T
        _drive(p.A, x, states)
        if hidden is not None:
            hidden[start : start + step] = states
        y[start : start + step] = states @ p.C.T + noise[:, n:] @ R_root.T
        y[start : start + step] += u[start : start + step] @ p.D.T
    return y


def states(A: Floats, first: Floats, drive: Floats) -> Floats:
    """Each x_t, where x_{t+1} = A x_t + drive_t."""
    x = np.array(drive, order="C")
    _drive(A, np.array(first), x)
    return x


def root(S: Floats) -> Floats:
    """A square root of S, which may be singular or have scales that differ widely."""
    spread = np.sqrt(np.abs(np.diag(S)))
    unit = np.where(spread > 0, spread, 1.0)
    values, vectors = np.linalg.eigh(S / np.outer(unit, unit))
    values[values < 1e-14] = 0.0
    return spread[:, None] * (vectors * np.sqrt(values)) @ vectors.T


def semidefinite(S: Floats) -> Floats:
    """The covariance S, without any negative eigenvalue that rounding gave it."""
    half = root(S)
    return half @ half.T


@kernel
def _drive(A: Floats, x: Floats, w: Floats) -> None:
    """Overwrite the noise w_t with x_t, where x_{t+1} = A x_t + w_t, and advance ``x``."""
    for t in range(len(w)):
        for i in range(len(x)):
            x[i], w[t, i] = w[t, i], x[i]
        for i in range(len(x)):
            value = 0.0
            for j in range(len(x)):
                value += A[i, j] * w[t, j]
            x[i] += value
