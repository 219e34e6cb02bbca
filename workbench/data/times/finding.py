"""Which columns say when a row was taken, or only count the rows."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats, Ints
from workbench.data.tables import spellings
from workbench.data.tables.cells import MISSING_LABELS
from workbench.data.tables.columns import TEXT, Table
from workbench.data.tables.spellings import (
    CLOCK,
    COUNTER_NAME,
    DATE_WORD,
    TIME_NAME,
    field_named,
    field_spelt,
    is_date,
)
from workbench.data.times.dates import CREDIBLE, credit, read_dates

Groups = Iterable[Ints]

_DATE_NAME = re.compile(r"(?i)^dat(e|um)|(\b|_|year)(date|datum|month|monat|week|y+[ _-]?m+d*)$")
_DATELIKE = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)|^\d+([-/])\d+\2\d+")
_PACKED = re.compile(r"(1[6-9]|2[012])\d\d(\.?\d\d|\d{4})|(19|20)(\d\d){4,6}|\d\d\.(19|20)\d\d")
_UNIX_NAME = re.compile(r"(?i)unix|epoch|stamp|(\b|_)ts(\b|_)")
# Unix time has passed this many seconds since 1973. No duration is so long.
UNIX_TIME = 10**8
# The ways down from a year, and the values that a field can have. u is the day of a week.
_CHAINS = ("mdHMS", "jHMS", "dHMS", "wu", "q", "p")
_RANGES = {"y": (0, 2999), "q": (1, 4), "m": (1, 12), "w": (0, 53), "j": (1, 366), "d": (1, 366),
           "H": (0, 2400), "M": (0, 59), "S": (0, 60), "u": (1, 7), "p": (0, 1440)}  # fmt: skip


def looks_like_times(table: Table, name: str) -> bool:
    """Whether a column of text has the name of a time, or cells with a month or a year in them."""

    def is_timelike(cell: str) -> bool:
        return "m" in spellings.spelling(cell).shape or bool(_DATELIKE.search(cell))

    return bool(DATE_WORD.search(name) or field_named(name)) or table.mostly(is_timelike, name)


def with_finer_parts(table: Table, first: str, names: list[str]) -> list[str]:
    """``first``, and the columns that carry its time on: a year's month, or a date's hour.

    Such a column must tell rows apart, or stand beside the one before it. That is not enough for
    numbers that vary beside a full date, as hours of sleep do.
    """
    fields = {name: field for name, field in fields_of(table, names).items() if name != first}
    finest = finest_field(table, first)
    chains = _CHAINS if finest == "y" else [_CHAINS[0].partition(finest or "-")[2]]
    chains = [*chains, "p"] if finest == "d" else chains
    places = {name: place for place, name in enumerate(table.columns)}

    def follow(chain: str) -> list[str]:
        parts = [first]
        for field in chain:
            for name in (name for name in fields if fields[name] == field.replace("u", "d")):
                is_beside = table.named and any(abs(places[name] - places[p]) == 1 for p in parts)
                if finest == "d" and field == "H" and name in table.numeric:
                    is_beside = is_beside and table.count([name]) == 1
                # A period is part of a time only if it starts again within it.
                if field == "p" and table.count([*parts, name]) in map(
                    table.count, (parts, [name])
                ):
                    continue
                if could_hold(table, name, field) and (
                    is_beside or table.count([*parts, name]) > table.count(parts)
                ):
                    parts.append(name)
                    break
            else:
                break
        return parts

    found = [parts for parts in map(follow, chains) if len(parts) > 1] or [[first]]
    return max(found, key=table.count) if len(found) > 1 else found[0]


def time_columns(table: Table, split: list[str], groups: Groups) -> list[str]:
    """The columns that hold times or row numbers, the best start for an index first."""
    names = [name for name in table.columns if name not in split]
    numeric = [name for name in names if name in table.numeric]
    if len(numeric) == len(names) == 1:
        return []
    texts = [name for name in names if name not in numeric]
    dates = [name for name in names if holds_dates(table, name, name == names[0])]
    years = [name for name, field in fields_of(table, numeric).items() if field == "y"]
    years = [name for name in years if could_hold(table, name, "y")]
    calendar = [name for name in years if len(with_finer_parts(table, name, names)) > 1]
    clocks = [name for name in texts if table.mostly(CLOCK.fullmatch, name)]
    named = [name for name in numeric if TIME_NAME.fullmatch(name) or _is_unix(table, name)]
    counters = [name for name in numeric if _counts(table, name, name == names[0], groups)]
    # Of two counters, the first is the likelier to be a mere row number.
    found = list(dict.fromkeys([*dates, *calendar, *clocks, *named, *reversed(counters)]))
    if len(found) > 1:
        measured = [name for name in named if _is_measured(table, name, groups)]
        found = [name for name in found if name not in measured] or found
    if len(found) < 2 or not dates:
        return found
    # A date that hardly varies, such as that of the download, is no index.
    counts = {name: table.count(with_finer_parts(table, name, names)) for name in dates + calendar}
    least = max(2, max(counts.values()) / 2)
    return sorted(found, key=lambda name: counts.get(name, least) < least)


def holds_dates(table: Table, name: str, is_first: bool) -> bool:
    if name in table.numeric:
        try:
            is_hinted = is_first or DATE_WORD.search(name) or _DATE_NAME.search(name)
            return bool(is_hinted) and packed_dates(table, name, None) is not None
        except ValueError:
            return True  # They are dates, but the user must say whether the day comes first.
    if table.mostly(is_date, name):
        return True
    # Under a name such as "Month", 01/24 is a date too, if the column makes a good index.
    with suppress(ValueError):
        if DATE_WORD.search(name) and table.mostly(re.compile(r"\d").search, name):
            return credit(read_dates(table.quiet(), name, None).times.to_numpy()) >= CREDIBLE
    return False


def fields_of(table: Table, names: list[str]) -> dict[str, str]:
    """The field of a time that each column could hold, by its cells or else by its name."""
    is_calendar = not table.named and names and _are_years(table, names[0])
    by_place = dict(zip(names, "ymdH", strict=False)) if is_calendar else {}
    fields: dict[str, str] = {}
    for name in names:
        field = field_named(name) or by_place.get(name, "")
        if name not in table.numeric:
            found = Counter(
                "H" if CLOCK.fullmatch(c) else field_spelt(c) for c in table.sample(name)
            )
            field = max(found, key=found.__getitem__) or field
        if name.casefold() in ("time", "zeit", "uhrzeit"):
            field = field or "H"
        # The MM after an hour is its minute.
        is_minute = name.casefold() == "mm" and "H" in fields.values()
        fields[name] = "M" if is_minute else field
    return fields


def finest_field(table: Table, name: str) -> str:
    """The finest field of a column that starts a time, or "" if nothing could follow it."""
    cells = [cell for cell in table.texts(name, some=True).tolist() if cell not in MISSING_LABELS]
    days, clocks, _ = zip(*map(spellings.split, cells or [""]), strict=True)
    shape = spellings.spelling(days[0]).shape
    if len(shape) == 1 and (fields_of(table, [name])[name] == "y" or is_date(days[0])):
        return "y"
    if any(spellings.seconds(clock) > 0 for clock in clocks) or not spellings.orders(shape):
        return ""
    return {2: "m" * any("m" in fields for fields in shape), 3: "d"}.get(len(shape), "")


def _values(table: Table, name: str) -> Floats:
    """The numbers that a column holds, or none if some cell is not one."""
    try:
        values = table.quiet().numbers(name)
    except ValueError:
        return np.empty(0)
    return values[~np.isnan(values)]


def could_hold(table: Table, name: str, field: str) -> bool:
    """Whether most of the column's cells could be that field of a time."""
    if name not in table.numeric:
        if field == "H":
            return table.mostly(lambda cell: spellings.seconds(cell) <= 86_400, name)
        return table.mostly(lambda cell: field_spelt(cell) == field, name)
    values, (low, high) = _values(table, name), _RANGES[field]
    fits = (values >= low) & (values <= high) & ((values == values.round()) | (field == "S"))
    if field == "H":
        fits &= (values <= 24) | ((values % 100 < 60) & (values.max(initial=0) >= 100))
    if field == "p" and len(values):
        fits &= len(np.unique(values)) >= 0.9 * values.max()
    return len(values) > 0 and fits.mean() >= 0.9


