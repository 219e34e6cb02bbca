"""Figures of an LDS beside its data. Each shows one channel."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats
from workbench.plots import theme
from workbench.plots.theme import BLUE, COMPARED, GREY, Figure, Trace, axis, dots, figure, line
from workbench.plots.thinning import peaks

PER_ROW = "log-likelihood a row"


def _thinned(values: Floats, label: str, tone: str, width: float, first: int = 0) -> Trace:
    rows = peaks(values)
    return line(first + rows, values[rows], label, tone, width=width)


def smoothed(data: Floats, fitted: Floats) -> Figure:
    traces = [_thinned(data, "data", GREY, 1), _thinned(fitted, "smoothed fit", BLUE, 1)]
    return figure(traces, axis("row"), axis())


def forecast(data: Floats, fitted: Floats, mean: Floats, low: Floats, high: Floats) -> Figure:
    """The end of the fitted rows, then the forecast over whatever ``data`` has beyond them."""
    known = len(fitted)
    first, ahead = max(known - max(len(mean), 20), 0), known + np.arange(len(mean))
    traces = [
        theme.shaded(ahead, low, high, "95% band", BLUE),
        _thinned(data[first : known + len(mean)], "data", GREY, 1.2, first),
        _thinned(fitted[first:], "fit", BLUE, 1.2, first) | {"showlegend": False},
        line(ahead, mean, "forecast", BLUE, meta=COMPARED),
    ]
    return figure(traces, axis("row"), axis())


def convergence(scores: Mapping[int, float], method: str) -> Figure:
    iterations = sorted(scores)
    values = [scores[each] for each in iterations]
    trace = line(iterations, values, theme.name(method), theme.colour(method), meta=COMPARED)
    trace |= {"mode": "lines+markers" if len(values) < 25 else "lines", "showlegend": True}
    return figure([trace], axis("iteration", range=[-0.2, max(5, iterations[-1])]), axis(PER_ROW))


def spectrum(model: pd.Series, data: pd.Series) -> Figure:
    traces = [
        line(data.index, data, "data", GREY, width=1),
        line(model.index, model, "model", BLUE, meta=COMPARED),
    ]
    return figure(traces, axis("cycles a row"), theme.log_axis("power", model, data))


def residuals(autocorrelation: Floats, band: float, p_value: float) -> Figure:
    lags = np.arange(1, len(autocorrelation) + 1)
    strip = theme.shaded([0.4, len(lags) + 0.6], [-band] * 2, [band] * 2, "noise", GREY)
    verdict = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"
    traces = [theme.bars(lags, autocorrelation, f"errors ({verdict})", BLUE), strip]
    return figure(traces, axis("lag"), axis("autocorrelation"))


def eigenvalues(learned: Sequence[tuple[str, str, Floats]], truth: Floats | None) -> Figure:
    """The eigenvalues of each labelled and coloured A, and of the true one, in the unit circle."""
    turn = np.linspace(0, 2 * np.pi, 73)
    traces = [line(np.cos(turn), np.sin(turn), "unit circle", GREY, width=1, showlegend=False)]
    for label, tone, A in learned:
        values = np.linalg.eigvals(A)
        traces.append(dots(values.real, values.imag, label, tone, size=6, showlegend=False))
    if truth is not None:
        values = np.linalg.eigvals(truth)
        traces.append(dots(values.real, values.imag, "true", GREY, "circle-open", 12))
    square = {"range": [-1.15, 1.15], "tickvals": [-1, 0, 1]}
    return figure(traces, axis("real", **square), axis("imaginary", scaleanchor="x", **square))
