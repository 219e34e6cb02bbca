"""Each format of file to a table, through the library that knows it."""

import math
import warnings
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import IO, Any

import numpy as np

from workbench._common.checks import one_of, whole_number
from workbench.data.files import File, Refusal, parsing
from workbench.data.tables.cells import decimal_mark
from workbench.data.tables.columns import Key, Table, listing, numbered_names, spread
from workbench.data.tables.delimited import Row, delimiter_of, rows_of
from workbench.data.tables.layout import Header, check_width, to_table

SOUND = (".wav", ".flac")
WORKBOOK = (".xlsx", ".xlsm")
BINARY = (*SOUND, *WORKBOOK, ".npy", ".mat")

_MATLAB_NUMBERS = ("double", "single", "logical", "int", "uint")
UNREAD = {
    ".xls": "Save it as .xlsx or CSV.",
    ".ods": "Save it as .xlsx or CSV.",
    ".zip": "Unpack it first.",
    ".npz": "Open a saved model with workbench.load, or save one array as .npy.",
}


def read_table(
    file: File,
    *,
    decimal: str | None = None,
    header: Header = "auto",
    sheet: Key | None = None,
    variable: str | None = None,
    rows: int | None = None,
) -> Table:
    """The table in ``file``. With ``rows``, text and workbooks are read only that far."""
    decimal = None if decimal in (None, "auto") else one_of("decimal", decimal, (".", ","))
    if header != "auto" and not isinstance(header, bool):
        header = False if header is None else whole_number("header, a line number,", header, 1)
    if file.suffix in UNREAD:
        raise Refusal(f"{file.name} is in a format that is not read here. {UNREAD[file.suffix]}")
    if file.suffix in WORKBOOK:
        return _workbook(file, decimal, header, sheet, rows)
    if file.suffix in SOUND:
        return _sound(file)
    if file.suffix == ".npy":
        return _npy(file)
    if file.suffix == ".mat":
        return _mat(file, variable)
    return _text(file, decimal, header, rows)


def _text(file: File, decimal: str | None, header: Header, rows: int | None) -> Table:
    delimiter = delimiter_of(file, decimal)
    separators = 0 if delimiter.isspace() else file.text.count(delimiter)
    file.check_values(separators + file.text.count("\n"))
    table = to_table(file, islice(rows_of(file, delimiter), rows), header, delimiter)
    samples = [spread(cells).tolist() for cells in islice(table.columns.values(), 50)]
    is_pairs = delimiter == "," and len(samples) == 2 and not (table.named or decimal)
    if is_pairs and all(cell.lstrip("-").isdecimal() for cells in samples for cell in cells):
        table.notes.append(
            "Each line was read as two whole numbers. If it is one number, set decimal=','."
        )
    return replace(table, decimal=decimal or decimal_mark(c for cells in samples for c in cells))


def _workbook(
    file: File, decimal: str | None, header: Header, sheet: Key | None, rows: int | None
) -> Table:
    import openpyxl

    with parsing(file.name, "an Excel workbook"), warnings.catch_warnings():
        # openpyxl warns of styles and extensions, which hold no data.
        warnings.simplefilter("ignore", UserWarning)
        file.check_archive()
        with closing(openpyxl.load_workbook(file.open(), read_only=True, data_only=True)) as book:
            sheets = {each.title: each for each in book.worksheets}
            for each in sheets.values():
                each.reset_dimensions()
            heads = {title: _head(each) for title, each in sheets.items()}
            title = _choose_sheet(file, heads, sheet)
            decimal = decimal or decimal_mark(c for c in heads[title] if isinstance(c, str))
            table = to_table(file, islice(_sheet_rows(sheets[title], decimal), rows), header)
    others = [other for other in heads if heads[other] and other != title]
    if others and sheet is None:
        table.notes.append(f"Read the sheet {title!r}, not {listing(others)}. Choose with sheet=.")
    return replace(table, decimal=decimal)


def _head(sheet: Any) -> list[Any]:
    rows = islice(sheet.iter_rows(values_only=True), 300)
    return [cell for row in rows for cell in row[:50] if cell is not None]


