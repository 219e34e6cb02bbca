"""A table's rows as the steps of a series, or as events: in the order of their times."""

import numpy as np
import pandas as pd

from workbench._common.arrays import Ints
from workbench.data.tables.columns import Switch, Table, counted
from workbench.data.tables.spellings import ROW_NAME, field_named
from workbench.data.times import repeats
from workbench.data.times.finding import UNIX_TIME
from workbench.data.times.indexes import Times
from workbench.data.times.spacing import Grid, Timeline

_AS_IS = "To keep the file's rows as they are, set regular=False."
_UNSORTED = "so the rows are taken in the file's order, oldest first."


def as_steps(
    table: Table,
    times: Times,
    values: pd.DataFrame,
    groups: list[Ints],
    group: list[str],
    regular: Switch,
    is_named: bool,
) -> list[pd.DataFrame]:
    """Each group's ``values`` as a series. ``is_named`` says that the user chose the times."""
    timeline = Timeline(table, times.index, groups)
    timeline.put_oldest_first()
    if regular is False:
        remedy = "set regular='auto'"
    elif regular == "auto" and not is_named and _numbers_rows(table, times.index):
        remedy = f"set time={times.index.name!r}"
    else:
        return _mended(timeline, times, values, group, regular is True, is_named)
    timeline.report("are missing", np.flatnonzero(times.index.isna()), "The rows are kept.")
    if len(repeats.repeated(timeline)):
        table.notes.append(_cause(timeline, times, group, remedy))
    else:
        timeline.report_order(f"The rows keep the file's order. To sort them, {remedy}.")
        grid = Grid(timeline, values.shape[1])
        grid.report_uneven(f"To add empty rows for the gaps, {remedy}." if grid.can_fill else "")
    return [values.set_axis(times.index).iloc[rows] for rows in timeline.groups]


def as_events(table: Table, index: pd.Index, groups: list[Ints], is_named: bool) -> list[Ints]:
    """The rows of each group, in the order in which they happened."""
    timeline = Timeline(table, index, groups)
    # Under "time" may stand how long each event took, and a few durations can fall by chance.
    is_sure = is_named or index.dtype.kind == "M" or "stamp" in index.name.lower()
    is_sure = is_sure or _is_unix(index)
    timeline.put_oldest_first(least=1 if is_sure else 5)
    timeline.pass_midnight()
    if (timeline.steps()[1] < 0).any() and (change := repeats.without_clock_changes(timeline)):
        timeline.move(change[0])
        timeline.say(f"show that {change[1]}. That was allowed for.")
    if is_sure or (index.dtype.kind == "m" and index.min() >= pd.Timedelta(hours=1)):
        timeline.sort("To keep the file's order, set time=False.")
    else:
        timeline.report_order(
            f"The rows keep the file's order. To sort them, set time={index.name!r}."
        )
    return timeline.groups


def _mended(
    timeline: Timeline,
    times: Times,
    values: pd.DataFrame,
    group: list[str],
    strict: bool,
    is_named: bool,
) -> list[pd.DataFrame]:
    """Sorted and with its gaps filled. What cannot be mended is an error if ``strict``."""
    undated = np.flatnonzero(times.index.isna())
    if strict:
        timeline.refuse(undated, "is not a time. Fill it in")
    timeline.report("are missing", undated, f"Those rows were left out. {_AS_IS}")
    timeline.keep(times.index.notna())
    if times.periods is not None:
        repeats.keep_one_frequency(timeline, times.periods)
    if change := repeats.without_clock_changes(timeline):
        timeline.move(change[0])
        timeline.say(f"show that {change[1]}. They are all given by the last row's clock.")
    repeats.drop_copies(timeline, strict)
    if len(repeats.repeated(timeline)) and (
        error := repeats.other_column(timeline, times.columns, group)
    ):
        raise error
    timeline.pass_midnight()
    twice = repeats.repeated(timeline)
    if strict:
        timeline.refuse(twice, "occurs twice. Delete one row")
    elif doubt := _doubt(timeline, len(twice), is_named):
        timeline.say(doubt)
        return [values.iloc[rows].reset_index(drop=True) for rows in timeline.groups]
    elif len(twice):
        timeline.table.notes.append(_unexplained(timeline, twice))
    timeline.sort(None if strict else _AS_IS)
    return _evenly(timeline, values.set_axis(timeline.index), strict)


