"""The public map of a sweep over two settings."""

from collections.abc import Hashable

import pandas as pd
import plotly.graph_objects as go

from workbench.plots._page import standalone, wrong_kind
from workbench.plots.panels import map_panels
from workbench.plots.panels.map_panels import Axis, Cells, Measure
from workbench.plots.theme import literal

_MOST_VALUES = 100


def heatmap(
    frame: pd.DataFrame,
    x: Hashable,
    y: Hashable,
    value: Hashable,
    *,
    best: str | None = "high",
    log: bool = False,
) -> go.Figure:
    """A result over two settings, such as a sweep's or the Explore lab's.

    Each cell shows the mean of its rows, and darker is better. A star marks the best cell, and a
    dot each cell that t-tests, at 5% for all together, cannot tell from it. A cell whose rows all
    failed says why on hover.

    Parameters
    ----------
    frame : DataFrame
        A row for each run. If it has a ``seed`` column, the test pairs the rows by it.
    x, y : label
        The columns of the two settings.
    value : label
        The column of results.
    best : {"high", "low", None}
        Which end of ``value`` is good. With None no cell is marked, and darker is higher.
    log : bool
        Average and colour the logarithm, as suits times and errors.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> from workbench.experiments import sweep
    >>> runs = sweep(lambda a, b, seed: {"c": a * b}, {"a": [1, 2, 3], "b": [1, 10]})
    >>> heatmap(runs, "a", "b", "c").data[0].z.tolist()
    [[1.0, 2.0, 3.0], [10.0, 20.0, 30.0]]
    """
    if not isinstance(frame, pd.DataFrame):
        raise wrong_kind("a DataFrame", frame)
    if best not in ("high", "low", None):
        raise ValueError(f"best must be 'high', 'low' or None, not {best!r}.")
    for column in x, y, value:
        if column not in frame:
            raise ValueError(f"The table has no column {column!r}. It has {list(frame)}.")
    if not pd.api.types.is_numeric_dtype(frame[value]):
        raise ValueError(f"The column {value!r} must hold numbers.")
    if frame.empty:
        raise ValueError("The table has no rows.")
    cells = Cells(frame, _axis(frame, x), _axis(frame, y), Measure(value, str(value), best, log))
    title = {"text": literal(value), "font": {"size": 13}, "xref": "paper", "x": 1}
    about = f"A map of the mean of {value}, with a cell for each pair of settings."
    return standalone(map_panels.heatmap(cells), about).update_layout(title=title)


def _axis(frame: pd.DataFrame, column: Hashable) -> Axis:
    """Numbers in order of size, and anything else in the order in which it first occurs."""
    values = frame[column].drop_duplicates()
    if len(values) > _MOST_VALUES:
        raise ValueError(
            f"The column {column!r} has {len(values):,} different values, and a map takes "
            f"{_MOST_VALUES}. Choose a column of settings, or round it."
        )
    listed = (values.sort_values() if pd.api.types.is_numeric_dtype(values) else values).tolist()
    labels = [f"{each:.6g}" if isinstance(each, float) else str(each) for each in listed]
    return Axis(column, str(column), listed, labels)
