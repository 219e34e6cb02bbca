"""Read sequences of symbols from a user's file."""

import io
import re
import warnings
from collections.abc import Sequence
from typing import Any

from workbench._common.checks import one_of
from workbench.data.files import File, PathOrFile, parsing
from workbench.data.symbol_columns import (
    FEW_LABELS,
    Bins,
    Sequences,
    has_doubtful_header,
    looks_like_a_symbol,
    symbols_in_column,
    symbols_in_rows,
)
from workbench.data.tables.cells import DATE
from workbench.data.tables.columns import Key, Table, as_list, counted, listing
from workbench.data.tables.delimited import SPACES, delimiter_of
from workbench.data.tables.formats import BINARY, UNREAD, read_table
from workbench.data.tables.header import Header
from workbench.data.tables.marks import Marks, Missing

_TABLES = (*BINARY, *UNREAD, ".csv", ".tsv")
_FASTA = (".fa", ".fasta", ".fna", ".faa", ".ffn", ".fas")
_FASTA_START = re.compile(r"\s*(;.*\n)*>.*\n\s*[A-Za-z*-]+ *(\n|$)")
_LABEL = re.compile(r"[^\s,;]+")
_PAUTOMAC_START = re.compile(r"\s*\d+ +\d+ *\n")


def read_symbols(
    path: PathOrFile,
    *,
    group: Key | None = None,
    unit: str = "auto",
    lines: bool = False,
    column: Key | None = None,
    bins: int | Sequence[float] | None = None,
    format: str = "auto",
    decimal: str | None = None,
    header: Header = "auto",
    sheet: Key | None = None,
    variable: str | None = None,
    missing: Missing = (),
    span: tuple[Key, Key] | None = None,
    encoding: str | None = None,
) -> Sequences:
    """Read sequences from plain text, FASTA, a PAutomaC file or a table, gzipped or not.

    Whatever is set aside or looks odd is reported in a warning.

    Parameters
    ----------
    path : path or binary file
        The file. A gzipped one is unpacked.
    group : column, optional
        Splits a table's rows into several sequences, one for each of its values.
    unit : {"auto", "characters", "words", "letters"}
        What a symbol of plain text is. Words are what white space separates. ``"letters"`` lowers
        the case and turns each run of other characters into one space. ``"auto"`` takes words
        if the text is a list of a few labels, and otherwise characters.
    lines : bool
        Each line of plain text, or each row of a table, is one sequence.
    column : str or int, optional
        The table's column, by name or by its place from 0, if more than one could be meant.
    bins : int or increasing numbers, optional
        Turns a column of numbers into the symbols 0, 1, …: this many, about equally frequent,
        or those that these thresholds separate.
    format : {"auto", "text", "fasta", "pautomac", "table"}
        By default the ending of the name and the first lines tell.
    decimal, header, sheet, variable
        For a table, as in `read_series`.
    missing : list of numbers and texts, optional
        The file's own marks for a missing symbol, such as ``["?", -1]``.
    span : (column, column), optional
        Each row of the table is one sequence, from the first of these columns to the last.
    encoding : str, optional
        The encoding of a text file, as in `read_series`.

    Returns
    -------
    list of lists
        The sequences, even if there is only one. None is a missing symbol.

    Examples
    --------
    >>> import io
    >>> clicks = io.BytesIO(b"visitor,page\\nann,home\\nbob,help\\nann,cart\\n")
    >>> read_symbols(clicks, column="page", group="visitor")
    [['home', 'cart'], ['help']]
    """
    sequences, notes = symbols_with_notes(**locals())
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return sequences


