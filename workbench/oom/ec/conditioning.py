"""The condition indicator κ₁, and the report's two ways to lower it (Zhao & Jaeger, §3.1, §4).

V has a row for each future and a column for each past. It may be dense or sparse, and need not be
square. It is taken as given: normalise it first.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from workbench._common.arrays import Floats, Ints, for_kernel, frozen
from workbench._common.cancelling import checkpoint
from workbench._common.checks import whole_number
from workbench.oom.ec import conditioning_kernels as kernels

# Past this condition number an inverse has no digits to spare.
_SINGULAR = 1e14


@dataclass(frozen=True, eq=False)
class Conditioning:
    """P (m, futures) and Q (m, pasts), with their κ₁."""

    P: Floats
    Q: Floats
    kappa: float


class CountMatrix:
    """V = entries + left · rightᵀ. The factors hold a dense part of low rank, if there is one."""

    def __init__(self, entries: Any, factors: tuple[Floats, Floats] | None = None) -> None:
        self.rows = sparse.csr_array(entries, dtype=np.float64)
        self.columns = self.rows.T.tocsr()
        self.shape: tuple[int, int] = self.rows.shape
        self.left: Floats = factors[0] if factors else np.empty((self.shape[0], 0))
        self.right: Floats = factors[1] if factors else np.empty((self.shape[1], 0))

    def times(self, Q: Floats) -> Floats:
        """VQᵀ."""
        return self.rows @ Q.T + self.left @ (Q @ self.right).T

    def after(self, P: Floats) -> Floats:
        """PV."""
        return (self.columns @ P.T + self.right @ (P @ self.left).T).T


def condition_indicator(V: Any, P: ArrayLike, Q: ArrayLike) -> float:
    """κ₁ = ‖P‖ ‖Qᵀ(PVQᵀ)⁻¹‖ for normalised counts V (eq. 2.11); infinite if PVQᵀ is singular.

    It bounds how much an error in the counts is magnified in the operators.
    """
    return rescaled(*_checked(V, P, Q)).kappa


def column_by_column(
    V: Any,
    P: ArrayLike,
    Q: ArrayLike,
    *,
    c: ArrayLike | None = None,
    tol: float = 1e-4,
    max_sweeps: int = 200,
) -> Iterator[Conditioning]:
    """Lower κ₁ by the CbC scheme: p₁, q₁, p₂, q₂, …, by orthogonal search and eq. 3.5 (§4.2).

    Parameters
    ----------
    V : (futures, pasts) array_like or sparse
    P : (m, futures) array_like
        Its columns are first shifted to meet the constraint 1ᵀP = cᵀ.
    Q : (m, pasts) array_like
        If PVQᵀ is singular, Qᵀ = (PV)⁺ takes its place.
    c : (futures,) array_like, optional
        All ones by default.
    tol : float
        Stop once a sweep lowers κ₁ by less than this share.
    max_sweeps : int

    Yields
    ------
    Conditioning
        The start, then each sweep. Q is rescaled so that PVQᵀ = I, which changes neither κ₁ nor
        the operators.
    """
    counts, start, _ = _start(V, P, Q, c)
    columns = np.arange(max(counts.shape), dtype=np.int64)
    return until_saturated(lambda now: sweep(counts, now, columns), start, tol, max_sweeps)


def pseudo_inverse(
    V: Any,
    P: ArrayLike,
    Q: ArrayLike,
    *,
    c: ArrayLike | None = None,
    tol: float = 1e-4,
    max_sweeps: int = 200,
) -> Iterator[Conditioning]:
    """Lower κ₁ by taking the best Q for P, then the best P for Q (eq. 4.17).

    The arguments and the records are those of `column_by_column`.
    """
    counts, start, sums = _start(V, P, Q, c)
    return until_saturated(lambda now: alternate(counts, now, sums), start, tol, max_sweeps)


def until_saturated(
    improve: Callable[[Conditioning], Conditioning], now: Conditioning, tol: float, passes: int
) -> Iterator[Conditioning]:
    """Yield ``now``, then each improvement, until one is smaller than the share ``tol``."""
    yield now
    for _ in range(whole_number("max_sweeps", passes, 0)):
        checkpoint()
        before, now = now, improve(now)
        if not now.kappa < before.kappa:
            return
        yield now
        if now.kappa > (1 - tol) * before.kappa:
            return


def rescaled(V: CountMatrix, P: Floats, Q: Floats) -> Conditioning:
    """P and Q, the latter replaced by Bᵀ so that PVQᵀ = I, unless that matrix is singular."""
    X = P @ V.times(Q)
    if np.isfinite(X).all():
        left, values, right = np.linalg.svd(X)
        if values[0] < _SINGULAR * values[-1]:
            Q = (left / values) @ right @ Q
            return Conditioning(frozen(P), frozen(Q), float(np.linalg.norm(P) * np.linalg.norm(Q)))
    return Conditioning(P, Q, math.inf)


def with_best_q(V: CountMatrix, P: Floats) -> Conditioning:
    """P with Qᵀ = (PV)⁺, which has the least κ₁ (§3.3). Only the span of Q's rows matters."""
    return rescaled(V, P, np.linalg.qr(V.after(P).T).Q.T)


