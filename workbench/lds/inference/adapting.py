"""A season that learns as it goes, as in Holt and Winters' method.

Each row moves its place in a table by a share of how far the remainder is from its recent level.
So the season at a row depends only on earlier rows, and the likelihood stays exact.
"""

import math
from dataclasses import replace

import numpy as np

from workbench._common.arrays import Floats, Ints, for_kernel
from workbench._common.jit import kernel
from workbench.lds.inference.season import Season


class Adapting:
    """A season in mid-stream, with what it has learned from the rows so far."""

    def __init__(self, season: Season) -> None:
        self.season, width = season, season.tables[0].shape[1]
        live = [j for j, rate in enumerate(season.rates) if rate]
        self._sizes = np.array([season.periods[j] for j in live], np.int64)
        self._rates = np.array([season.rates[j] for j in live], float)
        # The tables' changes, the recent level, and the rows behind that.
        self._state = tuple(np.zeros((n, width)) for n in (self._sizes.sum(), 1, 1))
        if season.recent is not None:
            self._state[1][:], self._state[2][:] = season.recent

    def carried_on(self, start: int) -> Season:
        """The season with all that it has learned, for the rows from position ``start`` on."""
        changes, level, count = self._state
        moved = iter(np.split(changes, np.cumsum(self._sizes)))
        pairs = zip(self.season.tables, self.season.rates, strict=True)
        tables = tuple(t + next(moved) if rate else t for t, rate in pairs)
        return replace(self.season, tables=tables, start=start, recent=np.r_[level, count])

    def copy(self) -> "Adapting":
        """One that goes its own way from here."""
        twin = object.__new__(Adapting)
        vars(twin).update(vars(self), _state=tuple(each.copy() for each in self._state))
        return twin

    def read(self, z: Floats, positions: Ints, is_remainder: bool = False) -> Floats:
        """The season of each row, given the rows before it. NaN teaches it nothing."""
        season = for_kernel(self.season.at(positions))
        self._adapt(z, positions, is_remainder, season)
        return season

    def echo(self, steps: int) -> Floats:
        """How a unit of remainder shows in its own row, and through the tables in later ones."""
        fresh = Adapting(self.season.of([0]))
        fresh._state[1][:], fresh._state[2][:] = 0.0, np.inf
        pulse, echo = np.eye(steps, 1), np.eye(steps, 1)
        fresh._adapt(pulse, np.arange(steps), True, echo)
        return echo[:, 0]

    def _adapt(self, z: Floats, positions: Ints, is_remainder: bool, season: Floats) -> None:
        if len(self._sizes):
            slots = positions[:, None] % self._sizes + np.cumsum(self._sizes) - self._sizes
            rules = self._sizes, self._rates, is_remainder
            changes, level, count = self._state
            _adapt(for_kernel(z), slots, *rules, changes, level, count, season)


@kernel
def _adapt(
    z: Floats,
    slots: Ints,
    sizes: Ints,
    rates: Floats,
    is_remainder: bool,
    changes: Floats,
    level: Floats,
    count: Floats,
    season: Floats,
) -> None:
    """Add the tables' changes to ``season``, and learn from each row after it is used."""
    least = 1.0 / sizes[-1]
    for t in range(len(z)):
        for i in range(z.shape[1]):
            for j in range(len(sizes)):
                season[t, i] += changes[slots[t, j], i]
            if not math.isnan(z[t, i]):
                error = z[t, i] - level[0, i] - (0.0 if is_remainder else season[t, i])
                count[0, i] += 1.0
                gain = max(1.0 / count[0, i], least)
                level[0, i] += gain * error
                for j in range(len(sizes)):
                    changes[slots[t, j], i] += rates[j] * (1.0 - gain) * error