def _evenly(timeline: Timeline, values: pd.DataFrame, strict: bool) -> list[pd.DataFrame]:
    grid = Grid(timeline, values.shape[1])
    if strict:
        grid.check()
        return grid.filled(values, closed=True)[0]
    if not grid.can_fill:
        grid.report_uneven("They are too irregular, or too far apart, to fill with empty rows.")
        return [values.iloc[rows] for rows in timeline.groups]
    parts, later = grid.filled(values, closed=False)
    added = counted(sum(map(len, parts)) - sum(map(len, timeline.groups)), "row")
    timeline.report("skip steps", later, f"Added {added} of missing values. {_AS_IS}")
    grid.report_uneven("", filled=True)
    return parts


def _numbers_rows(table: Table, index: pd.Index) -> bool:
    """Whether the index only tells the rows apart, so that a gap in it need not be a step."""
    is_unnamed = table.named and index.name.startswith("column ")
    return index.dtype.kind == "i" and bool(is_unnamed or ROW_NAME.fullmatch(index.name))


def _doubt(timeline: Timeline, repeats: int, is_named: bool) -> str:
    """Why it would be wrong to sort by these times, if it would."""
    index, (rows, steps) = timeline.index, timeline.steps()
    if not (steps < 0).any():
        return ""
    # A mistyped year: the row lies far from all others, and its neighbours leave room for it.
    usual = np.median(steps)
    has_room = np.isclose(steps[:-1] + steps[1:], 2 * usual, rtol=0.1, atol=0) & (usual > 0)
    if (stray := has_room & (np.abs(steps[:-1]) > (len(steps) + 2) * usual)).any():
        return f"seem mistyped {timeline.where(rows[:-1][stray])}, {_UNSORTED} Correct the file."
    often_repeat = 4 * repeats > len(steps)
    if 3 * (steps < 0).sum() <= (steps > 0).sum():
        is_cyclic = index.dtype.kind in "iuf" and field_named(index.name) not in ("", "y")
        return f"start again {timeline.where(rows[steps < 0])}, {_UNSORTED}" * (
            is_cyclic or often_repeat
        )
    is_year = field_named(index.name) == "y" and not often_repeat
    if is_named or index.dtype.kind == "M" or is_year or _is_unix(index):
        return ""
    if not often_repeat and _is_shuffled_grid(timeline):
        return ""
    return (
        f"rise and fall as measurements do, {_UNSORTED} If they are times, set "
        f"time={index.name!r}. To model them, name {index.name!r} in columns=."
    )


def _is_shuffled_grid(timeline: Timeline) -> bool:
    trial = Timeline(timeline.table, timeline.index, timeline.groups)
    trial.sort(None)
    return Grid(trial, 1).can_fill


def _is_unix(index: pd.Index) -> bool:
    return index.dtype.kind in "iuf" and index.min() > UNIX_TIME


def _cause(timeline: Timeline, times: Times, group: list[str], remedy: str) -> str:
    """Why the times repeat, for rows that are to stay as they are."""
    rows = repeats.repeated(timeline)
    start = f"The times in {times.index.name!r} repeat {timeline.where(rows)}, because"
    if times.periods is not None:
        return f"{start} they have several frequencies. To keep one, {remedy}."
    if change := repeats.without_clock_changes(timeline):
        return f"{start} {change[1]}. To count the hours as they passed, {remedy}."
    return str(repeats.other_column(timeline, times.columns, group) or _unexplained(timeline, rows))


def _unexplained(timeline: Timeline, rows: Ints) -> str:
    return (
        f"The times in {timeline.index.name!r} repeat {timeline.where(rows)}, and no column tells "
        "why. A model takes each row as one step. If the rows are single sales or readings, add "
        "up or average those of each time first. Delete any row that was copied by mistake."
    )
