"""Which format a file of symbols is in, and whether a text is a table or only prose."""

import re

from workbench.data.files import File
from workbench.data.tables.columns import Table
from workbench.data.tables.delimited import SPACES, delimiter_of
from workbench.data.tables.formats import BINARY, UNREAD, read_table
from workbench.data.tables.spellings import is_date

_TABLES = (*BINARY, *UNREAD, ".csv", ".tsv")
_FASTA = (".fa", ".fasta", ".fna", ".faa", ".ffn", ".fas")
_FASTA_START = re.compile(r"\s*(;.*\n)*>.*\n\s*[A-Za-z*-]+ *(\n|$)")
_PAUTOMAC_START = re.compile(r"\s*\d+ +\d+ *\n")


def format_of(file: File, lines: bool, unit: str = "auto") -> str:
    if lines and file.suffix in (".csv", ".tsv"):
        if unit == "auto" and delimiter_of(file, ".") in "\t;|,":
            return "table"
    elif file.suffix in _TABLES:
        return "table"
    if file.suffix in _FASTA or _FASTA_START.match(file.text):
        return "fasta"
    if _PAUTOMAC_START.match(file.text):
        rows = [line.split() for line in file.text[:20_000].strip().split("\n")[1:-1]]
        counted_rows = all(row[0] == str(len(row) - 1) for row in rows if row)
        if ".pautomac" in file.name.lower() or (len(rows) > (9 if lines else 0) and counted_rows):
            return "pautomac"
    return "table" if lines and unit == "auto" and _has_named_columns(file) else "text"


def is_plain_text(table: Table) -> bool:
    """Whether the columns are only prose, or lists of labels, cut at their commas or spaces."""
    if table.numeric:
        return False
    if len(table.columns) == 1 or table.delimiter == SPACES:
        return True
    samples = [table.sample(name) for name in table.columns]
    if not table.named and set(samples[0]) & set(samples[1]):
        return True
    if table.delimiter == "\t" or any(table.mostly(is_date, n) for n in table.columns):
        return False
    phrases = [cell for cells in samples for cell in cells if " " in cell]
    return 2 * len(set(phrases)) > sum(map(len, samples)) and any(" " in n for n in table.columns)


def _has_named_columns(file: File) -> bool:
    """Whether a file that does not end in .csv holds a table with a header all the same."""
    try:
        table = read_table(file, rows=1_000, ragged=True)
    except ValueError:
        return False
    return table.named and table.delimiter in "\t;|," and not is_plain_text(table)