def symbols_with_notes(
    path: PathOrFile,
    *,
    group: Key | None = None,
    unit: str = "auto",
    lines: bool = False,
    column: Key | None = None,
    bins: int | Sequence[float] | None = None,
    format: str = "auto",
    missing: Missing = (),
    span: tuple[Key, Key] | None = None,
    encoding: str | None = None,
    **layout: Any,
) -> tuple[Sequences, list[str]]:
    """Read sequences as `read_symbols` does, but return the warnings instead of issuing them.

    Parameters
    ----------
    path, group, unit, lines, column, bins, format, missing, span, encoding, **layout
        The arguments of `read_symbols`.

    Returns
    -------
    sequences : list of lists
    notes : list of str
    """
    one_of("unit", unit, ("auto", "characters", "words", "letters"))
    one_of("format", format, ("auto", "text", "fasta", "pautomac", "table"))
    file = File.read(path, encoding)
    wants_table = any(option is not None for option in (group, column, bins, span))
    if format == "auto":
        format = "table" if wants_table else _format_of(file, lines, unit)
    if format == "table":
        by_row = lines and not wants_table
        return _from_table(file, group, column, bins, span, by_row, layout | {"missing": missing})
    if wants_table:
        raise ValueError(f"group=, column=, bins= and span= are for tables, not format={format!r}.")
    marks = Marks.of(as_list(missing))
    notes: list[str] = []
    if format == "text":
        sequences = _from_text(file, unit, lines, notes)
    elif format == "fasta":
        marks = marks._replace(texts=frozenset(map(str.upper, marks.texts)))
        sequences = _from_fasta(file, marks, notes)
    else:
        sequences = _from_pautomac(file)
    sequences = list(map(marks.in_symbols, sequences))
    if all(symbol is None for sequence in sequences for symbol in sequence):
        raise ValueError(f"{file.name} holds no symbols.{' Check missing=.' if any(marks) else ''}")
    return sequences, notes


def column_names(path: PathOrFile, *, encoding: str | None = None, **layout: Any) -> list[str]:
    """The names of a table's columns, from its first thousand rows.

    Parameters
    ----------
    path : path or binary file
        The file.
    encoding, **layout
        The arguments of `read_series` that say how to read a table, such as ``header``.

    Returns
    -------
    list of str
        Empty if the file is not a table that can be read.
    """
    try:
        file = File.read(path, encoding)
        format = _format_of(file, lines=False)
        if format in ("fasta", "pautomac"):
            return []
        table = read_table(file, rows=1_000, **layout)
    except ValueError:
        return []
    return list(table.columns) if format == "table" or not _is_plain_text(table) else []


def _is_plain_text(table: Table) -> bool:
    """Whether the columns are only prose, or lists of labels, cut at their commas or spaces."""
    if table.numeric:
        return False
    if len(table.columns) == 1 or table.delimiter == SPACES:
        return True
    samples = [table.sample(name) for name in table.columns]
    if not table.named and set(samples[0]) & set(samples[1]):
        return True
    if table.delimiter == "\t" or any(table.mostly(DATE.fullmatch, n) for n in table.columns):
        return False
    phrases = [cell for cells in samples for cell in cells if " " in cell]
    return 2 * len(set(phrases)) > sum(map(len, samples)) and any(" " in n for n in table.columns)


def _from_table(
    file: File,
    group: Key | None,
    column: Key | None,
    bins: Bins,
    span: tuple[Key, Key] | None,
    by_row: bool,
    layout: dict[str, Any],
) -> tuple[Sequences, list[str]]:
    if span is not None and (group is not None or column is not None):
        raise ValueError("With span=, each row is one sequence. Leave out column= and group=.")
    keys = [group, column, *as_list(span)]
    table = read_table(file, ragged=by_row, wanted=keys, **layout)
    if by_row and len(table.columns) > 1:
        return symbols_in_rows(table, None, bins)
    table = read_table(file, **layout) if by_row else table
    is_asked_by_name = any(isinstance(key, str) for key in keys)
    is_guessed = layout.get("header", "auto") == "auto" and not is_asked_by_name
    if is_guessed and has_doubtful_header(table):
        names = listing(list(table.columns))
        if len(table.columns) == 1 and looks_like_a_symbol(table):
            layout["header"] = False
            table = read_table(file, **layout)
            table.notes.append(f"{names} was read as a symbol. If it is a name, set header=True.")
        else:
            table.notes.append(f"{names} was read as the header. If it is data, set header=False.")
    if span is not None:
        return symbols_in_rows(table, span, bins)
    return symbols_in_column(table, group, column, bins)


def _format_of(file: File, lines: bool, unit: str = "auto") -> str:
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


