"""Public figures of how learning went."""

from collections.abc import Hashable

import pandas as pd
import plotly.graph_objects as go

from workbench import lds, oom
from workbench._common.checks import one_of
from workbench.plots import theme
from workbench.plots._page import position, standalone, wrong_kind
from workbench.plots.panels import order_panels as order
from workbench.plots.panels import race_panels as race
from workbench.plots.panels import sequence_panels as sequences
from workbench.plots.panels import series_panels as series

_BACKTEST = ("step", "column", "actual", "forecast", "baseline")
_HISTORY = ("label", "method", "iteration", "seconds", "log_likelihood")


def candidates(*fits: oom.Fit) -> go.Figure:
    """Each method's best held-out description accuracy at each dimension that it tried.

    Parameters
    ----------
    *fits : oom.Fit
        One or more results of `oom.fit`. They are comparable if they had the same data.
        A method of your own gets a colour of its own.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> symbols = oom.probability_clock().sample(2_000)
    >>> figure = candidates(oom.fit(symbols, method="spectral", m=[2, 3]))
    >>> figure.data[-1].name
    'Spectral'
    """
    _check_all(fits, oom.Fit, "one or more results of oom.fit")
    tried = pd.concat([fit.candidates for fit in fits], ignore_index=True)
    drawn = sequences.accuracy(dict(list(tried.groupby("method", sort=False))))
    about = "Each method's best accuracy on held-out data, at each dimension that it tried."
    return standalone(drawn, about).update_yaxes(title_text="held-out description accuracy")


def backtest(table: pd.DataFrame, *, channel: Hashable = 0) -> go.Figure:
    """The error of a backtest's forecasts against how far ahead they were, beside the baseline's.

    Parameters
    ----------
    table : DataFrame
        A result of `lds.backtest`.
    channel : label or int
        A column's name, or else its position.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> table = lds.backtest(lds.LDS(0.9, 1, 1, 1).sample(400), 10, origins=3, n_x=1)
    >>> [curve.name for curve in backtest(table).data]
    ['repeat the last value', 'forecast']
    """
    if not (isinstance(table, pd.DataFrame) and len(table) and {*_BACKTEST} <= {*table}):
        raise wrong_kind("a result of lds.backtest", table)
    names = tuple(table["column"].unique().tolist())
    name = names[position(channel, names, len(names))]
    about = "The error of the forecasts and of the baseline, against how far ahead they were."
    figure = standalone(series.backtest(table[table["column"] == name]), about)
    return figure.update_layout(legend_title_text=theme.literal(name) * isinstance(name, str))


def convergence(*fits: lds.Fit) -> go.Figure:
    """The exact log-likelihood against iteration, wherever it was checked.

    Parameters
    ----------
    *fits : lds.Fit
        One or more results of `lds.fit`. They are comparable if they had the same data.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    _check_all(fits, lds.Fit, "one or more results of lds.fit")
    traces = []
    methods = [fit.method for fit in fits]
    for i, (fit, method) in enumerate(zip(fits, methods, strict=True)):
        scores = fit.history.set_index("iteration")["log_likelihood"].dropna()
        (trace,) = series.convergence(scores.to_dict(), method)["data"]
        trace["name"] += f", N<sub>x</sub> = {fit.model.n_x}"
        trace["marker"]["color"] = tone = theme.colours(methods)[method]
        trace["line"] |= {"color": tone, "dash": theme.DASHES[i % len(theme.DASHES)]}
        traces.append(trace)
    drawn = theme.figure(traces, theme.axis("iteration"), theme.axis("log-likelihood"))
    return standalone(drawn, "How the log-likelihood changed from iteration to iteration.")


def singular_values(result: lds.Fit | oom.Candidate) -> go.Figure:
    """The singular values of the matrix that relates past to future, with those kept marked.

    Parameters
    ----------
    result : lds.Fit or oom.Candidate
        A result of `lds.fit`, or a candidate that `oom.iterate` yields.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    if isinstance(result, lds.Fit):
        kept, symbol, title = (
            (result.model.anatomy or result.model).n_x,
            "N<sub>x</sub>",
            "canonical correlation",
        )
    elif isinstance(result, oom.Candidate):
        kept, symbol, title = result.m, "m", "singular value"
    else:
        raise wrong_kind("a result of lds.fit, or a candidate from oom.iterate", result)
    if result.singular_values is None or not len(result.singular_values):
        raise ValueError(
            "This result has no singular values. Learn an OOM, or an LDS with init='subspace'."
        )
    about = f"The {title}s in order of size, of which the model keeps {kept}."
    figure = standalone(order.singular_values(result.singular_values, kept, symbol), about, 300)
    return figure.update_traces(marker_size=9, showlegend=True).update_yaxes(title_text=title)


def race_curves(result: lds.Race | pd.DataFrame, *, against: str = "seconds") -> go.Figure:
    """The exact log-likelihood a row of each lane in a race, your own included.

    Parameters
    ----------
    result : lds.Race or DataFrame
        A race, its ``history``, or one race's rows from `experiments.races`.
    against : {"seconds", "iteration"}
        The horizontal axis, which is logarithmic.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> race = lds.Race(lds.oscillators(2, 1).sample(300), n_x=2, k_lims=[20])
    >>> _ = list(race.step())
    >>> [curve.name for curve in race_curves(race).data[:3]]
    ['EM', 'SS-EM', 'ASOS 20']
    """
    against = one_of("against", against, ("seconds", "iteration"))
    history = result.history if isinstance(result, lds.Race) else result
    if not (isinstance(history, pd.DataFrame) and len(history) and {*_HISTORY} <= {*history}):
        raise wrong_kind("an lds.Race, or rows of its history", result)
    if history.duplicated(["label", "iteration"]).any():
        raise ValueError("These rows hold several races. Select one, by the column 'data'.")
    about = "How the log-likelihood of each lane changed during the race."
    return standalone(race.progress(history, against), about)


def _check_all(fits: tuple[object, ...], kind: type, wanted: str) -> None:
    if not fits:
        raise ValueError(f"This figure needs {wanted}.")
    for fit in fits:
        if not isinstance(fit, kind):
            raise wrong_kind(wanted, fit)