def _is_unix(table: Table, name: str) -> bool:
    values = _values(table, name) if _UNIX_NAME.search(name) else np.empty(0)
    return len(values) > 0 and values.min() > UNIX_TIME


def _is_measured(table: Table, name: str, groups: Groups) -> bool:
    """Whether numbers under "Time" rise and fall, as lap times do, and are no shuffled index."""
    if re.search(r"(?i)stamp|dat", name) or not 0 < _values(table, name).max(initial=0) < UNIX_TIME:
        return False
    values = pd.Index(table.quiet().numbers(name)[max(groups, key=len)]).dropna()
    rises, falls = (np.diff(values) > 0).sum(), (np.diff(values) < 0).sum()
    is_index = values.is_unique and credit(np.sort(values)) >= CREDIBLE
    return bool(3 * min(rises, falls) > max(rises, falls) and not is_index)


def _are_years(table: Table, name: str) -> bool:
    values = _values(table, name) if name in table.numeric else np.empty(0)
    is_credible = (values >= 1_600) & (values <= 2_200) & (values == values.round())
    is_ordered = table.named or (np.diff(values) >= 0).all()
    return bool(len(values) and is_credible.all() and is_ordered)


def _counts(table: Table, name: str, is_first: bool, groups: Groups) -> bool:
    """Whether the values rise as times or row numbers do. A name like ``t`` eases the test."""
    is_unnamed = is_first and name.startswith("column ")
    is_hinted = bool(COUNTER_NAME.fullmatch(name)) or (is_unnamed and table.named)
    is_year = field_named(name) == "y" or name.lower().startswith("time")
    if is_year and _are_years(table, name) and table.count([name]) > 1:
        return True
    if not (is_hinted or is_first) or not len(_values(table, name)):
        return False
    values = table.quiet().numbers(name)
    steps = np.concatenate([np.diff(values[rows]) for rows in groups])
    if not len(steps):
        return False
    usual = np.median(steps)
    even = np.mean(np.abs(steps - usual) <= 0.05 * abs(usual)) if usual else 0.0
    if is_hinted:
        return bool(np.mean(steps > 0) >= 0.9 or even >= 0.75 or (steps >= 0).all() & steps.any())
    if is_first and (steps == 1).all():
        return len(steps) >= (4 if is_unnamed else 9)
    return bool(is_unnamed and len(steps) >= 9 and usual > 0 and even >= 0.9)


