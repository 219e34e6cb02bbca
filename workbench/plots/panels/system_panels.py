"""A system's poles, sample and states, and the errors of ASOS."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats
from workbench.plots import theme
from workbench.plots.theme import (
    BLUE,
    COMPARED,
    GREY,
    ORANGE,
    RED,
    Figure,
    Trace,
    axis,
    dots,
    figure,
    line,
)

_TURN = np.exp(2j * np.pi * np.arange(97) / 96)
_QUIET: Trace = {"showlegend": False, "hoverinfo": "skip"}
# Errors are drawn no lower than this, since a logarithmic axis has no zero.
_FLOOR = 1e-16
# The colour of each sum, in the order in which ASOS finds them.
_SUMS = BLUE, theme.GREEN, theme.PINK, theme.VIOLET, theme.OLIVE, RED


def lowered(text: str) -> str:
    """With its digits as subscripts."""
    return text.translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))


def poles(of_A: Sequence[complex], of_H: Sequence[complex]) -> Figure:
    """The unit circle, with a handle on each of A's eigenvalues."""
    a, h = np.array(of_A, complex), np.array(of_H, complex)
    disc: Trace = {"fill": "toself", "fillcolor": theme.faded(GREY, 0.07)}
    units: Trace = {"mode": "text", "text": ["−1", "1", "i"], "textfont": {"color": [GREY] * 3}}
    traces = [
        line(_TURN.real, _TURN.imag, "unit circle", GREY, width=1.2, **_QUIET, **disc),
        line([-1, 1, np.nan, 0, 0], [0, 0, np.nan, -1, 1], "axes", GREY, width=0.5, **_QUIET),
        line([-1.09, 1.07, 0], [0, 0, 1.07], "units", GREY, **_QUIET, **units),
        dots(a.real, a.imag, "the system, A", BLUE, size=11, meta=COMPARED),
    ]
    if h.size:
        ring = np.abs(h).max() * _TURN
        traces += [
            line(ring.real, ring.imag, "ρ(H)", ORANGE, "dot", 1.2, **_QUIET),
            dots(h.real, h.imag, "its filter, H", ORANGE, "diamond", 7),
        ]
    square = axis(range=[-1.13, 1.13], fixedrange=True, visible=False)
    handles = [
        {"at": [z.real, z.imag], "label": f"Pole at {z:z.3g}. The arrow keys move it."} for z in a
    ]
    margin = {"l": 0, "r": 0, "t": 22, "b": 0}
    return figure(traces, square, square | {"scaleanchor": "x"}, margin=margin, handles=handles)


def path(rows: Floats, y: Floats, signal: Floats) -> Figure:
    """The latest rows of one channel, with and without the sensor's noise."""
    traces = [
        line(rows, y, "observed y", GREY, width=1, mode="lines+markers"),
        line(rows, signal, "without the sensor's noise, C x", BLUE, meta=COMPARED),
        dots(rows[-1:], signal[-1:], "now", RED, size=9, showlegend=False),
    ]
    traces[0]["marker"]["size"] = 4
    return figure(traces, axis("row", range=[rows[0] - 1, rows[-1] + 1]), axis())


def plane(x: Floats, names: Sequence[str]) -> Figure:
    """Two states against each other. The older the path, the fainter."""
    (across, up), thirds = x.T, np.linspace(0, len(x) - 1, 4).astype(int)
    traces = [
        line(
            across[start : stop + 1],
            up[start : stop + 1],
            "state",
            BLUE,
            width=1.5,
            opacity=opacity,
        )
        for start, stop, opacity in zip(thirds, thirds[1:], (0.25, 0.55, 1), strict=False)
    ]
    traces.append(dots(across[-1:], up[-1:], "now", RED, size=9))
    return figure(traces, axis(names[0]), axis(names[1]), showlegend=False)


def states(rows: Floats, x: Floats, names: Sequence[str]) -> Figure:
    curves = zip(x.T, names, theme.PALETTE, strict=False)
    return figure([line(rows, *each, width=1.3) for each in curves], axis("row"), axis())


