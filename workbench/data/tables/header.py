"""Which of a table's first rows is its header, and which column each name belongs to."""

import re
from collections import Counter
from itertools import zip_longest
from typing import Literal

import numpy as np

from workbench.data.files import File, Refusal
from workbench.data.tables.cells import Kind, kind, number
from workbench.data.tables.delimited import SPACES, Row
from workbench.data.tables.spellings import CLOCK, COUNTER_NAME, DATE_WORD, TIME_NAME, is_date

Header = Literal["auto"] | bool | int

HEAD_COLUMNS = 50

_UNIT = re.compile(r"|[(\[].*[)\]]|[%-]|(°|µ|deg)?[A-Za-z]{1,3}[²³]?(/\w{1,3})?")
_SURE_UNIT = re.compile(r"\W|µ|^([kcm]?[msgV]|K|k?(Hz|Pa|W)|min|sec|bar|deg|rpm|ppm)$")
_YEAR = re.compile(r"(1[7-9]|20)\d\d|2100")
_BOUND = re.compile(r"[<>≤≥~]=? ?-?[\d.,]+")


def value_columns(rows: list[Row], width: int) -> list[int]:
    """The columns that hold mostly numbers or times."""
    body = [cells for _, cells in rows[max(len(rows) // 3, min(1, len(rows) - 1)) :]]
    tallies = [
        Counter(kind(cells[place]) for cells in body if place < len(cells))
        for place in range(min(width, HEAD_COLUMNS))
    ]
    return [place for place, tally in enumerate(tallies) if tally[Kind.VALUE] > tally[Kind.TEXT]]


def locate(
    file: File, rows: list[Row], width: int, valued: list[int], header: Header, delimiter: str
) -> tuple[Row | None, int]:
    """The header, if there is one, and the line at which the data start."""
    if header != "auto" and not isinstance(header, bool):
        for row in rows:
            if row[0] == header:
                return row, header + 1
        raise Refusal(f"header={header} names line {header}, but {file.name} has nothing there.")
    if header is not False and (dated := _dated_header(rows)):
        return dated, dated[0] + 1
    start = _first_data_row(rows, width, valued)
    used = sum(map(any, zip_longest(*(cells for _, cells in rows[start:]))))
    above = [row for row in rows[max(0, start - 3) : start] if _could_name(row[1], width, used)]
    if delimiter == SPACES:
        above = [row for row in above if len(row[1]) <= width]
    if above and valued and header is not False:
        if title := _first_of_details(rows[:start], width, used):
            return title, rows[start - 1][0] + 1
        return max(above, key=_header_rank), rows[start - 1][0] + 1
    if header is True or (header == "auto" and _names_columns(rows[start:], valued)):
        return rows[start], rows[start][0] + 1
    return None, rows[start][0]


def dated_places(cells: list[str]) -> list[int]:
    """Where a row holds a run of times: three or more dates, or years that are evenly spaced."""
    dates = [at for at, cell in enumerate(cells) if is_date(cell) or CLOCK.fullmatch(cell)]
    years = [at for at, cell in enumerate(cells) if _YEAR.fullmatch(cell)]
    steps = np.diff([int(cells[at]) for at in years])
    is_ordered = len(steps) > 1 and ((steps > 0).all() or (steps < 0).all())
    if is_ordered and len(years) > len(dates):
        usual = np.median(steps)
        dates = years if abs(usual) <= 10 and 2 * (steps == usual).sum() > len(steps) else []
    others = [cell for at, cell in enumerate(cells) if kind(cell) is Kind.VALUE and at not in dates]
    return dates if len({cells[at] for at in dates}) >= 3 and len(others) < len(dates) / 3 else []


def _dated_header(rows: list[Row]) -> Row | None:
    """The first row of times, if no names stand above them and no more times below."""
    for place, (_, cells) in enumerate(rows[:-1][:30]):
        if not (places := dated_places(cells[:HEAD_COLUMNS])):
            continue
        found = [[row[at] for at in places if at < len(row)] for _, row in rows[: place + 6]]
        below = [cell for row in found[place + 1 :] for cell in row if cell]
        # Values can look like years. Only a name in the corner then shows that these are none.
        has_corner = kind(cells[0]) is Kind.TEXT and not dated_places(found[place + 1])
        is_data = any(is_date(cell) or CLOCK.fullmatch(cell) for cell in below) or (
            not has_corner and all(map(_YEAR.fullmatch, below))
        )
        is_named = any(len(set(row) - {""}) == len(places) for row in found[:place])
        return None if is_data or is_named else rows[place]
    return None


def _first_of_details(rows: list[Row], width: int, used: int) -> Row | None:
    """Where each row above the data gives one detail of every column, the first gives its name.

    Such rows are known by a date, such as that of the release, where a name would stand.
    """
    block = [row for row in rows if row[0] - rows.index(row) == rows[-1][0] - len(rows) + 1]
    named = [row for row in block if _could_name(row[1], width, used)]
    return named[0] if named and any(map(is_date, named[-1][1][1:])) else None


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
    good = [cells for (_, cells), tally in zip(rows, tallies, strict=True) if not tally[Kind.TEXT]]
    # Rows with gaps, or with a spoilt cell, can come between the header and the first good row.
    for place in reversed(range(start)):
        tally = tallies[place]
        if _is_spoilt_data(rows[place][1], good, valued, can_be_header=place == 0):
            start = place
            continue
        if tally[Kind.TEXT] > tally[Kind.VALUE] or _are_units(rows[place][1], rows):
            break
        is_detail = tally[Kind.TEXT] or len(rows[place][1]) < width
        if is_detail and not any(t[Kind.TEXT] == len(valued) for t in tallies[:place]):
            break
        start = place
    return start


def _is_spoilt_data(
    cells: list[str], good: list[list[str]], valued: list[int], can_be_header: bool
) -> bool:
    """Whether a row with text in place of numbers is data: its labels recur in the good rows.

    Below the first row, one such label is enough, and so is a value such as ``<1``.
    """
    recur = [
        any(others[place : place + 1] == [cell] for others in good)
        for place, cell in enumerate(cells[:HEAD_COLUMNS])
        if place not in valued and kind(cell) is Kind.TEXT
    ]
    if can_be_header:
        return len(recur) > 1 and all(recur)
    bounds = sum(map(bool, map(_BOUND.fullmatch, cells)))
    return any(recur) or 0 < bounds == sum(
        kind(cells[at]) is Kind.TEXT for at in valued if at < len(cells)
    )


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
    cells = [cells[0].lstrip("#"), *cells[1:]]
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


def locate_above_sequences(rows: list[Row]) -> tuple[Row | None, int]:
    """As `locate`, if each row is a sequence. Symbols recur there, and names do not."""
    start = next((place for place, (_, cells) in enumerate(rows) if any(cells[1:])), 0)
    line, cells = rows[start]
    names = list(filter(None, cells))
    below = [cell for _, others in rows[start + 1 :] for cell in others if cell]
    is_widest = len(cells) + 1 >= max(len(others) for _, others in rows) and len(below) > len(names)
    is_new = len(set(names) - set(below)) == len(names) and len(set(below)) < len(below)
    return (rows[start], line + 1) if is_widest and is_new else (None, rows[0][0])


def aligned(names: list[str], body: list[list[str]], notes: list[str]) -> list[str]:
    """Names for rows that have one cell more than the header has names."""
    first, second = ([cells[place] for cells in body] for place in range(2))
    if is_date(first[0]) and CLOCK.fullmatch(second[0]):
        # One name stands above a date and its time of day.
        return [names[0], "", *names[1:]]
    short = "The header has one name fewer than the rows have cells."
    if _are_row_names(first, second, names[0]):
        notes.append(
            f"{short} The first column was taken for row names, as R writes them, so {names[0]!r} "
            "names the second. If it is the last column that has no name, add one in the file."
        )
        return ["", *names]
    notes.append(
        f"{short} {names[0]!r} was taken to name the first column, so the last column is unnamed. "
        "If it is the first column that has no name, add one in the file."
    )
    return [*names, ""]


def _are_row_names(first: list[str], second: list[str], name: str) -> bool:
    """R's row names never repeat, and are neither measurements nor times headed ``name``."""
    if len(set(first)) < len(first) or "" in first:
        return False
    if first == [str(row + 1) for row in range(len(first))]:
        return True
    if is_date(first[0]) and DATE_WORD.search(name):
        return bool(is_date(second[0]))
    if (TIME_NAME.fullmatch(name) or COUNTER_NAME.fullmatch(name)) and _are_times(first):
        return _are_times(second)
    is_measured = all(number(cell, ".") is not None or number(cell, ",") for cell in first)
    return not is_measured or all(map(str.isdecimal, first)) or _are_times(first)


def _are_times(cells: list[str]) -> bool:
    """Dates, clock times, or numbers that rise about evenly."""
    if is_date(cells[0]) or CLOCK.fullmatch(cells[0]):
        return True
    steps = np.diff(np.array([number(cell.replace(",", "."), ".") for cell in cells], float))
    return bool(
        len(steps)
        and (steps >= 0).all()
        and np.mean(np.isclose(steps, np.median(steps), 0.05)) > 0.7
    )
