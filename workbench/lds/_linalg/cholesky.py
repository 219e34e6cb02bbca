"""Compiled Cholesky solves that pass over missing and linearly dependent rows."""

import math

import numpy as np
from numpy.typing import NDArray

from workbench._common.arrays import Floats
from workbench._common.jit import kernel

# A row is dependent when earlier rows leave less than this share of its variance.
DEPENDENT = 1e-14


@kernel
def factor(S: Floats, skip: NDArray[np.bool_], L: Floats) -> int:
    """Write the lower triangle of L, with L Lᵀ = S, and count the rows that are dependent.

    A skipped or dependent row gets a zero column, so the solves apply a generalised inverse.
    """
    m = len(S)
    dependent = 0
    for j in range(m):
        pivot = S[j, j]
        for k in range(j):
            pivot -= L[j, k] * L[j, k]
        if skip[j] or pivot <= DEPENDENT * abs(S[j, j]) < math.inf:
            dependent += not skip[j]
            for i in range(j, m):
                L[i, j] = 0.0
            continue
        L[j, j] = math.sqrt(pivot)
        scale = 1.0 / L[j, j]
        for i in range(j + 1, m):
            total = S[i, j]
            for k in range(j):
                total -= L[i, k] * L[j, k]
            L[i, j] = total * scale
    return dependent


@kernel
def solve_lower(L: Floats, B: Floats, X: Floats) -> None:
    """X = L⁻¹ B, for a factor from `factor`."""
    m, n = B.shape
    for i in range(m):
        if L[i, i] == 0.0:
            for j in range(n):
                X[i, j] = 0.0
            continue
        scale = 1.0 / L[i, i]
        for j in range(n):
            X[i, j] = B[i, j] * scale
        for k in range(i):
            weight = L[i, k] * scale
            for j in range(n):
                X[i, j] -= weight * X[k, j]


@kernel
def solve_upper(L: Floats, B: Floats, X: Floats) -> None:
    """X = L⁻ᵀ B, for a factor from `factor`."""
    m, n = B.shape
    for i in range(m - 1, -1, -1):
        scale = 0.0 if L[i, i] == 0.0 else 1.0 / L[i, i]
        for j in range(n):
            X[i, j] = B[i, j] * scale
        for k in range(i + 1, m):
            weight = L[k, i] * scale
            for j in range(n):
                X[i, j] -= weight * X[k, j]
