"""The lagged products (y,y)_k = Σ_t y_{t+k} y_tᵀ, a chunk of rows at a time."""

from collections.abc import Generator, Sequence

import numpy as np
from scipy import fft

from workbench._common.arrays import Floats
from workbench.lds._linalg.rows import Rows

CHUNK_NUMBERS = 1 << 19


def _directly(y: Floats, rows: int, lags: int) -> Floats:
    products = np.zeros((lags + 1, y.shape[1], y.shape[1]))
    for k in range(min(lags + 1, len(y))):
        later = y[k : k + rows]
        products[k] = later.T.dot(y[: len(later)])
    return products


def _by_fft(y: Floats, rows: int, lags: int) -> Floats:
    """Cross spectra are summed over short segments, so that one inverse transform serves all."""
    n_y = y.shape[1]
    size = fft.next_fast_len(min(rows + lags, max(4 * lags, 256)), real=True)
    hop = size - lags
    segments = -(-rows // hop)
    padded = np.zeros((n_y, segments * hop + lags))
    padded[:, : len(y)] = y.T
    later = fft.rfft(np.lib.stride_tricks.sliding_window_view(padded, size, axis=1)[:, ::hop])
    padded[:, rows:] = 0.0
    earlier = fft.rfft(padded[:, : segments * hop].reshape(n_y, segments, hop), size).conj()
    spectra = later.transpose(2, 0, 1).copy() @ earlier.transpose(2, 1, 0).copy()
    return fft.irfft(spectra, size, axis=0)[: lags + 1]


def lagged_products(series: Sequence[Rows], lags: int) -> Generator[float, None, Floats]:
    """(y,y)_k for k = 0 … ``lags``, summed over the series. Yields the fraction done."""
    n_y = series[0].shape[1]
    chunk = max(CHUNK_NUMBERS // n_y, 4 * lags)
    correlate = _by_fft if lags > 24 else _directly
    products = np.zeros((lags + 1, n_y, n_y))
    done, total = 0, sum(len(y) for y in series)
    for y in series:
        reach = min(lags, len(y) - 1)
        for start in range(0, len(y), chunk):
            rows = min(chunk, len(y) - start)
            products[: reach + 1] += correlate(y[start : start + rows + reach], rows, reach)
            done += rows
            yield done / total
    products[0] = 0.5 * (products[0] + products[0].T)
    return products
