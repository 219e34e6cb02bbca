"""The body of a long, clean table through pandas' C parser.

The top of the file is read the usual way, which settles its header, delimiter and decimal mark.
If any later line would need a warning or an error, the usual way reads the whole file instead.
"""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from workbench.data.files import File
from workbench.data.tables.cells import MISSING_LABELS, MISSING_NUMBERS
from workbench.data.tables.columns import TEXT, Cells, Table
from workbench.data.tables.delimited import SPACES
from workbench.data.tables.layout import ASIDE_SIGNS, body_end

HEAD_ROWS = 1_000

# Before 3.1, pandas' default can be wrong in the last bit. Since then the option is deprecated.
_EXACT = {"float_precision": "round_trip"} if pd.__version__.startswith(("2.", "3.0.")) else {}
_SEPARATORS = {SPACES: r"\s+", "\0": "\x1f"}
_LONG = re.compile(rf"(?:.*+\n){{{2 * HEAD_ROWS + 1}}}")


def is_long(file: File) -> bool:
    """Whether enough rows follow the head to be worth a second parser."""
    return bool(_LONG.match(file.text))


def completed(file: File, head: Table, floats: list[str]) -> Table | None:
    """``head`` with all the file's rows and with ``floats`` parsed, unless a row is not clean."""
    assert head.lines is not None
    first, width = int(head.lines[0]), len(head.columns)
    is_unbroken = head.lines[-1] == HEAD_ROWS == first + len(head) - 1
    # Between semicolons, 1.234 is ambiguous unless another number tells.
    if not is_unbroken or head.marks.texts or (head.delimiter == ";" and not head.decimal):
        return None
    if head.delimiter == SPACES and len(floats) < width:
        return None
    body = file.text.split("\n", first - 1)[-1].rstrip("\n").encode()
    columns = _parsed(body, head, floats)
    if columns is None:
        return None
    empty = [cells == "" if cells.dtype == TEXT else np.isnan(cells) for cells in columns.values()]
    rows = len(empty[0])
    if rows != _count(body, "\n") + 1 or np.logical_and.reduce(empty).any():
        return None
    # pandas fills a short row in silence. Its last cell is then empty.
    if empty[-1].any() and (
        head.delimiter == SPACES
        or b'"' in body
        or _count(body, head.delimiter) != rows * (width - 1)
    ):
        return None
    if len(floats) < width and _has_asides(columns):
        return None
    return replace(head, columns=columns, lines=np.arange(first, first + rows))


def _count(body: bytes, sign: str) -> int:
    if not sign.isascii():
        return body.count(sign.encode())
    # Several times faster than bytes.count.
    return int(np.count_nonzero(np.frombuffer(body, np.uint8) == ord(sign)))


def _parsed(body: bytes, head: Table, floats: list[str]) -> dict[str, Cells] | None:
    places = [place for place, name in enumerate(head.columns) if name in floats]
    try:
        frame = pd.read_csv(
            io.BytesIO(body),
            sep=_SEPARATORS.get(head.delimiter, head.delimiter),
            header=None,
            decimal=head.decimal or ".",
            dtype={p: float if p in places else object for p in range(len(head.columns))},
            na_values={place: list(MISSING_LABELS | MISSING_NUMBERS) for place in places},
            keep_default_na=False,
            skipinitialspace=True,
            **_EXACT,
        )
    except ValueError:
        return None
    if frame.shape[1] != len(head.columns):
        return None
    arrays = {name: frame[place].to_numpy() for place, name in enumerate(head.columns)}
    return {
        name: cells if name in floats else np.array([cell.strip() for cell in cells.tolist()], TEXT)
        for name, cells in arrays.items()
    }


def _has_asides(columns: dict[str, Cells]) -> bool:
    """Whether a comment stands among the rows, or a total or a footnote below them."""
    first = next(iter(columns.values()))
    if first.dtype == TEXT and np.isin(first.astype("U1"), list(ASIDE_SIGNS)).any():
        return True
    last = [str(cells[-1]) if cells[-1] == cells[-1] else "" for cells in columns.values()]
    return body_end(np.array([last], TEXT), has_values=True) == 0