def stacked_states(own: Floats, true: Floats | None) -> Figure:
    """Each state on an axis of its own, over the true one."""
    rows, count, traces, axes = np.arange(len(own)), own.shape[1], [], {}
    for i in range(count):
        suffix = str(i + 1) if i else ""
        place: dict[str, Any] = {"yaxis": f"y{suffix}", "showlegend": not i}
        if true is not None:
            traces.append(line(rows, true[:, i], "true", GREY, width=1, legendgroup="t", **place))
        traces.append(line(rows, own[:, i], "smoothed", BLUE, width=1.5, legendgroup="s", **place))
        domain = [(count - i - 1) / count, (count - i - 0.12 * (i > 0)) / count]
        axes[f"yaxis{suffix}"] = axis(lowered(f"x{i + 1}"), domain=domain)
    across = axis(anchor=f"y{suffix}")
    return figure(traces, across, axes.pop("yaxis"), showlegend=true is not None, **axes)


def covariances(measured: Floats, true: Floats | None) -> Figure:
    lags = np.arange(len(measured))
    traces = [dots(lags, measured, "data", GREY, size=4)]
    if true is not None:
        traces.append(line(lags, true, "model", BLUE, width=1.5, meta=COMPARED))
    return figure(traces, axis("lag"), axis(zeroline=True, zerolinecolor=GREY))


def _tone(errors: pd.DataFrame, name: str) -> str:
    return _SUMS[list(errors["sum"].unique()).index(name)]


def walk(errors: pd.DataFrame, done: int, radius: float) -> Figure:
    """The errors of the first ``done`` steps, by lag, on the way that ρ(H) marks out for them."""
    lags, values = errors["lag"].to_numpy(), np.maximum(errors["error"].to_numpy(), _FLOOR)
    there_and_back = errors["sum"].isin(errors["sum"].unique()[:2]).sum()
    way, ahead = lags[:there_and_back], values[:there_and_back]
    travelled = np.abs(np.diff(way, prepend=way[0])).cumsum()
    guide = np.maximum(values[0] * radius**travelled, _FLOOR)
    traces: list[Trace] = [
        line(way, guide, f"× {radius:.3g} a lag", ORANGE, "dot", 1.2, hoverinfo="skip"),
        line(way, ahead, "to come", GREY, width=1, opacity=0.6, meta=COMPARED),
    ]
    for name, part in errors[:done].groupby("sum", sort=False):
        at, tone = part.index, _tone(errors, name)
        traces.append(line(lags[at], values[at], name, tone, mode="lines+markers"))
    now = slice(done - 1, done)
    traces.append(dots(lags[now], values[now], "now", tone, "circle-open", 15, **_QUIET))
    up = theme.log_axis("error ÷ T", values, guide)
    up["range"] = np.log10([min(values.min(), guide.min()) / 2, 2 * values.max()]).tolist()
    return figure(traces, _lag_axis(lags[0]), up)


def sums(errors: pd.DataFrame, name: str, lags: Floats, exact: Floats, found: Floats) -> Figure:
    """One entry of the sum ``name`` at each lag. ASOS has ``found`` it at the first of them."""
    traces = [
        line(lags, exact, "exact smoother", GREY, width=1, showlegend=False),
        dots(lags, exact, "exact smoother", GREY, "circle-open", 11),
        dots(lags[: len(found)], found, "ASOS", _tone(errors, name), size=7),
    ]
    return figure(traces, _lag_axis(errors["lag"].max()), axis())


def _lag_axis(last: int) -> dict[str, object]:
    return axis("lag k", range=[-0.04 * last, 1.04 * last], dtick=1 if last <= 12 else None)


def consistency(typical: Mapping[str, pd.Series], rows: int, error: float) -> Figure:
    """The first guess's ``typical`` errors by T, and its ``error`` in a walk of ``rows`` rows."""
    traces = [
        line(each.index, each.clip(lower=_FLOOR), label, tone, mode="lines+markers", meta=COMPARED)
        for (label, each), tone in zip(typical.items(), (BLUE, RED), strict=True)
    ]
    traces.append(dots([rows], [max(error, _FLOOR)], "this run", GREY, "diamond", 9))
    across, up = ([trace[letter] for trace in traces] for letter in "xy")
    return figure(traces, theme.log_axis("T", *across), theme.log_axis("error ÷ T", *up))
