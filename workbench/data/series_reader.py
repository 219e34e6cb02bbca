"""Read a vector time series from a user's file."""

import warnings
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats
from workbench.data.files import File, PathOrFile
from workbench.data.tables.cells import is_word
from workbench.data.tables.columns import Key, Switch, Table, as_list, listing
from workbench.data.tables.formats import SOUND, read_table
from workbench.data.tables.header import Header
from workbench.data.tables.marks import Missing
from workbench.data.tables.sideways import upright
from workbench.data.tables.spellings import TIME_NAME, field_named
from workbench.data.times.finding import looks_like_times
from workbench.data.times.indexes import Time, TimeOptions, Times, note_no_times
from workbench.data.times.steps import as_steps


def read_series(
    path: PathOrFile,
    *,
    group: Iterable[Key] | Key | None = None,
    columns: Iterable[Key] | Key | None = None,
    decimal: Literal[".", ","] | None = None,
    dayfirst: bool | None = None,
    header: Header = "auto",
    time: Time = "auto",
    time_format: str | None = None,
    transpose: Switch = "auto",
    sheet: Key | None = None,
    variable: str | None = None,
    missing: Missing = (),
    regular: Switch = "auto",
    encoding: str | None = None,
) -> pd.DataFrame | list[pd.DataFrame]:
    """Read a series from delimited text, .xlsx, .npy, .mat or .wav, gzipped or not.

    Whatever is set aside or looks odd is reported in a warning. A column is given by its name,
    or by its place from 0.

    Parameters
    ----------
    path : path or binary file
        The ending of its name picks the format. Any unknown ending is text.
    group : column or list of columns, optional
        Splits the rows into several series, one for each of its values.
    columns : list of columns, optional
        The channels. By default, every column of numbers but times and row numbers.
    decimal : {".", ","}, optional
        The decimal mark, if the numbers do not tell.
    dayfirst : bool, optional
        Whether 01/02/2024 is in February, if the dates do not tell.
    header : "auto", bool or int
        Whether the columns have names, or the line that holds them, from 1.
    time : "auto", column, list of columns or False
        What becomes the index, such as ``["Year", "Month"]``. With False there is none.
    time_format : str, optional
        How the times are spelt, in the codes of ``strptime``, such as ``"%Y %b"``. Several columns
        are joined with spaces. The usual spellings need none.
    transpose : "auto" or bool
        Whether time runs across the table. By default it does if the header holds times.
    sheet : str or int, optional
        The sheet of a workbook. By default, the first visible one that holds a table.
    variable : str, optional
        The array in a .mat file that has several.
    missing : list of numbers and texts, optional
        The file's own marks for a missing value, such as ``[-999, "***"]``.
    regular : "auto" or bool
        By default the rows are sorted by time, and each step that the times skip becomes a row of
        NaN. With True, times that this cannot make even are an error. With False, no row is
        added or sorted.
    encoding : str, optional
        The encoding of a text file, such as ``"cp1251"``. By default it is UTF-8, UTF-16 with its
        mark, or Windows-1252.

    Returns
    -------
    DataFrame, or a list of them with ``group``
        Floats, with a row for each time step and NaN for a missing value, oldest first. The groups
        come in the file's order, and each has its value in ``.attrs["group"]``.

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
    group: Iterable[Key] | Key | None = None,
    columns: Iterable[Key] | Key | None = None,
    dayfirst: bool | None = None,
    time: Time = "auto",
    time_format: str | None = None,
    transpose: Switch = "auto",
    regular: Switch = "auto",
    encoding: str | None = None,
    **layout: Any,
) -> tuple[pd.DataFrame | list[pd.DataFrame], list[str]]:
    """Read a series as `read_series` does, but return the warnings instead of issuing them.

    Parameters
    ----------
    path, group, columns, dayfirst, time, time_format, transpose, regular, encoding, **layout
        The arguments of `read_series`.

    Returns
    -------
    series : DataFrame, or a list of them with ``group``
    notes : list of str
    """
    when = TimeOptions(False if time is None else time, time_format, dayfirst)
    if regular not in ("auto", True, False):
        raise ValueError(f"regular must be 'auto', True or False, not {regular!r}.")
    file = File.read(path, encoding)
    columns, group = as_list(columns), as_list(group)
    # A format needs every digit as it was typed, which the quick way of reading does not keep.
    labels = None if time_format else group
    table = upright(read_table(file, wanted=group + columns, labels=labels, **layout), transpose)
    split, asked = list(map(table.find, group)), list(map(table.find, columns))
    free = [name for name in table.columns if name not in split + asked]

    parts, spare = list[str](), list[str]()
    if file.suffix not in SOUND:
        filled = table.quiet().without_empty_rows(0)
        parts, spare = when.columns(filled, split, asked, filled.groups(split).values())
    measured = [name for name in table.numeric if name not in split + parts + spare]
    table = table.without_empty_rows(len(measured))
    groups = table.groups(split)
    times = _times(table, when, parts, free)

    read = table.numbers if file.suffix in SOUND and not table.marks.numbers else table.measurements
    channels = {name: read(name) for name in asked or measured}
    if not asked:
        channels = {name: values for name, values in channels.items() if not np.isnan(values).all()}
        _report_unused(table, [name for name in free if name not in [*channels, *parts]], spare)
    if not channels:
        raise ValueError(
            f"{table.file} has no column of numbers to model: it has "
            f"{listing(list(table.columns))}. Check header=, or use read_symbols for labels."
        )
    if not split and not asked:
        _report_likely_group(table, channels)
    frame, order = pd.DataFrame(channels), list(groups.values())
    if times:
        regular = regular if regular == "auto" else bool(regular)
        series = as_steps(table, times, frame, order, split, regular, not when.is_auto)
    elif len(parts) == 1 and not when.is_auto:
        frame.index = pd.Index(table.columns[parts[0]].tolist(), name=parts[0])
        series = [frame.iloc[rows] for rows in order]
    else:
        series = [frame.iloc[rows].reset_index(drop=True) for rows in order]
    if not times and regular is True:
        table.notes.append("No column of times was found, so regular=True added no rows.")
    if not split:
        return series[0], file.notes + table.notes
    for label, part in zip(groups, series, strict=True):
        part.attrs["group"] = label
    return series, file.notes + table.notes


def _times(table: Table, when: TimeOptions, parts: list[str], free: list[str]) -> Times | None:
    """The index that the columns ``parts`` give, with a note on any guess or the lack of times."""
    times = when.read(table, parts) if parts else None
    if times and times.index.isna().all():
        table.notes.append(f"The times in {times.index.name!r} are all missing.")
        return None
    if not times and (parts or when.is_auto):
        texts = [name for name in free if name not in table.numeric]
        note_no_times(table, parts or [name for name in texts if looks_like_times(table, name)])
    is_guess = times and when.is_auto and times.index.dtype.kind in "iuf"
    if is_guess and not TIME_NAME.fullmatch(parts[0]) and field_named(parts[0]) != "y":
        table.notes.append(
            f"Column {parts[0]!r} looks like a time or a row number, so it is no channel. "
            "To model it, name it in columns=."
        )
    return times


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
