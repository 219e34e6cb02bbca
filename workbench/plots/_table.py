"""The public figure of any table, such as an experiment's or a sweep's."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any, TypeGuard

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from workbench._common.checks import one_of
from workbench.plots import theme
from workbench.plots._page import standalone, wrong_kind
from workbench.plots.theme import DASHES, PALETTE, shaded
from workbench.plots.thinning import peaks

Columns = Hashable | list[Hashable]

_MARKERS = ("circle", "diamond-open", "square-open", "cross", "triangle-up")
_MOST_CURVES = 40
_MOST_MARKED = 40


def table(
    frame: pd.DataFrame,
    x: Hashable = None,
    y: Columns = None,
    *,
    by: Columns = None,
    kind: str = "lines",
    log: str = "",
    x_title: str | None = None,
    y_title: str | None = None,
) -> go.Figure:
    """Columns of a table against one another.

    Parameters
    ----------
    frame : DataFrame
    x : label, optional
        The column along the horizontal axis; by default, the index.
    y : label or list of labels, optional
        A curve for each; by default, every other numeric column. A histogram takes none.
    by : label or list of labels, optional
        A curve for each value. The first column sets the colour, and any others the dashes.
        A method such as "ec" or "asos" gets the colour and name that it has in the labs.
    kind : {"lines", "points", "histogram"}
        Where rows share an x, as a sweep's seeds do, a line follows their median, in a band
        from the 10th to the 90th percentile. A histogram counts the values of ``x``.
    log : {"", "x", "y", "xy"}
        The logarithmic axes. A histogram's ``x`` cannot be one.
    x_title, y_title : str, optional
        In place of the columns' names.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> runs = pd.DataFrame({"m": [2, 3, 2, 3], "method": list("aabb"), "DA": [1, 2, 3, 4]})
    >>> len(table(runs, "m", "DA", by="method").data)
    2
    """
    if not isinstance(frame, pd.DataFrame):
        raise wrong_kind("a DataFrame", frame)
    kind = one_of("kind", kind, ("lines", "points", "histogram"))
    log = one_of("log", log, ("", "y") if kind == "histogram" else ("", "x", "y", "xy"))
    keys = _columns(frame, "by", by)
    across = frame.index.to_series() if x is None else frame[_columns(frame, "x", [x])[0]]
    heights = _heights(frame, x, y, keys, kind)
    positions = _positions(across)

    traces: list[theme.Trace] = []
    for label, tone, style, rows, column in _curves(frame, keys, heights):
        if kind == "histogram":
            bars = {"type": "histogram", "x": positions[rows], "marker": {"color": tone}}
            traces.append(bars | {"name": label, "opacity": 0.75, "bingroup": "all"})
            continue
        values = frame[column].to_numpy(dtype=float, na_value=np.nan)[rows]
        if kind == "points":
            marker = _MARKERS[style % len(_MARKERS)]
            dots = theme.dots([], values, label, tone, marker, 7, opacity=0.75)
            traces.append(dots | {"x": positions[rows]})
        else:
            traces += _line(positions[rows], values, label, tone, DASHES[style % len(DASHES)])

    named = "count" if kind == "histogram" else heights[0] if len(heights) == 1 else None
    horizontal = _axis(across.name if x_title is None else x_title, "x" in log, traces, "x")
    vertical = _axis(named if y_title is None else y_title, "y" in log, traces, "y")
    if positions.dtype == object:
        horizontal["type"] = "category"
    legend = bool(keys) or len(heights) > 1
    drawn = theme.figure(traces, horizontal, vertical, showlegend=legend)
    about = "A histogram." if kind == "histogram" else f"A chart of {kind}."
    return standalone(drawn, about).update_layout(barmode="overlay", bargap=0.05)


def _columns(frame: pd.DataFrame, argument: str, given: Columns) -> list[Hashable]:
    names = [] if given is None else given if isinstance(given, list) else [given]
    for name in names:
        if not isinstance(name, Hashable) or list(frame.columns).count(name) != 1:
            raise ValueError(
                f"{argument} must name exactly one column, which {name!r} does not. "
                f"The columns are {list(frame.columns)}."
            )
    return names


def _heights(
    frame: pd.DataFrame, x: Hashable, y: Columns, keys: list[Hashable], kind: str
) -> list[Hashable]:
    if kind == "histogram":
        if y is not None:
            raise ValueError("A histogram counts the values of x. Leave y out.")
        return [None]
    numeric = [name for name, dtype in frame.dtypes.items() if dtype.kind in "biuf"]
    others = [name for name in numeric if name not in (x, *keys)]
    heights = _columns(frame, "y", others if y is None else y)
    if not heights or not {*heights} <= {*numeric}:
        raise ValueError(f"y must name one or more columns of numbers. There are {numeric}.")
    return heights


def _positions(across: pd.Series) -> np.ndarray:
    """Numbers, times on their own clock, or else text."""
    if across.dtype.kind in "iuf":
        return across.to_numpy(dtype=float, na_value=np.nan)
    if across.dtype.kind == "M":
        return across.dt.tz_localize(None).to_numpy()
    return np.array([theme.literal(value) for value in across], dtype=object)


def _curves(
    frame: pd.DataFrame, keys: list[Hashable], heights: list[Hashable]
) -> Iterator[tuple[str, str, int, np.ndarray, Hashable]]:
    """Each curve's label, colour, style number, rows and column."""
    numbers = np.zeros(len(frame), dtype=int)
    if keys:
        groups = frame.reset_index(drop=True).groupby(keys, sort=False, dropna=False)
        numbers = groups.ngroup().to_numpy()
    distinct = np.unique(numbers)
    if len(distinct) * len(heights) > _MOST_CURVES:
        raise ValueError(
            f"That makes {len(distinct) * len(heights):,} curves, and {_MOST_CURVES} is the most. "
            "Select some rows, or choose other columns for by and y."
        )
    tones: dict[str, str] = {}
    styles: dict[tuple[str, ...], int] = {}
    for number in distinct:
        rows = np.flatnonzero(numbers == number)
        group = {key: frame[key].iloc[rows[0]] for key in keys}
        for column in heights:
            words = _words(group) + ([theme.literal(column)] if len(heights) > 1 else [])
            first, *rest = words or [""]
            lead = next(iter(group.values()), None)
            usual = theme.colour(lead) if _is_method(lead) else PALETTE[len(tones) % len(PALETTE)]
            tone, style = tones.setdefault(first, usual), styles.setdefault((*rest,), len(styles))
            yield ", ".join(words), tone, style, rows, column


