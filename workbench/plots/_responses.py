"""Public figures of how an LDS answers its inputs. Each shows one output."""

from collections.abc import Hashable

import numpy as np
import plotly.graph_objects as go

from workbench.lds import LDS
from workbench.plots import dating, theme
from workbench.plots._page import position, standalone, wrong_kind
from workbench.plots.panels import response_panels as responses


def step_response(model: LDS, steps: int | None = None, *, channel: Hashable = 0) -> go.Figure:
    """How an output changes after each input rises by 1 and stays there.

    Parameters
    ----------
    model : LDS
        One with inputs.
    steps : int, optional
        How many rows to follow it for. By default, until its responses have settled.
    channel : label or int
        An output's name, or else its position.

    Returns
    -------
    plotly.graph_objects.Figure
        A curve for each input.

    Examples
    --------
    >>> tank = LDS(A=0.5, C=1, Q=1, R=1, B=1, input_columns=["inflow"])
    >>> (curve,) = step_response(tank, 4).data
    >>> curve.name, curve.y.tolist()
    ('inflow', [0.0, 1.0, 1.5, 1.75])
    """
    j, name, inputs = _names(model, channel)
    response = model.step_response(responses.settling_steps(model, j) if steps is None else steps)
    about = f"How {name} changes after each input rises by 1 and stays there."
    figure = standalone(responses.steps(response[:, j], inputs), about)
    return figure.update_yaxes(title_text=dating.wrapped(f"change in {name}"))


def bode(model: LDS, *, channel: Hashable = 0) -> go.Figure:
    """The gain and the phase from each input to an output, against frequency.

    The gain is a ratio, on a logarithmic axis. The phase is in degrees, without jumps of 360.

    Parameters
    ----------
    model : LDS
        One with inputs.
    channel : label or int
        An output's name, or else its position.

    Returns
    -------
    plotly.graph_objects.Figure
        A curve of the gain for each input, and then one of the phase for each.
    """
    j, name, inputs = _names(model, channel)
    response = responses.transfer(model, j)
    drawn = responses.gain(response, inputs)
    phase = np.degrees(np.unwrap(np.angle(response.to_numpy()), axis=0))
    phases = responses.curves(response.index, phase, inputs, yaxis="y2", showlegend=False)
    across, up = drawn["layout"]["xaxis"], drawn["layout"]["yaxis"]
    across["anchor"], up["domain"] = "y2", [0.46, 1]
    up["title"]["text"] = dating.wrapped(f"gain to {name}")
    below = theme.axis("phase, degrees", domain=[0, 0.4], least=1)
    drawn = theme.figure(drawn["data"] + phases, across, up, yaxis2=below)
    return standalone(drawn, f"The gain and the phase from each input to {name}.", height=480)


def _names(model: LDS, channel: Hashable) -> tuple[int, str, list[str]]:
    """The output's place and name, and the inputs' names."""
    if not isinstance(model, LDS):
        raise wrong_kind("an LDS, such as a fit's .model", model)
    j = position(channel, model.columns or (), model.n_y)
    inputs = model.input_columns or (f"input {i}" for i in range(model.n_u))
    return j, model.columns[j] if model.columns else f"output {j}", list(inputs)
