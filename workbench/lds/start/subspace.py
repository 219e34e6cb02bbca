"""Starting points for EM: subspace identification from the lagged products, or a random draw."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import block_diag, svd

from workbench._common.arrays import Floats, for_kernel
from workbench._common.generators import drain
from workbench.lds._linalg.rows import Rows, lazy
from workbench.lds.em.mstep import at_least
from workbench.lds.estep.gaps import bridged
from workbench.lds.estep.lagged import lagged_products
from workbench.lds.parameters import Parameters
from workbench.lds.units import Standardised

_LONGEST_DELAY = 24
# Of more channels than this, only the leading principal components are stacked.
_COMPONENTS = 100


def random_start(n_x: int, data: Standardised, seed: int) -> Parameters:
    """A stable random system whose states and observations have about unit variance."""
    rng, n_y = np.random.default_rng([seed, 2]), data.n_y
    A = 0.9 * np.linalg.qr(rng.standard_normal((n_x, n_x)))[0]
    C = rng.standard_normal((n_y, n_x)) / np.sqrt(2 * n_x)
    noises = 0.19 * np.eye(n_x), 0.5 * np.eye(n_y)
    return _start(data, A, C, *noises, np.eye(n_x), np.zeros((n_x, 0)), np.zeros((n_y, 0)))


def _start(data: Standardised, *arrays: Floats) -> Parameters:
    """Parameters from A, C, Q, R, cov0, B and D. The columns that B and D lack are zero."""
    *first, cov0, B, D = arrays
    lacking = (0, 0), (0, data.source.n_u + data.constant - B.shape[1])
    padded = *first, np.zeros(len(B)), cov0, np.pad(B, lacking), np.pad(D, lacking)
    return Parameters(*map(for_kernel, padded))


def toeplitz(products: Floats, span: int) -> Floats:
    """Σ z zᵀ over all stacks z of ``span`` consecutive rows, in series padded with zeros."""
    both_ways = np.concatenate([products[:0:-1].swapaxes(1, 2), products])
    blocks = both_ways[np.subtract.outer(range(span), range(span)) + len(products) - 1]
    return blocks.swapaxes(1, 2).reshape(span * products.shape[1], -1)


def overhanging(y: Rows, span: int) -> Floats:
    """The stacks that reach into the padding, one to a row."""
    padding = np.zeros((span - 1, y.shape[1]))
    if len(y) < span:
        ends = [np.concatenate([padding, y[:], padding])]
    else:
        head, tail = y[: span - 1], y[len(y) - span + 1 :]
        ends = [np.concatenate([padding, head]), np.concatenate([tail, padding])]
    stacks = np.concatenate([sliding_window_view(end, span, axis=0) for end in ends])
    return stacks.swapaxes(1, 2).reshape(len(stacks), -1)


def _projected(y: Rows, basis: Floats) -> Rows:
    return lazy(lambda start, stop: y[start:stop] @ basis, range(len(y)), basis.shape[1])


def _first_columns(y: Rows, count: int) -> Rows:
    return lazy(lambda start, stop: y[start:stop][:, :count], range(len(y)), count)


def window(n_x: int, n_y: int, rows: int, length: int) -> int:
    """The rows in the stacked past, and in the stacked future, for series of a typical ``length``.

    Each holds 2 N_x numbers or more. Where the data allow, it holds three times that, which
    brings slow modes into view.
    """
    numbers = max(2 * n_x, min(max(6 * n_x, 24), rows // 50, n_y * length // 8, 400))
    return max(-(-numbers // n_y), 2)


def _whitener(S: Floats, ridge: float) -> Floats:
    values, vectors = np.linalg.eigh(S)
    return vectors / np.sqrt(np.maximum(values, ridge)) @ vectors.T


def canonical_system(
    Z: Floats, n_x: int, n_y: int, ridge: float
) -> tuple[tuple[Floats, ...], Floats]:
    """A, C, Q, R and the canonical correlations, from the covariance of a past and a future."""
    size, Z = len(Z) // 2, Z + ridge * np.eye(len(Z))
    past, future, next_past = slice(size), slice(size, None), slice(n_y, size + n_y)
    now, after = slice(size - n_y, size), slice(size, size + n_y)
    whiten_past = _whitener(Z[past, past], ridge)
    cross = _whitener(Z[future, future], ridge) @ Z[future, past] @ whiten_past
    # The default driver can fail to converge where a column repeats another.
    _, correlations, Vt = svd(cross, lapack_driver="gesvd")

    # The state is M times the past, and has unit covariance: regressions need no inverse.
    M = Vt[:n_x] @ whiten_past
    A = M @ Z[next_past, past] @ M.T
    C, C_after = Z[now, past] @ M.T, Z[after, past] @ M.T
    Q = at_least(M @ Z[next_past, next_past] @ M.T - A @ A.T, ridge)
    # The state has seen its own row, so R can come out near 0, from where EM barely moves.
    innovation = Z[after, after] - C_after @ C_after.T
    R = at_least(Z[now, now] - C @ C.T + 0.05 * innovation, ridge)
    return (A, C, Q, R), np.minimum(correlations, 1.0)


class Subspace:
    """Canonical variate analysis (Larimore, 1990) of a stacked past against a stacked future."""

    def __init__(self, data: Standardised, largest_n_x: int) -> None:
        pairs = zip(data.series, data.gaps, strict=True)
        self._data, self._n_y, n_u = data, data.n_y, data.source.n_u
        self._series = [bridged(y) if gap else y for y, gap in pairs]
        self._ridge = max(10 * data.floor, 1e-14)
        if data.constant:
            self._series = [_first_columns(y, data.n_y + n_u) for y in self._series]
        if data.n_y > (kept := max(_COMPONENTS, 2 * largest_n_x)):
            products = drain(lagged_products(self._series, 0))[0, : data.n_y, : data.n_y]
            self._variances, self._axes = np.linalg.eigh(products / data.rows)
            self._n_y, basis = kept, block_diag(self._axes[:, -kept:], np.eye(n_u))
            self._series = [_projected(y, basis) for y in self._series]
        self._width = self._n_y + n_u
        typical_length = sum(len(y) ** 2 for y in data.series) // data.rows
        self._sizes = self._width, data.rows, typical_length
        self._products = drain(lagged_products(self._series, 2 * self._window(largest_n_x)))

    def _whitener(self, S: Floats) -> Floats:
        return _whitener(S, self._ridge)

    def _window(self, n_x: int) -> int:
        width, rows, length = self._sizes
        if width == self._n_y:
            return window(n_x, *self._sizes)
        # The future holds only outputs. The window is also long enough to see past a delay.
        roomy = min(rows // (25 * width), length // 8, _LONGEST_DELAY)
        return max(window(n_x, *self._sizes), -(-n_x // self._n_y) + 1, roomy)

    def _covariance(self, span: int) -> Floats:
        """That of a stack of ``span`` rows.

        A series' ends look like jumps to zero, which would hide a trend or blur a smooth signal.
        So the stacks that overhang them are taken out, unless too few others would be left.
        """
        n_y, rows, _ = self._sizes
        total = toeplitz(self._products, span)
        whole = sum(max(len(y) - span + 1, 0) for y in self._series)
        if whole < max(rows / 2, 2 * span * n_y):
            return total / rows
        for y in self._series:
            stacks = overhanging(y, span)
            total -= stacks.T @ stacks
        return total / whole

    def identify(self, n_x: int) -> tuple[Parameters, Floats]:
        """A model of this order, and the canonical correlations."""
        identify = self._identify_driven if self._data.source.inputs else self._identify_free
        (A, C, Q, R, B, D), correlations = identify(n_x)
        if left_out := self._data.n_y - self._n_y:
            noise = np.diag(np.maximum(self._variances[:left_out], self._ridge))
            C, D = self._axes[:, left_out:] @ C, self._axes[:, left_out:] @ D
            R = self._axes @ block_diag(noise, R) @ self._axes.T
        return _start(self._data, A, C, Q, R, np.eye(n_x), B, D), correlations

    def _identify_free(self, n_x: int) -> tuple[tuple[Floats, ...], Floats]:
        Z = self._covariance(2 * self._window(n_x))
        system, correlations = canonical_system(Z, n_x, self._n_y, self._ridge)
        return (*system, np.zeros((n_x, 0)), np.zeros((self._n_y, 0))), correlations

    def _identify_driven(self, n_x: int) -> tuple[tuple[Floats, ...], Floats]:
        """The state is what the past says of the future outputs, beyond what future inputs say."""
        n_y, width, rows = self._n_y, self._width, self._window(n_x)
        size = rows * width
        Z = self._covariance(2 * rows) + self._ridge * np.eye(2 * size)
        ahead = np.arange(size, 2 * size).reshape(rows, width)
        past, outputs, inputs = slice(size), ahead[:, :n_y].ravel(), ahead[:, n_y:].ravel()
        given = Z - Z[:, inputs] @ np.linalg.solve(Z[np.ix_(inputs, inputs)], Z[inputs])
        whiten_past = self._whitener(given[past, past])
        cross = self._whitener(given[np.ix_(outputs, outputs)]) @ given[outputs, past] @ whiten_past
        _, correlations, Vt = svd(cross, lapack_driver="gesvd")
        M = Vt[:n_x] @ whiten_past
        M = self._whitener(M @ Z[past, past] @ M.T) @ M

        # Each of these picks a vector from the stack: x_t, u_t, x_{t+1} and y_t.
        pick = np.eye(2 * size)
        r = np.vstack([M @ pick[past], pick[ahead[0, n_y:]]])
        targets = np.vstack([M @ pick[width : size + width], pick[ahead[0, :n_y]]])
        weights = np.linalg.solve(r @ Z @ r.T, r @ Z @ targets.T).T
        errors = targets - weights @ r
        noise = errors @ Z @ errors.T
        (A, B), (C, D) = (np.hsplit(part, [n_x]) for part in np.vsplit(weights, [n_x]))
        # EM barely moves a variance that starts near 0.
        Q = noise[:n_x, :n_x] + 0.01 * np.trace(noise[:n_x, :n_x]) / n_x * np.eye(n_x)
        noises = at_least(Q, self._ridge), at_least(0.5 * noise[n_x:, n_x:], self._ridge)
        return (A, C, *noises, B, D), np.minimum(correlations, 1.0)
