"""Read a vector time series from a user's file."""

import warnings
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats
from workbench.data.files import File, PathOrFile
from workbench.data.tables.cells import is_word
from workbench.data.tables.columns import Key, Table, as_list, listing
from workbench.data.tables.formats import SOUND, read_table
from workbench.data.tables.header import Header
from workbench.data.tables.marks import Missing
from workbench.data.tables.spacing import Timeline
from workbench.data.tables.times import TIME_NAME, time_columns, time_index


def read_series(
    path: PathOrFile,
    *,
    group: Key | None = None,
    columns: Iterable[Key] | Key | None = None,
    decimal: Literal[".", ","] | None = None,
    dayfirst: bool | None = None,
    header: Header = "auto",
    time: Key | bool | None = "auto",
    sheet: Key | None = None,
    variable: str | None = None,
    missing: Missing = (),
    regular: bool = False,
    encoding: str | None = None,
) -> pd.DataFrame | list[pd.DataFrame]:
    """Read a series from delimited text, .xlsx, .npy, .mat or .wav, gzipped or not.

    Whatever is set aside or looks odd is reported in a warning. A column is given by its name,
    or by its place from 0.

    Parameters
    ----------
    path : path or binary file
        The ending of its name picks the format. Any unknown ending is text.
    group : column, optional
        Splits the rows into several series, one for each of its values.
    columns : list of columns, optional
        The channels. By default, every column of numbers but times and row numbers.
    decimal : {".", ","}, optional
        The decimal mark, if the numbers do not tell.
    dayfirst : bool, optional
        Whether 01/02/2024 is in February, if the dates do not tell.
    header : "auto", bool or int
        Whether the columns have names, or the line that holds them, from 1.
    time : "auto", column or False
        The column that becomes the index. With False there is none.
    sheet : str or int, optional
        The sheet of a workbook. By default, the first visible one that holds a table.
    variable : str, optional
        The array in a .mat file that has several.
    missing : list of numbers and texts, optional
        The file's own marks for a missing value, such as ``[-999, "***"]``.
    regular : bool
        Sort the rows by time, and add a row of NaN for each step that the times skip.
    encoding : str, optional
        The encoding of a text file, such as ``"cp1251"``. By default it is UTF-8, UTF-16 with its
        mark, or Windows-1252.

    Returns
    -------
    DataFrame, or a list of them with ``group``
        Floats, with a row for each time step and NaN for a missing value. Rows that run from the
        newest to the oldest are reversed. The groups come in the file's order, and each has its
        value in ``.attrs["group"]``.

    Examples
    --------
    >>> import io
    >>> read_series(io.BytesIO(b"Date;Flow\\n30.01.2024;1,5\\n31.01.2024;2,25\\n"))
                Flow
    Date...
    2024-01-30  1.50
    2024-01-31  2.25
    """
    series, notes = series_with_notes(**locals())
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return series


def series_with_notes(
    path: PathOrFile,
    *,
    group: Key | None = None,
    columns: Iterable[Key] | Key | None = None,
    dayfirst: bool | None = None,
    time: Key | bool | None = "auto",
    regular: bool = False,
    encoding: str | None = None,
    **layout: Any,
) -> tuple[pd.DataFrame | list[pd.DataFrame], list[str]]:
    """Read a series as `read_series` does, but return the warnings instead of issuing them.

    Parameters
    ----------
    path, group, columns, dayfirst, time, regular, encoding, **layout
        The arguments of `read_series`.

    Returns
    -------
    series : DataFrame, or a list of them with ``group``
    notes : list of str
    """
    if dayfirst not in (None, True, False):
        raise ValueError(f"dayfirst must be True, False or None, not {dayfirst!r}.")
    if regular not in (True, False):
        raise ValueError(f"regular must be True or False, not {regular!r}.")
    file = File.read(path, encoding)
    columns = as_list(columns)
    table = read_table(file, wanted=[group, *columns], labels=as_list(group), **layout)
    group = None if group is None else table.find(group)
    asked = [table.find(key) for key in columns]
    free = [name for name in table.columns if name != group and name not in asked]

    if time is None or time is False or file.suffix in SOUND:
        times = []
    elif time == "auto" or time is True:
        filled = table.quiet().without_empty_rows(0)
        found = time_columns(filled, group, filled.groups(group).values())
        times = [name for name in found if name in free]
    else:
        times = [table.find(time)]
    measured = [name for name in table.numeric if name != group and name not in times]
    table = table.without_empty_rows(len(measured))
    groups = table.groups(group)

    index, used = pd.RangeIndex(len(table)), list[str]()
    if times:
        index, used = time_index(table, times, dayfirst)
        if time == "auto" and index.dtype.kind in "iuf" and not TIME_NAME.fullmatch(times[0]):
            table.notes.append(
                f"Column {times[0]!r} looks like a time or a row number, so it is the index. "
                "To model it, name it in columns=."
            )
    read = table.numbers if file.suffix in SOUND and not table.marks.numbers else table.measurements
    channels = {name: read(name) for name in asked or measured}
    if not asked:
        channels = {name: values for name, values in channels.items() if not np.isnan(values).all()}
        _report_unused(table, [name for name in free if name not in [*channels, *used]], times)
    if not channels:
        raise ValueError(
            f"{table.file} has no column of numbers to model: it has "
            f"{listing(list(table.columns))}. Check header=, or use read_symbols for labels."
        )
    if group is None and not asked:
        _report_likely_group(table, channels)
    frame = pd.DataFrame(channels, index=index)
    if times and index.dtype.kind in "iufmM" and index.notna().any():
        parts = _in_time(Timeline(table, index, list(groups.values())), frame, regular)
    else:
        parts = [frame.iloc[rows] for rows in groups.values()]
        parts = parts if times else [part.reset_index(drop=True) for part in parts]
        if times and index.isna().all():
            table.notes.append(f"The times in {index.name!r} are all missing.")
        elif regular:
            table.notes.append("No column of times was found, so regular=True added no rows.")
    if group is None:
        return parts[0], table.notes
    for label, part in zip(groups, parts, strict=True):
        part.attrs["group"] = label
    return parts, table.notes


def _in_time(timeline: Timeline, frame: pd.DataFrame, regular: bool) -> list[pd.DataFrame]:
    timeline.put_oldest_first()
    if regular:
        return timeline.regular(frame)
    timeline.report_order("The rows keep the file's order. To sort them, set regular=True.")
    timeline.report_spacing()
    return [frame.iloc[rows] for rows in timeline.groups]


def _report_likely_group(table: Table, channels: dict[str, Floats]) -> None:
    name, values = next(iter(channels.items()))
    steps = np.diff(values)
    if len(channels) > 1 and np.isin(steps, (0, 1)).all() and 0 < steps.sum() < len(values) / 4:
        table.notes.append(
            f"Column {name!r} was read as a channel, but seems to number several series. "
            f"If it does, set group={name!r}."
        )


def _report_unused(table: Table, unused: list[str], times: list[str]) -> None:
    reasons: dict[str, list[str]] = {}
    for name in unused:
        reason = "no values" if name in table.numeric else "text"
        reasons.setdefault("times or row numbers" if name in times else reason, []).append(name)
    for reason, names in reasons.items():
        table.notes.append(f"Left out, as holding {reason}: {listing(names)}.")
    for name in reasons.get("text", []):
        words = {cell for cell in table.sample(name) if is_word(cell)}
        if len(words) == 1 and len(set(table.sample(name))) > 2:
            table.notes.append(
                f"Column {name!r} also holds numbers. To read them, set missing={list(words)}."
            )
