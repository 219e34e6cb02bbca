"""The stream under an exponential window: its lagged products, and its two ends.

A row that is a rows old has the weight β^(a/2), so a product of two rows at lag k has
β^a β^(k/2). The weighted rows are then an ordinary finite series, which ASOS can read.
"""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from workbench._common.arrays import Floats
from workbench.lds.estep.asos import longest_edge

# A column's scale never falls below these shares of its largest scale so far, and of its mean.
_OF_PEAK, _OF_MEAN = 1e-9, 1e-13


class Window:
    """Rows are kept as z = [(y − centre) / scale; 1] times their weight.

    ``products[k]`` is Σ z_{t+k} z_tᵀ. ``ends`` holds the first ``head`` rows and then the latest,
    after zeros if there are not yet enough. Centre and scale follow the window's mean and
    standard deviation, so no digits are lost far from zero.
    """

    def __init__(self, n_y: int, lags: int, forgetting: float) -> None:
        self.lags, self.root, self.head = lags, forgetting**0.5, longest_edge(lags)
        self.products = np.zeros((lags + 1, n_y + 1, n_y + 1))
        self.ends = np.zeros((2 * self.head + lags, n_y + 1))
        self.centre, self.scale, self.peak = np.zeros(n_y), np.ones(n_y), np.zeros(n_y)
        self.rows = 0

    @property
    def weight(self) -> float:
        """Σ βᵃ, the number of rows that are remembered."""
        return float(self.products[0, -1, -1])

    @property
    def lagged(self) -> Floats:
        """The products of the standardised rows, without the constant."""
        return self.products[:, :-1, :-1]

    def series(self) -> Floats:
        """The weighted rows, with the middle of a long stream left out."""
        tail = self.ends[self.head :, :-1]
        return tail[len(tail) - self.rows :] if self.rows <= len(tail) else self.ends[:, :-1]

    def latest(self, count: int) -> Floats:
        """Up to ``count`` of the last rows, standardised and without their weights."""
        z = self.ends[len(self.ends) - min(count, self.rows) :]
        return z[:, :-1] / z[:, -1:]

    def add(self, y: Floats) -> None:
        """Take in complete, standardised rows, and forget as many."""
        count, width, L = len(y), y.shape[1] + 1, self.lags
        new = np.ones((count, width))
        new[:, :-1] = y
        new *= self.root ** np.arange(count - 1.0, -1.0, -1.0)[:, None]
        fade = self.root**count
        self.ends *= fade
        # Faded further, the first rows would become subnormal numbers, which are slow.
        if self.rows > self.head and self.ends[self.head - 1, -1] < 1e-100:
            self.ends[: self.head] = 0.0
        z = np.concatenate([self.ends[self.head :], new])
        self.ends[self.head :] = z[count:]
        if (room := self.head - self.rows) > 0:
            self.ends[self.rows : self.rows + min(count, room)] = new[:room]
        # Row t of ``pasts`` is z_{t−L}, …, z_t.
        pasts = as_strided(z[-count - L :], (count, (L + 1) * width), z.strides).copy()
        self.products *= fade * fade
        self.products += new.T.dot(pasts).reshape(width, L + 1, width).swapaxes(0, 1)[::-1]
        self.rows += count

    def standardise(self) -> None:
        """Move the centre and the scale to the window's mean and standard deviation."""
        moments = self.products[0] / self.weight
        mean = moments[-1, :-1]
        spread = self.scale * np.sqrt(np.maximum(moments.diagonal()[:-1] - mean * mean, 0.0))
        centre = self.centre + self.scale * mean
        self.peak = np.maximum(self.peak, spread)
        least = np.maximum(_OF_PEAK * self.peak, _OF_MEAN * np.abs(centre))
        self.move(centre, np.where(self.peak > 0, np.maximum(spread, least), self.scale))

    def move(self, centre: Floats, scale: Floats) -> None:
        """Express everything in new units."""
        M = np.diag(np.append(self.scale / scale, 1.0))
        M[:-1, -1] = (self.centre - centre) / scale
        self.products = M @ self.products.reshape(-1, len(M)).dot(M.T).reshape(self.products.shape)
        self.ends = self.ends.dot(M.T)
        self.centre, self.scale = centre, scale
