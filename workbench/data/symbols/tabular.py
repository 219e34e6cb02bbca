"""A table's column, or its rows, as sequences of symbols: labels, or numbers in bins."""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from workbench._common.arrays import Ints
from workbench._common.checks import whole_number
from workbench._common.limits import ALPHABET
from workbench.data.files import File
from workbench.data.tables.cells import MISSING_LABELS, Kind, kind
from workbench.data.tables.columns import TEXT, Key, Table, as_list, counted, listing
from workbench.data.tables.formats import read_table
from workbench.data.times.finding import time_columns
from workbench.data.times.indexes import TimeOptions, note_no_times
from workbench.data.times.steps import as_events

Sequences = list[list[Any]]

Bins = int | Sequence[float] | None

FEW_LABELS = 50

_COLUMN_NAME = re.compile(
    r"(?i)(.*[ _.])?(state|status|symbol|label|event|action|activity|page|url|token|word|letter"
    r"|char|character|note|chord|base|move|class|category|type|name|code|value|item|outcome|result"
    r"|obs|observation|sequence|seq|data|weather|mood|behaviou?r|stage|step|id|user|visitor|session)s?"
    r"([ _.]?(name|type|id))?"
)


def from_table(
    file: File,
    group: Key | None,
    column: Key | None,
    bins: Bins,
    span: tuple[Key, Key] | None,
    by_row: bool,
    when: TimeOptions,
    layout: dict[str, Any],
) -> tuple[Sequences, list[str]]:
    """The sequences in a table's column or, with ``span`` or ``by_row``, in its rows."""
    if span is not None and (group is not None or column is not None):
        raise ValueError("With span=, each row is one sequence. Leave out column= and group=.")
    keys = [*as_list(group), column, *as_list(span)]
    table = read_table(file, ragged=by_row, wanted=keys, **layout)
    if by_row and len(table.columns) > 1:
        return _symbols_in_rows(table, None, bins)
    table = read_table(file, **layout) if by_row else table
    is_asked_by_name = any(isinstance(key, str) for key in keys)
    is_guessed = layout.get("header", "auto") == "auto" and not is_asked_by_name
    if is_guessed and _has_doubtful_header(table):
        names = listing(list(table.columns))
        if len(table.columns) == 1 and _looks_like_a_symbol(table):
            layout["header"] = False
            table = read_table(file, **layout)
            table.notes.append(f"{names} was read as a symbol. If it is a name, set header=True.")
        else:
            table.notes.append(f"{names} was read as the header. If it is data, set header=False.")
    if span is not None:
        return _symbols_in_rows(table, span, bins)
    return _symbols_in_column(table, group, column, bins, when)


def _symbols_in_column(
    table: Table, group: Key | None, column: Key | None, bins: Bins, when: TimeOptions
) -> tuple[Sequences, list[str]]:
    """One column as a sequence, or as one for each value of ``group``."""
    split = list(map(table.find, as_list(group)))
    table = table.without_empty_rows(1)
    order = list(table.groups(split).values())
    asked = [] if column is None else [table.find(column)]
    parts, spare = when.columns(table, split, asked, order)
    # Times are no symbols, even where they are not to order the rows.
    times = parts + spare or time_columns(table, split, order)
    name = asked[0] if asked else _symbol_column(table, split, times, bins)
    if parts:
        order = _in_order(table, parts, order, when)
    symbols = _symbols(table, name, bins)
    return [symbols[rows].tolist() for rows in order], table.notes


def _in_order(table: Table, parts: list[str], order: list[Ints], when: TimeOptions) -> list[Ints]:
    """The symbols can be read without their times, so only times that were asked for must be."""
    try:
        times = when.read(table.quiet(), parts)
    except ValueError as error:
        if not when.is_auto or when.time_format:
            raise
        if sorted_rows := _in_order_either_way(table, parts, order):
            return sorted_rows
        table.notes.append(f"The rows are taken in the file's order, oldest first. {error}")
        return order
    if times is None or times.index.isna().all():
        note_no_times(table, parts)
        return order
    return as_events(table, times.index, order, not when.is_auto)


def _in_order_either_way(table: Table, parts: list[str], order: list[Ints]) -> list[Ints] | None:
    """The order of the rows, if it is the same whether the day or the month comes first."""
    trials, found = [table.quiet(), table.quiet()], []
    for trial, dayfirst in zip(trials, (True, False), strict=True):
        with suppress(ValueError):
            if times := TimeOptions(dayfirst=dayfirst).read(trial.quiet(), parts):
                found.append(as_events(trial, times.index, order, is_named=False))
    if len(found) < 2 or not all(map(np.array_equal, *found)):
        return None
    table.notes.extend(trials[0].notes)
    return found[0]


