"""Every form in which a user may give vector series, as plain 2-D arrays."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeGuard

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workbench._common.arrays import Floats, Ints
from workbench._common.calendar import unevenness
from workbench._common.checks import warn
from workbench.lds.local_clock import completed

_SCAN_CELLS = 1 << 20
_ARRAYS = (np.ndarray, pd.DataFrame, pd.Series)


class UnevenTimesWarning(UserWarning):
    """An LDS takes its rows as equal steps forward in time, and this index says otherwise."""


@dataclass(frozen=True, eq=False)
class SeriesSet:
    """One or more series with the same columns. NaN is a missing value.

    An array is float64, except that a memory map stays as it is. It may be the user's own, in any
    layout: never write to it. ``inputs`` has a series for each of these. If `regular` has put
    in absent dates, ``given`` says which rows of each series were there before.
    """

    arrays: list[NDArray]
    columns: tuple[Hashable, ...] | None
    indexes: list[pd.Index | None]
    several: bool
    has_gaps: bool
    inputs: "SeriesSet | None" = None
    given: list[Ints | None] | None = None

    @property
    def n_y(self) -> int:
        return self.arrays[0].shape[1]

    @property
    def n_u(self) -> int:
        return self.inputs.n_y if self.inputs else 0

    @property
    def rows(self) -> int:
        return sum(map(len, self.arrays))

    @property
    def names(self) -> tuple[tuple[Hashable, ...] | None, ...]:
        """Those of the columns, and those of the inputs."""
        return self.columns, self.inputs.columns if self.inputs else None

    def column_name(self, j: int) -> str:
        """How a message names column ``j``."""
        return _column_name(self.columns, j)

    def given_rows(self, number: int) -> Any:
        """The rows of a series that were there before it was made `regular`."""
        given = self.given[number] if self.given else None
        return slice(None) if given is None else given[given < len(self.arrays[number])]

    def tables(self) -> list[Floats]:
        """A copy of each series, with its inputs as its last columns."""
        inputs = self.inputs.arrays if self.inputs else [y[:, :0] for y in self.arrays]
        return [np.hstack(pair, dtype=float) for pair in zip(self.arrays, inputs, strict=True)]

    def holding(self, tables: list[Floats]) -> "SeriesSet":
        """The same rows and columns with other values, which are given as `tables` gives them."""
        u = self.inputs and replace(self.inputs, arrays=[z[:, self.n_y :] for z in tables])
        return replace(self, arrays=[z[:, : self.n_y] for z in tables], inputs=u)

    def of(self, columns: Sequence[int]) -> "SeriesSet":
        """Only these columns, in this order."""
        if list(columns) == list(range(self.n_y)):
            return self
        names = self.columns and tuple(self.columns[j] for j in columns)
        return replace(self, arrays=[y[:, list(columns)] for y in self.arrays], columns=names)

    def cut(self, rows: Sequence[slice]) -> "SeriesSet":
        """Only these rows of each series. One that has none left is dropped."""
        kept = [i for i, y in enumerate(self.arrays) if len(y[rows[i]])]
        arrays = [self.arrays[i][rows[i]] for i in kept]
        indexes = [None if (index := self.indexes[i]) is None else index[rows[i]] for i in kept]
        u = self.inputs and self.inputs.cut(rows)
        return replace(self, arrays=arrays, indexes=indexes, inputs=u, given=None)

    def regular(self) -> "SeriesSet":
        """With a row for each absent date: NaN in the series, and the inputs as they last were."""
        u, indexes = self.inputs, list(self.indexes)
        # Inputs may run on past the series' end.
        theirs = u.indexes if u else indexes
        longer = [
            b if is_labelled(a) and is_labelled(b) else a
            for a, b in zip(indexes, theirs, strict=True)
        ]
        grids = [None if index is None else completed(index, self.n_y) for index in longer]
        if not any(grids):
            return self
        arrays, held, theirs = list(self.arrays), list(u.arrays if u else ()), list(theirs)
        for i, (index, rows) in ((i, grid) for i, grid in enumerate(grids) if grid):
            y = arrays[i]
            arrays[i] = np.full((rows[len(y) - 1] + 1, self.n_y), np.nan)
            arrays[i][rows[: len(y)]], indexes[i] = y, index[: len(arrays[i])]
            if u:
                counts = np.pad(np.diff(rows), (0, len(held[i]) + 1 - len(rows)), constant_values=1)
                held[i] = np.repeat(held[i], counts, axis=0)
                theirs[i] = index if len(index) == len(held[i]) else None
        u = u and replace(u, arrays=held, indexes=theirs)
        given = [grid and grid[1] for grid in grids]
        return SeriesSet(arrays, self.columns, indexes, self.several, True, u, given)


def as_series(y: Any, inputs: Any = None, ahead: int = 0, *, stepwise: bool = False) -> SeriesSet:
    """Check and convert one series, or a list of them. Inputs run ``ahead`` rows past its end.

    A caller that is ``stepwise`` takes each row as one step, so absent dates get a warning too.
    Any other must make the series `SeriesSet.regular`.
    """
    if are_names(inputs):
        y, inputs = _split(y, [inputs] if isinstance(inputs, str) else list(inputs), ahead)
    series = y if isinstance(y, SeriesSet) else converted(y)
    u = None if inputs is None else as_inputs(inputs)
    if u is not None:
        _check_rows(series, u, ahead)
    orders = _time_orders(series)
    if u is not None:
        # Inputs with dates of their own are matched by those, and any others by position.
        u = _reordered(
            u,
            [
                _time_order(theirs) if is_dated(own) and is_dated(theirs) else order
                for own, theirs, order in zip(series.indexes, u.indexes, orders, strict=True)
            ],
        )
    series = _reordered(series, orders)
    if u is not None:
        _check_indexes(series, u)
        series = replace(series, inputs=u)
    if isinstance(y, SeriesSet):
        return series
    labelled = (index for index in series.indexes if index is not None)
    faults = (unevenness(i) for i in labelled if stepwise or not completed(i, series.n_y))
    if fault := next(filter(None, faults), None):
        warn(fault, UnevenTimesWarning)
    return series


def in_time_order(series: SeriesSet) -> SeriesSet:
    """With its dated rows sorted."""
    return _reordered(series, _time_orders(series))


def is_dated(index: pd.Index | None) -> TypeGuard[pd.Index]:
    kinds = "datetime64", "date", "period", "timedelta64"
    return index is not None and index.inferred_type in kinds and not index.hasnans


def _time_order(index: pd.Index | None) -> Ints | None:
    """None if the rows are to stay as they are. Dates that repeat give no order."""
    if not is_dated(index) or index.is_monotonic_increasing or index.has_duplicates:
        return None
    return index.argsort()


def _time_orders(series: SeriesSet) -> list[Ints | None]:
    """Each series' order, with a warning if that moves a row."""
    orders = list(map(_time_order, series.indexes))
    if any(order is not None for order in orders):
        warn(
            "The dates are not in ascending order, so the rows were sorted, and results come in "
            "that order. Use sort_index() to do so yourself.",
            UnevenTimesWarning,
        )
    return orders


