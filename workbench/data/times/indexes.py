"""The index that a table's columns of times give."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workbench.data.tables import spellings
from workbench.data.tables.cells import MISSING_LABELS
from workbench.data.tables.columns import TEXT, Key, Table, as_list, listing, spread
from workbench.data.tables.spellings import CLOCK, field_named
from workbench.data.times.dates import durations, formatted, read_dates
from workbench.data.times.finding import (
    Groups,
    could_hold,
    fields_of,
    finest_field,
    holds_dates,
    packed_dates,
    time_columns,
    with_finer_parts,
)

Time = Key | Iterable[Key] | bool | None

_MARKERS = {"y": "year ", "q": "quarter ", "m": "month ", "w": "week ", "j": "doy ", "d": "day "}


class Times(NamedTuple):
    """An index, the ``columns`` that it was made from, and `Dates.periods`."""

    index: pd.Index
    columns: list[str]
    periods: NDArray[np.str_] | None = None


@dataclass(frozen=True)
class TimeOptions:
    """What the user has said about the times: a reader's arguments of these names."""

    time: Time = "auto"
    time_format: str | None = None
    dayfirst: bool | None = None

    def __post_init__(self) -> None:
        if self.dayfirst not in (None, True, False):
            raise ValueError(f"dayfirst must be True, False or None, not {self.dayfirst!r}.")
        if not isinstance(self.time_format, str | None):
            raise ValueError(f"time_format must be text such as '%Y %b', not {self.time_format!r}.")

    @property
    def is_auto(self) -> bool:
        return self.time is True or as_list(self.time) == ["auto"]

    def columns(
        self, table: Table, split: list[str], asked: list[str], groups: Groups
    ) -> tuple[list[str], list[str]]:
        """The columns that make the index, and any others that only hold times.

        None is looked for among those that ``split`` the rows, or were ``asked`` for as data.
        """
        if not self.is_auto:
            return [] if self.time is False else list(map(table.find, as_list(self.time))), []
        names = [name for name in table.columns if name not in split + asked]
        found = [name for name in time_columns(table, split, groups) if name in names]
        parts = with_finer_parts(table, found[0], names) if found else []
        if self.time_format and names:
            parts = _matching(table, [parts, *([name] for name in names)], self.time_format)
        # A year and a month say no more than the date beside them.
        calendar = [name for name in names if field_named(name) in tuple("yqmwd")]
        found += calendar if {"y", "m"} <= set(map(field_named, calendar)) else []
        return parts, [name for name in dict.fromkeys(found) if name not in parts]

    def read(self, table: Table, parts: list[str]) -> Times | None:
        """The index that the columns ``parts`` give, or None if they turn out to hold no times."""
        name = parts[0]
        if self.time_format:
            joined = _joined(table, dict.fromkeys(parts, ""), name)
            index = formatted(joined.columns[name], self.time_format)
            problem = f"does not match {self.time_format!r}. Correct it, or change time_format=."
            return Times(_complete(joined, name, index, problem), parts)
        if len(parts) > 1:
            return _combined(table, parts, self.dayfirst)
        if name in table.numeric:
            return Times(_numbered(table, name, self.dayfirst), parts)
        if table.mostly(CLOCK.fullmatch, name):
            return Times(_complete(table, name, _clock(table, name)), parts)
        return _dated(table, name, self.dayfirst)


def note_no_times(table: Table, names: list[str]) -> None:
    if names:
        table.notes.append(
            f"No times could be read from {listing(names)}, so the rows are taken in the file's "
            "order, oldest first. If the times have a year, give their spelling in time_format=."
        )


def _numbered(table: Table, name: str, dayfirst: bool | None) -> pd.Index:
    if (dates := packed_dates(table, name, dayfirst)) is not None:
        return _complete(table, name, dates)
    values = table.numbers(name)
    low, high = values.min(), values.max()
    if name.lower().startswith(("date", "datum")) and low >= 10_000 and high <= 80_000:
        table.notes.append(f"Read {name!r} as a spreadsheet's serial dates, from 1900.")
        days = pd.to_datetime(values, unit="D", origin="1899-12-30")
        return days.round("ms").as_unit("us").rename(name)
    is_whole = (values == values.round()).all() and max(-low, high) < 2**53
    return pd.Index(values.astype(np.int64) if is_whole else values, name=name)


