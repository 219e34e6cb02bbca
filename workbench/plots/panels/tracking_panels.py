"""Figures of a Kalman filter in mid-stream. A prediction is orange, and an estimate blue."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench._common.arrays import Floats
from workbench.plots import theme
from workbench.plots.dating import ROW, wrapped
from workbench.plots.panels.series_panels import eigenvalues
from workbench.plots.theme import (
    BLUE,
    COMPARED,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    Figure,
    Trace,
    axis,
    dots,
    figure,
    line,
)
from workbench.plots.thinning import peaks

# A mean and its covariance.
Belief = tuple[Floats, Floats]

# The standard deviations that hold 95%, along a line and in a plane.
_LINE, _PLANE = 1.96, 2.448
_TURN = np.linspace(0, 2 * np.pi, 49)
_QUIET: dict[str, Any] = {"showlegend": False, "hoverinfo": "skip"}
_STATES = (BLUE, PINK, theme.VIOLET, theme.SKY, theme.OLIVE, theme.BROWN)


class Stretch(NamedTuple):
    """The latest rows, as (rows, channels) arrays. ``true`` is the rows without their noise."""

    observed: Floats
    predicted: Floats
    spread: Floats
    filtered: Floats
    smoothed: Floats | None
    true: Floats | None

    def of(self, channels: list[int], rows: int) -> "Stretch":
        return Stretch._make(None if each is None else each[-rows:, channels] for each in self)

    def less_the_truth(self) -> "Stretch":
        assert self.true is not None
        moved = Stretch._make(None if each is None else each - self.true for each in self)
        return moved._replace(spread=self.spread)

    def errors(self, cells: NDArray[np.bool_]) -> dict[str, float]:
        """Each one's root mean square distance from the truth, all on the same ``cells``."""
        assert self.true is not None
        named = {"sensor": self.observed, "filter": self.filtered, "smoother": self.smoothed}
        cells = cells & np.isfinite(self.filtered)
        return {
            name: float(np.sqrt(np.mean((values - self.true)[cells] ** 2)))
            for name, values in named.items()
            if values is not None and np.isfinite(values[cells]).any()
        }


def _ellipse(belief: Belief, tone: str, label: str) -> Trace:
    values, vectors = np.linalg.eigh(belief[1])
    radii = _PLANE * vectors * np.sqrt(np.maximum(values, 0))
    x, y = belief[0][:, None] + radii @ [np.cos(_TURN), np.sin(_TURN)]
    fill: Trace = {"fill": "toself", "fillcolor": theme.faded(tone, 0.15)}
    return line(x, y, f"{label}'s ellipse", tone, width=1.2, **fill, **_QUIET)


def _path(points: Floats, label: str, tone: str, **look: Any) -> Trace:
    return line(points[:, 0], points[:, 1], label, tone, **look)


def _spots(points: Floats, label: str, tone: str, size: float = 9, **look: Any) -> Trace:
    x, y = np.atleast_2d(points).T
    return dots(x, y, label, tone, size=size, **look)


def plane(rows: Stretch, predicted: Belief, updated: Belief, names: Sequence[str]) -> Figure:
    """The last row's prediction, observation and update, at the end of the trail of ``rows``."""
    now, moved = rows.observed[-1], np.vstack([rows.filtered[-2:-1], predicted[0]])
    traces = [
        _ellipse(predicted, ORANGE, "prediction"),
        _ellipse(updated, BLUE, "estimate"),
        _spots(rows.observed[:-1], "earlier observations", GREY, 4, **_QUIET),
        _path(rows.filtered, "filter", BLUE, width=1.5, **_QUIET),
        _path(moved, "predict", ORANGE, dash="dot", **_QUIET),
        _path(np.vstack([predicted[0], now]), "error", GREY, dash="dot", width=1, **_QUIET),
        _spots(predicted[0], "prediction", ORANGE),
        _spots(now, "observation", theme.RED, symbol="diamond"),
        _spots(updated[0], "estimate", BLUE),
    ]
    if rows.smoothed is not None:
        traces.insert(4, _path(rows.smoothed, "smoother", GREEN))
    if rows.true is not None:
        traces.insert(2, _path(rows.true, "true path", GREY, width=1.2, **_QUIET))
        traces.append(_spots(rows.true[-1], "truth", GREY, symbol="circle-open"))
    # Channels of like spread get one scale, so that a circle looks like one.
    widths = np.sqrt(np.abs(predicted[1].diagonal()))
    square = {"scaleanchor": "x"} if widths.max() <= 1.5 * widths.min() else {}
    x, y = axis(theme.literal(names[0])), axis(wrapped(names[1]), **square)
    return figure(traces, x, y)