def _is_method(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and value in theme.built_in()


def _words(group: Mapping[Hashable, Any]) -> list[str]:
    """A text speaks for itself, a number needs its column's name, and a gap says nothing."""
    words = []
    for key, value in group.items():
        if isinstance(value, str):
            words.append(theme.name(value) if _is_method(value) else theme.literal(value))
        elif pd.isna(value) is not True or len(group) == 1:
            shown = f"{value:.10g}" if isinstance(value, float) else value
            words.append(theme.literal(f"{key} = {shown}"))
    return words


def _line(x: np.ndarray, y: np.ndarray, label: str, tone: str, dash: str) -> list[theme.Trace]:
    groups = pd.Series(y).groupby(x, sort=x.dtype != object)
    median = groups.median()
    kept = peaks(median.to_numpy(), 4_000)
    at = median.index.to_numpy()[kept]
    mode = "lines+markers" if len(at) <= _MOST_MARKED else "lines"
    line = theme.line([], median.iloc[kept], label, tone, dash, mode=mode, legendgroup=label)
    if len(median) == len(y):
        return [line | {"x": at}]
    low, high = (groups.quantile(q).to_numpy()[kept] for q in (0.1, 0.9))
    known = np.isfinite(low) & np.isfinite(high)
    band = shaded(at[known], low[known], high[known], label, tone)
    return [band | {"showlegend": False, "legendgroup": label}, line | {"x": at}]


def _axis(title: Hashable, log: bool, traces: list[theme.Trace], side: str) -> dict[str, Any]:
    text = "" if title is None else theme.literal(title)
    if not log:
        return theme.axis(text, exponentformat="power")
    values = [trace[side] for trace in traces if side in trace]
    if any(each.dtype.kind != "f" for each in values):
        raise ValueError(f"A logarithmic axis needs numbers. Leave {side!r} out of log.")
    return theme.log_axis(text, [], *values)
