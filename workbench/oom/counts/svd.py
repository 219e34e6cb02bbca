"""The leading singular triplets of a counting matrix, dense or not."""

from typing import TypeAlias

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator

from workbench._common.arrays import Floats
from workbench._common.cancelling import checkpoint

Matrix: TypeAlias = Floats | LinearOperator

RANK_TOLERANCE = 1e-11
_POWER_STEPS = 3
_BATCHES = (32, 96, 256, 512)


class Spectrum:
    """A matrix's singular triplets, found in batches so that one SVD serves many sizes."""

    def __init__(self, A: Matrix) -> None:
        self._A = A
        self._found: dict[int, tuple[Floats, Floats, Floats]] = {}

    def around(self, k: int) -> tuple[Floats, Floats, Floats]:
        """The leading ``k`` triplets and at least one more, or fewer if the rank is lower."""
        batch = _batch(k)
        if batch not in self._found:
            self._found[batch] = leading(self._A, batch)
        return self._found[batch]


def leading(A: Matrix, k: int) -> tuple[Floats, Floats, Floats]:
    """L (rows, r), σ (r,) and R (columns, r) with A ≈ L diag(σ) Rᵀ, for r = min(k, rank).

    A large matrix is first confined to a subspace found by power steps from a fixed random start
    (Halko, Martinsson & Tropp, 2011), which needs only products with A.
    """
    width = _width(k)
    if min(A.shape) <= max(100, 1.5 * width):
        wide = A.shape[0] < A.shape[1]
        dense = (A.T @ np.eye(A.shape[0])).T if wide else A @ np.eye(A.shape[1])
        L, sigma, Rt = np.linalg.svd(dense, full_matrices=False)
        R = Rt.T
    else:
        Y = A @ np.random.default_rng(0).standard_normal((A.shape[1], width))
        for _ in range(_POWER_STEPS):
            Y = A @ _spread(A.T @ _spread(Y))
        basis = linalg.qr(Y, mode="economic", check_finite=False)[0]
        R, sigma, Lt = np.linalg.svd(A.T @ basis, full_matrices=False)
        L = basis @ Lt.T
    r = min(k, np.count_nonzero(sigma > RANK_TOLERANCE * sigma[0]))
    return L[:, :r], sigma[:r], R[:, :r]


def working_columns(k: int) -> int:
    """The width of the factors that `Spectrum.around` works with."""
    return _width(_batch(k))


def _batch(k: int) -> int:
    return next((size for size in _BATCHES if size >= k), k) + 1


def _width(k: int) -> int:
    return k + max(10, k // 5)


def _spread(Y: Floats) -> Floats:
    """Well-conditioned columns with the same span; LU is cheaper than QR."""
    checkpoint()
    return linalg.lu(Y, permute_l=True, check_finite=False)[0]
