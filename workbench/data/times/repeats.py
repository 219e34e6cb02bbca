"""Why a table's times repeat: several frequencies, the clocks, copied rows, or another column."""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workbench._common.arrays import Ints
from workbench.data.tables.columns import Table, counted, listing
from workbench.data.times.finding import with_finer_parts
from workbench.data.times.spacing import Timeline

_PERIODS = {"y": "year", "h": "half-year", "q": "quarter", "m": "month", "w": "week", "d": "day"}
# One zone for each of the usual rules of daylight saving. Zones that share a rule change at the
# same hour of their own clocks.
_ZONES = (
    *("Europe/Berlin", "Europe/London", "Europe/Athens", "America/New_York", "America/Santiago"),
    *("America/Sao_Paulo", "America/Mexico_City", "America/Havana", "Australia/Sydney"),
    *("Pacific/Auckland", "Africa/Cairo", "Asia/Jerusalem", "Asia/Tehran"),
)
_HOUR = 3600 * 10**6


class SeveralSeries(ValueError):
    """The rows hold several series, which ``columns`` tell apart."""

    def __init__(self, message: str, columns: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.columns = columns


def repeated(timeline: Timeline, *labels: Ints) -> Ints:
    """The rows whose time, and whose ``labels``, an earlier row of their series has too."""
    if not labels and (timeline.steps()[1] > 0).all():
        return np.empty(0, int)
    rows = np.concatenate(timeline.groups)
    series = np.repeat(np.arange(len(timeline.groups)), list(map(len, timeline.groups)))
    keys = pd.DataFrame(dict(enumerate([series, *(k[rows] for k in (timeline.ticks, *labels))])))
    return rows[keys.duplicated().to_numpy() & ~np.isnan(timeline.ticks[rows])]


def keep_one_frequency(timeline: Timeline, periods: NDArray[np.str_]) -> None:
    """Where years, quarters and months cover the same time, keep the most numerous."""
    codes = pd.factorize(periods)[0]
    if len(repeated(timeline, codes)) == len(repeated(timeline)):
        return
    kept = np.zeros(len(periods), bool)
    for rows in timeline.groups:
        kept[rows] = codes[rows] == np.bincount(codes[rows], minlength=1).argmax()

    def count(rows: NDArray[np.bool_]) -> str:
        found = {noun: (periods[rows] == field).sum() for field, noun in _PERIODS.items()}
        return " and ".join(counted(number, noun) for noun, number in found.items() if number)

    timeline.keep(kept)
    timeline.say(
        f"have several frequencies. Read the {count(kept)}, and left out the {count(~kept)}. "
        "To model those, delete the other rows from the file."
    )


def without_clock_changes(timeline: Timeline) -> tuple[pd.Index, str] | None:
    """The times as the last row's clock would show them, if daylight saving disturbed them.

    The text says what the clocks did.
    """
    index, steps = timeline.index, timeline.steps()[1]
    if not isinstance(index, pd.DatetimeIndex) or index.tz or index.hasnans or not len(steps):
        return None
    usual = np.median(steps)
    goes_back = -_HOUR <= steps.min() < 0
    is_even = usual <= _HOUR and np.isin(steps, (0, usual - _HOUR, usual + _HOUR)).any()
    if not (goes_back or is_even):
        return None
    is_first = (
        timeline.turns() == 0 if goes_back else ~np.isin(np.arange(len(index)), repeated(timeline))
    )
    for zone in _ZONES:
        utc = index.tz_localize(zone, ambiguous=is_first, nonexistent="NaT").tz_convert(None)
        if utc.hasnans:
            continue
        rows, moved = timeline.steps(utc.asi8 - utc.asi8[0] + 0.0)
        is_evener = (moved != usual).sum() < (steps != usual).sum() and (moved > 0).mean() > 0.9
        if (is_even and is_evener) or (goes_back and moved.min() >= 0):
            changes = index[rows[moved != steps]]
            what = "back" if (moved > steps).any() else "forward"
            first = index[rows[moved > steps]] if what == "back" else changes
            last = index.argmax()
            return utc + (index[last] - utc[last]), f"the clocks went {what} on {first[0]:%Y-%m-%d}"
    return None


def drop_copies(timeline: Timeline, strict: bool) -> None:
    """Where every repeated time comes with the same cells again, keep one of those rows.

    A lone copy may be a second sale at the same price. So unless ``strict``, it takes a run of
    them, as where two downloads overlap.
    """
    table, rows = timeline.table, repeated(timeline)
    is_run = ((np.abs(np.diff(rows)) == 1) & (np.diff(timeline.ticks[rows]) != 0)).any()
    is_rare = 0 < 2 * len(rows) <= len(table)
    if (
        (strict or is_run)
        and is_rare
        and len(repeated(timeline, table.codes(list(table.columns)))) == len(rows)
    ):
        timeline.report("repeat", rows, "Those rows are copies of others, and were left out.")
        timeline.keep(~np.isin(np.arange(len(table)), rows))


def other_column(timeline: Timeline, parts: list[str], group: list[str]) -> ValueError | None:
    """The error to give if other columns tell apart the rows that share a time."""
    table, rows = timeline.table, repeated(timeline)
    names = [name for name in table.columns if name not in (*parts, *group)]
    start = f"The times in {timeline.index.name!r} of {table.file} repeat {timeline.where(rows)}"

    def explains(columns: list[str]) -> bool:
        # A few repeats may be left, for the clocks or a slip to explain.
        return len(repeated(timeline, table.codes(columns))) <= len(rows) // 20

    finer = [n for n in with_finer_parts(table, parts[0], parts + names) if n not in parts]
    if finer and len(repeated(timeline, table.codes(finer))) < len(rows):
        return ValueError(
            f"{start}, because the rest of each time is in {listing(finer)}. "
            f"Set time={[*parts, *finer]!r}."
        )
    most = np.bincount(pd.factorize(timeline.ticks[rows])[0]).max() + 1
    labels = [name for name in names[:50] if _could_label(table, name, len(rows), most)]
    labels.sort(key=lambda name: name in table.numeric)
    for size in 1, 2, 3:
        for columns in map(list, combinations(labels[: 50 if size == 1 else 6], size)):
            if 2 * table.count([*group, *columns]) > len(table) or not explains(columns):
                continue
            split = [*group, *columns]
            remedy = f"Set group={split[0] if len(split) == 1 else split!r}."
            if size == 1 and _could_be_hours(timeline, columns[0]):
                remedy += f" If it holds the hour, instead set time={[*parts, *columns]!r}."
            cause = f"the table holds several series, told apart by {listing(columns)}"
            return SeveralSeries(f"{start}, because {cause}. {remedy}", tuple(split))
    return None


def _could_label(table: Table, name: str, repeats: int, most: int) -> bool:
    """Whether a column could name the series, of which at ``most`` so many share a time."""
    codes = table.codes([name])
    count = codes.max() + 1
    labels = set(table.labels(name)) if 1 < count <= len(table) / 2 else {None}
    if None in labels or (name in table.numeric and not all(str(x).isdecimal() for x in labels)):
        return False
    # Labels can tell repeats apart by chance, if they are many or the repeats few.
    is_in_blocks = np.count_nonzero(np.diff(codes)) < count
    return is_in_blocks or (5 * repeats >= len(table) and count <= 2 * most)


def _could_be_hours(timeline: Timeline, name: str) -> bool:
    index, labels = timeline.index, set(map(str, timeline.table.labels(name)))
    is_daily = isinstance(index, pd.DatetimeIndex) and index.equals(index.normalize())
    return is_daily and len(labels) > 3 and all(x.isdecimal() and int(x) <= 24 for x in labels)