def _has_named_columns(file: File) -> bool:
    """Whether a file that does not end in .csv holds a table with a header all the same."""
    try:
        table = read_table(file, rows=1_000, ragged=True)
    except ValueError:
        return False
    return table.named and table.delimiter in "\t;|," and not _is_plain_text(table)


def _from_text(file: File, unit: str, lines: bool, notes: list[str]) -> Sequences:
    text = file.text if unit == "letters" else file.text.rstrip("\n")
    file.check_values(len(text))
    if unit == "auto":
        # Spaces at the end of a line cannot be seen in an editor, so they are not symbols.
        text = "\n".join(map(str.rstrip, text.replace("\xa0", " ").rstrip().split("\n")))
    parts = [text]
    if lines:
        every = [line.strip() for line in text.strip().split("\n")]
        parts = list(filter(None, every))
        if len(parts) < len(every):
            notes.append(f"Skipped {counted(len(every) - len(parts), 'blank line')}.")
    if unit == "letters":
        return [list(re.sub(r"[\W\d_]+", " ", part.lower())) for part in parts]
    if unit == "words":
        return [part.split() for part in parts]
    if unit == "auto":
        if _is_list_of_labels(parts):
            notes.append("Each word was read as one symbol. Otherwise, set unit='characters'.")
            return [_LABEL.findall(part) for part in parts]
        if not lines and len(rows := text.split()) > 1 and " " not in text.strip():
            notes.append("The lines were joined. If each is one sequence, set lines=True.")
            parts = ["".join(rows)]
    return [list(part) for part in parts]


def _is_list_of_labels(parts: list[str]) -> bool:
    """As in ``sun rain sun sun`` or ``3, 1, 2``, and not in prose."""
    rows = [_LABEL.findall(part[:20_000]) for part in parts[:1_000]]
    words = [word for row in rows for word in row]
    if max(map(len, rows), default=0) < 2 or max(map(len, words)) > 30:
        return False
    if all(len(word) == 1 or re.fullmatch(r"-?(0|[1-9]\d{0,3})", word) for word in words):
        return True
    return len(set(words)) <= min(FEW_LABELS, len(words) / 2)


def _from_fasta(file: File, marks: Marks, notes: list[str]) -> Sequences:
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    file.check_values(len(file.text))
    text = re.sub(r"(?m)^;.*\n", "", file.text).lstrip()
    if not text.startswith(">"):
        raise ValueError(
            f"{file.name} does not start with a FASTA title such as '>name'. "
            "Add one, or set format='text'."
        )
    with parsing(file.name, "FASTA"):
        records = [letters.upper() for _, letters in SimpleFastaParser(io.StringIO(text))]
    if empty := records.count(""):
        notes.append(f"Skipped {counted(empty, 'record')} without a sequence.")
    unknown = sum(record.count("N") for record in records)
    if unknown and "N" not in marks.texts and set().union(*records) <= set("ACGTUN"):
        notes.append(
            f"N, an unknown base, is kept as a symbol ({counted(unknown, 'time')}). "
            "To read it as missing, set missing=['N']."
        )
    return [list(record) for record in records if record]


def _from_pautomac(file: File) -> Sequences:
    """The first line counts the strings and the symbols. Each other is a length, then a string."""
    file.check_values(len(file.text) // 2)
    rows: Sequences = []
    for place, line in enumerate(file.text.split("\n"), 1):
        if words := line.split():
            row = [int(word) for word in words if word.isdecimal()]
            fits = row and (
                row[0] == len(row) - 1 and max(row[1:], default=-1) < rows[0][1]
                if rows
                else len(row) == 2
            )
            if len(row) < len(words) or not fits:
                wanted = f"a length, then that many symbols below {rows[0][1]}" if rows else None
                raise ValueError(
                    f"{file.name}, line {place}: PAutomaC has here "
                    f"{wanted or 'the numbers of strings and of symbols'}. "
                    "Correct it, or set format='text'."
                )
            rows.append(row)
    if rows and rows[0][0] != len(rows) - 1:
        raise ValueError(
            f"{file.name} announces {rows[0][0]:,} strings and holds {len(rows) - 1:,}. "
            "Copy it again, or correct its first line."
        )
    return [row[1:] for row in rows[1:]]
