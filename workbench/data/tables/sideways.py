"""A table that lies on its side, with its times in the header, turned so that they run down."""

import re
from dataclasses import replace

import numpy as np

from workbench._common.limits import COLUMNS
from workbench.data.tables.columns import TEXT, Cells, Switch, Table, counted, listing
from workbench.data.tables.header import dated_places
from workbench.data.tables.layout import named_columns
from workbench.data.tables.spellings import (
    CLOCK,
    COUNTER_NAME,
    ROW_NAME,
    TIME_NAME,
    field_named,
    field_spelt,
    is_date,
)

_UNDO = "To read it as it stands, set transpose=False."
_HEADINGS = {"y": "Year", "q": "Quarter", "m": "Month", "H": "Time of day"}
# A statistics office may put letters after a value, as in "12.3 p" for a provisional one.
_FLAGGED = re.compile(r"(-?[\d.]+|:) @?[a-zA-Z]{1,3}")


def upright(table: Table, transpose: Switch) -> Table:
    """The table, turned if ``transpose`` says so or, with "auto", if its names are times."""
    if transpose not in ("auto", True, False):
        raise ValueError(f"transpose must be 'auto', True or False, not {transpose!r}.")
    if transpose is False:
        return table
    steps, field = _times_among(list(table.columns)) if table.named else ([], "")
    others = [name for name in table.columns if name not in steps]
    if any(_completes(table, name, field) for name in others):
        return _unrolled(table, steps, _HEADINGS[field])
    if transpose == "auto":
        # Q1 to Q4 may be questions, and a table with dates or steps of its own is upright.
        is_dated = (table.mostly(is_date, name) and table.count([name]) > 1 for name in others)
        if not steps or field == "q" or any(is_dated) or _runs_down(table, len(steps)):
            return table
        table.notes.append(
            f"The header holds times ({steps[0]!r} to {steps[-1]!r}), so the table was turned: "
            f"each of its rows is a channel. {_UNDO}"
        )
    return _turned(table, steps or table.numeric, "year" if field == "y" else "time", bool(steps))


def _runs_down(table: Table, across: int) -> bool:
    """Whether the first column counts steps, and more of them than lie ``across`` the header."""
    name = next(iter(table.columns))
    is_step = TIME_NAME.fullmatch(name) or (
        COUNTER_NAME.fullmatch(name) and not ROW_NAME.fullmatch(name)
    )
    return bool(is_step) and name in table.numeric and table.count([name]) > across


def _times_among(names: list[str]) -> tuple[list[str], str]:
    """The names that are times, and the field if they give only one, such as the month."""
    if dated := [names[place] for place in dated_places(names)]:
        field = "y" if dated[0].isdecimal() else "H" if CLOCK.fullmatch(dated[0]) else ""
        return dated, field
    # M1, M2 and M3 are likelier to be measures of money than months.
    months = [name for name in names if field_spelt(name) == "m" and not name[-1].isdecimal()]
    quarters = [name for name in names if field_spelt(name) == "q"]
    if len(months) >= 4:
        return months, "m"
    return (quarters, "q") if len(quarters) == 4 and len(names) < 8 else ([], "")


def _completes(table: Table, name: str, field: str) -> bool:
    """Whether a column holds the rest of each time, as years do beside a header of months."""
    if field == "H":
        return table.mostly(is_date, name)
    if field == "y":
        is_spelt = table.mostly(lambda cell: field_spelt(cell) in ("m", "q"), name)
        return is_spelt or (field_named(name) in ("m", "q", "w") and name in table.numeric)
    is_first = name == next(iter(table.columns))
    is_years = is_first and table.mostly(re.compile(r"(1[6-9]|20)\d\d").fullmatch, name)
    return bool(field) and (field_named(name) == "y" or is_years)


def _unrolled(table: Table, steps: list[str], heading: str) -> Table:
    """A grid such as years by months, as one column of values."""
    others = [name for name in table.columns if name not in steps]
    kept = [n for n in others if n not in table.numeric or field_named(n) or n == others[0]]
    left = [name for name in others if name not in kept]
    table.notes.append(
        f"The header holds a part of each time ({steps[0]!r} to {steps[-1]!r}), so those columns "
        f"were read as one series{f', without {listing(left)}' * bool(left)}. {_UNDO}"
    )
    rows, places = np.indices((len(table), len(steps)), sparse=False)
    rows, places = (each.ravel("F" if heading == "Year" else "C") for each in (rows, places))
    cells = [table.texts(name)[rows] for name in kept]
    cells += [np.array(steps, TEXT)[places], _grid(table, steps)[rows, places]]
    if heading in ("Quarter", "Month") and "y" not in map(field_named, kept):
        kept[0] = "Year"
    columns = named_columns([*kept, heading, "value"], np.stack(cells, axis=1))
    return replace(table, columns=columns, lines=None if table.lines is None else table.lines[rows])


def _turned(table: Table, steps: list[str], heading: str, is_dated: bool) -> Table:
    if not steps:
        raise ValueError(f"{table.file} has no column of numbers to turn. Set transpose=False.")
    if len(table) > COLUMNS:
        raise ValueError(
            f"{table.file} would have {len(table):,} channels when turned, and the limit is "
            f"{COLUMNS:,}. Keep only the rows that you need. {_UNDO}"
        )
    table = table.without_empty_rows(0)
    names, grid = (
        _row_names(table, [n for n in table.columns if n not in steps]),
        _grid(table, steps),
    )
    if is_dated:
        names, grid = [heading, *names], np.vstack([np.array(steps, TEXT), grid])
    named = any(names)
    return replace(table, columns=named_columns(names, grid.T), lines=None, named=named)


def _row_names(table: Table, others: list[str]) -> list[str]:
    """The first column of labels that tells the rows apart, or else as many as it takes."""
    labels = [name for name in others if name not in table.numeric] or others
    full = [name for name in labels if (table.texts(name) != "").all()]
    taken = [name for name in full if table.count([name]) == len(table)][:1]
    for name in dict.fromkeys(full + labels):
        if table.count(taken) < len(table) and table.count([*taken, name]) > table.count(taken):
            taken.append(name)
    taken = taken if set(taken) & set(full) else full[:1] + taken
    cells = [table.texts(name).tolist() for name in taken] or [[""] * len(table)]
    return [", ".join(filter(None, row)) for row in zip(*cells, strict=True)]


def _grid(table: Table, steps: list[str]) -> Cells:
    grid = np.stack([table.texts(name) for name in steps], axis=1)
    spaced = np.nonzero(np.strings.find(grid, " ") > 0)
    flagged = [at for at in zip(*spaced, strict=True) if _FLAGGED.fullmatch(grid[at])]
    if flagged:
        table.notes.append(
            f"Left out the letters after {counted(len(flagged), 'value')}, such as "
            f"{grid[flagged[0]]!r}."
        )
    for at in flagged:
        grid[at] = grid[at].partition(" ")[0]
    return grid
