"""Starting points for EM: subspace identification from the lagged products, or a random draw."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import svd

from workbench._common.arrays import Floats, for_kernel
from workbench._common.generators import drain
from workbench.lds.em.mstep import at_least
from workbench.lds.estep.gaps import bridged
from workbench.lds.estep.lagged import lagged_products
from workbench.lds.parameters import Parameters
from workbench.lds.units import Rows, Standardised

_RIDGE = 1e-8


def random_start(n_x: int, n_y: int, seed: int) -> Parameters:
    """A stable random system whose states and observations have about unit variance."""
    rng = np.random.default_rng([seed, 2])
    A = 0.9 * np.linalg.qr(rng.standard_normal((n_x, n_x)))[0]
    C = rng.standard_normal((n_y, n_x)) / np.sqrt(2 * n_x)
    arrays = A, C, 0.19 * np.eye(n_x), 0.5 * np.eye(n_y), np.zeros(n_x), np.eye(n_x)
    return Parameters(*map(for_kernel, arrays))


def _toeplitz(products: Floats, span: int) -> Floats:
    """Σ z zᵀ over all stacks z of ``span`` consecutive rows, in series padded with zeros."""
    both_ways = np.concatenate([products[:0:-1].swapaxes(1, 2), products])
    blocks = both_ways[np.subtract.outer(range(span), range(span)) + len(products) - 1]
    return blocks.swapaxes(1, 2).reshape(span * products.shape[1], -1)


def _overhanging(y: Rows, span: int) -> Floats:
    """The stacks that reach into the padding, one to a row."""
    padding = np.zeros((span - 1, y.shape[1]))
    if len(y) < span:
        ends = [np.concatenate([padding, y[:], padding])]
    else:
        head, tail = y[: span - 1], y[len(y) - span + 1 :]
        ends = [np.concatenate([padding, head]), np.concatenate([tail, padding])]
    stacks = np.concatenate([sliding_window_view(end, span, axis=0) for end in ends])
    return stacks.swapaxes(1, 2).reshape(len(stacks), -1)


def _whitener(S: Floats) -> Floats:
    values, vectors = np.linalg.eigh(S)
    return vectors / np.sqrt(np.maximum(values, _RIDGE)) @ vectors.T


def window(n_x: int, n_y: int, rows: int, length: int) -> int:
    """The rows in the stacked past, and in the stacked future, for series of a typical ``length``.

    Each holds 2 N_x numbers or more. Where the data allow, it holds three times that, which
    brings slow modes into view.
    """
    numbers = max(2 * n_x, min(max(6 * n_x, 24), rows // 50, n_y * length // 8, 400))
    return max(-(-numbers // n_y), 2)


class Subspace:
    """Canonical variate analysis of a stacked past against a stacked future."""

    def __init__(self, data: Standardised, largest_n_x: int) -> None:
        pairs = zip(data.series, data.gaps, strict=True)
        self._series = [bridged(y) if gap else y for y, gap in pairs]
        typical_length = sum(len(y) ** 2 for y in data.series) // data.rows
        self._sizes = data.n_y, data.rows, typical_length
        self._products = drain(lagged_products(self._series, 2 * window(largest_n_x, *self._sizes)))

    def _covariance(self, span: int) -> Floats:
        """That of a stack of ``span`` rows.

        A series' ends look like jumps to zero, which would hide a trend or blur a smooth signal.
        So the stacks that overhang them are taken out, unless too few others would be left.
        """
        n_y, rows, _ = self._sizes
        total = _toeplitz(self._products, span)
        whole = sum(max(len(y) - span + 1, 0) for y in self._series)
        if whole < max(rows / 2, 2 * span * n_y):
            return total / rows
        for y in self._series:
            stacks = _overhanging(y, span)
            total -= stacks.T @ stacks
        return total / whole

    def identify(self, n_x: int) -> tuple[Parameters, Floats]:
        """A model of this order, and the canonical correlations."""
        n_y, rows = self._sizes[0], window(n_x, *self._sizes)
        size = rows * n_y
        Z = self._covariance(2 * rows) + _RIDGE * np.eye(2 * size)
        past, future, next_past = slice(size), slice(size, None), slice(n_y, size + n_y)
        now, after = slice(size - n_y, size), slice(size, size + n_y)
        whiten_past = _whitener(Z[past, past])
        cross = _whitener(Z[future, future]) @ Z[future, past] @ whiten_past
        # The default driver can fail to converge where a column repeats another.
        _, correlations, Vt = svd(cross, lapack_driver="gesvd")

        # The state is M times the past, and has unit covariance: regressions need no inverse.
        M = Vt[:n_x] @ whiten_past
        A = M @ Z[next_past, past] @ M.T
        C, C_after = Z[now, past] @ M.T, Z[after, past] @ M.T
        Q = at_least(M @ Z[next_past, next_past] @ M.T - A @ A.T, _RIDGE)
        # The state has seen its own row, so R can come out near 0, from where EM barely moves.
        innovation = Z[after, after] - C_after @ C_after.T
        R = at_least(Z[now, now] - C @ C.T + 0.05 * innovation, _RIDGE)
        arrays = A, C, Q, R, np.zeros(n_x), np.eye(n_x)
        return Parameters(*map(for_kernel, arrays)), np.minimum(correlations, 1.0)
