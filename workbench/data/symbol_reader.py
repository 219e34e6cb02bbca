"""Read sequences of symbols from a user's file."""

import warnings
from collections.abc import Sequence
from typing import Any

from workbench._common.checks import one_of
from workbench.data.files import File, PathOrFile
from workbench.data.symbols.recognition import format_of, is_plain_text
from workbench.data.symbols.tabular import Sequences, from_table
from workbench.data.symbols.texts import from_fasta, from_pautomac, from_text
from workbench.data.tables.columns import Key, Switch, as_list
from workbench.data.tables.formats import read_table
from workbench.data.tables.header import Header
from workbench.data.tables.marks import Marks, Missing
from workbench.data.tables.sideways import upright
from workbench.data.times.indexes import Time, TimeOptions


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
    time: Time = "auto",
    time_format: str | None = None,
    dayfirst: bool | None = None,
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
    time, time_format, dayfirst
        The times by which a table's rows are put in order, as in `read_series`. With
        ``time=False`` the rows keep the file's order.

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
    time: Time = "auto",
    time_format: str | None = None,
    dayfirst: bool | None = None,
    **layout: Any,
) -> tuple[Sequences, list[str]]:
    """Read sequences as `read_symbols` does, but return the warnings instead of issuing them.

    Parameters
    ----------
    path, group, unit, lines, column, bins, format, missing, span, encoding
        The arguments of `read_symbols`.
    time, time_format, dayfirst, **layout
        Likewise.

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
        format = "table" if wants_table else format_of(file, lines, unit)
    if format == "table":
        by_row = lines and not wants_table
        when, layout = TimeOptions(time, time_format, dayfirst), layout | {"missing": missing}
        sequences, notes = from_table(file, group, column, bins, span, by_row, when, layout)
        return sequences, file.notes + notes
    if wants_table:
        raise ValueError(f"group=, column=, bins= and span= are for tables, not format={format!r}.")
    marks = Marks.of(as_list(missing))
    notes = []
    if format == "text":
        sequences = from_text(file, unit, lines, notes)
    elif format == "fasta":
        marks = marks._replace(texts=frozenset(map(str.upper, marks.texts)))
        sequences = from_fasta(file, marks, notes)
    else:
        sequences = from_pautomac(file)
    sequences = list(map(marks.in_symbols, sequences))
    if all(symbol is None for sequence in sequences for symbol in sequence):
        raise ValueError(f"{file.name} holds no symbols.{' Check missing=.' if any(marks) else ''}")
    return sequences, file.notes + notes


def column_names(
    path: PathOrFile, *, encoding: str | None = None, transpose: Switch = False, **layout: Any
) -> list[str]:
    """The names of a table's columns, from its first thousand rows.

    Parameters
    ----------
    path : path or binary file
        The file.
    encoding, transpose, **layout
        The arguments of `read_series` that say how to read a table, such as ``header``.

    Returns
    -------
    list of str
        Empty if the file is not a table that can be read.
    """
    try:
        file = File.read(path, encoding)
        format = format_of(file, lines=False)
        if format in ("fasta", "pautomac"):
            return []
        table = upright(read_table(file, rows=1_000, **layout), transpose)
    except ValueError:
        return []
    return list(table.columns) if format == "table" or not is_plain_text(table) else []
