"""A file's own marks for a missing value, such as -999 or ``***``."""

import math
from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from workbench._common.arrays import Floats
from workbench.data.tables.cells import number

Missing = Iterable[str | float] | str | float | None


class Marks(NamedTuple):
    """A mark that spells a number is among ``numbers``, so "-200" also matches -200.0."""

    texts: frozenset[str] = frozenset()
    numbers: frozenset[float] = frozenset()

    @classmethod
    def of(cls, missing: list[Any]) -> "Marks":
        if odd := [mark for mark in missing if not isinstance(mark, str | Real)]:
            raise ValueError(f"missing= takes numbers and texts, not {odd[0]!r}.")
        values = {mark: _value(mark) for mark in missing}
        texts = (str(mark).strip() or mark for mark, value in values.items() if value is None)
        numbers = [value for value in values.values() if value is not None]
        # A binary file may hold the mark in single precision.
        singles = [float(np.float32(value)) for value in numbers if 1e-38 < abs(value) < 3e38]
        inexact = [value for value in singles if not value.is_integer() or abs(value) > 2**53]
        return cls(frozenset(texts), frozenset([*numbers, *inexact]))

    def in_row(self, cells: list[str]) -> list[str]:
        """The row with NA for each mark of text. Numbers are left, since a time may equal one."""
        return ["NA" if cell and cell.strip() in self.texts else cell for cell in cells]

    def in_symbols(self, symbols: list[Any]) -> list[Hashable]:
        """The symbols with None for each mark."""
        if not any(self):
            return symbols
        marked = {one for one in set(symbols) if one in self.texts or _value(one) in self.numbers}
        return [None if symbol in marked else symbol for symbol in symbols]


def suspected_marks(values: Floats) -> dict[float, int]:
    """The values that repeat exactly and lie far from all the others, with their counts."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) < 5:
        return {}
    ends = 1 if len(distinct) < 12 else 2
    low, high = distinct[ends], distinct[-1 - ends]
    with np.errstate(over="ignore"):
        is_far = np.maximum(low - distinct, distinct - high) > 3 * (high - low)
        # In a column that is otherwise never negative, a smaller distance is enough.
        gaps = np.diff(distinct[:20])
        is_far[0] |= distinct[0] < 0 <= distinct[1] and ends > 1 and gaps[0] > 20 * np.median(gaps)
    found = is_far & (counts > 1)
    return dict(zip(distinct[found].tolist(), counts[found].tolist(), strict=True))


def _value(mark: Any) -> float | None:
    if isinstance(mark, str):
        point = number(mark, ".")
        mark = number(mark, ",") if point is None else point
    return None if mark is None or not math.isfinite(mark) else float(mark)