def _reordered(series: SeriesSet, orders: list[Ints | None]) -> SeriesSet:
    if all(order is None for order in orders):
        return series
    arrays, indexes = list(series.arrays), list(series.indexes)
    for i, (order, index) in enumerate(zip(orders, series.indexes, strict=True)):
        if order is not None:
            rows = np.r_[order, len(order) : len(arrays[i])]  # Inputs may run on past the end.
            arrays[i], indexes[i] = arrays[i][rows], index[rows] if is_labelled(index) else None
    return replace(series, arrays=arrays, indexes=indexes)


def _inputs_name(series: SeriesSet, u: SeriesSet, number: int) -> str:
    names = ", ".join(u.column_name(j) for j in range(min(u.n_y, 5)))
    return f"The inputs ({names})" + f" of series {number}" * series.several


def _check_rows(series: SeriesSet, u: SeriesSet, ahead: int) -> None:
    if len(u.arrays) != len(series.arrays):
        raise ValueError(
            f"There are {len(series.arrays)} series, but inputs for {len(u.arrays)}. "
            "Give inputs as a list, with an array or DataFrame for each series."
        )
    for number, (rows, given) in enumerate(zip(series.arrays, u.arrays, strict=True)):
        if len(given) != len(rows) + ahead:
            which = _inputs_name(series, u, number)
            more = f", and then one for each of the {ahead:,} steps ahead" * (ahead > 0)
            raise ValueError(
                f"{which} have {len(given):,} rows, not {len(rows) + ahead:,}. "
                f"Give a row for each of the series' {len(rows):,}{more}."
            )


