"""The counts of online EC: start counts of low rank, plus the windows that have occurred.

Nothing here is N × N. Words are numbered in base ℓ, with the first symbol as the first digit.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from workbench._common.arrays import Floats, Ints
from workbench.oom.ec.conditioning import CountMatrix
from workbench.oom.online import symbol_kernels as kernels
from workbench.oom.online.symbol_kernels import EVENTS, START, TOTAL, UNIT, USED

_LEAST_TABLE = 256
_FORGOTTEN = 1e-20


class Shared:
    """Large arrays that never change, which copies of a learner can share."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


class StartCounts(Shared):
    """V = V⁰/2 + I/(2N) and W_a = W_a⁰/2 + I/(2Nℓ), where V⁰ and W_a⁰ are an OOM's.

    The OOM's matrices alone, as in §3.4, are too ill-conditioned for rank-one updates.
    V⁰ = futures · pastsᵀ, and W_a⁰ = futures · τ_a · pastsᵀ.
    """

    def __init__(self, operators: Floats, d: int) -> None:
        m = operators.shape[1]
        futures, pasts = np.ones((1, m)), np.full((1, m), 1 / m)
        for _ in range(d):
            futures = (futures @ operators).reshape(-1, m)
            pasts = (operators @ pasts.T).transpose(2, 0, 1).reshape(-1, m)
        self.operators, self.futures, self.pasts = operators, futures, pasts

    def project(self, Pt: Floats, Qt: Floats) -> tuple[Floats, Floats, Floats]:
        """PVQᵀ, each PW_aQᵀ, and Pf for the pasts' counts f."""
        left, right, diagonal = Pt.T @ self.futures, self.pasts.T @ Qt, Pt.T @ Qt / len(Pt)
        X = left @ right + diagonal
        W = left @ self.operators @ right + diagonal / len(self.operators)
        Pf = (self.pasts.sum(axis=1) + 1 / len(Pt)) @ Pt
        return X / 2, W / 2, Pf / 2


@dataclass(frozen=True, eq=False)
class Projection(Shared):
    """Pᵀ and an orthonormal Qᵀ, both (N, m), with F(P) and their view of the start counts."""

    Pt: Floats
    Qt: Floats
    FP: float
    start: tuple[Floats, Floats, Floats]

    @classmethod
    def of(cls, Pt: Floats, Qt: Floats, start: StartCounts) -> Self:
        Pt, Qt = np.array(Pt, order="C"), np.array(Qt, order="C")
        return cls(Pt, Qt, float(np.square(Pt).sum()), start.project(Pt, Qt))


class RunningCounts:
    """V and the W_a as they grow. ``whole`` and ``real`` hold the kernel's running numbers."""

    def __init__(self, start: StartCounts) -> None:
        self.start = start
        self.size, self.N = len(start.operators), len(start.pasts)
        self.whole, self.real = np.zeros(5, np.int64), np.ones(5)
        self.store(np.empty(0, np.int64), np.empty(0))

    def store(self, windows: Ints, weights: Floats) -> None:
        """Make these the table's contents, with room for as many again."""
        used = len(windows)
        room = max(_LEAST_TABLE, 1 << (2 * used - 1).bit_length())
        table = np.zeros(room, np.int64), np.zeros(room), np.full(2 * room, -1, np.int64)
        table[0][:used], table[1][:used] = windows, weights
        kernels.index(table[0], table[2], used)
        self.table, self.whole[USED] = table, used

    def stored(self) -> tuple[Ints, Floats]:
        """The windows, and their weights in the table's own unit."""
        return self.table[0][: self.whole[USED]], self.table[1][: self.whole[USED]]

    def tidy(self) -> None:
        """Rescale before the unit overflows, dropping what is forgotten; enlarge a full table."""
        windows, weights = self.stored()
        if self.real[UNIT] > kernels.LARGEST_UNIT:
            weights = weights / self.real[UNIT]
            kept = weights > _FORGOTTEN
            self.store(windows[kept], weights[kept])
            self.real[UNIT] = 1.0
        elif len(windows) == len(self.table[0]):
            self.store(windows, weights)

    def top_up(self, weight: float) -> None:
        """Raise the start counts to ``weight``, so that V stays invertible as the rest fades."""
        self.real[TOTAL] += weight - self.real[START]
        self.real[START] = weight

    def time(self, raw: bool) -> float:
        """The t of eq. 2.11: the sum of V or, if ``raw``, what it would be without forgetting."""
        return float(self.whole[EVENTS] + 1 if raw else self.real[TOTAL])

    def split(self, windows: Any) -> tuple[Any, Any, Any, Any]:
        """The event (j, c, k, i) of a window, or of each in an array."""
        head, i = divmod(windows, self.N)
        j, c = divmod(head, self.size)
        return j, c, (c * self.N + i) // self.size, i

    def cells(self) -> tuple[Ints, Ints, Floats]:
        """Each window's row and column in V, and its count."""
        windows, weights = self.stored()
        j, _, k, _ = self.split(windows)
        return k, j, weights / self.real[UNIT]

    def project(self, by: Projection) -> tuple[Floats, Floats, Floats]:
        """PVQᵀ, each PW_aQᵀ, and Pf for the pasts' counts f."""
        X, W, Pf = (np.multiply(self.real[START], part, order="C") for part in by.start)
        windows, weights = self.stored()
        kernels.project(windows, weights / self.real[UNIT], by.Pt, by.Qt, X, W, Pf)
        return X, W, Pf

    def normalised(self) -> CountMatrix:
        """V over its sum."""
        rows, columns, counts = self.cells()
        half, words = self.real[START] / (2 * self.real[TOTAL]), np.arange(self.N)
        values = np.append(counts / self.real[TOTAL], np.full(self.N, half / self.N))
        places = np.append(rows, words), np.append(columns, words)
        entries = sparse.csr_array((values, places), shape=(self.N, self.N))
        return CountMatrix(entries, (self.start.futures, half * self.start.pasts))

    def most_frequent(self, limit: int, always: tuple[int, ...] = ()) -> Ints:
        """Up to ``limit`` words in order: those of ``always``, and the commonest of the rest."""
        if limit >= self.N:
            return np.arange(self.N)
        rows, columns, counts = self.cells()
        weight = np.bincount(np.append(rows, columns), np.tile(counts, 2), self.N).astype(float)
        weight[list(always)] = np.inf
        return np.sort(np.argsort(-weight, kind="stable")[:limit])

    def block(self, futures: Ints, pasts: Ints) -> Floats:
        """These rows and columns of V, start counts included. Both lists are in order."""
        start = self.start.futures[futures] @ self.start.pasts[pasts].T
        block = self.real[START] / 2 * (start + np.equal.outer(futures, pasts) / self.N)
        rows, columns, counts = self.cells()
        inside = np.isin(rows, futures) & np.isin(columns, pasts)
        places = np.searchsorted(futures, rows[inside]), np.searchsorted(pasts, columns[inside])
        np.add.at(block, places, counts[inside])
        return block
