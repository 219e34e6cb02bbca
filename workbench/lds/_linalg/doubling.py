"""Riccati and Stein equations, solved by doubling.

Each round doubles the number of time steps that a sum covers, so a solution that plain iteration
reaches in n steps costs log₂ n matrix products. A matrix enters a sum as its ``squares``, which
several sums can share.
"""

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.jit import kernel
from workbench.lds._linalg.matrices import (
    Index,
    combine,
    identity,
    inner,
    inverse,
    mul,
    plus,
    transposed,
    zeros,
)

ROUNDS = 40
# A squared norm that is below rounding.
_NEGLIGIBLE = 1e-32


@kernel
def riccati(A: Floats, G: Floats, Q: Floats) -> Floats:
    """Σ = A Σ (I + GΣ)⁻¹ Aᵀ + Q, the filter's Riccati equation when G = CᵀR⁻¹C.

    This is the structure-preserving doubling algorithm. It gives NaN if it does not converge.
    """
    Sigma, one = Q, identity(len(A))
    for _ in range(ROUNDS):
        W = inverse(plus(one, mul(Sigma, G)))[0]
        AW, At = mul(A, W), transposed(A)
        Sigma = plus(Sigma, mul(mul(AW, Sigma), At))
        squared = mul(AW, A)
        if inner(squared, squared) < 1e-15:
            return combine(0.5, Sigma, 0.5, transposed(Sigma))
        G = plus(G, mul(mul(At, G), mul(W, A)))
        A = squared
    return combine(np.nan, Q, np.nan, Q)


@kernel
def squares(M: Floats, most: Index) -> Floats:
    """M, M², M⁴, …: ``most`` of them, or as far as the last that is not negligible."""
    stack = np.empty((most, len(M), len(M)))
    for count in range(most):
        for i in range(len(M)):
            for j in range(len(M)):
                stack[count, i, j] = M[i, j]
        M = mul(M, M)
        if inner(M, M) < _NEGLIGIBLE:
            return stack[: count + 1]
    return stack


@kernel
def each_transposed(stack: Floats) -> Floats:
    """The squares of Mᵀ, from those of M."""
    result = np.empty(stack.shape)
    for count in range(len(stack)):
        for i in range(stack.shape[1]):
            for j in range(stack.shape[1]):
                result[count, i, j] = stack[count, j, i]
    return result


@kernel
def stein(left: Floats, G: Floats, right: Floats) -> Floats:
    """X = AXB + G, which is Σₖ Aᵏ G Bᵏ, from the squares of A and of B."""
    X = G
    for j in range(min(len(left), len(right))):
        A, B = left[j], right[j]
        if inner(A, A) * inner(B, B) < _NEGLIGIBLE:
            break
        X = plus(X, mul(mul(A, X), B))
    return X


@kernel
def power(stack: Floats, n: int) -> Floats:
    """Mⁿ, from the squares of a stable M."""
    size = stack.shape[1]
    if n >> len(stack):
        return zeros(size, size)
    result = identity(size)
    for j in range(len(stack)):
        if n >> j & 1:
            result = mul(result, stack[j])
    return result


@kernel
def crossed(left: Floats, G: Floats, right: Floats, n: int) -> Floats:
    """Σ Aᵏ G Bⁿ⁻¹⁻ᵏ over 0 ≤ k < n, from the squares of stable A and B."""
    total = nothing = zeros(len(G), len(G))
    B_done = identity(len(G))
    j = 0
    while n >> j:
        A = left[j] if j < len(left) else nothing
        B = right[j] if j < len(right) else nothing
        if n >> j & 1:
            total = plus(mul(A, total), mul(G, B_done))
            B_done = mul(B_done, B)
        G = plus(mul(A, G), mul(G, B))
        j += 1
    return total


@kernel
def horizon(stack: Floats, tolerance: float) -> int:
    """About the least n with ‖Mⁿ‖ ≤ tolerance, interpolated between the squares of a stable M."""
    goal = 2.0 * np.log(tolerance)
    above = np.log(float(stack.shape[1]))
    steps = 0
    for j in range(len(stack) + 1):
        # The square after the last is negligible; the last one's square bounds it.
        level = np.log(inner(stack[j], stack[j])) if j < len(stack) else np.log(_NEGLIGIBLE)
        if j == len(stack):
            level = min(level, 2.0 * above)
        if level <= goal:
            return steps + 1 + int(((1 << j) - steps) * (above - goal) / (above - level))
        above, steps = level, 1 << j
    return steps
