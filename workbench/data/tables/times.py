"""The columns that say when a row was taken, or only count the rows."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats, Ints
from workbench.data.tables.cells import CLOCK, DATE, MISSING_LABELS
from workbench.data.tables.columns import Table

Groups = Iterable[Ints]

_UNIT = r"([ _]?[(\[].*[)\]]|[ _](s|ms|us|ns|secs?|seconds|min|minutes|h|hours|days|utc))?"
TIME_NAME = re.compile(
    rf"(?i)(time([ _]?stamp)?|date([ _]?time)?|datum|zeit|elapsed([ _]time)?){_UNIT}"
)
# These can also name a measurement, as T does a temperature, so their values must rise as well.
COUNTER_NAME = re.compile(
    r"(?i)(t|n|k|#|no\.?|nr\.?|id|idx|index|row|obs|observation|sample|frame|step|tick|epoch|period|ms"
    r"|secs?|(milli)?seconds?|minutes?|hours?|days?|weeks?|months?|years?|unnamed: 0|rownames"
    rf"|.*[ _]time|time[ _].*)([ _]?(no\.?|number|num|id|index))?{_UNIT}"
)
_MONTH_NAME = re.compile(r"(?i)date|datum|(year[ _-]?)?month|monat|y+[ _-]?m+$")
_CALENDAR = ("year", "month", "day", "hour", "minute", "second")
_DAY_AND_MONTH = r"^(?:[A-Za-z]+,? )?(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)\b,?(.*)$"
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T][\d:.]+)?")
_PERIODS: dict[str, Any] = {
    # A spreadsheet writes January 2024 as Jan-24, and a statistics office as 2024M01.
    r"^([a-z]{3}-\d\d)$": r"01-\1",
    r"^(\d{4})[- ]?m(\d\d)$": r"\1-\2",
    # A quarter stands for its first day.
    r"^q([1-4])[- /]?(\d{4})$": r"\2Q\1",
    r"^(\d{4})[- ]?q([1-4])$": lambda match: f"{match[1]}-{3 * int(match[2]) - 2:02}",
}
_ZONE = r":\d\d(?:\.\d+)? ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"


def time_columns(table: Table, group: str | None, groups: Groups) -> list[str]:
    """The columns that hold times or row numbers, the best index first."""
    names = [name for name in table.columns if name != group]
    dates = [name for name in names if table.mostly(DATE.fullmatch, name)]
    clocks = [name for name in names if table.mostly(CLOCK.fullmatch, name)]
    numeric = [name for name in names if name in table.numeric]
    if len(numeric) == len(names) == 1:
        return []
    named = [name for name in numeric if TIME_NAME.fullmatch(name)]
    calendar = _calendar(numeric)
    counters = [name for name in numeric if _counts(table, name, name == names[0], groups)]
    # Of two counters, the first is the likelier to be a mere row number.
    return list(dict.fromkeys([*dates, *clocks, *calendar, *named, *reversed(counters)]))


def time_index(table: Table, names: list[str], dayfirst: bool | None) -> tuple[pd.Index, list[str]]:
    """The index that the first of ``names`` gives, and the columns that it was made from."""
    name = names[0]
    if table.mostly(DATE.fullmatch, name):
        dates = _dates(table, name, dayfirst)
        clocks = [other for other in names if table.mostly(CLOCK.fullmatch, other)]
        if clocks and dates.equals(dates.normalize()):
            return (dates + _clock(table, clocks[0])).rename(name), [name, clocks[0]]
        return dates.rename(name), [name]
    if table.mostly(CLOCK.fullmatch, name):
        return _clock(table, name).rename(name), [name]
    if name not in table.numeric:
        return pd.Index(table.columns[name].tolist(), name=name), [name]
    if parts := _calendar(names):
        fields = {"day": 1} | {part.lower(): table.numbers(part) for part in parts}
        dates = pd.DatetimeIndex(pd.to_datetime(pd.DataFrame(fields), errors="coerce"))
        return _complete(table, name, dates).rename("date"), parts
    return _numbered(table, name), [name]


def _calendar(names: list[str]) -> list[str]:
    """Columns such as year, month and day, which spell one date between them."""
    lowered = {name.lower(): name for name in names}
    parts = [lowered[part] for part in _CALENDAR if part in lowered]
    return parts if "year" in lowered and "month" in lowered else []


def _steps(values: Floats, groups: Groups) -> Floats:
    return np.concatenate([np.diff(values[rows]) for rows in groups])


def _counts(table: Table, name: str, is_first: bool, groups: Groups) -> bool:
    """Whether the values rise as times or row numbers do. A name like ``t`` eases the test."""
    is_unnamed = is_first and name.startswith("column ")
    is_hinted = bool(COUNTER_NAME.fullmatch(name)) or (is_unnamed and table.named)
    if not (is_hinted or is_first or _MONTH_NAME.match(name)):
        return False
    try:
        values = table.quiet().numbers(name)
    except ValueError:
        return False
    steps = _steps(values, groups)
    if not len(steps):
        return False
    is_ordered = not ((steps > 0).any() and (steps < 0).any())
    if is_ordered and _packed_dates(name, values) is not None:
        return True
    usual = np.median(steps)
    even = np.mean(np.abs(steps - usual) <= 0.05 * abs(usual)) if usual else 0.0
    if is_hinted:
        # Years may be listed newest first. Under a name like T, falling values are a measurement.
        steps = -steps if name.lower() == "year" and usual < 0 else steps
        return bool(np.mean(steps > 0) >= 0.9 or even >= 0.75 or (steps >= 0).all() & steps.any())
    if is_first and (steps == 1).all():
        return len(steps) >= (4 if is_unnamed else 9)
    return bool(is_unnamed and len(steps) >= 9 and usual > 0 and even >= 0.9)


def _packed_dates(name: str, values: Floats) -> pd.DatetimeIndex | None:
    """The dates, if the numbers are such as 202401 or 20240131.

    Serial numbers can look the same. So either the name must say that they are dates, or they
    must jump as only dates do, from the end of one year or month to the start of the next.
    """
    known = values[~np.isnan(values)]
    if not len(known) or (known != known.round()).any():
        return None
    for spelling, scale, end in (("%Y%m", 100, 12), ("%Y%m%d", 10_000, 28)):
        if known.min() >= 1_600 * scale and known.max() < 2_300 * scale:
            jumps = np.ptp(known // 100) > 0 and (known % 100).max() >= end and len(known) > 3
            texts = pd.Series(values).astype("Int64").astype(str)
            dates = pd.DatetimeIndex(pd.to_datetime(texts, format=spelling, errors="coerce"))
            if (jumps or _MONTH_NAME.match(name)) and dates.notna().sum() == len(known):
                return dates
    return None


def _numbered(table: Table, name: str) -> pd.Index:
    values = table.numbers(name)
    if (dates := _packed_dates(name, values)) is not None:
        return dates.rename(name)
    low, high = values.min(), values.max()
    if name.lower().startswith(("date", "datum")):
        if low >= 1_000_01_01 and high <= 2_999_12_31:
            days = pd.to_datetime(values.astype(int).astype(str), format="%Y%m%d", errors="coerce")
            return _complete(table, name, days).rename(name)
        if low >= 10_000 and high <= 80_000:
            table.notes.append(f"Read {name!r} as a spreadsheet's serial dates, from 1900.")
            days = pd.to_datetime(values, unit="D", origin="1899-12-30")
            return days.round("ms").as_unit("us").rename(name)
    is_whole = (values == values.round()).all() and max(-low, high) < 2**53
    return pd.Index(values.astype(np.int64) if is_whole else values, name=name)


def _texts(table: Table, name: str) -> pd.Series:
    texts = pd.Series(table.columns[name].tolist(), dtype=str)
    return texts.mask(texts.isin(MISSING_LABELS))


def _complete(table: Table, name: str, times: pd.Index) -> pd.Index:
    """``times``, unless some cell that holds something gave none."""
    if times.hasnans and (unread := times.isna() & _texts(table, name).notna()).any():
        raise table.fault(
            name,
            int(unread.argmax()),
            "is not a time like the others. Correct it, check dayfirst=, or set time=False.",
        )
    return times


def _parse(texts: pd.Series) -> pd.DatetimeIndex:
    """Times with offsets become UTC, since the offset can change along the column."""
    utc = bool(texts.str.contains(_ZONE).any())
    dates = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=utc)
    if dates.count() < texts.count():
        dates = pd.to_datetime(texts, format="mixed", errors="coerce", utc=utc)
    return pd.DatetimeIndex(dates).as_unit("us")


def _dates(table: Table, name: str, dayfirst: bool | None) -> pd.DatetimeIndex:
    if all(map(_ISO.fullmatch, table.sample(name))):
        # The usual case needs none of the slow rewriting below.
        cells = table.columns[name].astype(object)
        with suppress(ValueError):
            return pd.DatetimeIndex(pd.to_datetime(cells, format="ISO8601", cache=False)).as_unit(
                "us"
            )
    texts = _texts(table, name)
    texts = texts.str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
    short = texts[texts.str.len() <= 8]
    for pattern, spelling in _PERIODS.items():
        short = short.str.replace(re.compile(pattern, re.IGNORECASE), spelling, regex=True)
    texts[short.index] = short
    parts = texts.str.extract(_DAY_AND_MONTH).dropna()
    if parts.empty:
        return _complete(table, name, _parse(texts))
    first, separator, second, year, rest = (parts[place] for place in range(5))
    year = year.mask(year.str.len() == 2, (year < "69").map({True: "20", False: "19"}) + year)

    def reading(day: pd.Series, month: pd.Series) -> pd.DatetimeIndex:
        spelt = year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + rest
        return _parse(spelt.mask(month.astype(int) > 12, "?").combine_first(texts))

    if dayfirst is None:
        a, b = first.astype(int), second.astype(int)
        if (a > 12).any() or (b > 12).any():
            dayfirst = (a > 12).sum() >= (b > 12).sum()
        elif (separator == ".").all() or a.equals(b):
            dayfirst = True
        else:
            raise table.fault(
                name,
                (a != b).idxmax(),
                "could have the day or the month first, and no other date tells. "
                "Set dayfirst=True or dayfirst=False.",
            )
    return _complete(table, name, reading(first, second) if dayfirst else reading(second, first))


def _clock(table: Table, name: str) -> pd.TimedeltaIndex:
    """Times of day, or times elapsed. ``12:30`` is hours and minutes, and ``12:30.5`` is not."""
    pattern = r"(?i)^(?:(-?\d+) days?,? \+?)?(\d+):(\d\d)(?::(\d\d))?([.,]\d+)? ?([ap]m)?$"
    parts = _texts(table, name).str.extract(pattern)
    days, a, b, c = (parts[place].astype(float) for place in range(4))
    fraction = parts[4].str.replace(",", ".").astype(float)
    a = a.mask(parts[5].notna(), a % 12 + 12 * (parts[5].str.lower() == "pm")) + 24 * days.fillna(0)
    seconds = (3600 * a + 60 * b + c.fillna(0)).mask(c.isna() & fraction.notna(), 60 * a + b)
    times = pd.TimedeltaIndex(pd.to_timedelta(seconds + fraction.fillna(0), unit="s"))
    return _complete(table, name, times.round("us").as_unit("us"))
