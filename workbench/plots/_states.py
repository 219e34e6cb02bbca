"""Public figures of a model's states: where they go along the data, and their diagram."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from workbench import lds, oom
from workbench.lds.inference.alignment import regression
from workbench.lds.observations import as_series
from workbench.lds.validation import real_array
from workbench.oom.symbols import MISSING, encode_one
from workbench.plots import dating
from workbench.plots._page import standalone, wrong_kind
from workbench.plots.panels import belief_panels as beliefs
from workbench.plots.panels import sequence_panels as sequences
from workbench.plots.panels import system_panels
from workbench.plots.panels.diagram import MOST_STATES, Diagram

_OfSymbols = oom.OOM | oom.HMM | oom.TransitionHMM | oom.MarkovChain
# The symbols whose states are shown: alone, and over the truth, where each pixel is drawn once.
_ALONE, _OVERLAID = 5_000, 200_000
# Of an LDS, the rows and the states that are shown.
_ROWS, _STACKED = 300, 6


def states(model: Any, data: Any, *, truth: Any = None, inputs: Any = None) -> go.Figure:
    """The model's state at each point of the data, over the true states if they are known.

    For symbols, the colour is the symbol just read, and far outliers are left out. For an LDS,
    up to six smoothed states are drawn along the first 300 rows.

    Parameters
    ----------
    model : OOM, HMM, TransitionHMM, MarkovChain or LDS
    data : str, list, array or DataFrame
        One sequence or series. Of symbols, the first 5,000 states are shown, on their two
        principal axes.
    truth : model or (T, N_x) array, optional
        The process behind the data, whose states are drawn in grey. The model's are mapped onto
        them by a regression, so the two may differ in basis and in dimension. Of symbols, 200,000
        are drawn, in a polygon with a corner for each dimension. For an LDS, it may also be the
        true states themselves, from ``sample(n, states=True)``.
    inputs : array, DataFrame or list of names, optional
        Those of a driven LDS.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> mess3 = oom.mess3()
    >>> fractal = states(mess3, mess3.sample(5000), truth=mess3)
    """
    if isinstance(model, _OfSymbols):
        return _symbol_states(model, data, truth)
    if isinstance(model, lds.LDS):
        return _series_states(model, data, truth, inputs)
    raise wrong_kind("an OOM, an HMM or an LDS, such as a fit's .model", model)


def _series_states(model: lds.LDS, data: Any, truth: Any, inputs: Any) -> go.Figure:
    series = as_series(data, inputs)
    if series.several:
        raise ValueError("A figure shows one series. Pass one of the list, such as y[0].")
    smoothed = pd.DataFrame(model.smooth(series).mean)
    own, true = smoothed.to_numpy(), None
    if truth is not None:
        given = truth.smooth(series).mean if isinstance(truth, lds.LDS) else truth
        if np.shape(given)[:1] != (len(own),) or np.ndim(given) > 2:
            raise ValueError(f"truth must be an LDS, or its states in each of {len(own):,} rows.")
        true = real_array("truth", given).reshape(len(own), -1)
        M, shift = regression(own, true)
        own, true = own @ M.T + shift, true[:_ROWS, :_STACKED]
    drawn = system_panels.stacked_states(own[:_ROWS, :_STACKED], true)
    drawn = dating.dated(drawn, smoothed.index, "state")
    drawn["layout"]["yaxis"]["title"]["text"] = "x₁"
    about = "The model's smoothed states along the series, one above the other."
    return standalone(drawn, about, height=140 + 100 * min(own.shape[1], _STACKED))


def _symbol_states(model: _OfSymbols, data: Any, truth: Any) -> go.Figure:
    codes = encode_one(data, model.alphabet)[: _ALONE if truth is None else _OVERLAID]
    if not len(codes):
        raise ValueError("The sequence is empty. Give at least one symbol.")
    symbols = [None if code == MISSING else model.alphabet[code] for code in codes]
    own = beliefs.as_oom(model)
    if truth is None:
        drawn = sequences.states(sequences.projected(own.states(symbols)[1:], symbols))
        about = "The model's state after each symbol, as a point that is coloured by that symbol."
        figure = standalone(drawn, about, height=380)
        figure.update_layout(legend_title_text="last symbol").update_traces(marker_size=8)
        return figure.update_yaxes(scaleanchor="x")
    if not isinstance(truth, _OfSymbols):
        raise wrong_kind("an OOM or an HMM as its truth", truth)
    cloud = beliefs.overlay(own, beliefs.as_oom(truth), symbols)
    about = "The model's state after each symbol, as a point over the true states."
    figure = standalone(cloud.figure(strong=truth is not model), about, height=480)
    return figure.update_layout(legend_itemsizing="constant")


def diagram(model: _OfSymbols) -> go.Figure:
    """The state diagram: an arrow for each move, coloured by its symbol and as wide as its chance.

    An `oom.HMM` emits from its states, so its arrows are grey, and a ring on each state shows
    what it emits. An OOM's arrows are the entries of its operators, and hollow if negative. The
    heaviest arrows are labelled, and the pointer shows the rest.

    Parameters
    ----------
    model : OOM, HMM, TransitionHMM or MarkovChain
        Of at most 12 states. A chain's states are its contexts.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    if not isinstance(model, _OfSymbols):
        raise wrong_kind("an OOM, an HMM or a Markov chain, such as a fit's .model", model)
    names = None
    if isinstance(model, oom.MarkovChain):
        letters = [*beliefs.symbol_names(model.alphabet), "^", ""]
        contexts = model.contexts[model._reachable()]
        names, model = ["".join(letters[a] for a in row) or "∅" for row in contexts], model.to_oom()
    if model.m > MOST_STATES:
        raise ValueError(f"A diagram can show {MOST_STATES} states, and this model has {model.m}.")
    about = f"A diagram of {model.m} states, with an arrow for each move between them."
    return standalone(Diagram(model, names).figure(), about, height=460)