def _dated(table: Table, name: str, dayfirst: bool | None) -> Times | None:
    times, periods = read_dates(table, name, dayfirst)
    if times.hasnans and 2 * times.notna().sum() <= _is_filled(table, name).sum():
        return None
    return Times(_complete(table, name, times), [name], periods)


def _combined(table: Table, parts: list[str], dayfirst: bool | None) -> Times | None:
    """One time from several columns. Those that only follow a full date are its time of day."""
    fields = fields_of(table, parts)
    dated = [name for name in parts if holds_dates(table, name, True)][:1]
    fields |= dict.fromkeys(dated, "")
    if list(fields.values()) == ["y", "p"] and parts[1] in table.numeric:
        fields[parts[1]] = {4: "q", 12: "m"}.get(table.count(parts[1:]), "p")
    if _counts_periods(table, parts, fields):
        return _in_periods(table, parts[0], parts[1], dayfirst)
    clock = [name for name in parts if fields[name].isupper()]
    is_weekly = {"y", "w", "d"} == set(fields.values())
    weekday = [name for name in parts if is_weekly and fields[name] == "d"]
    day = [name for name in parts if name not in clock + weekday]
    room = 1 if dated and finest_field(table, dated[0]) == "d" else 3
    day.sort(key=lambda name: name not in dated)
    day, clock = day[:room], sorted(day[room:] + clock, key=parts.index)
    if not dated and "m" not in map(fields.get, day) and all(map(fields.get, day)):
        fields = {name: field.replace("d", "j") for name, field in fields.items()}
    elapsed = durations(np.zeros(len(table)))
    for name, unit in zip(clock, (3600, 60, 1), strict=False):
        elapsed += _complete(table, name, _clock(table, name, unit))
    for name in weekday:
        elapsed += durations(86_400 * (table.numbers(name) - 1))
    if not day:
        return Times(elapsed.rename(parts[0]), parts)
    name = " + ".join(day)
    joined = _joined(table, {each: _MARKERS.get(fields[each], "") for each in day}, name, clock)
    if (times := _dated(joined, name, dayfirst)) is None:
        return None
    index = times.index + elapsed if dated else _past_new_year(table, times.index) + elapsed
    return Times(index.rename(day[0] if dated else "date"), parts, times.periods)


def _counts_periods(table: Table, parts: list[str], fields: dict[str, str]) -> bool:
    """Whether the last of two columns numbers parts of a year or a day that no calendar knows."""
    if len(parts) != 2 or parts[1] not in table.numeric:
        return False
    kinds = [fields[name] for name in parts]
    if kinds == ["y", "w"] and parts[0] in table.numeric:
        # A spreadsheet counts weeks from 1 January, so each of its years has a week 53.
        years, weeks = map(table.quiet().numbers, parts)
        return bool((np.diff(np.unique(years[weeks == 53])) == 1).any())
    is_whole = (kinds[0] == "y" and parts[0] in table.numeric) or finest_field(
        table, parts[0]
    ) == "d"
    return kinds[1] == "p" and is_whole and could_hold(table, parts[1], "p")


def _in_periods(table: Table, whole: str, part: str, dayfirst: bool | None) -> Times | None:
    """Each year or day, cut into as many equal parts as it usually has. Years become decimal."""
    is_day = finest_field(table, whole) == "d"
    if not is_day:
        starts = pd.Index(pd.Series(table.numbers(whole)).ffill())
    elif days := _combined(table, [whole], dayfirst):
        starts = days.index
    else:
        return None
    before = pd.Series(table.numbers(part))
    before -= min(1, before.min())
    counts = before.groupby(starts).transform("max") + 1
    shares = (before / counts.clip(lower=counts.median())).to_numpy()
    table.notes.append(
        f"Column {part!r} was taken to cut each {'day' if is_day else 'year'} into "
        f"{counts.median():.0f} equal steps. If it tells several series apart, set group={part!r}."
    )
    index = starts + (durations(86_400 * shares) if is_day else shares)
    return Times(index.rename(whole), [whole, part])


