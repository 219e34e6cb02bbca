"""Two stretches of a series, of which one goes on from the other."""

from dataclasses import replace
from typing import Any

import numpy as np

from workbench.lds.observations import (
    SeriesSet,
    are_names,
    as_inputs,
    as_series,
    converted,
    in_time_order,
    is_dated,
)


def as_continuation(past: Any, y: Any, inputs: Any) -> list[tuple[SeriesSet, SeriesSet]]:
    """For each series, ``past`` up to the step before ``y``, and then ``y``.

    The inputs cover one and then the other.
    """
    before = after = inputs
    if inputs is not None and not are_names(inputs):
        before, after = _divided(as_inputs(inputs), converted(past), converted(y))
    first, second = as_series(past, before), as_series(y, after)
    _check_count(first, second)
    return [_adjoining(_alone(first, i), _alone(second, i)) for i in range(len(first.arrays))]


def _check_count(first: SeriesSet, second: SeriesSet) -> None:
    if len(first.arrays) != len(second.arrays):
        raise ValueError(
            f"There are {len(second.arrays)} series, but given has {len(first.arrays)}. "
            "Give a list, with the earlier rows of each series."
        )


def _divided(u: SeriesSet, first: SeriesSet, second: SeriesSet) -> tuple[SeriesSet, SeriesSet]:
    _check_count(first, second)
    cuts = list(map(len, first.arrays))
    wanted = [cut + len(rows) for cut, rows in zip(cuts, second.arrays, strict=True)]
    if (lengths := list(map(len, u.arrays))) != wanted:
        raise ValueError(
            f"The inputs have {sum(lengths):,} rows, not {sum(wanted):,}. For each series, give "
            "the inputs of the rows in given, and then those of its own."
        )
    if all(map(is_dated, [*u.indexes, *first.indexes, *second.indexes])):
        u = in_time_order(u)
    else:
        u = replace(u, indexes=[None] * len(cuts))
    return u.cut([slice(cut) for cut in cuts]), u.cut([slice(cut, None) for cut in cuts])


def _alone(series: SeriesSet, number: int) -> SeriesSet:
    return series.cut([slice(None if i == number else 0) for i in range(len(series.arrays))])


def _adjoining(first: SeriesSet, second: SeriesSet) -> tuple[SeriesSet, SeriesSet]:
    """Dates that are absent between the two become missing rows at the end of the first."""
    (earlier,), (later,) = first.indexes, second.indexes
    if not (is_dated(earlier) and is_dated(later) and earlier.is_unique and later.is_unique):
        return first, second
    if type(earlier) is not type(later) or _is_zoned(earlier) != _is_zoned(later):
        raise ValueError("given has another kind of dates than the series. Give both the same.")
    if later[0] <= earlier[-1]:
        raise ValueError(
            f"given must end before the series begins, but it ends at {earlier[-1]}, and the "
            f"series begins at {later[0]}."
        )
    index = earlier.append(later.tz_convert(earlier.tz) if _is_zoned(later) else later)
    whole = _stacked(first, second, index).regular()
    start = int(np.arange(whole.rows)[whole.given_rows(0)][len(earlier)])
    head, tail = whole.cut([slice(start)]), whole.cut([slice(start, None)])
    # Each keeps its own order of columns.
    u = tail.inputs and second.inputs and replace(tail.inputs, columns=second.inputs.columns)
    return head, replace(tail, columns=second.columns, inputs=u)


def _is_zoned(index: Any) -> bool:
    return getattr(index, "tz", None) is not None


def _stacked(first: SeriesSet, second: SeriesSet, index: Any) -> SeriesSet:
    if first.n_y != second.n_y:
        raise ValueError(f"given has {first.n_y} columns, but the series has {second.n_y}.")
    u = first.inputs and second.inputs and _stacked(first.inputs, second.inputs, index)
    rows, has_gaps = np.vstack([*first.arrays, *second.arrays]), first.has_gaps or second.has_gaps
    return replace(first, arrays=[rows], indexes=[index], has_gaps=has_gaps, inputs=u)