def _choose_sheet(file: File, heads: dict[str, list[Any]], sheet: Key | None) -> str:
    """Unless one is asked for, the first that is not a small sheet of notes."""
    titles = list(heads)
    if sheet is None:
        most = max(map(len, heads.values()))
        return next(title for title in titles if len(heads[title]) >= min(most, 20))
    if isinstance(sheet, int) and 0 <= sheet < len(titles):
        return titles[sheet]
    if sheet not in titles:
        raise Refusal(f"{file.name} has no sheet {sheet!r}. It has {listing(titles)}.")
    return str(sheet)


def _sheet_rows(sheet: Any, decimal: str | None) -> Iterator[Row]:
    """The rows as text. Numbers get the decimal mark of any that were typed in as text."""

    def spell(cell: Any) -> str:
        if isinstance(cell, float):
            return repr(cell).replace(".", decimal or ".")
        return "" if cell is None else str(cell)

    width = 1
    for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = list(map(spell, row))
        while cells and not cells[-1]:
            cells.pop()
        width = max(width, len(cells))
        yield line, cells + [""] * (width - len(cells))


def _sound(file: File) -> Table:
    import soundfile

    with parsing(file.name, "a sound file"), soundfile.SoundFile(file.open()) as sound:
        file.check_values(sound.frames * sound.channels)
        samples = sound.read(always_2d=True)
    if not samples.size:
        raise Refusal(f"{file.name} holds no samples.")
    columns = {f"channel {place + 1}": cells for place, cells in enumerate(samples.T)}
    return Table(file.name, columns, [], named=True)


def npy_header(stream: IO[bytes]) -> tuple[int, np.dtype[Any]]:
    """The count and type of the values that an .npy file declares, without loading them."""
    npy = np.lib.format
    is_short = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0)(stream)
    return math.prod(shape), dtype


def _npy(file: File) -> Table:
    with parsing(file.name, "a NumPy .npy file"):
        count, dtype = npy_header(file.open())
        file.check_values(count)
        if dtype.hasobject:
            raise Refusal(f"{file.name} holds pickled objects. Save an array of numbers instead.")
        if count * dtype.itemsize > len(file.content):
            raise EOFError("it is shorter than its header says")
        values = np.load(file.open(), allow_pickle=False)
    return _array(file, values, [])


def _mat(file: File, variable: str | None) -> Table:
    from scipy.io import matlab

    with parsing(file.name, "a MATLAB file"):
        if matlab.matfile_version(file.open())[0] == 2:
            raise Refusal(f"{file.name} is a version 7.3 file. In MATLAB, save it with '-v7'.")
        listed = matlab.whosmat(file.open())
        sizes = {n: math.prod(shape) for n, shape, of in listed if of.startswith(_MATLAB_NUMBERS)}
        arrays = [name for name, size in sizes.items() if size > 1]
        if variable not in sizes and (variable is not None or len(arrays) != 1):
            raise Refusal(
                f"Choose one array of numbers in {file.name} with variable=. It has "
                f"{listing(arrays) or 'none outside structs and cells'}."
            )
        name = variable or arrays[0]
        file.check_values(sizes[name])
        values = matlab.loadmat(file.open(), variable_names=[name])[name]
    others = [] if variable else [other for other, _, _ in listed if other != name]
    notes = [f"Read the variable {name!r}, not {listing(others)}."] if others else []
    return _array(file, values, notes)


def _array(file: File, values: Any, notes: list[str]) -> Table:
    shape, fields = values.shape, values.dtype.names
    values = np.atleast_1d(values.squeeze())
    if values.ndim > (1 if fields else 2) or not values.size:
        raise Refusal(f"{file.name} has the shape {shape}. It must be (time,) or (time, channels).")
    if fields:
        columns = {name: values[name] for name in fields}
    else:
        values = values.reshape(len(values), -1)
        check_width(file, values.shape[1])
        columns = dict(zip(numbered_names(values.shape[1]), values.T, strict=True))
    if len(columns) > len(values):
        notes.append(f"The array has the shape {shape}. Each row was read as one time step.")
    for name, cells in columns.items():
        if cells.dtype.kind not in "biufUSM" or cells.ndim > 1:
            raise Refusal(f"{file.name} holds {cells.dtype} values. They must be real numbers.")
        is_number = cells.dtype.kind in "biuf"
        columns[name] = cells.astype(float) if is_number else cells.astype(str).astype("T")
    return Table(file.name, columns, notes, named=bool(fields), decimal=".")
