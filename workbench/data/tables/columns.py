"""A table as it was read, before anything is made of its columns."""

import unicodedata
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from reprlib import repr as brief
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workbench._common.arrays import Floats, Ints
from workbench.data.tables.cells import MISSING_LABELS, is_word, number
from workbench.data.tables.marks import Marks, suspected_marks

Cells = NDArray[Any]
Key = str | int
Switch = Literal["auto"] | bool

TEXT = np.dtypes.StringDType()

_SAMPLE = 300
# Where nothing in a table tells its decimal mark, its delimiter suggests what 1,234 means.
_USUAL_MARK = {",": ".", ";": ","}


@dataclass(frozen=True)
class Table:
    """Columns of text, or of floats if the file was binary or they are already parsed.

    ``lines`` gives each row's line in the file, ``named`` says whether the file has a header, and
    ``notes`` gathers the warnings for the user.
    """

    file: str
    columns: dict[str, Cells]
    notes: list[str]
    lines: Ints | None = None
    named: bool = False
    decimal: str | None = None
    delimiter: str = ""
    marks: Marks = field(default_factory=Marks)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def quiet(self) -> "Table":
        """A copy whose notes are thrown away, for trying a reading out."""
        return replace(self, notes=[])

    def place(self, row: int) -> str:
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"

    def fault(self, name: str, row: int, problem: str) -> ValueError:
        value = self.columns[name][row]
        cell = brief(f"{value:.15g}" if isinstance(value, float) else str(value))
        return ValueError(f"{self.file}, {self.place(row)}, column {name!r}: {cell} {problem}")

    def find(self, key: Key) -> str:
        """The name of the column that ``key`` names, in any letter case, or counts from 0."""
        names = list(self.columns)
        if isinstance(key, Integral) and not isinstance(key, bool):
            found = [names[key]] if -len(names) <= key < len(names) else []
        elif key in names:
            found = [str(key)]
        else:
            found = [name for name in names if name.casefold() == str(key).strip().casefold()]
        if len(found) != 1:
            hint = "" if self.lines is None else " If these are not its names, set header=."
            raise ValueError(f"{self.file} has no column {key!r}. It has {listing(names)}.{hint}")
        return found[0]

    def sample(self, name: str) -> list[str]:
        """Some cells of text that are not missing, from all along a column."""
        cells = self.columns[name]
        if cells.dtype != TEXT:
            return []
        if "" in (texts := spread(cells).tolist()):
            texts = spread(cells[cells != ""]).tolist()
        return [cell for cell in texts if cell not in MISSING_LABELS]

    def texts(self, name: str, some: bool = False) -> Cells:
        """The column, or only ``some`` of it, as text, even if its numbers are already parsed."""
        cells = spread(self.columns[name]) if some else self.columns[name]
        if cells.dtype == TEXT:
            return cells
        codes, distinct = pd.factorize(cells)
        spelt = (
            repr(x).removesuffix(".0").replace(".", self.decimal or ".") for x in distinct.tolist()
        )
        return np.array([*spelt, ""], TEXT)[codes]

    def mostly(self, test: Callable[[str], object], name: str) -> bool:
        """Whether most of the column's cells are text that passes ``test``."""
        cells = self.sample(name)
        return 2 * sum(map(bool, map(test, cells))) > len(cells)

    @cached_property
    def numeric(self) -> list[str]:
        """The columns that are meant to hold numbers, even if a few of their cells do not."""
        return [name for name in self.columns if not self.mostly(is_word, name)]

    def numbers(self, name: str) -> Floats:
        """The column as floats, with NaN for what is missing."""
        values = self._parse(name) if self.columns[name].dtype == TEXT else self.columns[name]
        if (odd := np.isinf(values)).any():
            self.notes.append(
                f"Column {name!r} has {counted(odd.sum(), 'infinite or error value')}, read as "
                f"missing (first at {self.place(int(odd.argmax()))})."
            )
            values = np.where(odd, np.nan, values)
        return values

    def measurements(self, name: str) -> Floats:
        """The numbers of a column that is to be modelled, with NaN for the file's own marks."""
        values = self.numbers(name)
        if self.marks.numbers:
            values = np.where(np.isin(values, list(self.marks.numbers)), np.nan, values)
        for value, count in suspected_marks(values).items():
            self.notes.append(
                f"Column {name!r} holds {value:.15g} in {count:,} rows, far from its other values. "
                f"If that marks a missing value, set missing=[{value:.15g}]."
            )
        return values

    def _parse(self, name: str) -> Floats:
        cells = self.columns[name]
        mark = self.decimal or self._assumed_mark(name)
        plain = np.where(cells == "", "nan", cells)
        if mark == ",":
            plain = np.strings.replace(np.strings.replace(plain, ".", " "), ",", ".")
        try:
            if not _holding(cells, "_").any():
                return plain.astype(float)
        except ValueError:
            pass
        codes, distinct = pd.factorize(cells.astype(object))
        values = [number(cell, mark) for cell in distinct]
        if None in values:
            row = int((codes == values.index(None)).argmax())
            raise self.fault(
                name,
                row,
                f"is not a number with the decimal mark {mark!r}. If it marks a missing value, set "
                f"missing=[{brief(cells[row])}]. Otherwise correct the cell, or leave the column "
                "out. If the file was misread, set decimal= or header=.",
            )
        return np.array(values)[codes]

    def _assumed_mark(self, name: str) -> str:
        cells = self.columns[name]
        usual = _USUAL_MARK.get(self.delimiter)
        for sign in ",." if usual == "," else ",":
            for row in np.flatnonzero(_holding(cells, sign))[:1]:
                point, comma = number(cells[row], "."), number(cells[row], ",")
                if point is None or comma is None:
                    return "," if comma is not None else "."
                if usual is None or sign == ".":
                    raise self.fault(
                        name,
                        row,
                        f"could be {point:g} or {comma:g}. Give the decimal mark: "
                        "decimal='.' or decimal=','.",
                    )
                self.notes.append(
                    f"In column {name!r}, {cells[row]} was read as {number(cells[row], usual):g}. "
                    "If that is wrong, set decimal=."
                )
                return usual
        return "."

    def labels(self, name: str) -> list[Hashable]:
        """The column as labels, with None for what is missing. Whole numbers become ints."""
        codes, found = pd.factorize(self.columns[name].astype(object))
        texts = [str(cell) for cell in found]
        wholes = {text: _whole(text) for text in texts if text not in MISSING_LABELS}
        known = dict(zip(texts, found, strict=True)) if None in wholes.values() else wholes
        labels = [known[text] if text in wholes else None for text in texts]
        return list(map([*labels, None].__getitem__, codes.tolist()))

    def codes(self, names: list[str]) -> Ints:
        """A number from 0 for each row, which is the same where these columns' cells are."""
        codes = np.zeros(len(self), int)
        for name in names:
            cells = self.columns[name]
            cells = cells.astype(object) if cells.dtype == TEXT else cells
            own, distinct = pd.factorize(cells, use_na_sentinel=False)
            codes = pd.factorize(codes * len(distinct) + own)[0]
        return codes

    def count(self, names: list[str]) -> int:
        """How many different rows these columns hold."""
        return int(self.codes(names).max()) + 1

    def groups(self, names: list[str]) -> dict[Hashable, Ints]:
        """The rows of each label in these columns, in the order in which the labels first occur."""
        if not names:
            return {None: np.arange(len(self))}
        columns = list(map(self.labels, names))
        for name, labels in zip(names, columns, strict=True):
            if None in labels:
                raise self.fault(name, labels.index(None), "names no group. Fill in every row.")
            self.report_twins(name, labels, "groups")
        if len(names) > 1:
            columns = [[", ".join(map(str, row)) for row in zip(*columns, strict=True)]]
        codes, labels = pd.factorize(np.array(columns[0], object))
        rows = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        return dict(zip(labels, rows, strict=True))

    def report_twins(self, name: str, labels: Iterable[Hashable], noun: str) -> None:
        """Point out a label that was typed in two ways, such as ``North`` and ``north``."""
        seen: dict[str, str] = {}
        for label in dict.fromkeys(labels):
            if isinstance(label, str):
                plain = " ".join(
                    unicodedata.normalize("NFKC", label).casefold().rstrip(".").split()
                )
                if (twin := seen.setdefault(plain, label)) != label:
                    self.notes.append(
                        f"In column {name!r}, {twin!r} and {label!r} were read as two {noun}. "
                        "If they are one, spell them alike in the file."
                    )
                    return

    def without_empty_rows(self, used: int) -> "Table":
        """Drop the rows whose cells are all empty, unless they are missing steps.

        They are missing steps if all the columns are modelled (``used`` counts those that are).
        With a time or a group beside them, a real step would have that cell filled.
        """
        if self.lines is None or any(cells.dtype != TEXT for cells in self.columns.values()):
            return self
        empty = np.logical_and.reduce([cells == "" for cells in self.columns.values()])
        if not empty.any():
            return self
        rows = f"{counted(empty.sum(), 'empty row')} (first at {self.place(int(empty.argmax()))})"
        if used == len(self.columns):
            self.notes.append(f"Kept {rows} as missing values. Delete any that is not.")
            return self
        self.notes.append(f"Skipped {rows}.")
        columns = {name: cells[~empty] for name, cells in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[~empty])


def spread(cells: Cells) -> Cells:
    """A few hundred rows, evenly spaced."""
    return cells[:: max(1, len(cells) // _SAMPLE)]


def numbered_names(count: int) -> list[str]:
    return [f"column {place + 1}" for place in range(count)]


def as_list(given: Any) -> list[Any]:
    """An option that takes one value or several, as a list. None is no value."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def listing(names: list[str]) -> str:
    more = f" and {len(names) - 12:,} more" if len(names) > 12 else ""
    return ", ".join(map(repr, names[:12])) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _holding(cells: Cells, sign: str) -> NDArray[np.bool_]:
    return np.strings.find(cells, sign) >= 0


def _whole(text: str) -> int | None:
    """``7`` and ``7.0`` are whole numbers, and ``007`` is a name."""
    digits = unicodedata.normalize("NFKC", text).removesuffix(".0")
    is_digits = len(digits) < 20 and digits.removeprefix("-").isdecimal()
    return int(digits) if is_digits and str(int(digits)) == digits else None
