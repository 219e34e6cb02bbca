"""Where each row of a stream lies in a season."""

from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats
from workbench.lds.inference.adapting import Adapting
from workbench.lds.inference.season import Season

# More absent rows than this are not stepped through, as the filter has long since forgotten.
_LONGEST_GAP = 10_000


class SeasonReader:
    """Places a dated row by its time. The phase of undated rows is found from the first cycles."""

    def __init__(self, season: Season, n_y: int) -> None:
        self.adapting, self._n_y = Adapting(season), n_y
        self._start = self._next = season.start
        self._undated: list[Floats] | None = []
        self._latest: tuple[pd.Timestamp, Floats] | None = None

    def coming(self) -> Floats:
        """The season of the next row."""
        blank = np.full((1, self.adapting.season.tables[0].shape[1]), np.nan)
        return self.adapting.read(blank, np.array([self._next]))[0]

    def rows_up_to(self, z: Floats, row: Any) -> tuple[bool, list[tuple[Floats, int]]]:
        """Whether the filter must start again, and the rows that it must read, with positions.

        They end with ``z``, which holds the cells of ``row`` and then the inputs.
        """
        season, first = self.adapting.season, self._next
        time = row.index[0] if isinstance(row, pd.DataFrame) else getattr(row, "name", None)
        time = time.to_timestamp() if isinstance(time, pd.Period) else time
        again, rows = False, [z]
        if season.clock and isinstance(time, date):
            rows, first = self._since_the_latest(z, pd.Timestamp(time))
        elif (earlier := self._undated) is not None:
            earlier.append(z)
            count, enough = len(earlier), len(earlier) > 3 * max(season.periods)
            # The phase is sought anew each time that the rows have grown by a few percent.
            if enough or count % (count // 32 + 1) == 0:
                start = int(season.positions(np.concatenate(earlier), None)[0])
                if again := start != self._start:
                    self.adapting, self._start, first, rows = (
                        Adapting(season),
                        start,
                        start,
                        earlier,
                    )
            self._undated = None if enough else earlier
        self._next = first + len(rows)
        return again, list(zip(rows, range(first, self._next), strict=True))

    def _since_the_latest(self, z: Floats, time: pd.Timestamp) -> tuple[list[Floats], int]:
        """A blank row for each absent one and then ``z``, and the position of the first."""
        clock: Any = self.adapting.season.clock
        position, blanks = int(clock.positions(pd.DatetimeIndex([time]))[0]), []
        if self._latest:
            elapsed = round((time - self._latest[0]).total_seconds() / clock.step) - 1
            # When the clocks change, they and the time that has passed disagree by an hour.
            absent = position - self._next if clock.open else elapsed
            blank = np.where(np.arange(z.shape[1]) < self._n_y, np.nan, self._latest[1])
            blanks = [blank] * min(absent, _LONGEST_GAP)
        self._latest, self._undated = (time, z), None
        return [*blanks, z], position - len(blanks)
