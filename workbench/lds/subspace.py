"""Starting points for EM: subspace identification from the lagged products, or a random draw."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import svd

from workbench._common.arrays import Floats, for_kernel
from workbench.lds.gaps import bridged
from workbench.lds.lagged import lagged_products
from workbench.lds.parameters import Parameters
from workbench.lds.standardise import Standardised
from workbench.lds.stepping import drain

_RIDGE = 1e-8


def random_start(n_x: int, n_y: int, seed: int) -> Parameters:
    """A stable random system whose states and observations have about unit variance."""
    rng = np.random.default_rng([seed, 2])
    A = 0.9 * np.linalg.qr(rng.standard_normal((n_x, n_x)))[0]
    C = rng.standard_normal((n_y, n_x)) / np.sqrt(2 * n_x)
    arrays = A, C, 0.19 * np.eye(n_x), 0.5 * np.eye(n_y), np.zeros(n_x), np.eye(n_x)
    return Parameters(*map(for_kernel, arrays))


def _stacked(covariances: Floats, a: Sequence[int], b: Sequence[int]) -> Floats:
    """Cov([y_t for t in a], [y_t for t in b]), from the covariances at each lag."""
    both_ways = np.concatenate([covariances[:0:-1].swapaxes(1, 2), covariances])
    blocks = both_ways[np.subtract.outer(a, b) + len(covariances) - 1]
    return blocks.swapaxes(1, 2).reshape(len(a) * covariances.shape[1], -1)


def _whitener(S: Floats) -> Floats:
    values, vectors = np.linalg.eigh(S)
    return vectors / np.sqrt(np.maximum(values, _RIDGE)) @ vectors.T


def _at_least(S: Floats, floor: float) -> Floats:
    values, vectors = np.linalg.eigh(S)
    root = vectors * np.sqrt(np.maximum(values, floor))
    return root @ root.T


def window(n_x: int, n_y: int, rows: int) -> int:
    """The rows in the stacked past, and in the stacked future.

    Each holds 2 N_x numbers or more. Where the data allow, it holds three times that, which
    brings slow modes into view.
    """
    numbers = max(2 * n_x, min(max(6 * n_x, 24), rows // 50, 400))
    return max(-(-numbers // n_y), 2)


class Subspace:
    """Canonical variate analysis of a stacked past against a stacked future.

    The products are divided by the row count at every lag. That makes them the covariances of a
    stationary process, so that A comes out stable, and Q and R positive definite.
    """

    def __init__(self, data: Standardised, largest_n_x: int) -> None:
        series = [bridged(y) if gap else y for y, gap in zip(data.series, data.gaps, strict=True)]
        lags = 2 * window(largest_n_x, data.n_y, data.rows)
        self._rows = data.rows
        self._covariances = drain(lagged_products(series, lags)) / data.rows
        self._covariances[0] += _RIDGE * np.eye(data.n_y)

    def identify(self, n_x: int) -> tuple[Parameters, Floats]:
        """A model of this order, and the canonical correlations."""
        covariances = self._covariances
        n_y = covariances.shape[1]
        rows = window(n_x, n_y, self._rows)
        past, future = range(0, -rows, -1), range(1, rows + 1)
        whiten_past = _whitener(_stacked(covariances, past, past))
        whiten_future = _whitener(_stacked(covariances, future, future))
        cross = whiten_future @ _stacked(covariances, future, past) @ whiten_past
        # The default driver can fail to converge where a column repeats another.
        _, correlations, Vt = svd(cross, lapack_driver="gesvd")

        # The state is M times the past, and has unit covariance: regressions need no inverse.
        M = Vt[:n_x] @ whiten_past
        A = M @ _stacked(covariances, range(1, 1 - rows, -1), past) @ M.T
        C = _stacked(covariances, [0], past) @ M.T
        C_next = _stacked(covariances, [1], past) @ M.T
        Q = _at_least(np.eye(n_x) - A @ A.T, 1e-6)
        # The state has seen its own row, so R can come out near 0, from where EM barely moves.
        innovation = covariances[0] - C_next @ C_next.T
        R = _at_least(covariances[0] - C @ C.T + 0.05 * innovation, _RIDGE)
        arrays = A, C, Q, R, np.zeros(n_x), np.eye(n_x)
        return Parameters(*map(for_kernel, arrays)), np.minimum(correlations, 1.0)
