"""The one M-step behind every E-step."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from workbench._common.arrays import Floats, for_kernel
from workbench._common.jit import kernel
from workbench.lds._linalg.cholesky import factor, solve_lower, solve_upper
from workbench.lds._linalg.matrices import add_symmetric, add_to
from workbench.lds.estep.statistics import Statistics
from workbench.lds.parameters import Parameters

# A variance below −SLACK times its second moment is more than rounding.
SLACK = 1e-8

Held = NDArray[np.bool_]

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
    constant: bool = False,
) -> tuple[Parameters, bool]:
    """The parameters that maximise the expected log-likelihood, and whether ``floor`` bound.

    Only the names in ``learn`` change. Those in ``diagonal`` come out diagonal, and the learned
    Q and R have no eigenvalue below ``floor``. Raises `Indefinite` if the statistics are clearly
    not positive semi-definite. With ``constant``, the last input is 1, and its columns in B and D
    are named "drift" and "offset".
    """
    n, n_u = old.B.shape
    bound = False

    def regression(
        moments: tuple[Floats, ...], count: int, M: Floats, S: Floats, held: Held, name: str
    ) -> tuple[Floats, Floats]:
        nonlocal bound
        least = 0.0 if name == "cov0" else float(floor)
        uu, vu, vv = map(for_kernel, moments)
        switches = name in learn, name in diagonal
        M, S, state = _regress(uu, vu, vv, float(count), M, S, held, *switches, least)
        if state == _INDEFINITE:
            raise Indefinite(f"The statistics behind {name} are not positive semi-definite.")
        if state == _BELOW_FLOOR:
            bound |= name != "cov0"
            S = np.diag(np.maximum(np.diag(S), least)) if name in diagonal else at_least(S, least)
        return M, S

    AB, CD, Q = _joined(old.A, old.B), _joined(old.C, old.D), old.Q
    widths = n, n_u - constant, constant
    if (transitions := stats.rows - stats.series) > 0:
        moments = stats.rr - stats.last, stats.x1r, stats.xx - stats.first
        held = _held(learn, ("A", "B", "drift"), widths)
        AB, Q = regression(moments, transitions, AB, Q, held, "Q")
    held = _held(learn, ("C", "D", "offset"), widths)
    CD, R = regression((stats.rr, stats.yr, stats.yy), stats.rows, CD, old.R, held, "R")

    # The first state is a regression on the constant 1.
    moments = np.array([[stats.series]]), stats.first_mean.reshape(n, 1), stats.first
    held = _held(learn, ("mean0",), (1,))
    mean0, cov0 = regression(moments, stats.series, old.mean0.reshape(n, 1), old.cov0, held, "cov0")
    (A, B), (C, D) = _split(AB, n), _split(CD, n)
    return Parameters(A, C, Q, R, mean0.ravel(), cov0, B, D), bound


@cache
def _held(learn: frozenset[str], names: tuple[str, ...], widths: tuple[int, ...]) -> Held:
    """Which columns of the named matrices, side by side, keep their values."""
    return np.repeat([name not in learn for name in names], widths)


def _joined(left: Floats, right: Floats) -> Floats:
    return np.concatenate([left, right], axis=1) if right.size else left


def _split(M: Floats, n: int) -> tuple[Floats, Floats]:
    return np.ascontiguousarray(M[:, :n]), M[:, n:].copy()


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
    held: Held,
    learn_S: bool,
    diagonal: bool,
    floor: float,
) -> tuple[Floats, Floats, int]:
    """M and S of v = M u + N(0, S), from summed moments, and how S stands to the floor.

    M moves from its old value, which it keeps in the directions that u never visits, and in the
    columns that are ``held``.
    """
    m, n = vu.shape
    M, S = old_M.copy(), old_S.copy()
    E, L = np.empty((m, n)), np.zeros((n, n))
    if factor(uu, held, L) and not _is_definite(uu, 0.0, uu, SLACK):
        return M, S, _INDEFINITE
    if not held.all():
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
