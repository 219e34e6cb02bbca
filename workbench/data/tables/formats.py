"""Each format of file to a table, through the library that knows it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from workbench._common.checks import one_of, whole_number
from workbench._common.limits import VALUES
from workbench.data.files import File, Refusal
from workbench.data.tables import quick
from workbench.data.tables.binary import mat_table, npy_table, sound_table
from workbench.data.tables.cells import decimal_mark
from workbench.data.tables.columns import Key, Table, as_list, spread
from workbench.data.tables.delimited import SPACES, Row, delimiter_of, rows_of
from workbench.data.tables.header import Header
from workbench.data.tables.layout import to_table
from workbench.data.tables.marks import Marks, Missing
from workbench.data.tables.workbooks import workbook_table

SOUND = (".wav", ".flac")
WORKBOOK = (".xlsx", ".xlsm")
BINARY = (*SOUND, *WORKBOOK, ".npy", ".mat")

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
    missing: Missing = (),
    rows: int | None = None,
    ragged: bool = False,
    wanted: Iterable[Key | None] = (),
    labels: list[Key] | None = None,
) -> Table:
    """The table in ``file``.

    With ``rows``, text and workbooks are read only that far. If ``ragged``, each of their rows is
    a sequence, and may have any length. The names in ``wanted`` help to find the header.
    If ``labels`` lists all the columns that must stay as typed, a long text is read much faster.
    """
    decimal = None if decimal in (None, "auto") else one_of("decimal", decimal, (".", ","))
    if header != "auto" and not isinstance(header, bool):
        header = False if header is None else whole_number("header=, a line number,", header, 1)
    marks = Marks.of(as_list(missing))
    names = {key for key in wanted if isinstance(key, str)}

    def arrange(cells: Iterator[Row], delimiter: str) -> Table:
        return to_table(file, islice(cells, rows), delimiter, header, marks, ragged, names)

    if file.suffix in UNREAD:
        raise Refusal(f"{file.name} is in a format that is not read here. {UNREAD[file.suffix]}")
    if file.suffix in WORKBOOK:
        table = workbook_table(file, decimal, sheet, arrange)
    elif file.suffix in SOUND:
        table = sound_table(file)
    elif file.suffix == ".npy":
        table = npy_table(file)
    elif file.suffix == ".mat":
        table = mat_table(file, variable)
    else:
        delimiter = delimiter_of(file, decimal)
        if len(file.text) > VALUES:
            file.check_values(_cell_count(file.text, delimiter))
        cells = rows_of(file, delimiter)
        if labels is not None and quick.is_long(file):
            with suppress(ValueError):
                head = _with_decimal(arrange(islice(cells, quick.HEAD_ROWS), delimiter), decimal)
                as_typed = list(map(head.find, labels))
                floats = [
                    name for name in head.numeric if head.sample(name) and name not in as_typed
                ]
                if whole := quick.completed(file, replace(head, marks=marks), floats):
                    return whole
            cells = rows_of(file, delimiter)
        table = _with_decimal(arrange(cells, delimiter), decimal)
    return replace(table, marks=marks)


def _cell_count(text: str, delimiter: str) -> int:
    if delimiter != SPACES:
        return text.count(delimiter) + text.count("\n")
    is_space = np.frombuffer(text.encode(), np.uint8) <= ord(" ")
    return int(np.count_nonzero(is_space[:-1] > is_space[1:]))


def _with_decimal(table: Table, decimal: str | None) -> Table:
    samples = [spread(cells).tolist() for cells in islice(table.columns.values(), 50)]
    is_pairs = table.delimiter == "," and len(samples) == 2 and not (table.named or decimal)
    if is_pairs and all(cell.lstrip("-").isdecimal() for cells in samples for cell in cells):
        table.notes.append(
            "Each line was read as two whole numbers. If it is one number, set decimal=','."
        )
    return replace(table, decimal=decimal or decimal_mark(c for cells in samples for c in cells))
