"""Seasons that follow the clock, and so take up no state.

A series is its season plus a remainder, and the state models only the remainder. The season has a
table for each period, with a value for each place in it. See also `adapting`.
"""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.fft import irfft, next_fast_len, rfft

from workbench._common.arrays import Floats, Ints
from workbench.lds.local_clock import Clock

# The most rows from which the phase of an undated series is found.
_MATCHED = 20_000


def places(positions: Ints, period: float, slots: int) -> Ints:
    """Each position's row in a table that spreads ``slots`` values over the period."""
    return np.rint(positions * (slots / period)).astype(np.int64) % slots


def convolved(a: Floats, b: Floats) -> Floats:
    """The full convolution along the first axis."""
    size = len(a) + len(b) - 1
    fast = next_fast_len(size, real=True)
    return irfft(rfft(a, fast, axis=0) * rfft(b, fast, axis=0), fast, axis=0)[:size]


@dataclass(frozen=True, eq=False)
class Season:
    """The part of a series that repeats with the clock. `lds.fit` makes it.

    Attributes
    ----------
    periods : tuple of float
        In rows.
    tables : tuple of arrays
        For each period, evenly spaced values over one cycle. A column is a channel, or after
        those an input. An input's column starts at zero, and adapts as the others do. Both
        sides of the plant then lose the same, and its response is unchanged.
    rates : tuple of float
        For each period, the share of its table that is renewed in each cycle.
    persistence : float
        The remainder's correlation from row to row. It tells how far to trust a match of phase.
    clock : Clock or None
        It places dated rows in the cycle. Rows without dates are placed by their values.
    start : int
        The position of the first row, unless dates or values say otherwise.
    recent : (2, columns) array or None
        For a season that goes on from earlier rows: their recent level, and their number.
    """

    periods: tuple[float, ...]
    tables: tuple[Floats, ...]
    rates: tuple[float, ...]
    persistence: float
    clock: Clock | None
    start: int = 0
    recent: Floats | None = None

    def mixed(self, M: Floats) -> "Season":
        """The season of the columns M z."""
        return replace(self, tables=tuple(table @ M.T for table in self.tables), recent=None)

    def of(self, columns: Any) -> "Season":
        """The season of these columns only."""
        recent = None if self.recent is None else self.recent[:, columns]
        return replace(self, tables=tuple(t[:, columns] for t in self.tables), recent=recent)

    def at(self, positions: Ints) -> Floats:
        """The tables' sum, before any adapting."""
        pairs = zip(self.periods, self.tables, strict=True)
        return np.sum([table[places(positions, p, len(table))] for p, table in pairs], axis=0)

    def positions(self, z: Floats, index: pd.Index | None) -> Ints:
        """Each row's position: by its date, or else where the values match the season best."""
        dated = self.clock.positions(index) if self.clock else None
        return self._phase(z) + np.arange(len(z)) if dated is None else dated

    def _phase(self, z: Floats) -> int:
        """The first row's position. It is ``start``, unless another is clearly better."""
        if self.recent is not None or len(z) < 5:
            return self.start
        skipped, longest = max(len(z) - _MATCHED, 0), max(self.periods)
        # Periods that do not divide each other need many cycles to show each mix of phases.
        cycles = 1 if all(longest % p == 0 and p % 1 == 0 for p in self.periods) else 28
        shifts = math.ceil(longest * min(cycles, max(_MATCHED // longest, 1)))
        strongest = np.argsort(-_strengths(self.tables, z))[:8]
        season = self.of(strongest).at(
            self.start + skipped + np.arange(shifts + len(z) - skipped - 1)
        )
        z, season = (a[1:] - self.persistence * a[:-1] for a in (z[skipped:, strongest], season))
        misfit = np.zeros(shifts)
        for y, s in zip(z.T, season.T, strict=True):
            if (count := np.count_nonzero(~np.isnan(y))) > 3 and s.any():
                squares = _squares_at_each_shift(y, s)
                misfit += 0.5 * (count - 3) * np.log(np.maximum(squares, 1e-12 * squares.max()))
        best = int(misfit.argmin())
        return self.start + best * bool(misfit[0] - misfit[best] > math.log(shifts) + 2)

    def as_arrays(self) -> tuple[dict[str, Any], Floats]:
        """Plain data and one array, from which `from_arrays` makes it again."""
        details = {
            name: getattr(self, name) for name in ("periods", "rates", "persistence", "start")
        }
        details["recent"] = None if self.recent is None else self.recent.tolist()
        details |= {
            "clock": self.clock and asdict(self.clock),
            "sizes": list(map(len, self.tables)),
        }
        return details, np.concatenate(self.tables)

    @staticmethod
    def from_arrays(details: dict[str, Any], tables: Floats) -> "Season":
        """The inverse of `as_arrays`."""
        clock = details["clock"]
        return Season(
            tuple(details["periods"]),
            tuple(np.split(tables, np.cumsum(details["sizes"])[:-1])),
            tuple(details["rates"]),
            details["persistence"],
            clock and Clock(**clock | {"open": tuple(clock["open"])}),
            details["start"],
            details["recent"] and np.array(details["recent"]),
        )


def _strengths(tables: tuple[Floats, ...], z: Floats) -> Floats:
    """How much of each column's movement its season could be."""
    steps = np.diff(z[-_MATCHED:], axis=0)
    moved = np.nansum(steps**2, axis=0) / np.maximum(np.isfinite(steps).sum(axis=0), 1)
    power = np.sum([table.var(axis=0) for table in tables], axis=0)
    return power / np.where(moved > 0, moved, np.inf)


def _squares_at_each_shift(y: Floats, s: Floats) -> Floats:
    """Σ (y_t − s_{t+shift})² over the seen rows, about the best straight line."""
    seen = ~np.isnan(y)
    line = np.zeros((len(y), 2))
    line[seen] = np.linalg.qr(np.vander(np.flatnonzero(seen).astype(float), 2))[0]
    y = np.nan_to_num(y)
    y = y - line @ (line.T @ y)
    sums = convolved(np.c_[s, s, s, s**2], np.c_[y, line, seen][::-1])[len(y) - 1 : len(s)]
    return y @ y - 2 * sums[:, 0] + sums[:, 3] - sums[:, 1] ** 2 - sums[:, 2] ** 2 + 1e-300
