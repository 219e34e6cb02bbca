"""A series' own times and name, on the axes and in the hover text of a figure drawn by row."""

from collections.abc import Hashable
from textwrap import wrap

import numpy as np
import pandas as pd

from workbench._common.calendar import ruler
from workbench.plots.theme import Figure, literal

_SECONDS = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
_MONTH = 365.25 / 12 * 86_400
_NUMBER = ":,.7~g"
# A row's number, in a hover text.
ROW = "%{x:,d}"


def heading(index: pd.Index) -> str:
    """What the index holds: its name, or else a word for its kind."""
    if index.name is not None:
        return str(index.name)
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        return "date"
    return "time" if index.dtype.kind in "fm" else "row"


def texts(index: pd.Index) -> list[str]:
    """Each label as a person would write it."""
    if index.dtype.kind == "f":
        return [f"{label:z.12g}" for label in index]
    return list(map(str, index.astype(str) if index.dtype.kind in "mM" else index))


def step(index: pd.Index) -> tuple[float, str]:
    """The usual time from row to row, and its unit in the plural. Without times, 1 and "rows"."""
    places, _ = _places(index)
    scale = None if places is None or len(index) < 2 else ruler(index)
    if scale is None or not scale.places.any():
        return 1.0, "rows"
    # A stretch of the calendar, without the data's gaps.
    ahead = scale.at(-np.arange(13.0)[::-1])
    if index.dtype.kind in "iuf":
        name = index.name or "time"
        dt = float(ahead[1] - ahead[0])
        return (1.0, "rows") if dt == 1 and index.name is None else (dt, f"units of {name}")
    ahead = ahead.to_timestamp() if isinstance(ahead, pd.PeriodIndex) else ahead
    gaps = (ahead[1:] - ahead[:-1]).total_seconds().to_numpy()
    seconds, is_even = float(np.median(gaps)), np.ptp(gaps) <= _SECONDS["hours"]
    if not is_even and seconds < 5 * _SECONDS["days"]:
        return 1.0, "working days"
    if not is_even:
        months = round(2 * gaps.mean() / _MONTH) / 2
        return (months / 12, "years") if months >= 12 else (months, "months")
    unit = next((unit for unit, size in _SECONDS.items() if seconds >= size / 2), "seconds")
    return seconds / _SECONDS[unit], unit


def named(drawn: Figure, name: str) -> Figure:
    """Note which channel a figure shows. A pin is drawn only on figures of its own channel."""
    drawn["layout"]["meta"] = literal(name)
    return drawn


def dated(drawn: Figure, index: pd.Index, name: Hashable, first: int = 0) -> Figure:
    """Replace each x, a row number from ``first``, by that row's time, and name the values.

    Labels that cannot be laid along an axis, such as times out of order, show only on hover.
    """
    places, title = _places(index)
    # "%" would start a field of the hover text.
    value = literal(name or "value").replace("%", "&#37;")
    low, high = (f"%{{customdata[{end}]{_NUMBER}}}" for end in (0, 1))
    for trace in drawn["data"]:
        rows = np.minimum(trace["x"].astype(int) - first, len(index) - 1)
        if places is not None:
            trace["x"] = places[rows] if places.dtype.kind == "M" else places[rows].to_numpy(float)
        if trace.get("hoverinfo") == "skip" and "customdata" not in trace:
            continue
        trace["hovertext"] = list(map(literal, texts(index[rows])))
        shown = f"{low} to {high}" if "fill" in trace else f"%{{y{_NUMBER}}}"
        if "customdata" in trace and "fill" not in trace:
            shown += f"<br>95% band: {low} to {high}"
        # A trace's own hover text stays, with the time in place of the row's number.
        own = trace.get("hovertemplate", "").replace(ROW, "%{hovertext}")
        trace["hovertemplate"] = own or f"%{{hovertext}}<br>{value}: {shown}"
        trace.pop("hoverinfo", None)
    layout = drawn["layout"]
    layout["xaxis"].pop("range", None)
    layout["xaxis"]["title"]["text"] = literal(title)
    layout["xaxis"]["type"] = (
        "date" if places is not None and places.dtype.kind == "M" else "linear"
    )
    layout["yaxis"]["title"]["text"] = wrapped(name)
    layout["hoverdistance"] = 60
    return named(drawn, str(name))


def wrapped(name: Hashable) -> str:
    """A name as the title of a vertical axis, on up to three lines."""
    return " <br>".join(map(literal, wrap(str(name), 32, max_lines=3, placeholder=" …")))


def _places(index: pd.Index) -> tuple[pd.Index | None, str]:
    """Dates or numbers for the axis, or None to keep the row numbers; and the axis's title."""
    title = heading(index)
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    elif index.inferred_type == "date":
        index = pd.DatetimeIndex(index)
    if index.dtype.kind not in "iufmM" or not index.is_monotonic_increasing:
        return None, "row"
    if isinstance(index, pd.TimedeltaIndex):
        seconds = index.total_seconds()
        span = np.ptp(seconds.to_numpy())
        unit = next((unit for unit, size in _SECONDS.items() if span >= 3 * size), "seconds")
        return seconds / _SECONDS[unit], f"{title}, {unit}"
    zone = getattr(index, "tz", None)
    return index, title if zone is None else f"{title} ({zone})"
