"""An exact E-step for a long series with few gaps, at nearly the steady-state smoother's speed.

A gap changes the posterior only within the filter's memory of it. So fill the gaps with zeros,
smooth that complete series, and correct a window around each gap:

    total = steady(filled) + Σ over windows [textbook(window) − steady(filled window)]
"""

from functools import partial

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.generators import drain
from workbench.lds._linalg.rows import Rows, lazy
from workbench.lds.estep import exact, smoother
from workbench.lds.estep.steady import SteadyState
from workbench.lds.estep.stepping import TEXTBOOK_COST, Sweep, in_turn
from workbench.lds.parameters import Parameters

# Gaps are located to within this many rows.
_GRAIN = 16
_SCAN_ROWS = _GRAIN << 10


def _with_zeros(y: Rows, start: int, stop: int) -> Floats:
    rows = y[start:stop]
    return np.where(np.isnan(rows), 0.0, rows)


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

    def windows(self, margin: int) -> list[tuple[int, int]] | None:
        """Disjoint spans with ``margin`` rows around each gap; None if they would save little."""
        breaks = np.flatnonzero(np.diff(self._starts) > 2 * margin + _GRAIN)
        starts = np.maximum(self._starts[np.r_[0, breaks + 1]] - margin, 0)
        stops = np.minimum(self._starts[np.r_[breaks, -1]] + _GRAIN + margin, self._rows)
        # Each window also has an overhead, worth about 200 rows.
        if (stops - starts + 200).sum() > self._rows / 2:
            return None
        return list(zip(starts.tolist(), stops.tolist(), strict=True))


def sweep(p: Parameters, ss: SteadyState, y: Rows, windows: list[tuple[int, int]]) -> Sweep:
    """The exact statistics of a series whose gaps lie within the ``windows``."""

    def filled(start: int, stop: int) -> Sweep:
        return smoother.sweep(
            p, ss, [lazy(partial(_with_zeros, y), range(start, stop), y.shape[1])]
        )

    def correction(start: int, stop: int) -> Sweep:
        window = lazy(lambda first, last: y[first:last], range(start, stop), y.shape[1])
        return (yield from exact.sweep(p, window)) - drain(filled(start, stop))

    parts = [filled(0, len(y)), *(correction(*window) for window in windows)]
    return in_turn(parts, [len(y), *(TEXTBOOK_COST * (stop - start) for start, stop in windows)])