def _past_new_year(table: Table, dates: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Months that run on from December to January while their year stays, as a fiscal one does.

    It is named for the calendar year that holds most of it, and for the later one if from July.
    """
    if dates.hasnans or not dates.is_unique:
        return dates
    months = (12 * dates.year + dates.month - 1).to_numpy()
    onward = months[::-1] if set(np.diff(months) % 12) in ({11}, {9}) else months
    steps = np.diff(onward)
    if not ((steps < 0).any() and set(steps % 12) in ({1}, {3}) and np.abs(steps).max() <= 15):
        return dates
    start = [*onward[1:][steps > 12], onward[0]][0] % 12
    shifts = (months % 12 < start).astype(int) - (start >= 6)
    dates = pd.DatetimeIndex(
        [day + pd.DateOffset(years=int(n)) for day, n in zip(dates, shifts, strict=True)]
    ).as_unit("us")
    table.notes.append(
        "The year does not change in January, so it was taken for a fiscal year, and the first "
        f"row for {dates[0]:%Y-%m}. If that is wrong, write calendar years in the file."
    )
    return dates


def _joined(table: Table, markers: dict[str, str], name: str, finer: Iterable[str] = ()) -> Table:
    """The columns as one, with its marker before each number.

    A year or a date that is written only where it changes holds for the rows below.
    """
    filled = {each: _is_filled(table, each) for each in [*markers, *finer]}
    is_dated = max(filled.values(), key=np.sum)
    above = {each: np.maximum.accumulate(np.arange(len(table)) * filled[each]) for each in markers}
    parts = replace(table, columns={each: table.columns[each][above[each]] for each in markers})
    # Few of the rows differ, so only those are spelt out.
    _, firsts, rows = np.unique(parts.codes(list(markers)), return_index=True, return_inverse=True)
    parts = replace(parts, columns={each: cells[firsts] for each, cells in parts.columns.items()})
    cells = np.full(len(firsts), "", TEXT)
    for each, marker in markers.items():
        part = parts.texts(each)
        if table.columns[each].dtype != TEXT and marker == _MARKERS["y"]:
            part = np.array([year.zfill(2) for year in part.tolist()], TEXT)
        cells = cells + " " + np.where(np.strings.isdecimal(part), marker + part, part)
    return replace(table, columns={name: np.where(is_dated, np.strings.strip(cells)[rows], "")})


def _matching(table: Table, choices: list[list[str]], time_format: str) -> list[str]:
    """The first choice of columns that is mostly spelt in this format."""
    for parts in filter(None, choices):
        cells = spread(_joined(table, dict.fromkeys(parts, ""), "").columns[""])
        if 2 * formatted(cells, time_format).notna().sum() > (cells != "").sum():
            return parts
    first = choices[0] or choices[1]
    raise ValueError(
        f"No column of {table.file} matches {time_format!r}. The first cell of {first[0]!r} is "
        f"{str(table.texts(first[0])[0])!r}. Correct time_format=, or name the columns in time=."
    )


def _is_filled(table: Table, name: str) -> NDArray[np.bool_]:
    if (cells := table.columns[name]).dtype != TEXT:
        return ~np.isnan(cells)
    return ~pd.Index(cells.astype(object), object).isin(MISSING_LABELS)


def _complete(table: Table, name: str, times: pd.Index, problem: str = "") -> pd.Index:
    """``times``, unless some cell that holds something gave none."""
    if times.hasnans and (unread := times.isna() & _is_filled(table, name)).any():
        usual = (
            "is not a time like the others. Correct it, or set time=False to take the rows in "
            "the file's order."
        )
        raise table.fault(name, int(unread.argmax()), problem or usual)
    return times.rename(name)


def _clock(table: Table, name: str, unit: int = 3600) -> pd.TimedeltaIndex:
    """Times of day or times elapsed, from text, or from numbers of ``unit`` seconds or 1430."""
    if name not in table.numeric:
        codes, cells = pd.factorize(table.columns[name].astype(object))
        return durations(np.array([spellings.seconds(cell) for cell in cells])[codes])
    values = table.numbers(name)
    values = np.where(np.abs(values) < 1e6, values, np.nan)
    is_packed = unit == 3600 and np.nanmax(values, initial=0) >= 100
    return durations(3600 * (values // 100) + 60 * (values % 100) if is_packed else unit * values)