def alternate(V: CountMatrix, now: Conditioning, c: Floats) -> Conditioning:
    """One pass of eq. 4.17."""
    Q = with_best_q(V, now.P).Q
    basis, triangle = np.linalg.qr(V.times(Q))
    P = np.linalg.pinv(triangle) @ basis.T
    return rescaled(V, constrained(P, c), Q)


def sweep(V: CountMatrix, now: Conditioning, columns: Ints) -> Conditioning:
    """One pass of CbC over ``columns``, from a pair with PVQᵀ = I."""
    Pt, Qt = (np.array(matrix.T, order="C") for matrix in (now.P, now.Q))
    S = Qt.T @ Qt
    futures, pasts = side(V.rows, V.left, Pt), side(V.columns, V.right, Qt)
    kernels.sweep(futures, pasts, np.eye(len(S)), S.copy(), S, float(np.vdot(Pt, Pt)), columns)
    return rescaled(V, Pt.T, Qt.T)


def side(rows: Any, factor: Floats, parameters: Floats) -> kernels.Side:
    """The futures' or the pasts' half of the kernel's arguments."""
    starts, columns = rows.indptr.astype(np.int64), rows.indices.astype(np.int64)
    factor = for_kernel(factor)
    return starts, columns, for_kernel(rows.data), factor, parameters, factor.T @ parameters


def constrained(P: Floats, c: Floats) -> Floats:
    """The nearest matrix to P with 1ᵀP = cᵀ."""
    return P + (c - P.sum(axis=0)) / len(P)


def _checked(V: Any, P: ArrayLike, Q: ArrayLike) -> tuple[CountMatrix, Floats, Floats]:
    P, Q = frozen(P), frozen(Q)
    if P.ndim != 2 or Q.ndim != 2 or len(P) != len(Q) or np.shape(V) != (P.shape[1], Q.shape[1]):
        raise ValueError(
            "V, P and Q must have shapes (futures, pasts), (m, futures) and (m, pasts), "
            f"not {np.shape(V)}, {P.shape} and {Q.shape}."
        )
    counts = CountMatrix(V)
    whole_number("m, the number of rows of P,", len(P), 1, min(counts.shape))
    if not all(np.isfinite(array).all() for array in (counts.rows.data, P, Q)):
        raise ValueError("V, P and Q must hold finite numbers.")
    return counts, P, Q


def _start(
    V: Any, P: ArrayLike, Q: ArrayLike, c: ArrayLike | None
) -> tuple[CountMatrix, Conditioning, Floats]:
    counts, P, Q = _checked(V, P, Q)
    sums = np.ones(counts.shape[0]) if c is None else frozen(c)
    if sums.shape != counts.shape[:1] or not np.isfinite(sums).all():
        raise ValueError(f"c must hold {counts.shape[0]} finite numbers, one for each row of V.")
    start = rescaled(counts, constrained(P, sums), Q)
    if math.isinf(start.kappa):
        start = with_best_q(counts, start.P)
    if math.isinf(start.kappa):
        raise ValueError(
            f"PV has rank below m = {len(P)}, so κ₁ is infinite. Lower m, or start from another P."
        )
    return counts, start, sums
