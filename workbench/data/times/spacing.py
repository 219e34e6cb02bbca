"""The order and the spacing of a table's times: what is odd about them, and how to mend it."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workbench._common.arrays import Floats, Ints
from workbench._common.calendar import is_open, ruler, unevenness, usual_step
from workbench._common.limits import VALUES
from workbench.data.tables.columns import Table, counted

# By default gaps are filled if nearly all steps are whole, and this share of rows holds data.
_ON_GRID, _LEAST_DATA = 0.9, 0.1
_HOUR = pd.Timedelta(hours=1)


class Timeline:
    """A table's times, one for each row, and in ``groups`` the rows of each of its series."""

    def __init__(self, table: Table, index: pd.Index, groups: list[Ints]) -> None:
        self.table, self.groups = table, groups
        self.move(index)

    def move(self, index: pd.Index) -> None:
        """Give the rows these times. ``ticks`` counts them from the first, in their own unit."""
        known = index.notna()
        raw = index.asi8 if index.dtype.kind in "mM" else index.to_numpy()
        self.index, self.ticks = index, np.where(known, raw - raw[known.argmax()], np.nan)

    def steps(self, places: Floats | None = None) -> tuple[Ints, Floats]:
        """Each row that has another before it in its series, and the step between the two."""
        places = self.ticks if places is None else places
        groups = [rows[~np.isnan(places[rows])] for rows in self.groups]
        later = np.concatenate([rows[1:] for rows in groups])
        return later, places[later] - places[np.concatenate([rows[:-1] for rows in groups])]

    def keep(self, kept: NDArray[np.bool_]) -> None:
        self.groups = [rows[kept[rows]] for rows in self.groups]

    def put_oldest_first(self, least: int = 1) -> None:
        """Reverse the rows if the times fall at ``least`` steps, and hardly ever rise."""
        steps = self.steps()[1]
        if (steps < 0).sum() >= max(least, 10 * (steps > 0).sum()):
            self.groups = [rows[::-1] for rows in self.groups]
            self.say("run from the newest to the oldest, so the rows were reversed.")

    def turns(self) -> Ints:
        """How often the times have gone back up to each row, in its series and on its date."""
        rows, steps = self.steps()
        back, series = np.zeros((2, len(self.index)), int)
        back[rows[steps < 0]] = 1
        for number, each in enumerate(self.groups):
            series[each] = number
        order = np.concatenate(self.groups)
        days = self.index.normalize().asi8 if self.index.dtype.kind == "M" else series
        back[order] = pd.Series(back[order]).groupby([series[order], days[order]]).cumsum()
        return back

    def pass_midnight(self) -> None:
        """Count times of day on, if they go back only by over half a turn of their clock.

        If they all lie from 1:00 to 12:59, it is a clock of twelve hours.
        """
        index, (rows, steps) = self.index, self.steps()
        if index.dtype.kind not in "mM" or not (back := steps < 0).any():
            return
        is_dated = index.dtype.kind == "M"
        hours = (index - index.normalize() if is_dated else index) / _HOUR
        turn = 12 if hours.min() >= 1 and hours.max() < 13 else 24
        steps = self.steps(((index - index.min()) / _HOUR).to_numpy())[1]
        if hours.max() > 24 or (steps[back] >= -turn / 2).any():
            return
        moved = index + (turn * self.turns()).astype("timedelta64[h]")
        onward = self.steps(((moved - moved.min()) / _HOUR).to_numpy())[1]
        # Beside a date, the hours must run on as they do elsewhere. Or else a row is misplaced.
        if is_dated and (onward.min() <= 0 or onward[back].max() > steps.max()):
            return
        finding = "pass midnight" if turn == 24 else "go round a clock of twelve hours"
        self.report(finding, rows[back], "They are counted on from the row above.")
        self.move(moved)

    def sort(self, remark: str | None) -> None:
        """Rows of one time keep their order, and a row without a time follows the one above it."""
        if (self.steps()[1] < 0).any():
            if remark:
                self.report_order(f"The rows were sorted by time. {remark}")
            ticks = (pd.Series(self.ticks[rows]).ffill().bfill() for rows in self.groups)
            self.groups = [
                rows[np.argsort(each.to_numpy(), kind="stable")]
                for rows, each in zip(self.groups, ticks, strict=True)
            ]

    def report_order(self, advice: str) -> None:
        rows, steps = self.steps()
        self.report("are unsorted: they go back", rows[steps < 0], advice)

    def say(self, finding: str) -> None:
        self.table.notes.append(f"The times in {self.index.name!r} {finding}")

    def where(self, rows: Ints) -> str:
        return f"at {counted(len(rows), 'row')} (first at {self.table.place(rows.min())})"

    def report(self, finding: str, rows: Ints, advice: str) -> None:
        if len(rows):
            self.say(f"{finding} {self.where(rows)}. {advice}")

    def refuse(self, rows: Ints, problem: str) -> None:
        if len(rows):
            row = rows.min()
            time = "" if pd.isna(self.index[row]) else self.index[[row]].astype(str)[0]
            raise ValueError(
                f"{self.table.file}, {self.table.place(row)}, column {self.index.name!r}: "
                f"{time!r} {problem}, or set regular=False."
            )


