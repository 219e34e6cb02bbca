"""Each format of file to a table, through the library that knows it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice

from workbench._common.checks import one_of, whole_number
from workbench.data.files import File, Refusal
from workbench.data.tables.binary import mat_table, npy_table, sound_table
from workbench.data.tables.cells import decimal_mark
from workbench.data.tables.columns import Key, Table, as_list, spread
from workbench.data.tables.delimited import Row, delimiter_of, rows_of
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
) -> Table:
    """The table in ``file``.

    With ``rows``, text and workbooks are read only that far. If ``ragged``, each of their rows is
    a sequence, and may have any length. The names in ``wanted`` help to find the header.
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
        table = _text_table(file, decimal, arrange)
    return replace(table, marks=marks)


def _text_table(
    file: File, decimal: str | None, arrange: Callable[[Iterator[Row], str], Table]
) -> Table:
    delimiter = delimiter_of(file, decimal)
    separators = 0 if delimiter.isspace() else file.text.count(delimiter)
    file.check_values(separators + file.text.count("\n"))
    table = arrange(rows_of(file, delimiter), delimiter)
    samples = [spread(cells).tolist() for cells in islice(table.columns.values(), 50)]
    is_pairs = delimiter == "," and len(samples) == 2 and not (table.named or decimal)
    if is_pairs and all(cell.lstrip("-").isdecimal() for cells in samples for cell in cells):
        table.notes.append(
            "Each line was read as two whole numbers. If it is one number, set decimal=','."
        )
    return replace(table, decimal=decimal or decimal_mark(c for cells in samples for c in cells))
