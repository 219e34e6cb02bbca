"""The order and the spacing of a table's times: what is odd about them, and how to mend it."""

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats, Ints
from workbench._common.calendar import ruler, usual_step
from workbench._common.limits import VALUES
from workbench.data.tables.columns import Table, counted


class Timeline:
    """A table's times, one for each row, and in ``groups`` the rows of each of its series."""

    def __init__(self, table: Table, index: pd.Index, groups: list[Ints]) -> None:
        self.table, self.index, self.groups = table, index, groups
        rows = np.concatenate(groups)
        known = rows[index.notna()[rows]]
        scale = ruler(index[known])
        if scale is None:
            raise ValueError(f"Column {index.name!r} of {table.file} holds no times.")
        self.at = scale.at
        self.places = np.full(len(index), np.nan)
        self.places[known] = scale.places

    def put_oldest_first(self, least: int = 1) -> None:
        """Reverse the rows if the times never rise, and fall at ``least`` steps."""
        known = [self.places[rows][~np.isnan(self.places[rows])] for rows in self.groups]
        steps = np.concatenate([np.diff(places) for places in known])
        if (steps < 0).sum() >= least and not (steps > 0).any():
            self.groups = [rows[::-1] for rows in self.groups]
            self.table.notes.append(
                f"The times in {self.index.name!r} run from the newest to the oldest, so the rows "
                "were reversed."
            )

    def report_order(self, advice: str) -> None:
        rows, steps = self._steps()
        self._report("are unsorted: they go back", rows[steps < 0], advice)

    def report_spacing(self) -> None:
        rows, steps = self._steps()
        usual = usual_step(steps)
        # Series that fall on different days of the month share no calendar, and months differ.
        slack = 0.12 if self._is_monthly(usual) else 0.05
        uneven = (steps != 0) & (np.abs(np.abs(steps) - usual) > slack * usual)
        self._report("are missing", np.flatnonzero(self.index.isna()), "The rows are kept.")
        self._report("repeat", rows[steps == 0], "If the table holds several series, set group=.")
        self._report(
            "are unevenly spaced",
            rows[uneven],
            "A model takes each row as one step. To add empty rows for the gaps, set regular=True.",
        )

    def regular(self, values: pd.DataFrame) -> list[pd.DataFrame]:
        """Each series in order of time, with a row of NaN for each step that it skips."""
        self._refuse(np.flatnonzero(self.index.isna()), "is not a time. Fill it in")
        if self.index.dtype.kind == "m" and self.index.max() < pd.Timedelta(days=1):
            rows, steps = self._steps()
            start, end = self.at(np.array([-1.0, 0.0]))
            far = steps < -pd.Timedelta(hours=12) / (end - start)
            self._refuse(rows[far], "goes back, perhaps past midnight. Add the dates")
        self.groups = [rows[np.argsort(self.places[rows], kind="stable")] for rows in self.groups]
        rows, steps = self._steps()
        self._refuse(rows[steps == 0], "occurs twice. Delete one row, split the series with group=")
        unit = usual_step(steps)
        # Where most steps are gaps, the shortest is the true step.
        if _off_grid(steps / unit).any() and not _off_grid(steps / steps.min()).any():
            unit = steps.min() if 4.5 * steps.min() > unit else unit
        self._refuse(
            rows[_off_grid(steps / unit)],
            "is not a whole number of steps after the time before it. Resample the series",
        )
        if (steps / unit).sum() * values.shape[1] > VALUES:
            self._refuse(rows[[steps.argmax()]], "follows a gap too long to fill. Correct it")
        return [self._filled(values.iloc[rows], self.places[rows], unit) for rows in self.groups]

    def _filled(self, part: pd.DataFrame, places: Floats, unit: float) -> pd.DataFrame:
        slots = np.concatenate([[0], np.cumsum(np.rint(np.diff(places) / unit))]).astype(int)
        absent = np.setdiff1d(np.arange(slots[-1]), slots)
        if not len(absent):
            return part
        times = part.index.append(self.at(np.interp(absent, slots, places)))
        filled = part.set_axis(slots).reindex(range(slots[-1] + 1))
        return filled.set_axis(times[np.argsort(np.concatenate([slots, absent]))])

    def _steps(self) -> tuple[Ints, Floats]:
        """Each row that has another before it in its series, and the step between the two."""
        later = np.concatenate([rows[1:] for rows in self.groups])
        earlier = np.concatenate([rows[:-1] for rows in self.groups])
        return later, self.places[later] - self.places[earlier]

    def _is_monthly(self, step: float) -> bool:
        if self.index.dtype.kind != "M":
            return False
        start, end = self.at(np.array([-step, 0]))
        return end - start >= pd.Timedelta(days=28)

    def _report(self, finding: str, rows: Ints, advice: str) -> None:
        if len(rows):
            self.table.notes.append(
                f"The times in {self.index.name!r} {finding} at {counted(len(rows), 'row')} "
                f"(first at {self.table.place(rows.min())}). {advice}"
            )

    def _refuse(self, rows: Ints, problem: str) -> None:
        if len(rows):
            row = rows.min()
            time = self.index[[row]].astype(str).fillna("")[0]
            raise ValueError(
                f"{self.table.file}, {self.table.place(row)}, column {self.index.name!r}: "
                f"{time!r} {problem}, or set regular=False."
            )


def _off_grid(steps: Floats) -> np.ndarray:
    """The steps that are not near a whole number. A long one may be further off."""
    return (steps < 0.6) | (np.abs(steps - np.rint(steps)) > 0.3 + 0.02 * steps)
