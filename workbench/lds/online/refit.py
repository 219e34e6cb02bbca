"""Improve a model from a window's products: an iteration of ASOS-EM, or a fresh start.

Everything here is in the window's standard units.
"""

import math

import numpy as np

from workbench._common.arrays import Floats, for_kernel
from workbench.lds._linalg.rows import Rows
from workbench.lds.em.mstep import Indefinite, at_least, maximise
from workbench.lds.estep import asos
from workbench.lds.estep.statistics import Statistics
from workbench.lds.estep.steady import Breakdown, steady_state
from workbench.lds.online.window import Window
from workbench.lds.parameters import Parameters
from workbench.lds.start import subspace

FLOOR = 1e-9
_LEARNED = frozenset("ACQR")
# The nats by which a fresh start must beat the present model.
_MARGIN = 2.0
# Lags at which the filter's memory has fallen below this change nothing, and are skipped.
_NEGLIGIBLE = 1e-6


def system(A: Floats, C: Floats, Q: Floats, R: Floats) -> Parameters:
    """Parameters without inputs, whose first state is N(0, I)."""
    m, n = C.shape
    arrays = A, C, Q, R, np.zeros(n), np.eye(n), np.zeros((n, 0)), np.zeros((m, 0))
    return Parameters(*map(for_kernel, arrays))


def random_start(n_x: int, n_y: int, seed: int) -> Parameters:
    rng = np.random.default_rng([seed, 2])
    A = 0.7 * np.linalg.qr(rng.standard_normal((n_x, n_x)))[0]
    C = rng.standard_normal((n_y, n_x)) / np.sqrt(2 * n_x)
    return system(A, C, 0.51 * np.eye(n_x), 0.5 * np.eye(n_y))


class Evidence:
    """A window as ASOS reads it.

    A few rows of white noise are mixed in, which keep the first models cautious. They fade as
    the stream grows, down to a share that keeps a constant column from having no variance.
    """

    def __init__(self, window: Window, n_x: int) -> None:
        self._root, self._series = window.root, window.series()
        n_y = self._series.shape[1]
        self._lags = min(window.lags, asos.longest_lag(window.rows))
        few = n_x + n_y + 1
        noise = few * min(1.0, (2 * few / window.rows) ** 3) + FLOOR * window.weight
        self._yy = window.lagged[: self._lags + 1].copy()
        self._yy[0] += noise * np.eye(n_y)
        # ASOS counts whole rows, so the weights are scaled to add up to a whole number.
        self._rows = round(weight := window.weight + noise + 1.0)
        self._yy *= self._rows / weight
        self._series = self._series * math.sqrt(self._rows / weight)
        series: list[Rows] = [self._series]
        self._data = asos.gather(series, self._yy)._replace(rows=self._rows)

    def improved(self, p: Parameters, iterations: int, restart: bool) -> Parameters:
        """EM from ``p``, or with ``restart`` from a fresh start if that fits better."""
        new = p
        for _ in range(iterations):
            new, stats = self._iteration(new)
        if restart and (fresh := self._identified(len(p.A))):
            for _ in range(2):
                fresh, theirs = self._iteration(fresh)
            if _score(theirs) > _score(stats) + _MARGIN:
                new, stats = fresh, theirs
        return _whitened(new, stats) if stats and restart else new

    def _iteration(self, p: Parameters) -> tuple[Parameters, Statistics | None]:
        # The weights grow by 1/√β a row, and so does the weighted series' state.
        grown = p._replace(A=p.A / self._root)
        try:
            steady = steady_state(grown)
            lags = min(self._lags, max(steady.lags_for(_NEGLIGIBLE), 2))
            stats = asos.statistics(grown, steady, self._data, lags)
            new = maximise(stats, grown, learn=_LEARNED, diagonal=frozenset(), floor=FLOOR)[0]
        except (Breakdown, Indefinite):
            # The filter remembers more rows than there are lags. More noise shortens its memory.
            radius = np.abs(np.linalg.eigvals(p.A)).max()
            more = np.eye(len(p.A)) * min(np.trace(p.Q) / len(p.A), 0.1)
            return p._replace(A=p.A * (0.99 / max(radius, 0.99)), Q=p.Q + more), None
        return new._replace(A=new.A * self._root), stats

    def _identified(self, n_x: int) -> Parameters | None:
        """Subspace identification, if there are enough lags and rows for it."""
        n_y = self._series.shape[1]
        rows = subspace.window(n_x, n_y, self._rows, self._rows)
        rows = min(rows, self._lags // 2)
        if rows * n_y < n_x or not rows or self._rows < 4 * rows * (n_y + 1):
            return None
        ends = subspace.overhanging(self._series, 2 * rows)
        Z = subspace.toeplitz(self._yy[: 2 * rows + 1], 2 * rows) - ends.T @ ends
        A, C, Q, R = subspace.canonical_system(Z / self._rows, n_x, n_y, FLOOR)[0]
        return system(A * self._root, C, Q, R)


def _score(stats: Statistics | None) -> float:
    return -math.inf if stats is None else stats.log_likelihood


def _whitened(p: Parameters, stats: Statistics) -> Parameters:
    """The same system in a basis where the state has unit variance, so that it cannot drift."""
    moment = stats.xx / stats.rows
    root = np.linalg.cholesky(at_least(moment, 1e-6 * np.trace(moment)))
    back = np.linalg.inv(root)
    return system(back @ p.A @ root, p.C @ root, at_least(back @ p.Q @ back.T, FLOOR), p.R)
