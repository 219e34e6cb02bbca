"""A direct minimiser of κ₁, for offline learning. It is not in Zhao & Jaeger (2007).

With Qᵀ = (PV)⁺ the model depends on P only through its row space, which must hold c. For an
orthonormal basis U of that space the least κ₁ is Σ 1/σ_j(UᵀV), so only the space is sought.
"""

from collections.abc import Iterator

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator

from workbench._common.arrays import Floats
from workbench.oom.core.algebra import to_unit_sums
from workbench.oom.counts.svd import Matrix
from workbench.oom.ec.conditioning import Conditioning, constrained, until_saturated


def centred(V: Matrix, c: Floats) -> LinearOperator:
    """V without c in its columns or Vᵀc in its rows. Its left singular vectors complete c to U."""
    a = V.T @ c

    def without(x: Floats, X: Floats) -> Floats:
        return X - np.multiply.outer(x / (x @ x), x @ X)

    def forward(X: Floats) -> Floats:
        return without(c, V @ without(a, X))

    def backward(Y: Floats) -> Floats:
        return without(a, V.T @ without(c, Y))

    return LinearOperator(V.shape, forward, backward, forward, np.float64, backward)


def balanced(V: Matrix, c: Floats, span: Floats) -> Conditioning:
    """The P and Q of least κ₁ with 1ᵀP = cᵀ, if P's rows span ``span``'s columns. PVQᵀ = I."""
    U = linalg.qr(span, mode="economic", check_finite=False)[0]
    R, sigma, Lt = np.linalg.svd(V.T @ U, full_matrices=False)
    root = np.sqrt(sigma)[:, None]
    w = root[:, 0] * (Lt @ (c @ U))
    turn = to_unit_sums(w)
    P = turn @ (Lt / root) @ U.T
    Q = (turn * (len(w) / (w @ w))) @ (R.T / root)
    return Conditioning(P, Q, float(np.sum(1 / sigma)))


def direct(
    V: Matrix, c: Floats, directions: Floats, *, tol: float = 1e-3, passes: int = 20
) -> Iterator[Conditioning]:
    """Yield the balanced start, then each pass of eq. 4.17, balanced again.

    ``directions`` holds the m − 1 leading left singular vectors of ``centred(V, c)``.
    """

    def improve(now: Conditioning) -> Conditioning:
        basis, triangle = linalg.qr(V @ now.Q.T, mode="economic", check_finite=False)
        return balanced(V, c, constrained(np.linalg.solve(triangle, basis.T), c).T)

    return until_saturated(improve, balanced(V, c, np.column_stack([c, directions])), tol, passes)