def densities(rows: Stretch, predicted: Belief, updated: Belief, name: str) -> Figure:
    """`plane` for a single channel: the two beliefs as bell curves, and the observation."""
    traces, z = [], np.linspace(-4, 4, 81)
    for label, tone, (mean, cov) in ("prediction", ORANGE, predicted), ("estimate", BLUE, updated):
        # A perfect sensor leaves no spread, and would have a curve without a top.
        spread = np.sqrt(max(cov.item(), 1e-3 * predicted[1].item())) or 1.0
        curve = line(mean + spread * z, np.exp(-z * z / 2) / (spread * 2.5066), label, tone)
        traces.append(curve | {"fill": "tozeroy", "fillcolor": theme.faded(tone, 0.25)})
    traces.append(dots(rows.observed[-1], [0], "observation", theme.RED, "diamond", 11))
    if rows.true is not None:
        traces.append(dots(rows.true[-1], [0], "truth", GREY, "circle-open", 11))
    return figure(traces, axis(theme.literal(name)), axis("density"))


def along_time(rows: Stretch, first: int) -> Figure:
    """One channel of ``rows``, which begin at row number ``first``."""
    t = first + np.arange(len(rows.observed))
    known = np.isfinite(rows.predicted[:, 0])
    low, high = (rows.predicted[known, 0] + k * _LINE * rows.spread[known, 0] for k in (-1, 1))
    band, ends = (
        theme.shaded(t[known], low, high, "predicted", ORANGE),
        np.column_stack([low, high]),
    )
    band |= {"customdata": np.vstack([ends, ends[::-1]]), "hoveron": "points"}
    if len(low) == 1:
        band["line"] = {"color": band["fillcolor"], "width": 12}
    marks = {"mode": "lines+markers" if len(t) < 4 else "lines"}
    traces = [
        band,
        dots(t, rows.observed[:, 0], "observed", GREY, size=4.5),
        line(t, rows.filtered[:, 0], "filter", BLUE, width=1.5, **marks),
    ]
    if rows.true is not None:
        traces.insert(1, line(t, rows.true[:, 0], "truth", GREY, width=1))
    if rows.smoothed is not None:
        traces.append(line(t, rows.smoothed[:, 0], "smoother", GREEN, width=1.8))
    return figure(traces, axis(), axis())


def gain(
    history: Floats,
    steady: Floats | None,
    labels: Sequence[str],
    earlier: int,
    learned: bool = False,
) -> Figure:
    """Each column of ``history`` that is ever used, and the level that it settles to.

    A fixed model's long run gets a logarithmic axis, which keeps its first rows in view.
    """
    count, traces = len(history), []
    start, end = earlier + 1, earlier + max(count, 12)
    sizes = np.abs(history).max(axis=0)
    for i in np.flatnonzero(sizes >= 1e-9 * sizes.max()).tolist():
        t = np.union1d(np.arange(min(count, 100)), peaks(history[:, i], 300))
        curve = line(t + start, history[t, i], labels[i], _STATES[i], width=1.6, meta=COMPARED)
        curve["hovertemplate"] = ROW + ": %{y:.4g}"
        traces.append(curve | {"mode": "lines+markers" if count < 25 else "lines"})
        if steady is not None:
            level = line([start, end], [steady[i]] * 2, "steady state", GREY, "dash", 1.2, **_QUIET)
            traces.insert(0, level | {"showlegend": len(traces) == 1})
    long = count > 100 and not learned
    x = theme.log_axis("rows read", [start, end]) if long else axis("rows read")
    if not long:
        x["range"] = [start - 0.3, end + 0.3]
    return figure(traces, x, axis("C K" if learned else "K", rangemode="tozero"))


def lags(kept: Floats, true: Floats | None) -> Figure:
    k = np.arange(len(kept))
    traces = [line(k, kept, "kept", BLUE, width=1.5, meta=COMPARED)]
    if true is not None:
        traces.insert(0, line(k, true, "true", GREY, width=3, opacity=0.5))
    return figure(traces, axis("lag k"), axis("covariance", zeroline=True, zerolinecolor=GREY))


def poles(A: Floats, true: Floats | None, earlier: NDArray[np.complex128]) -> Figure:
    """The learned poles among the true ones, over a trail of where they were."""
    drawn = eigenvalues([("learned", BLUE, A)], true)
    trail = dots(earlier.real, earlier.imag, "earlier", BLUE, size=3.5, opacity=0.3, **_QUIET)
    drawn["data"].insert(1, trail)
    return drawn
