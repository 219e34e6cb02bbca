"""The one M-step behind every E-step."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench._common.arrays import Floats, for_kernel
from workbench._common.jit import kernel
from workbench.lds._linalg.cholesky import factor, solve_lower, solve_upper
from workbench.lds._linalg.matrices import Index, add_symmetric, add_to, beside, columns, minus
from workbench.lds.estep.statistics import Statistics
from workbench.lds.parameters import Parameters

# A variance below −SLACK times its second moment is more than rounding.
SLACK = 1e-8

Flags = NDArray[np.bool_]

_COVARIANCES = "Q", "R", "cov0"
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
    """The parameters that maximise the expected log-likelihood, and whether R met the floor.

    Only the names in ``learn`` change. Those in ``diagonal`` come out diagonal, and the learned
    Q and R have no eigenvalue below ``floor``. Raises `Indefinite` if the statistics are clearly
    not positive semi-definite. With ``constant``, the last input is 1, and its columns in B and D
    are named "drift" and "offset".
    """
    n, n_u = old.B.shape
    sums = stats.rr, stats.x1r, stats.yr, stats.yy, stats.first_mean, stats.first, stats.last
    counts, floor = (float(stats.rows), float(stats.series)), float(floor)
    switches = _switches(learn, diagonal, (n, n_u - constant, constant))
    arguments: tuple[Any, ...] = *map(for_kernel, sums), *counts, old, *switches, floor
    p, states = _regressions(*arguments)
    for name, state, least in zip(_COVARIANCES, states, (floor, floor, 0.0), strict=True):
        if state == _INDEFINITE:
            raise Indefinite(f"The statistics behind {name} are not positive semi-definite.")
        if state == _BELOW_FLOOR:
            S = getattr(p, name)
            S = np.diag(np.maximum(np.diag(S), least)) if name in diagonal else at_least(S, least)
            p = p._replace(**{name: S})
    return p, states[1] == _BELOW_FLOOR


def held_columns(learn: frozenset[str], widths: tuple[int, int, int]) -> Flags:
    """Which columns of [A B] and of [C D] keep their values. ``widths`` are of x, u and the 1."""
    names = ("A", "B", "drift"), ("C", "D", "offset")
    return np.array([np.repeat([name not in learn for name in row], widths) for row in names])


@cache
def _switches(
    learn: frozenset[str], diagonal: frozenset[str], widths: tuple[int, int, int]
) -> tuple[Flags, ...]:
    learned, diagonals = ([name in names for name in _COVARIANCES] for names in (learn, diagonal))
    held = held_columns(learn, widths), np.array(["mean0" not in learn])
    return *held, np.array(learned), np.array(diagonals)


@kernel
def _regressions(
    rr: Floats,
    x1r: Floats,
    yr: Floats,
    yy: Floats,
    first_mean: Floats,
    first: Floats,
    last: Floats,
    rows: float,
    series: float,
    old: Parameters,
    held: Flags,
    held_mean0: Flags,
    learned: Flags,
    diagonal: Flags,
    floor: float,
) -> tuple[Parameters, tuple[Index, Index, Index]]:
    """x_{t+1} on r_t, y_t on r_t, and x_1 on the constant 1; and how Q, R and cov0 came out."""
    n, zero = len(first), np.intp(0)
    of_Q: Index
    AB, Q, of_Q = beside(old.A, old.B), old.Q, np.intp(_SOUND)
    if rows > series:
        before, after = minus(rr, last), minus(columns(rr[:n], zero, n), first)
        AB, Q, of_Q = _regress(
            before, x1r, after, rows - series, AB, Q, held[0], learned[0], diagonal[0], floor
        )
    CD, R, of_R = _regress(
        rr, yr, yy, rows, beside(old.C, old.D), old.R, held[1], learned[1], diagonal[1], floor
    )
    count, total, mean0 = np.full((1, 1), series), first_mean.reshape((n, 1)), old.mean0
    start, cov0, of_cov0 = _regress(
        count, total, first, series, mean0.reshape((n, 1)), old.cov0,
        held_mean0, learned[2], diagonal[2], 0.0,
    )  # fmt: skip
    A, C = columns(AB, zero, n), columns(CD, zero, n)
    B, D = columns(AB, n, len(rr)), columns(CD, n, len(rr))
    return Parameters(A, C, Q, R, start.ravel(), cov0, B, D), (of_Q, of_R, of_cov0)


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
    held: Flags,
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
