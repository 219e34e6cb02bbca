"""Where a series has missing cells, and the series with them filled in."""

from functools import partial

import numpy as np

from workbench._common.arrays import Floats
from workbench.lds._linalg.rows import Rows, lazy

# Gaps are located to within this many rows.
_GRAIN = 16
_SCAN_ROWS = _GRAIN << 10


def _with_zeros(y: Rows, start: int, stop: int) -> Floats:
    rows = y[start:stop]
    return np.where(np.isnan(rows), 0.0, rows)


def filled(y: Rows) -> Rows:
    """The series with zeros in its gaps."""
    return lazy(partial(_with_zeros, y), range(len(y)), y.shape[1])


def _with_lines(y: Rows, start: int, stop: int) -> Floats:
    """Lines are drawn within fixed blocks, so that a row is the same in whatever slice reads it."""
    first = start - start % _SCAN_ROWS
    filled = y[first : stop + -stop % _SCAN_ROWS].copy()
    for at in range(0, len(filled), _SCAN_ROWS):
        for column in filled[at : at + _SCAN_ROWS].T:
            missing = np.isnan(column)
            seen, unseen = np.flatnonzero(~missing), np.flatnonzero(missing)
            column[unseen] = np.interp(unseen, seen, column[seen]) if len(seen) else 0.0
    return filled[start - first : stop - first]


def bridged(y: Rows) -> Rows:
    """The series with straight lines across its gaps, which is good enough to find a start."""
    return lazy(partial(_with_lines, y), range(len(y)), y.shape[1])


class Gaps:
    """Where a series has missing cells."""

    def __init__(self, y: Rows) -> None:
        self._rows = len(y)
        grains = []
        for start in range(0, len(y), _SCAN_ROWS):
            rows = np.flatnonzero(np.isnan(y[start : start + _SCAN_ROWS]).any(axis=1))
            grains.append(np.unique((start + rows) // _GRAIN))
        self._starts = _GRAIN * np.concatenate(grains)

    def windows(self, margin: int) -> list[tuple[int, int]]:
        """Disjoint spans of rows, with ``margin`` rows on both sides of each gap."""
        breaks = np.flatnonzero(np.diff(self._starts) > 2 * margin + _GRAIN)
        starts = np.maximum(self._starts[np.r_[0, breaks + 1]] - margin, 0)
        stops = np.minimum(self._starts[np.r_[breaks, -1]] + _GRAIN + margin, self._rows)
        return list(zip(starts.tolist(), stops.tolist(), strict=True))

    def are_few(self, margin: int = 0) -> bool:
        """Whether the windows cover under half the series. Each has an overhead of 200 rows."""
        return sum(stop - start + 200 for start, stop in self.windows(margin)) <= self._rows / 2
