"""Rows of cells to a table: its names, its body, and what stands around them."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from reprlib import repr as brief

import numpy as np

from workbench._common.limits import COLUMNS
from workbench.data.files import File, Refusal
from workbench.data.tables.cells import Kind, kind
from workbench.data.tables.columns import TEXT, Cells, Table, counted, numbered_names
from workbench.data.tables.delimited import SPACES, Row
from workbench.data.tables.header import (
    HEAD_COLUMNS,
    Header,
    aligned,
    locate,
    locate_above_sequences,
    value_columns,
)
from workbench.data.tables.marks import Marks

_HEAD_ROWS = 300
_CHUNK_CELLS = 200_000

_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average|summe|gesamt)\b", re.IGNORECASE)
ASIDE_SIGNS = "`#%/"
_ASIDE = re.compile(r"```|(#+|%+|//)( |$)")


def to_table(
    file: File,
    rows: Iterator[Row],
    delimiter: str,
    header: Header,
    marks: Marks,
    ragged: bool,
    wanted: set[str],
) -> Table:
    """The table in ``rows``. If ``ragged``, each row is a sequence, and may have any length."""
    notes: list[str] = []
    top = islice(rows, None if ragged else _HEAD_ROWS + (0 if header == "auto" else header))
    as_typed = {line: [cell.strip() for cell in cells] for line, cells in top}
    head = [(line, marks.in_row(cells)) for line, cells in as_typed.items()]
    if marks.texts:
        rows = ((line, marks.in_row(cells)) for line, cells in rows)
    filled = [row for row in head if any(row[1]) and not row[1][0].startswith("```")]
    if not filled:
        raise Refusal(f"{file.name} is empty.")
    if len(filled) == 1 and not ragged and _is_sequence(filled[0][1]):
        filled = head = [(filled[0][0], [cell]) for cell in filled[0][1]]
        header = False if header == "auto" else header
        notes.append("The file has a single row, which was read as one column.")
    if ragged:
        width, valued = max(len(cells) for _, cells in filled), []
    else:
        widths = Counter(len(cells) for _, cells in filled[len(filled) // 3 :])
        width = max(widths, key=lambda count: (widths[count], count))
        check_width(file, width)
        valued = value_columns(filled, width)
    if ragged and header == "auto":
        title, first = locate_above_sequences(filled)
    elif ragged and isinstance(header, bool):
        title, first = filled[0] if header else None, filled[0][0] + header
    else:
        title, first = locate(file, filled, width, valued, header, delimiter)
    if header == "auto" and title and not _has_names(title, wanted):
        # A first row of data with text in every cell can pass for the header.
        higher = [row for row in filled if row[0] < title[0] and _has_names(row, wanted)]
        title, first = (higher[-1], title[0]) if higher else (title, first)
    names = [] if title is None else as_typed[title[0]]
    full = [cells for line, cells in filled if line >= first and len(cells) == width]
    if delimiter and names and len(names) == width - 1 and any(cells[-1] for cells in full[-3:]):
        names = aligned(names, full, notes)
    if delimiter != SPACES:
        width = max(width, len(names))
    aside = [row for row in filled if row[0] < first and row is not title]
    body = chain((row for row in head if row[0] >= first), rows)
    grid, lines = _gather(file, body, width, "" if ragged else delimiter, aside, notes)
    end = body_end(grid, bool(valued))
    aside += [(lines[row], grid[row].tolist()) for row in range(end, len(grid)) if any(grid[row])]
    if end == 0:
        raise Refusal(f"{file.name} has no rows of data. If it has no header, set header=False.")
    if aside:
        shown = "; ".join(f"line {n}, {brief(' '.join(filter(None, c)))}" for n, c in aside[:3])
        notes.append(f"Set aside {counted(len(aside), 'line')} outside the data: {shown}.")
    columns = named_columns(names, grid[:end])
    return Table(file.name, columns, notes, np.array(lines[:end]), bool(title), None, delimiter)


def _has_names(row: Row, names: set[str]) -> bool:
    return {name.casefold() for name in names} <= {cell.casefold() for cell in row[1]}


def check_width(file: File, width: int) -> None:
    if width > COLUMNS:
        raise Refusal(
            f"{file.name} has {width:,} columns, and the limit is {COLUMNS:,}. "
            "If time runs across, transpose the table in the program that wrote it."
        )


def _is_sequence(cells: list[str]) -> bool:
    """Whether a lone row is data. Names would be text, and would not repeat."""
    cells = list(filter(None, cells[:HEAD_COLUMNS]))
    return Kind.TEXT not in map(kind, cells) or len(set(cells)) < len(cells)


def _gather(
    file: File, rows: Iterator[Row], width: int, delimiter: str, aside: list[Row], notes: list[str]
) -> tuple[Cells, "array[int]"]:
    """The body as one compact array, and the line of each of its rows."""
    chunks, chunk, lines = [], [], array("q")
    blank, short = array("q"), []
    for line, cells in rows:
        if not cells or (len(cells) == 1 and not cells[0].strip() and (width > 1 or cells[0])):
            blank.append(line)
            continue
        if _ASIDE.match(cells[0]) and (len(cells) != width or len(cells[0]) > 2):
            aside.append((line, cells))
            continue
        if len(cells) != width:
            if any(map(str.strip, cells[width:])):
                raise _ragged(file, line, len(cells), width)
            if len(cells) < width and delimiter:
                short.append((line, cells))
            cells = cells[:width] + [""] * (width - len(cells))
        chunk.append(cells)
        lines.append(line)
        if len(chunk) * width >= _CHUNK_CELLS:
            file.check_values(len(lines) * width)
            chunks.append(np.strings.strip(np.array(chunk, TEXT)))
            chunk = []
    chunks.append(np.strings.strip(np.array(chunk, TEXT).reshape(-1, width)))
    grid = np.concatenate(chunks)

    used = max(np.flatnonzero((grid != "").any(axis=0)), default=0) + 1
    short = [row for row in short if len(row[1]) < used and kind(row[1][-1]) is not Kind.TEXT]
    if short and delimiter == SPACES:
        raise _ragged(file, short[0][0], len(short[0][1]), width)
    if short:
        notes.append(
            f"Filled {counted(len(short), 'short row')} with missing values "
            f"(first at line {short[0][0]})."
        )
    if inside := [line for line in blank if lines and lines[0] < line < lines[-1]]:
        notes.append(
            f"Skipped {counted(len(inside), 'blank line')} (first at line {inside[0]}). "
            "Write NA where a value is missing."
        )
    return grid, lines


def _ragged(file: File, line: int, found: int, width: int) -> Refusal:
    return Refusal(
        f"{file.name}, line {line}: {counted(found, 'cell')}, where other lines have {width}. "
        "Write NA for a missing value, and quote any cell that holds the delimiter."
    )


def body_end(grid: Cells, has_values: bool) -> int:
    """The number of rows before any totals, footnotes and empty rows at the end."""
    end = len(grid)
    while end:
        filled = list(filter(None, grid[end - 1].tolist()))
        if filled:
            label = filled[0] if kind(filled[0]) is Kind.TEXT else ""
            is_footnote = filled == [label] and grid.shape[1] > 1 and "\n" not in label
            if not (has_values and (is_footnote or _SUMMARY.match(label))):
                break
            if (grid[:end] == label).sum() > 1:
                break
        end -= 1
    return end


def named_columns(names: list[str], grid: Cells) -> dict[str, Cells]:
    """Without the columns that have neither a name nor a cell. A repeated name is numbered."""
    kept = [
        (" ".join(name.splitlines()), cells)
        for name, cells in zip(chain(names, [""] * grid.shape[1]), grid.T, strict=False)
        if name or (cells != "").any()
    ]
    columns: dict[str, Cells] = {}
    for (name, cells), default in zip(kept, numbered_names(len(kept)), strict=True):
        unique, copy = name or default, 1
        while unique in columns:
            copy += 1
            unique = f"{name or default} ({copy})"
        columns[unique] = cells
    return columns
