"""The one M-step behind every E-step."""

import math

import numpy as np

from workbench._common.arrays import Floats, for_kernel
from workbench._common.jit import kernel
from workbench.lds._linalg.cholesky import factor, solve_lower, solve_upper
from workbench.lds._linalg.matrices import add_symmetric, add_to
from workbench.lds.estep.statistics import Statistics
from workbench.lds.parameters import Parameters

# A variance below −SLACK times its second moment is more than rounding.
SLACK = 1e-8

_SOUND, _BELOW_FLOOR, _INDEFINITE = 0, 1, 2


class Indefinite(ArithmeticError):
    """The statistics are not the moments of any distribution."""


def maximise(
    stats: Statistics,
    old: Parameters,
    *,
    learn: frozenset[str],
    diagonal: frozenset[str],
    floor: float,
) -> tuple[Parameters, bool]:
    """The parameters that maximise the expected log-likelihood, and whether ``floor`` bound.

    Only the names in ``learn`` change. Those in ``diagonal`` come out diagonal, and the learned
    Q and R have no eigenvalue below ``floor``. Raises `Indefinite` if the statistics are clearly
    not positive semi-definite.
    """
    A, C, Q, R, mean0, cov0 = old
    floor = float(floor)
    xx = for_kernel(stats.xx)
    bound = False
    if (transitions := stats.rows - stats.series) > 0:
        moments = xx - stats.last, for_kernel(stats.x1x), xx - stats.first, float(transitions)
        A, Q, state = _regress(*moments, A, Q, "A" in learn, "Q" in learn, "Q" in diagonal, floor)
        Q = _floored("Q", Q, state, floor, diagonal)
        bound = state == _BELOW_FLOOR
    moments = xx, for_kernel(stats.yx), for_kernel(stats.yy), float(stats.rows)
    C, R, state = _regress(*moments, C, R, "C" in learn, "R" in learn, "R" in diagonal, floor)
    R = _floored("R", R, state, floor, diagonal)
    bound |= state == _BELOW_FLOOR

    # The first state is a regression on the constant 1.
    count = float(stats.series)
    moments = np.array([[count]]), _column(stats.first_mean), for_kernel(stats.first), count
    switches = "mean0" in learn, "cov0" in learn, "cov0" in diagonal
    mean0, cov0, state = _regress(*moments, _column(mean0), cov0, *switches, 0.0)
    cov0 = _floored("cov0", cov0, state, 0.0, diagonal)
    return Parameters(A, C, Q, R, mean0.ravel(), cov0), bound


def _column(vector: Floats) -> Floats:
    return for_kernel(vector).reshape(-1, 1)


def _floored(name: str, S: Floats, state: int, floor: float, diagonal: frozenset[str]) -> Floats:
    if state == _SOUND:
        return S
    if state == _INDEFINITE:
        raise Indefinite(f"The statistics behind {name} are not positive semi-definite.")
    if name in diagonal:
        return np.diag(np.maximum(np.diag(S), floor))
    return at_least(S, floor)


def at_least(S: Floats, floor: float) -> Floats:
    """The symmetric ``S`` with its eigenvalues raised to ``floor``."""
    values, vectors = np.linalg.eigh(S)
    root = vectors * np.sqrt(np.maximum(values, floor))
    return root @ root.T


@kernel
def _regress(
    uu: Floats,
    vu: Floats,
    vv: Floats,
    count: float,
    old_M: Floats,
    old_S: Floats,
    learn_M: bool,
    learn_S: bool,
    diagonal: bool,
    floor: float,
) -> tuple[Floats, Floats, int]:
    """M and S of v = M u + N(0, S), from summed moments, and how S stands to the floor.

    M moves from its old value, which it keeps in the directions that u never visits.
    """
    m, n = vu.shape
    M, S = old_M.copy(), old_S.copy()
    E, L = np.empty((m, n)), np.zeros((n, n))
    if factor(uu, np.zeros(n, np.bool_), L) and not _is_definite(uu, 0.0, uu, SLACK):
        return M, S, _INDEFINITE
    if learn_M:
        X, Y = np.empty((n, m)), np.empty((n, m))
        np.dot(M, uu, E)
        for i in range(m):
            for j in range(n):
                X[j, i] = vu[i, j] - E[i, j]
        solve_lower(L, X, Y)
        solve_upper(L, Y, X)
        for i in range(m):
            for j in range(n):
                M[i, j] += X[j, i]

    # count · S = vv − M vuᵀ − vu Mᵀ + M uu Mᵀ, which holds for a fixed M too.
    W = np.empty((m, m))
    np.dot(M, uu, E)
    add_to(E, -2.0, vu)
    np.dot(E, M.T, W)
    add_to(W, 1.0, vv)
    for i in range(m):
        if not math.isfinite(W[i, i]):
            return M, S, _INDEFINITE
    if not learn_S:
        return M, S, _SOUND
    add_symmetric(np.zeros((m, m)), 1.0 / count, W, S)
    if diagonal:
        for i in range(m):
            for j in range(m):
                if i != j:
                    S[i, j] = 0.0
    if _is_definite(S, -floor, vv, 0.0):
        return M, S, _SOUND
    return M, S, _BELOW_FLOOR if _is_definite(S, floor, vv, SLACK / count) else _INDEFINITE


@kernel
def _is_definite(S: Floats, shift: float, scale: Floats, share: float) -> bool:
    """Whether S + shift · I + share · diag(scale) has a Cholesky factor."""
    n = len(S)
    shifted = S.copy()
    largest = 1e-280
    for i in range(n):
        largest = max(largest, scale[i, i])
    for i in range(n):
        shifted[i, i] += shift + share * (abs(scale[i, i]) + SLACK * largest)
    return factor(shifted, np.zeros(n, np.bool_), np.zeros((n, n))) == 0