def _check_indexes(series: SeriesSet, u: SeriesSet) -> None:
    for number, (own, theirs) in enumerate(zip(series.indexes, u.indexes, strict=True)):
        if is_labelled(own) and is_labelled(theirs) and not theirs[: len(own)].equals(own):
            which = _inputs_name(series, u, number)
            raise ValueError(
                f"{which} have another index than the series. Give them the same rows in the "
                "same order, as with inputs.reindex(y.index)."
            )


def as_inputs(inputs: Any) -> SeriesSet:
    """Inputs, in any form that a series may have, but with no missing value."""
    u = inputs if isinstance(inputs, SeriesSet) else converted(inputs, "input series")
    for number, array in enumerate(u.arrays if u.has_gaps else ()):
        for row, j in np.argwhere(np.isnan(array))[:1]:
            index = u.indexes[number]
            at = f"at {index[row]}" if is_labelled(index) else f"in row {row:,}"
            at += f" of series {number}" * u.several
            raise ValueError(
                f"The input {u.column_name(j)} has no value {at}. "
                "An input must be known in every row: fill its gaps, by holding the last value "
                "or by interpolation, or model that column as an output."
            )
    return u


def is_labelled(index: pd.Index | None) -> TypeGuard[pd.Index]:
    """Whether an index says more than the rows' positions."""
    return index is not None and not isinstance(index, pd.RangeIndex)


def are_names(inputs: Any) -> bool:
    listed = isinstance(inputs, list | tuple | pd.Index) and len(inputs) > 0
    return isinstance(inputs, str) or (listed and all(isinstance(name, str) for name in inputs))


