"""Where dated rows lie in time: which rows are absent, and what the local clock says of each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench._common.arrays import Ints
from workbench._common.calendar import absent_times, continued, is_open, local_times, usual_step
from workbench._common.limits import VALUES

_DAY, _WEEK, _YEAR = 86_400.0, 7 * 86_400.0, 365.25 * 86_400


def completed(index: pd.Index, width: int) -> tuple[pd.Index, Ints] | None:
    """A regular index with its absent dates put in, and the place of each given row in it.

    None if no date is absent, or if the dates are not regular.
    """
    if index.inferred_type == "date":
        index = pd.DatetimeIndex(index)
    is_dated = index.dtype.kind in "mM" or isinstance(index, pd.PeriodIndex)
    if not is_dated or len(index) < 3 or not np.diff(index.asi8, 2).any():
        return None
    if isinstance(index, pd.DatetimeIndex) and index.freq:
        return None
    if (gaps := absent_times(index, VALUES / width)) is None or not len(gaps.times):
        return None
    order = np.argsort(np.r_[gaps.given, gaps.absent])
    return index.append(gaps.times)[order], np.flatnonzero(order < len(index))


def following(index: pd.Index, steps: int) -> pd.Index:
    """The next ``steps`` times. If the index keeps to opening hours, so do they."""
    times = continued(index, steps)
    for more in (1, 4, 16, 64):
        tried = times if more == 1 else continued(index, more * (steps + len(index) // 3))
        if len(tried := tried[is_open(tried, index)]) >= steps:
            return tried[:steps]
    return times


def _seconds(times: pd.DatetimeIndex, origin: pd.Timestamp) -> Any:
    return ((times - origin) / pd.Timedelta(seconds=1)).to_numpy()


@dataclass(frozen=True)
class Clock:
    """Counts rows by the local clock, so that eight in the morning stays where it is all year.

    Attributes
    ----------
    origin : str
        The local time of position 0.
    step : float
        The seconds from one tick to the next.
    open : tuple of int
        The ticks of the week that have a row, as on working days. It is empty if all have.
    zone : str or None
    """

    origin: str
    step: float
    open: tuple[int, ...] = ()
    zone: str | None = None

    @staticmethod
    def of(index: pd.Index | None) -> "Clock | None":
        """The clock on which these rows are one step apart, if there is one."""
        if (times := local_times(index)) is None or len(times) < 3:
            return None
        seconds, tz = _seconds(times, times[0]), getattr(index, "tz", None)
        zone = getattr(tz, "key", None) or getattr(tz, "zone", None)
        usual, mean = usual_step(np.diff(seconds)), seconds[-1] / (len(times) - 1)
        clocks = [Clock(times[0].isoformat(), usual, (), zone)]
        if usual <= _DAY and _WEEK % usual == 0:
            ticks = np.unique(np.rint(seconds / usual) % (_WEEK / usual)).astype(int)
            clocks.append(Clock(times[0].isoformat(), usual, tuple(ticks.tolist()), zone))
        if mean > 0:
            clocks.append(Clock(times[0].isoformat(), mean, (), zone))
        if 13 * _DAY < mean < 1.5 * _YEAR and np.ptp(np.diff(seconds)) >= _DAY:
            # Months differ in length, but twelve of them make a year.
            clocks.insert(0, Clock(times[0].isoformat(), _YEAR / round(_YEAR / mean), (), zone))
        for clock in clocks:
            positions: Any = clock.positions(index)
            steps = np.diff(positions)
            # Only a change of the clocks may move a row from its place, and by an hour at most.
            is_shifted = np.abs(positions - np.arange(len(times))).max() > 3_600 / clock.step
            if not is_shifted and np.count_nonzero(steps != 1) <= 2 + 2 * seconds[-1] / _YEAR:
                return clock
        return None

    def positions(self, index: pd.Index | None) -> Ints | None:
        """Each time's number of rows from the origin. None if the index holds no dates."""
        if (times := local_times(index, self.zone)) is None:
            return None
        ticks = np.rint(_seconds(times, pd.Timestamp(self.origin)) / self.step).astype(np.int64)
        if not self.open:
            return ticks
        weeks, within = np.divmod(ticks, round(_WEEK / self.step))
        return weeks * len(self.open) + np.searchsorted(self.open, within)

    @property
    def periods(self) -> list[float]:
        """The rows in a day, a week and a year, of those that hold two rows or more."""
        week = len(self.open) or _WEEK / self.step
        day = _DAY / self.step
        if self.open:
            days = pd.Timestamp(self.origin) + pd.to_timedelta(np.array(self.open) * self.step, "s")
            day = week / days.day_of_week.nunique()
        rows = (round(p, 6) for p in (day, week, week * _YEAR / _WEEK))
        return [int(p) if p == int(p) else p for p in rows if p >= 2]


def clock_positions(index: pd.Index | None, rows: int) -> Ints:
    """Each row's position on the index's own `Clock`, or else its number."""
    clock = Clock.of(index)
    positions = clock.positions(index) if clock else None
    return np.arange(rows) if positions is None else positions
