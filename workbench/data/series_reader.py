"""Read a vector time series from a user's file."""

import warnings
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats
from workbench.data.files import File, PathOrFile
from workbench.data.tables.columns import Key, Table, as_list, listing
from workbench.data.tables.formats import SOUND, read_table
from workbench.data.tables.layout import Header
from workbench.data.tables.times import TIME_NAME, spacing_notes, time_columns, time_index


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
        The sheet of a workbook. By default, the first that holds a table.
    variable : str, optional
        The array in a .mat file that has several.

    Returns
    -------
    DataFrame, or a list of them with ``group``
        Floats, with a row for each time step and NaN for a missing value. The groups come in
        the file's order, and each has its value in ``.attrs["group"]``.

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
    **layout: Any,
) -> tuple[pd.DataFrame | list[pd.DataFrame], list[str]]:
    """Read a series as `read_series` does, but return the warnings instead of issuing them.

    Parameters
    ----------
    path, group, columns, dayfirst, time, **layout
        The arguments of `read_series`.

    Returns
    -------
    series : DataFrame, or a list of them with ``group``
    notes : list of str
    """
    if dayfirst not in (None, True, False):
        raise ValueError(f"dayfirst must be True, False or None, not {dayfirst!r}.")
    file = File.read(path)
    table = read_table(file, **layout)
    group = None if group is None else table.find(group)
    asked = [] if columns is None else [table.find(key) for key in as_list(columns)]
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
        table.notes.extend(spacing_notes(table, index, groups.values()))
        if time == "auto" and index.dtype.kind in "iuf" and not TIME_NAME.fullmatch(times[0]):
            table.notes.append(
                f"Column {times[0]!r} rises like a time or a row number, so it is the index. "
                "To model it, name it in columns=."
            )
    channels = {name: table.numbers(name) for name in asked or measured}
    if not asked:
        channels = {name: values for name, values in channels.items() if not np.isnan(values).all()}
        _report_unused(table, [name for name in free if name not in [*channels, *used]], times)
    if not channels:
        raise ValueError(
            f"{table.file} has no column of numbers to model: it has "
            f"{listing(list(table.columns))}. Check header=, or use read_symbols for labels."
        )
    frame = pd.DataFrame(channels, index=index)
    if group is None:
        if not asked:
            _report_likely_group(table, channels)
        return frame, table.notes
    parts = []
    for label, rows in groups.items():
        part = frame.iloc[rows] if times else frame.iloc[rows].reset_index(drop=True)
        part.attrs["group"] = label
        parts.append(part)
    return parts, table.notes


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