def _split(y: Any, names: list[str], ahead: int) -> tuple[Any, Any]:
    """The outputs and the inputs of DataFrames that hold both."""
    if isinstance(y, list | tuple) and y and isinstance(y[0], pd.DataFrame):
        pairs = [_split(part, names, ahead) for part in y]
        return [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    columns = list(y.columns) if isinstance(y, pd.DataFrame) else []
    if absent := [name for name in names if name not in columns]:
        raise ValueError(
            f"inputs names the column {absent[0]!r}, but the series has "
            f"{f'the columns {columns}' if columns else 'no named columns'}. "
            "Name columns of a DataFrame, or give the inputs' values."
        )
    if ahead:
        raise ValueError(
            f"A forecast needs the future values of {names}. Give inputs as a DataFrame, with a "
            f"row for each of the series' {len(y):,}, and then for each of the {ahead:,} steps."
        )
    return y.drop(columns=names), y[names]


def converted(y: Any, noun: str = "series") -> SeriesSet:
    """As 2-D arrays, with the rows as they were given."""
    several = isinstance(y, list | tuple) and len(y) > 0 and _is_series(y[0])
    parts = list(y) if several else [y]
    parts = [part.to_frame() if isinstance(part, pd.Series) else part for part in parts]
    named = (tuple(part.columns) for part in parts if isinstance(part, pd.DataFrame))
    columns = next(named, None)
    arrays: list[NDArray] = []
    has_gaps = False
    for number, part in enumerate(parts):
        where = f"{noun.capitalize()} {number}" if several else f"The {noun}"
        if columns is not None and isinstance(part, pd.DataFrame):
            array = _from_frame(_in_order(part, columns, where), where)
        else:
            array = _from_array(part, where)
        if array.size == 0:
            raise ValueError(f"{where} is empty. Give at least one row and one column.")
        if arrays and array.shape[1] != arrays[0].shape[1]:
            raise ValueError(
                f"{where} has {array.shape[1]} columns, but series 0 has {arrays[0].shape[1]}. "
                "Give every series the same columns."
            )
        has_gaps |= _scan(array, columns, where)
        arrays.append(array)
    indexes = [part.index if isinstance(part, pd.DataFrame) else None for part in parts]
    return SeriesSet(arrays, columns, indexes, several, has_gaps)


def _is_series(item: Any) -> bool:
    """Whether an item of a list is a whole series, rather than a row or a number."""
    if isinstance(item, _ARRAYS):
        return item.ndim > 0
    return isinstance(item, list | tuple) and len(item) > 0 and isinstance(item[0], list | tuple)


def _column_name(columns: Sequence[Hashable] | None, j: int) -> str:
    return f"column {j}" if columns is None or j >= len(columns) else f"column {columns[j]!r}"


def _in_order(frame: pd.DataFrame, columns: tuple[Hashable, ...], where: str) -> pd.DataFrame:
    if tuple(frame.columns) == columns or frame.shape[1] == len(columns) == 1:
        return frame
    if set(frame.columns) != set(columns) or not frame.columns.is_unique:
        raise ValueError(
            f"{where} has the columns {list(frame.columns)}, not {list(columns)}. "
            "Give every series the same columns."
        )
    return frame[list(columns)]


def _from_frame(frame: pd.DataFrame, where: str) -> NDArray:
    if all(isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in frame.dtypes):
        return frame.to_numpy(dtype=np.float64)
    array = np.empty(frame.shape)
    for j, (name, column) in enumerate(frame.items()):
        array[:, j] = _numbers(column, f"column {name!r}", where)
    return array


def _numbers(column: pd.Series, name: str, where: str) -> NDArray:
    if column.dtype.kind in "mM":
        raise ValueError(f"{where} has times in {name}. Make it the index, or drop it.")
    if column.dtype.kind == "c":
        raise ValueError(f"{where} has complex numbers in {name}. Give real and imaginary columns.")
    try:
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{where} has something other than numbers in {name} ({error}). "
            "Drop that column, or write NaN for a missing value."
        ) from None


def _from_array(values: Any, where: str) -> NDArray:
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    try:
        array = values if isinstance(values, np.memmap) else np.asarray(values)
    except ValueError:
        raise ValueError(
            f"{where} has rows of different lengths. Write NaN for a missing value; "
            "for several series, give a list of arrays."
        ) from None
    if array.ndim == 0:
        raise ValueError(
            f"{where} must be an array, a list or a DataFrame, not {type(values).__name__}. "
            "To read a file, use workbench.read_series."
        )
    if array.ndim > 2:
        raise ValueError(
            f"{where} has the shape {array.shape}, not (T,) or (T, N_y). "
            "For several series, give a list of arrays: list(y)."
        )
    array = array[:, None] if array.ndim == 1 else array
    if array.dtype.kind not in "fiub":
        return _from_frame(pd.DataFrame(array), where)
    return array if _is_mapped(array) else array.astype(np.float64, copy=False)


def _is_mapped(array: Any) -> bool:
    return isinstance(array, np.memmap) or (
        isinstance(array, np.ndarray) and _is_mapped(array.base)
    )


def _scan(array: NDArray, columns: Sequence[Hashable] | None, where: str) -> bool:
    """Refuse infinities, a chunk at a time, and say whether any cell is missing."""
    if array.dtype.kind != "f":
        return False
    has_gaps = False
    step = max(_SCAN_CELLS // array.shape[1], 1)
    for start in range(0, len(array), step):
        chunk = array[start : start + step]
        if np.isfinite(chunk).all():
            continue
        has_gaps = True
        if (infinite := np.isinf(chunk)).any():
            row, j = np.argwhere(infinite)[0]
            raise ValueError(
                f"{where} has an infinity in {_column_name(columns, j)}, row {start + row:,}. "
                "Replace it, or write NaN for a missing value."
            )
    return has_gaps
