"""What one cell of a table says: nothing, a number, a time or some text."""

import math
import re
import unicodedata
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache

from workbench.data.tables.spellings import CLOCK, is_date

MISSING_LABELS = frozenset({"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"})
MISSING_NUMBERS = frozenset(
    {label.lower() for label in MISSING_LABELS}
    | {"n.a.", "n.a", "-nan", "nat", "none", "nil", "missing", "-", "--", "–", "—", "?"}
    | {".", "..", "...", "…", ":"}
)

_NOT_FINITE = re.compile(
    r"[+-]?(inf(inity)?|∞)|#(div/0!|value!|ref!|num!|null!|name\?)", re.IGNORECASE
)
_PLAIN = re.compile(r"-?\d+(\.\d+)?")
_NEGATIVE = re.compile(r"\((.+)\)|(.+)-")
_UNITS = str.maketrans("−–’", "--'", "$€£¥%")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}(?:[{other}' ]\d{{3}})+)"
        rf"(?:[{mark}](\d*))?(?:[eEdD]([+-]?\d+))?"
    )
    for mark, other in (".,", ",.")
}


class Kind(Enum):
    MISSING = auto()
    VALUE = auto()
    TEXT = auto()


def kind(cell: str) -> Kind:
    if cell.lower() in MISSING_NUMBERS or _NOT_FINITE.fullmatch(cell):
        return Kind.MISSING
    is_value = not is_word(cell) or is_date(cell) or CLOCK.fullmatch(cell)
    return Kind.VALUE if is_value else Kind.TEXT


# Finding the delimiter, the header and the numeric columns asks about the same cells again.
@lru_cache(maxsize=2**13)
def is_word(cell: str) -> bool:
    """Whether it is neither missing nor a number, with either decimal mark."""
    return number(cell, ".") is None and number(cell, ",") is None


def number(cell: str, mark: str) -> float | None:
    """The value with this decimal mark: NaN if missing, infinite if an error, None if text."""
    if mark == "." and _PLAIN.fullmatch(cell):
        return float(cell)
    if cell.lower() in MISSING_NUMBERS:
        return math.nan
    cell = unicodedata.normalize("NFKC", cell).translate(_UNITS).strip()
    if _NOT_FINITE.fullmatch(cell):
        return math.inf
    if negative := _NEGATIVE.fullmatch(cell):
        cell = "-" + (negative[1] or negative[2])
    if not (match := _NUMBER[mark].fullmatch(cell)):
        return None
    whole, fraction, exponent = match.groups("0")
    sign = "-" if cell[0] == "-" else ""
    return float(f"{sign}0{''.join(filter(str.isdecimal, whole))}.{fraction}e{exponent}")


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark under which more cells are numbers. ``12,5`` tells, and ``1,234`` does not."""
    votes = sum(
        (number(cell, ".") is not None) - (number(cell, ",") is not None)
        for cell in cells
        if "." in cell or "," in cell
    )
    return None if votes == 0 else "." if votes > 0 else ","
