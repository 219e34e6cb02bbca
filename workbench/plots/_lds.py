"""Public figures of an LDS beside a series. Each shows one channel."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from workbench._common.arrays import Floats
from workbench._common.calendar import continued
from workbench._common.checks import whole_number
from workbench.lds import LDS, Fit
from workbench.lds.observations import as_series, is_labelled
from workbench.lds.validation import channel_order, input_order
from workbench.plots import dating, theme
from workbench.plots._page import position, standalone, wrong_kind
from workbench.plots.panels import series_panels as series
from workbench.plots.thinning import peaks

_Z_95 = 1.959964


def smoothed(
    model: LDS, y: Any, *, channel: Hashable = 0, band: bool = False, inputs: Any = None
) -> go.Figure:
    """A series, and the model's estimate of it without noise, given all of it.

    Parameters
    ----------
    model : LDS
    y : array or DataFrame
        One series. A long one is thinned for drawing, with its peaks kept.
    channel : label or int
        A column's name, or else its position.
    band : bool
        Add the estimate's 95% band. That takes memory for T × N_x × N_x numbers.
    inputs : array, DataFrame or list of names, optional
        Those of a driven model, as `LDS.fitted` takes them.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    one = _Channel(model, y, channel, inputs)
    fitted = one.of(model.fitted(one.series))
    drawn = series.smoothed(one.values, fitted)
    drawn["data"][1]["line"]["width"] = 2
    if band:
        c, rows = model.C[one.in_model], peaks(fitted)
        reach = _Z_95 * np.sqrt(np.maximum(model.smooth(one.series).cov[rows] @ c @ c, 0))
        low, high = fitted[rows] - reach, fitted[rows] + reach
        drawn["data"].insert(0, series.band(rows, low, high))
    return one.along(drawn, one.index, "A series, and the model's estimate of it without noise.")


def forecast(
    model: LDS, y: Any, steps: int, *, actual: Any = None, channel: Hashable = 0, inputs: Any = None
) -> go.Figure:
    """The end of a series, and its forecast with a 95% band.

    Parameters
    ----------
    model : LDS
    y : array or DataFrame
        One series, from whose end the forecast starts.
    steps : int
        How many rows to forecast.
    actual : array or DataFrame, optional
        The rows that really followed, to draw over the forecast.
    channel : label or int
        A column's name, or else its position.
    inputs : (T + steps, N_u) array or DataFrame, optional
        Those of a driven model: for the rows of ``y``, and then for the rows to forecast.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> model = LDS([[0.9]], [[1]], [[1]], [[1]])
    >>> y = model.sample(120)
    >>> [curve.name for curve in forecast(model, y[:100], 20, actual=y[100:]).data]
    ['95% band', 'data', 'fit', 'forecast']
    """
    one = _Channel(model, y, channel, inputs, whole_number("steps", steps, 1))
    past, u = one.series, one.series.inputs
    ahead = model.forecast(replace(past, inputs=None), steps, inputs=inputs)
    data, index = one.values, one.index
    if u is not None:
        index = theirs if is_labelled(theirs := u.indexes[0]) else index
        past = replace(past, inputs=replace(u, arrays=[u.arrays[0][: len(data)]]))
    if actual is not None:
        later = _Channel(model, actual, 0)
        data = np.append(data, later.array[:steps, later.order.index(one.in_model)])
        if len(index) == len(one.values) and later.follows(index):
            index = index.append(later.index[:steps]).rename(index.name)
    if missing := len(one.values) + steps - len(index):
        index = index.append(continued(index, missing))
    curves = map(one.of, (ahead.mean, *ahead.interval(0.95), model.fitted(past)))
    about = f"The end of a series, and its forecast for {steps:,} rows with a 95% band."
    return one.along(series.forecast(data, len(one.values), *curves), index, about)


