"""A table's column as sequences of symbols: its labels, or its numbers in bins."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from workbench._common.checks import whole_number
from workbench._common.limits import ALPHABET
from workbench.data.tables.columns import Key, Table, counted, listing
from workbench.data.tables.times import spacing_notes, time_columns, time_index

Sequences = list[list[Any]]

FEW_LABELS = 50


def symbols_in_table(
    table: Table, group: Key | None, column: Key | None, bins: int | Sequence[float] | None
) -> tuple[Sequences, list[str]]:
    group = None if group is None else table.find(group)
    table = table.without_empty_rows(1)
    groups = table.groups(group)
    times = time_columns(table, group, groups.values())
    name = _symbol_column(table, group, times, bins) if column is None else table.find(column)
    if times := [other for other in times if other != name]:
        try:
            index, _ = time_index(table.quiet(), times, None)
            table.notes.extend(spacing_notes(table, index, groups.values(), order_only=True))
        except ValueError:
            table.notes.append(f"The order of the times in {times[0]!r} could not be checked.")
    labels = _plain_labels(table, name) if bins is None else _binned(table, name, bins)
    is_doubtful = table.named and len(table.columns) == 1 and not table.numeric
    if is_doubtful and {len(cell) for cell in table.sample(name)} == {len(name)}:
        table.notes.append(f"{name!r} was read as a name. If it is a symbol, set header=False.")
    missing = labels.count(None)
    if missing == len(labels):
        raise ValueError(f"Column {name!r} of {table.file} holds no symbols.")
    if missing:
        table.notes.append(f"Column {name!r} has {counted(missing, 'missing symbol')} (None).")
    symbols = np.array(labels, object)
    return [symbols[rows].tolist() for rows in groups.values()], table.notes


def _symbol_column(table: Table, group: str | None, times: list[str], bins: object) -> str:
    names = [name for name in table.columns if name != group and name not in times]
    likely = [name for name in names if (name in table.numeric) == (bins is not None)] or names
    if len(likely) != 1:
        raise ValueError(
            f"Choose the column of symbols in {table.file} with column=. It has "
            f"{listing(list(table.columns))}. If each line is a sequence, set lines=True."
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
    values = table.numbers(name)
    known = values[~np.isnan(values)]
    if not known.size:
        return [None] * len(values)
    if np.ndim(bins) == 0:
        count = whole_number("bins", bins, 2, ALPHABET)
        edges = np.unique(np.quantile(known, np.arange(1, count) / count))
        # A value on a threshold goes above it, so one at the minimum would leave a bin empty.
        if edges[0] == known.min() < known.max():
            edges = np.unique([known[known > edges[0]].min(), *edges[1:]])
        if (found := len(np.unique(np.digitize(known, edges)))) < count:
            table.notes.append(f"Equal values in {name!r} leave {found} bins of {count} in use.")
    else:
        edges = np.asarray(bins, float)
        if edges.ndim != 1 or not 0 < len(edges) < ALPHABET or not (np.diff(edges) > 0).all():
            raise ValueError(f"bins must be a count, or increasing thresholds, not {bins!r}.")
    return np.where(np.isnan(values), None, np.digitize(values, edges)).tolist()  # type: ignore
