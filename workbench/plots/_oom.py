"""Public figures of a model along a sequence, and of orthogonal search."""

from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from workbench import oom
from workbench.oom.core.process import Process
from workbench.oom.ec.landscape import Landscape
from workbench.oom.symbols import decode, encode
from workbench.plots._page import standalone, wrong_kind
from workbench.plots.panels import search_panels as search
from workbench.plots.panels import timeline_panels
from workbench.plots.theme import BLUE

_REACH = 50


def timeline(model: Process, sequence: Any) -> go.Figure:
    """Where a sequence surprises the model and, for an HMM, its likeliest hidden states.

    A long sequence is averaged over 400 equal stretches.

    Parameters
    ----------
    model : OOM, HMM, TransitionHMM or MarkovChain
    sequence : str, list or array; or a list of lists
        Several sequences are drawn end to end.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> model = oom.random_hmm(2, "ab")
    >>> [trace.name for trace in timeline(model, model.sample(100)).data]
    ['surprise', 'state']
    """
    if not isinstance(model, Process):
        raise wrong_kind("a model of symbols, such as a fit's .model", model)
    coded = encode(sequence, model.alphabet)
    if not len(coded.codes):
        raise ValueError("The sequence is empty. Give at least one symbol.")
    parts = [decode(coded.codes[a:b], model.alphabet) for a, b in pairwise(coded.bounds)]
    drawn = timeline_panels.figure_of(timeline_panels.along(model, parts), BLUE)
    return standalone(drawn, "How much the model is surprised, along the sequence.")


def search_paths(objective: oom.Objective, *, start: ArrayLike) -> go.Figure:
    """The paths of orthogonal search and gradient descent on a contour map. Paler is lower.

    Parameters
    ----------
    objective : Objective
        In two dimensions, such as `oom.toy_objective`.
    start : (2,) array_like
        A point off the ridge.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    if not isinstance(objective, oom.Objective):
        raise wrong_kind("an Objective, such as oom.toy_objective()", objective)
    if len(objective.r) != 2:
        raise ValueError(f"A map needs an objective of 2 dimensions, not {len(objective.r)}.")
    paths = {
        "os": list(oom.orthogonal_search(objective, start=start, half_steps=True)),
        "gd": list(oom.gradient_descent(objective, start=start)),
    }
    land = Landscape(objective, _REACH)
    points = np.array([step.point for steps in paths.values() for step in steps])
    low = np.minimum(land.window[:, 0], points.min(axis=0) - 0.5)
    high = np.maximum(land.window[:, 1], points.max(axis=0) + 0.5)
    land.window = np.column_stack([low, high])
    about = "The paths of two searches from one start, on a contour map of the objective."
    figure = standalone(search.contour_map(land, paths), about, height=520)
    # Equal scales, so that the moves look as orthogonal as they are.
    return figure.update_xaxes(constrain="domain").update_yaxes(constrain="domain", scaleanchor="x")