def components(
    result: Fit | LDS, y: Any, *, channel: Hashable = 0, inputs: Any = None
) -> go.Figure:
    """A series split into its level, slope, season and remainder, one above the other.

    Parameters
    ----------
    result : lds.Fit or LDS
        A fit, or its model, that has a trend or a season. A part that it lacks is left out.
    y : array or DataFrame
        One series.
    channel : label or int
        A column's name, or else its position.
    inputs : array, DataFrame or list of names, optional
        Those of a driven model. Their effect is one more part.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import workbench
    >>> co2 = workbench.example("co2")[:120]
    >>> figure = components(workbench.lds.fit(co2, structure="structural"), co2)
    >>> [curve.name for curve in figure.data]
    ['data', 'level', 'slope', 'season', 'remainder']
    """
    if not isinstance(result, Fit | LDS):
        raise wrong_kind("a result of lds.fit", result)
    one = _Channel(result.model if isinstance(result, Fit) else result, y, channel, inputs)
    parts = series.parts(result.components(one.series), one.position)
    traces, axes, share = [], {}, 1 / len(parts)
    for i, (name, values) in enumerate(parts.items()):
        suffix = str(i + 1) if i else ""
        part = series.part(name, values, one.values)
        traces += [trace | {"yaxis": f"y{suffix}"} for trace in part["data"]]
        domain = [max(1 - (i + 1) * share, 0), 1 - i * share - 0.04 * (i > 0)]
        axes[f"yaxis{suffix}"] = part["layout"]["yaxis"] | theme.axis(name, domain=domain)
    drawn = theme.figure(traces, theme.axis(anchor=f"y{suffix}"), theme.axis(), showlegend=False)
    drawn = dating.dated(drawn, one.index, one.name)
    drawn["layout"] |= axes | {"title": {"text": theme.literal(one.name), "font": {"size": 14}}}
    about = "A series split into its parts, one above the other."
    return standalone(drawn, about, height=100 + 120 * len(parts)).update_layout(margin_t=40)


def spectrum(model: LDS, y: Any, *, channel: Hashable = 0, inputs: Any = None) -> go.Figure:
    """The model's power spectrum over the series' own, by Welch's method.

    With inputs, both leave out what the inputs explain.

    Parameters
    ----------
    model : LDS
    y : array or DataFrame
        One series.
    channel : label or int
        A column's name, or else its position.
    inputs : array, DataFrame or list of names, optional
        Those of a driven model, as `LDS.fitted` takes them.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    one = _Channel(model, y, channel, inputs)
    values, u = one.values, one.series.inputs
    input_order(model.n_u, model.input_columns, u)
    if u is not None:
        given = pd.DataFrame(u.arrays[0], columns=u.columns)
        values = values - model.simulate(given).to_numpy()[:, one.in_model]
    about = "The model's power spectrum, over that of the data."
    return one.titled(series.spectrum(model, one.in_model, values), about)


def residuals(model: LDS, y: Any, *, channel: Hashable = 0, inputs: Any = None) -> go.Figure:
    """The autocorrelation of the one-step errors, with the band that holds 95% of white noise's.

    The p-value is that of all channels together.

    Parameters
    ----------
    model : LDS
    y : array or DataFrame
        One series.
    channel : label or int
        A column's name, or else its position.
    inputs : array, DataFrame or list of names, optional
        Those of a driven model, as `LDS.fitted` takes them.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    one = _Channel(model, y, channel, inputs)
    white = model.whiteness(one.series)
    drawn = series.residuals(one.of(white.autocorrelation), white.band, white.p_value)
    return one.titled(drawn, "The autocorrelation of the one-step errors, and white noise's band.")


class _Channel:
    """One column of one series, with its place in the series and in the model."""

    def __init__(
        self, model: LDS, y: Any, channel: Hashable, inputs: Any = None, ahead: int = 0
    ) -> None:
        if not isinstance(model, LDS):
            raise wrong_kind("an LDS, such as a fit's .model", model)
        self.series = data = as_series(y, inputs, ahead)
        if data.several:
            raise ValueError("A figure shows one series. Pass one of the list, such as y[0].")
        self.order = channel_order(model.n_y, model.columns, data)
        self.array, index = data.arrays[0], data.indexes[0]
        self.index = pd.RangeIndex(len(self.array)) if index is None else index
        names = data.columns or ()
        self.position = position(channel, names, model.n_y)
        self.name = str(names[self.position]) if names else ""
        self.in_model = self.order[self.position]
        self.values = self.of(self.array)

    def of(self, table: Any) -> Floats:
        return np.asarray(np.asarray(table)[:, self.position], dtype=float)

    def follows(self, index: pd.Index) -> bool:
        """Whether this series' own labels go on from ``index``."""
        both = index[-1:].append(self.index)
        return both.dtype == index.dtype and both.is_monotonic_increasing and both[0] != both[1]

    def along(self, drawn: theme.Figure, index: pd.Index, about: str) -> go.Figure:
        """A figure drawn by row, with the times in ``index`` and the column's name."""
        return standalone(dating.dated(drawn, index, self.name), about)

    def titled(self, drawn: theme.Figure, about: str) -> go.Figure:
        """Any other figure, with the column's name at the head of its legend."""
        title = theme.literal(self.name)
        return standalone(drawn, about, height=300).update_layout(legend_title_text=title)
