"""Riccati and Stein equations, solved by doubling. Every matrix is C-ordered float64.

Each round doubles the number of time steps that a sum covers, so a solution that plain iteration
reaches in n steps costs log₂ n matrix products. A matrix enters a sum as its ``squares``, which
several sums can share.
"""

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.jit import kernel

ROUNDS = 40
# A sum's remainder holds a power on either side, so a squared norm this small is below rounding.
_NEGLIGIBLE = 1e-17


@kernel
def energy(M: Floats) -> float:
    """The squared Frobenius norm."""
    flat = M.reshape(M.size)
    total = 0.0
    for i in range(flat.size):
        total += flat[i] * flat[i]
    return total


@kernel
def add(out: Floats, M: Floats) -> None:
    """out += M."""
    target, source = out.reshape(out.size), M.reshape(M.size)
    for i in range(target.size):
        target[i] += source[i]


@kernel
def assign(out: Floats, M: Floats) -> None:
    """out = M."""
    target, source = out.reshape(out.size), M.reshape(M.size)
    for i in range(target.size):
        target[i] = source[i]


@kernel
def transpose(out: Floats, M: Floats) -> None:
    """out = Mᵀ."""
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = M[j, i]


@kernel
def product(out: Floats, A: Floats, B: Floats) -> None:
    """out = AB."""
    np.dot(A, B, out)


@kernel
def invert(M: Floats) -> float:
    """Overwrite M with its inverse, by Gauss-Jordan elimination with pivoting; give ln |det M|.

    A singular M gives infinities or NaN.
    """
    n = len(M)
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
            M[i, k] = 0.0
            for j in range(n):
                M[i, j] -= factor * row[j]
        for j in range(n):
            M[k, j] = row[j]
    for k in range(n - 1, -1, -1):
        for i in range(n):
            M[i, k], M[i, swaps[k]] = M[i, swaps[k]], M[i, k]
    return log_det


@kernel
def riccati(A: Floats, G: Floats, Q: Floats) -> Floats:
    """Σ = A Σ (I + GΣ)⁻¹ Aᵀ + Q, the filter's Riccati equation when G = CᵀR⁻¹C.

    This is the structure-preserving doubling algorithm. It gives NaN if it does not converge.
    """
    n = len(A)
    work = np.empty((8, n, n))
    F, Ft, B, W, FW, left, term = work[0], work[1], work[2], work[3], work[4], work[5], work[6]
    Wt = work[7]
    Sigma = np.empty((n, n))
    assign(F, A)
    assign(B, G)
    assign(Sigma, Q)
    for _ in range(ROUNDS):
        product(W, Sigma, B)
        for i in range(n):
            W[i, i] += 1.0
        invert(W)
        transpose(Ft, F)
        product(FW, F, W)
        product(left, FW, Sigma)
        product(term, left, Ft)
        add(Sigma, term)
        product(left, Ft, B)
        product(Wt, W, F)
        product(term, left, Wt)
        add(B, term)
        product(term, FW, F)
        assign(F, term)
        if energy(F) < 1e-14:
            return Sigma
    Sigma[0, 0] = np.nan
    return Sigma


@kernel
def squares(M: Floats, most: int) -> Floats:
    """M, M², M⁴, …: ``most`` of them, or as far as the last that is not negligible."""
    n = len(M)
    stack = np.empty((most, n, n))
    assign(stack[0], M)
    for j in range(1, most):
        product(stack[j], stack[j - 1], stack[j - 1])
        if energy(stack[j]) < _NEGLIGIBLE**2:
            return stack[:j]
    return stack


@kernel
def stein(left: Floats, G: Floats, right: Floats) -> Floats:
    """X = AXB + G, which is Σₖ Aᵏ G Bᵏ, from the squares of A and of B."""
    X, half, term = np.empty(G.shape), np.empty(G.shape), np.empty(G.shape)
    assign(X, G)
    for j in range(min(len(left), len(right))):
        if energy(left[j]) * energy(right[j]) < _NEGLIGIBLE**2:
            break
        product(half, left[j], X)
        product(term, half, right[j])
        add(X, term)
    return X


@kernel
def power(stack: Floats, n: int) -> Floats:
    """Mⁿ from the squares of M, which must run until they are negligible."""
    size = stack.shape[1]
    result, term = np.zeros((size, size)), np.empty((size, size))
    if n >> len(stack) == 0:
        for i in range(size):
            result[i, i] = 1.0
        for j in range(len(stack)):
            if n >> j & 1:
                product(term, result, stack[j])
                assign(result, term)
    return result


@kernel
def crossed(left: Floats, G: Floats, right: Floats, n: int) -> Floats:
    """Σ Aᵏ G Bⁿ⁻¹⁻ᵏ over 0 ≤ k < n, from the squares of A and of B."""
    size = len(G)
    total = np.zeros((size, size))
    work = np.zeros((5, size, size))
    block, B_done, one, other, nothing = work[0], work[1], work[2], work[3], work[4]
    assign(block, G)
    for i in range(size):
        B_done[i, i] = 1.0
    j = 0
    while n >> j:
        A = left[j] if j < len(left) else nothing
        B = right[j] if j < len(right) else nothing
        if n >> j & 1:
            product(one, A, total)
            product(total, block, B_done)
            add(total, one)
            product(one, B_done, B)
            assign(B_done, one)
        product(one, A, block)
        product(other, block, B)
        assign(block, one)
        add(block, other)
        j += 1
    return total


@kernel
def horizon(stack: Floats, tolerance: float) -> int:
    """About the least n with ‖Mⁿ‖ ≤ tolerance, interpolated between the squares of M."""
    goal = 2.0 * np.log(tolerance)
    above = np.log(float(stack.shape[1]))
    steps = 0
    for j in range(len(stack)):
        level = np.log(energy(stack[j]))
        if level <= goal:
            return steps + 1 + int((2**j - steps) * (above - goal) / (above - level))
        above, steps = level, 2**j
    return 2 * steps


@kernel
def recur(blocks: Floats, M: Floats, backwards: bool) -> None:
    """blocks[t] += blocks[t − 1] Mᵀ for each t in turn, or from blocks[t + 1] if ``backwards``.

    ``blocks`` has shape (steps, vectors, N). Every recursion over time or over lags is this one.
    """
    steps, vectors, n = blocks.shape
    Mt, term = np.empty((n, n)), np.empty((vectors, n))
    transpose(Mt, M)
    for step in range(1, steps):
        t = steps - 1 - step if backwards else step
        source = t + 1 if backwards else t - 1
        if vectors * n * n > 600:
            product(term, blocks[source], Mt)
            add(blocks[t], term)
            continue
        for v in range(vectors):
            for i in range(n):
                total = 0.0
                for j in range(n):
                    total += M[i, j] * blocks[source, v, j]
                blocks[t, v, i] += total