class Grid:
    """The steps of a timeline, measured on its own calendar in units of the usual one."""

    def __init__(self, timeline: Timeline, width: int) -> None:
        self.timeline = timeline
        ticks, index = timeline.ticks, timeline.index
        # In order of time, whichever order the rows are to have.
        rows = np.concatenate([rows[np.argsort(ticks[rows])] for rows in timeline.groups])
        rows = rows[~np.isnan(ticks[rows])]
        scale = ruler(index[rows])
        assert scale is not None
        self.at, self.places = scale.at, np.full(len(index), np.nan)
        self.places[rows] = scale.places
        self.rows, steps = timeline.steps(self.places)
        steps = np.abs(steps)
        self.unit = usual_step(steps)
        # Where most steps are gaps, the shortest is the true step.
        least = steps[steps > 0].min(initial=self.unit)
        if _off_grid(steps / self.unit).any() and not _off_grid(steps / least).any():
            self.unit = least if 4.5 * least > self.unit else self.unit
        self.steps = steps / self.unit
        self.is_too_long = self.steps.sum() * width > VALUES

    @property
    def can_fill(self) -> bool:
        """Whether the times are steps of one length with some left out, and not just irregular."""
        is_sparse = len(self.steps) < _LEAST_DATA * self.steps.sum()
        is_on_grid = (~_off_grid(self.steps)).sum() >= _ON_GRID * len(self.steps)
        return bool(is_on_grid and not is_sparse and not self.is_too_long)

    def check(self) -> None:
        """Refuse times that no added rows can make even."""
        self.timeline.refuse(
            self.rows[_off_grid(self.steps)],
            "is not a whole number of steps after the time before it. Resample the series",
        )
        if self.is_too_long:
            rows = self.rows[[self.steps.argmax()]]
            self.timeline.refuse(rows, "follows a gap too long to fill. Correct it")

    def report_uneven(self, advice: str, filled: bool = False) -> None:
        whole = np.rint(self.steps).clip(1) if filled else 1
        # Series that fall on different days of the month share no calendar, and months differ.
        uneven = np.abs(self.steps - whole) > (0.12 if self._is_monthly() else 0.05) * whole
        advice = f"A model takes each row as one step. {advice}"
        self.timeline.report("are unevenly spaced", self.rows[uneven & (self.steps > 0)], advice)

    def filled(self, values: pd.DataFrame, closed: bool) -> tuple[list[pd.DataFrame], Ints]:
        """Each series with a row of NaN for each step that it skips, and the rows after the gaps.

        Hours that a series always skips, such as a market's nights, are filled only if ``closed``.
        """
        parts, later = zip(
            *(self._filled(values.iloc[rows], rows, closed) for rows in self.timeline.groups),
            strict=True,
        )
        return list(parts), np.concatenate(later)

    def _filled(self, part: pd.DataFrame, rows: Ints, closed: bool) -> tuple[pd.DataFrame, Ints]:
        places = self.places[rows]
        slots = np.cumsum(np.rint(np.diff(places, prepend=places[:1]) / self.unit).clip(1)) - 1
        # Working hours have gaps, but are a calendar of their own.
        if (
            not len(slots)
            or slots[-1] < len(slots)
            or (len(part) > 9 and not unevenness(part.index, may_close=not closed))
        ):
            return part, rows[:0]
        slots = slots.astype(int)
        absent = np.setdiff1d(np.arange(slots[-1]), slots)
        times = self.at(np.interp(absent, slots, places))
        is_added = is_open(times, part.index) | closed
        every = np.concatenate([slots, absent[is_added]])
        filled = part.set_axis(slots).reindex(np.sort(every))
        later = rows[np.unique(np.searchsorted(slots, absent[is_added]))]
        return filled.set_axis(part.index.append(times[is_added])[np.argsort(every)]), later

    def _is_monthly(self) -> bool:
        if self.timeline.index.dtype.kind != "M":
            return False
        start, end = self.at(np.array([-self.unit, 0]))
        return bool(end - start >= pd.Timedelta(days=28))


def _off_grid(steps: Floats) -> NDArray[np.bool_]:
    """The steps that are not near a whole number. A long one may be further off."""
    return (steps < 0.6) | (np.abs(steps - np.rint(steps)) > 0.3 + 0.02 * steps)
