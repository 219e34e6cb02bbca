"""Small-matrix arithmetic for kernels. Every argument is a 2-D, C-ordered float64 array.

At N_x = 15, the overhead of NumPy and of BLAS is most of the cost of an operation, and numba's own
array expressions are slow to compile. Each of these compiles once. None checks a shape.
"""

from typing import Any

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.jit import kernel
from workbench.lds._linalg.tiles import tile

# A kernel passes a constant as np.intp(0), since a literal 0 would compile a second version.
Index = Any

# Six rows of eight sums are the most that AVX2's registers hold.
_TILE_6_8, _TILE_4_8, _TILE_2_8, _TILE_1_8 = (tile(height, 8) for height in (6, 4, 2, 1))
_TILE_4_1, _TILE_1_1 = tile(4, 1), tile(1, 1)


@kernel
def zeros(rows: Index, columns: int) -> Floats:
    return np.zeros((rows, columns))


@kernel
def identity(n: int) -> Floats:
    result = zeros(n, n)
    for i in range(n):
        result[i, i] = 1.0
    return result


@kernel
def inner(A: Floats, B: Floats) -> float:
    """tr(AᵀB)."""
    a, b = A.ravel(), B.ravel()
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def add_to(out: Floats, factor: float, M: Floats) -> None:
    """out += factor · M."""
    target, source = out.ravel(), M.ravel()
    for i in range(len(target)):
        target[i] += factor * source[i]


@kernel
def combine(a: float, A: Floats, b: float, B: Floats) -> Floats:
    """aA + bB."""
    result = np.empty(A.shape)
    target, first, second = result.ravel(), A.ravel(), B.ravel()
    for i in range(len(target)):
        target[i] = a * first[i] + b * second[i]
    return result


@kernel
def plus(A: Floats, B: Floats) -> Floats:
    return combine(1.0, A, 1.0, B)


@kernel
def minus(A: Floats, B: Floats) -> Floats:
    return combine(1.0, A, -1.0, B)


@kernel
def transpose(M: Floats, out: Floats) -> None:
    """out = Mᵀ."""
    for i in range(M.shape[1]):
        for j in range(M.shape[0]):
            out[i, j] = M[j, i]


@kernel
def transposed(M: Floats) -> Floats:
    result = np.empty((M.shape[1], M.shape[0]))
    transpose(M, result)
    return result


@kernel
def add_symmetric(base: Floats, weight: float, M: Floats, out: Floats) -> None:
    """out = base + weight · (M + Mᵀ) / 2, for a symmetric base, which may be out itself."""
    half = 0.5 * weight
    for i in range(len(M)):
        for j in range(i + 1):
            out[i, j] = out[j, i] = base[i, j] + half * (M[i, j] + M[j, i])


@kernel
def _product(out: Floats, A: Floats, first: Index, B: Floats) -> None:
    """out = A[first : first + len(out)] B. The last tile either way overlaps the one before it."""
    rows, columns = out.shape
    width, top = 8 if columns >= 8 else 1, 0
    while top < rows:
        if width == 8 and rows >= 6 and rows - top > 4:
            height = 6
        elif width == 8 and rows >= 2 and (rows < 4 or rows - top <= 2):
            height = 2
        else:
            height = 4 if rows >= 4 else 1
        i, left = min(top, rows - height), 0
        while left < columns:
            j = min(left, columns - width)
            if height == 6:
                _TILE_6_8(out, i, j, A, first + i, B)
            elif height == 4 and width == 8:
                _TILE_4_8(out, i, j, A, first + i, B)
            elif height == 2:
                _TILE_2_8(out, i, j, A, first + i, B)
            elif width == 8:
                _TILE_1_8(out, i, j, A, first + i, B)
            elif height == 4:
                _TILE_4_1(out, i, j, A, first + i, B)
            else:
                _TILE_1_1(out, i, j, A, first + i, B)
            left += width
        top += height


@kernel
def multiply(A: Floats, B: Floats, out: Floats) -> None:
    """out = AB."""
    _product(out, A, np.intp(0), B)


@kernel
def mul(A: Floats, B: Floats) -> Floats:
    """AB."""
    result = np.empty((len(A), B.shape[1]))
    multiply(A, B, result)
    return result


@kernel
def paired(A: Floats, B: Floats) -> Floats:
    """AᵀB, which is Σ a bᵀ over the rows of the two."""
    return mul(transposed(A), B)


@kernel
def inverse(matrix: Floats) -> tuple[Floats, float]:
    """The inverse and ln |det|, by Gauss-Jordan elimination with pivoting; NaN if singular."""
    M, n = combine(1.0, matrix, 0.0, matrix), len(matrix)
    swaps = np.empty(n, np.int64)
    row = np.empty(n)
    log_det = 0.0
    for k in range(n):
        best = k
        for i in range(k + 1, n):
            if abs(M[i, k]) > abs(M[best, k]):
                best = i
        swaps[k] = best
        pivot = M[best, k]
        log_det += np.log(abs(pivot))
        M[best, k] = 1.0
        scale = 1.0 / pivot
        for j in range(n):
            row[j] = M[best, j] * scale
            M[best, j] = M[k, j]
        for i in range(n):
            factor = M[i, k]
            for j in range(n):
                M[i, j] -= factor * row[j]
            M[i, k] = -factor * scale  # Written before the loop, it would stall the vector loads.
        for j in range(n):
            M[k, j] = row[j]
    for k in range(n - 1, -1, -1):
        for i in range(n):
            M[i, k], M[i, swaps[k]] = M[i, swaps[k]], M[i, k]
    return M, log_det


@kernel
def recur(rows: Floats, stride: Index, M: Floats) -> None:
    """Add M times each row to the row ``stride`` after it, in turn; backwards if stride < 0.

    Every recursion over time or over lags is this one. A step spans |stride| rows.
    """
    (count, n), width = rows.shape, abs(stride)
    Mt, term = transposed(M), zeros(width, n)
    flat, flat_term = rows.ravel(), term.ravel()
    for done in range(width, count, width):
        to = done if stride > 0 else count - done - width
        _product(term, rows, to - stride, Mt)
        target = flat[to * n :]
        for i in range(len(flat_term)):
            target[i] += flat_term[i]


@kernel
def congruent(M: Floats, S: Floats) -> Floats:
    """M S Mᵀ."""
    return mul(mul(M, S), transposed(M))


@kernel
def placed(M: Floats, top: Index, left: Index, out: Floats) -> Floats:
    """``out``, with M written into it from row ``top`` and column ``left``."""
    for i in range(len(M)):
        for j in range(M.shape[1]):
            out[top + i, left + j] = M[i, j]
    return out


@kernel
def beside(left: Floats, right: Floats) -> Floats:
    """The columns of both."""
    zero, out = np.intp(0), zeros(len(left), left.shape[1] + right.shape[1])
    return placed(right, zero, left.shape[1], placed(left, zero, zero, out))


@kernel
def columns(M: Floats, start: Index, stop: Index) -> Floats:
    """A copy of M[:, start:stop]."""
    out = zeros(len(M), stop - start)
    for i in range(len(M)):
        for j in range(start, stop):
            out[i, j - start] = M[i, j]
    return out