def _symbols_in_rows(table: Table, span: Any, bins: Bins) -> tuple[Sequences, list[str]]:
    """Each row as a sequence, within ``span`` if there is one. Empty cells at its end are cut."""
    names = list(table.columns) if span is None else _spanned(table, span)
    cells = np.stack([table.columns[name] for name in names], axis=1)
    filled = cells != "" if cells.dtype == TEXT else ~np.isnan(cells)
    inside = np.logical_or.accumulate(filled[:, ::-1], axis=1)[:, ::-1]
    lengths = inside.sum(axis=1)
    # As one long column, all the rows get the same labels or bins.
    name = f"{names[0]} to {names[-1]}"
    lines = np.arange(1, len(table) + 1) if table.lines is None else table.lines
    joined = replace(table, columns={name: cells[inside]}, lines=lines.repeat(lengths))
    # Lines of text without a header give the same labels in a .csv as in a .txt file.
    as_text = span is None and bool(table.delimiter) and not table.named
    symbols = _symbols(joined, name, bins, as_text)
    if empty := int((lengths == 0).sum()):
        table.notes.append(f"Skipped {counted(empty, 'row')} without symbols.")
    if span is None and table.named:
        table.notes.append(
            f"Each row is a sequence of all its cells, under the names {listing(names)}. To use "
            "only some columns, set span=. If the names are symbols, set header=False."
        )
    parts = np.split(symbols, np.cumsum(lengths)[:-1])
    return [part.tolist() for part in parts if len(part)], table.notes


def _has_doubtful_header(table: Table) -> bool:
    """Whether nothing shows that the first row holds names: all is text, with no title above."""
    if not table.named or table.lines is None or table.lines[0] > 2:
        return False
    if any(map(_COLUMN_NAME.fullmatch, table.columns)):
        return False
    return all(table.mostly(lambda cell: kind(cell) is Kind.TEXT, name) for name in table.columns)


def _looks_like_a_symbol(table: Table) -> bool:
    """Whether a lone column's name is spelt as its cells are: in letter case, digits and so on."""
    [(name, cells)] = table.columns.items()
    if name in MISSING_LABELS or (cells == name).any():
        return True
    return _style(name) in set(map(_style, table.sample(name)))


def _style(text: str) -> tuple[bool, ...]:
    has_digit = any(map(str.isdigit, text))
    return len(text) == 1, text[0].isalpha(), text.islower(), text.isupper(), has_digit


def _spanned(table: Table, span: Any) -> list[str]:
    if len(ends := as_list(span)) != 2:
        raise ValueError(f"span= takes the first and the last column of symbols, not {span!r}.")
    names = list(table.columns)
    first, last = (names.index(table.find(key)) for key in ends)
    if first > last:
        raise ValueError(
            f"{names[first]!r} comes after {names[last]!r} in {table.file}. Swap the two in span=."
        )
    return names[first : last + 1]


def _symbols(table: Table, name: str, bins: Bins, as_text: bool = False) -> np.ndarray:
    labels: list[Any]
    if bins is not None:
        labels = _binned(table, name, bins)
    elif as_text:
        labels = [None if cell in MISSING_LABELS else cell for cell in table.columns[name].tolist()]
    else:
        labels = _plain_labels(table, name)
    labels = labels if bins is not None else table.marks.in_symbols(labels)
    missing = labels.count(None)
    if missing == len(labels):
        hint = " Check missing=." if any(table.marks) else ""
        raise ValueError(f"Column {name!r} of {table.file} holds no symbols.{hint}")
    if missing:
        table.notes.append(f"Column {name!r} has {counted(missing, 'missing symbol')}.")
    # Short symbols, such as a and A, differ by design.
    table.report_twins(
        name, (each for each in dict.fromkeys(labels) if len(str(each)) > 2), "symbols"
    )
    return np.array(labels, object)


def _symbol_column(table: Table, group: list[str], times: list[str], bins: object) -> str:
    names = [name for name in table.columns if name not in group + times]
    likely = [name for name in names if (name in table.numeric) == (bins is not None)] or names
    if len(likely) != 1:
        raise ValueError(
            f"Choose the column of symbols in {table.file} with column=. It has "
            f"{listing(list(table.columns))}. If each row is a sequence, set span= or lines=True."
        )
    if others := [name for name in names if name != likely[0]]:
        table.notes.append(
            f"Read column {likely[0]!r}, not {listing(others)}. Choose with column=."
        )
    return likely[0]


def _plain_labels(table: Table, name: str) -> list[Hashable]:
    labels = table.labels(name)
    distinct = set(labels) - {None}
    is_measured = name in table.numeric and not all(isinstance(one, int) for one in distinct)
    if is_measured and len(distinct) > max(FEW_LABELS, min(ALPHABET, len(labels) // 20)):
        raise ValueError(
            f"Column {name!r} of {table.file} holds {len(distinct):,} different numbers. "
            "Turn them into a few symbols with bins=, such as bins=4."
        )
    return labels


def _binned(table: Table, name: str, bins: int | Sequence[float]) -> list[Hashable]:
    values = table.measurements(name)
    known = values[~np.isnan(values)]
    if not known.size:
        return [None] * len(values)
    if np.ndim(bins) == 0:
        count = whole_number("bins=", bins, 2, ALPHABET)
        edges = np.unique(np.quantile(known, np.arange(1, count) / count))
        # A value on a threshold goes above it, so one at the minimum would leave a bin empty.
        if edges[0] == known.min() < known.max():
            edges = np.unique([known[known > edges[0]].min(), *edges[1:]])
        if (found := len(np.unique(np.digitize(known, edges)))) < count:
            table.notes.append(f"Equal values in {name!r} leave {found} bins of {count} in use.")
    else:
        edges = np.asarray(bins, float)
        if edges.ndim != 1 or not 0 < len(edges) < ALPHABET or not (np.diff(edges) > 0).all():
            raise ValueError(f"bins= must be a count, or increasing thresholds, not {bins!r}.")
    return np.where(np.isnan(values), None, np.digitize(values, edges)).tolist()  # type: ignore