def packed_dates(table: Table, name: str, dayfirst: bool | None) -> pd.DatetimeIndex | None:
    """The dates, if the numbers are such as 202401, 20240131 or 01.2024.

    Serial numbers can look the same. So either the name must say that they are dates, or they
    must make a better index as dates than as numbers.
    """
    cells = [cell for cell in table.texts(name, some=True) if cell not in MISSING_LABELS]
    is_named, spelt = bool(_DATE_NAME.search(name)), []
    if cells and all(map(_PACKED.fullmatch, cells)):
        spelt.append(table.texts(name))
    if is_named and all(map(str.isdecimal, cells)) and max(map(len, cells), default=0) in (6, 8):
        # As in 310124, which may have lost a leading zero.
        digits = pd.Series(table.texts(name).astype(object)).str.zfill(max(map(len, cells)))
        spelt.append(
            digits.str.replace(r"(\d\d)(\d\d)(.*)", r"\1/\2/\3", regex=True).to_numpy().astype(TEXT)
        )
    for texts in spelt:
        dates = read_dates(replace(table.quiet(), columns={name: texts}), name, dayfirst).times
        values, count = _values(table, name), dates.notna().sum()
        if is_named and count >= 0.9 * len(values):
            return dates
        if count == len(values) and credit(dates.to_numpy()) > max(credit(values), CREDIBLE):
            return dates
    return None
