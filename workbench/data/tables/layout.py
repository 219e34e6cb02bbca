"""Find the table among rows of cells: its header, its body, and what stands around them."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from reprlib import repr as brief
from typing import Literal

import numpy as np

from workbench._common.limits import COLUMNS
from workbench.data.files import File, Refusal
from workbench.data.tables.cells import Kind, kind
from workbench.data.tables.columns import TEXT, Cells, Table, counted, numbered_names
from workbench.data.tables.delimited import SPACES, Row

Header = Literal["auto"] | bool | int

_HEAD_ROWS = 300
_HEAD_COLUMNS = 50
_CHUNK_CELLS = 200_000

_UNIT = re.compile(r"|[(\[].*[)\]]|[%-]|[°µ]?[A-Za-z]{1,3}[²³]?(/\w{1,3})?")
_SURE_UNIT = re.compile(r"\W|µ|^([kcm]?[msgV]|K|k?(Hz|Pa|W)|min|sec|bar|deg|rpm|ppm)$")
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average|summe|gesamt)\b", re.IGNORECASE)
_ASIDE = re.compile(r"```|(#+|%+|//)( |$)")


def to_table(file: File, rows: Iterator[Row], header: Header, delimiter: str = "") -> Table:
    notes: list[str] = []
    top = islice(rows, _HEAD_ROWS + (0 if header == "auto" else header))
    head = [(line, [cell.strip() for cell in cells]) for line, cells in top]
    filled = [row for row in head if any(row[1]) and not row[1][0].startswith("```")]
    if not filled:
        raise Refusal(f"{file.name} is empty.")
    if len(filled) == 1 and _is_sequence(filled[0][1]):
        filled = head = [(filled[0][0], [cell]) for cell in filled[0][1]]
        header = False if header == "auto" else header
        notes.append("The file has a single row, which was read as one column.")
    widths = Counter(len(cells) for _, cells in filled[len(filled) // 3 :])
    width = max(widths, key=lambda count: (widths[count], count))
    check_width(file, width)

    valued = _value_columns(filled, width)
    title, first = _locate(file, filled, width, valued, header, delimiter)
    names = [] if title is None else title[1]
    if delimiter and title and len(names) == width - 1 and any(c[-1] for _, c in filled[-3:]):
        # R writes no name above its row names.
        names = ["", *names]
    if delimiter != SPACES:
        width = max(width, len(names))
    aside = [row for row in filled if row[0] < first and row is not title]
    body = chain((row for row in head if row[0] >= first), rows)
    grid, lines = _gather(file, body, width, delimiter, aside, notes)
    end = _body_end(grid, valued)
    aside += [(lines[row], grid[row].tolist()) for row in range(end, len(grid)) if any(grid[row])]
    if end == 0:
        raise Refusal(f"{file.name} has no rows of data. If it has no header, set header=False.")
    if aside:
        shown = "; ".join(f"line {n}, {brief(' '.join(filter(None, c)))}" for n, c in aside[:3])
        notes.append(f"Set aside {counted(len(aside), 'line')} outside the data: {shown}.")
    columns = _named_columns(names, grid[:end])
    return Table(file.name, columns, notes, np.array(lines[:end]), bool(title), None, delimiter)


def check_width(file: File, width: int) -> None:
    if width > COLUMNS:
        raise Refusal(
            f"{file.name} has {width:,} columns, and the limit is {COLUMNS:,}. "
            "Time must run down the rows: transpose the table if it runs across."
        )


def _is_sequence(cells: list[str]) -> bool:
    """Whether a lone row is data. Names would be text, and would not repeat."""
    cells = list(filter(None, cells[:_HEAD_COLUMNS]))
    return Kind.TEXT not in map(kind, cells) or len(set(cells)) < len(cells)


def _value_columns(rows: list[Row], width: int) -> list[int]:
    """The columns that hold mostly numbers or times."""
    body = [cells for _, cells in rows[max(len(rows) // 3, min(1, len(rows) - 1)) :]]
    tallies = [
        Counter(kind(cells[place]) for cells in body if place < len(cells))
        for place in range(min(width, _HEAD_COLUMNS))
    ]
    return [place for place, tally in enumerate(tallies) if tally[Kind.VALUE] > tally[Kind.TEXT]]


def _locate(
    file: File, rows: list[Row], width: int, valued: list[int], header: Header, delimiter: str
) -> tuple[Row | None, int]:
    """The header, if there is one, and the line at which the data start."""
    if header != "auto" and not isinstance(header, bool):
        for row in rows:
            if row[0] == header:
                return row, header + 1
        raise Refusal(f"header={header} names line {header}, but {file.name} has nothing there.")
    start = _first_data_row(rows, width, valued)
    used = sum(map(any, zip_longest(*(cells for _, cells in rows[start:]))))
    above = [row for row in rows[max(0, start - 3) : start] if _could_name(row[1], width, used)]
    if delimiter == SPACES:
        above = [row for row in above if len(row[1]) <= width]
    if above and valued and header is not False:
        return max(above, key=_header_rank), rows[start - 1][0] + 1
    if header is True or (header == "auto" and _names_columns(rows[start:], valued)):
        return rows[start], rows[start][0] + 1
    return None, rows[start][0]


def _first_data_row(rows: list[Row], width: int, valued: list[int]) -> int:
    if not valued:
        fills = [sum(map(bool, cells)) for _, cells in rows]
        usual = Counter(fills[len(rows) // 3 :]).most_common(1)[0][0]
        start = next(place for place, fill in enumerate(fills) if fill >= usual)
        # A title has an empty line below it.
        return start + (len(rows) > start + 2 and rows[start + 1][0] > rows[start][0] + 1)
    tallies = [Counter(kind(cells[at]) for at in valued if at < len(cells)) for _, cells in rows]
    fullest = max(tally[Kind.VALUE] for tally in tallies)
    start = next(
        (
            place
            for place, tally in enumerate(tallies)
            if not tally[Kind.TEXT] and 2 * tally[Kind.VALUE] > fullest
        ),
        min(1, len(rows) - 1),
    )
    # Rows with gaps, or with a spoilt cell, can come between the header and the first good row.
    for place in reversed(range(start)):
        tally = tallies[place]
        if tally[Kind.TEXT] > tally[Kind.VALUE] or _are_units(rows[place][1], rows):
            break
        is_detail = tally[Kind.TEXT] or len(rows[place][1]) < width
        if is_detail and not any(t[Kind.TEXT] == len(valued) for t in tallies[:place]):
            break
        start = place
    return start


def _are_units(cells: list[str], rows: list[Row]) -> bool:
    """A row of dashes says "no unit", unless dashes mark missing values elsewhere too."""
    if set(cells) <= {"-", ""} and "-" in cells:
        return sum("-" in row for _, row in rows) == 1
    bracketed = any(cell.endswith((")", "]")) and kind(cell) is not Kind.VALUE for cell in cells)
    return bracketed and all(map(_UNIT.fullmatch, cells))


def _could_name(cells: list[str], width: int, used: int) -> bool:
    """Whether a row has enough cells to be a header: for most columns, or all but the first."""
    names = sum(map(bool, cells))
    return len(cells) >= width - 1 and (2 * names > used or (names == used - 1 and not cells[0]))


def _header_rank(row: Row) -> tuple[int, int]:
    """The header has the most distinct cells. In a tie, it is the lowest row but for units."""
    line, cells = row
    like_units = all(map(_UNIT.fullmatch, cells)) and any(map(_SURE_UNIT.search, cells))
    return len(set(filter(None, cells))), -line if like_units else line


def _names_columns(rows: list[Row], valued: list[int]) -> bool:
    """Whether the first row is a header, although its cells are of the same kinds as the data."""
    first, others = rows[0][1], [cells for _, cells in rows[1:]]
    if not valued:
        pairs = (pair for cells in others for pair in zip(first, cells, strict=False))
        return not any(name and name == cell for name, cell in pairs)
    # pandas names columns 0, 1, 2 and so on, and leaves its index unnamed.
    names = first[1:] if first[0] == "" else first
    if len(first) < 2 or names != [str(place) for place in range(len(names))]:
        return False
    return first[0] == "" or any("." in cell for cells in others for cell in cells)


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


def _body_end(grid: Cells, valued: list[int]) -> int:
    """The number of rows before any totals, footnotes and empty rows at the end."""
    end = len(grid)
    while end:
        filled = list(filter(None, grid[end - 1].tolist()))
        if filled:
            label = filled[0] if kind(filled[0]) is Kind.TEXT else ""
            is_footnote = filled == [label] and grid.shape[1] > 1 and "\n" not in label
            if not (valued and (is_footnote or _SUMMARY.match(label))):
                break
            if (grid[:end] == label).sum() > 1:
                break
        end -= 1
    return end


def _named_columns(names: list[str], grid: Cells) -> dict[str, Cells]:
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
