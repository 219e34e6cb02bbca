"""Public figures of a model's states: where they go along the data, and their diagram."""

from typing import Any

import plotly.graph_objects as go

from workbench import oom
from workbench.oom.symbols import MISSING, encode_one
from workbench.plots._page import standalone, wrong_kind
from workbench.plots.panels import belief_panels as beliefs
from workbench.plots.panels import sequence_panels as sequences
from workbench.plots.panels.diagram import MOST_STATES, Diagram

_OfSymbols = oom.OOM | oom.HMM | oom.TransitionHMM | oom.MarkovChain
# The symbols whose states are shown: alone, and over the truth, where each pixel is drawn once.
_ALONE, _OVERLAID = 5_000, 200_000


def states(model: Any, data: Any, *, truth: Any = None) -> go.Figure:
    """The model's state at each point of the data, over the true states if they are known.

    The colour is the symbol just read. Far outliers are left out.

    Parameters
    ----------
    model : OOM, HMM, TransitionHMM or MarkovChain
    data : str, list or array
        One sequence. The first 5,000 states are shown, on their two principal axes.
    truth : OOM, HMM, TransitionHMM or MarkovChain, optional
        The process behind the data. Its first 200,000 states are drawn in grey, in a polygon with
        a corner for each of its dimensions. The model's are mapped onto them by a regression, so
        the two may differ in basis and in dimension.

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
    raise wrong_kind("an OOM or an HMM, such as a fit's .model", model)


def _symbol_states(model: _OfSymbols, data: Any, truth: Any) -> go.Figure:
    codes = encode_one(data, model.alphabet)[: _ALONE if truth is None else _OVERLAID]
    if not len(codes):
        raise ValueError("The sequence is empty. Give at least one symbol.")
    symbols = [None if code == MISSING else model.alphabet[code] for code in codes]
    own = beliefs.as_oom(model)
    if truth is None:
        drawn = sequences.states(sequences.projected(own.states(symbols)[1:], symbols))
        figure = standalone(drawn, height=380)
        figure.update_layout(legend_title_text="last symbol").update_traces(marker_size=8)
        return figure.update_yaxes(scaleanchor="x")
    if not isinstance(truth, _OfSymbols):
        raise wrong_kind("an OOM or an HMM as its truth", truth)
    cloud = beliefs.overlay(own, beliefs.as_oom(truth), symbols)
    figure = standalone(cloud.figure(strong=truth is not model), height=480)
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
    return standalone(Diagram(model, names).figure(), height=460)
