"""Figures of how one output of an LDS answers its inputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats
from workbench.lds import LDS
from workbench.plots import theme
from workbench.plots.panels.series_panels import cycles, frequencies, thinned
from workbench.plots.shortening import shortened
from workbench.plots.theme import BLUE, COMPARED, GREY, Figure, Trace, axis, figure

_LONGEST = 2_000


def settling_steps(model: LDS) -> int:
    """Enough rows to see every step response come within 2% of its end, and a little more."""
    radius = np.abs(np.linalg.eigvals(model.A)).max()
    if radius > 1.001:
        # A response that grows is followed until it has grown about twentyfold.
        return int(np.clip(3 / np.log(radius), 5, _LONGEST))
    response = model.step_response(_LONGEST)
    far = np.abs(response - response[-1]) > 0.02 * np.abs(response).max(axis=0)
    return int(np.clip(1.3 * np.flatnonzero(far.any(axis=(1, 2))).max(initial=0), 20, _LONGEST))


def simulation(data: Floats, simulated: Floats, first: int, label: str) -> Figure:
    """By row number, from ``first``."""
    own = thinned(simulated, label, BLUE, 2, first) | {"meta": COMPARED}
    return figure([thinned(data, "data", GREY, 1.2, first), own], axis(), axis())


def curves(x: Any, columns: Floats, names: Sequence[str], **options: Any) -> list[Trace]:
    """A line for each input, which has the same look in every figure."""
    traces = []
    for i, (name, label) in enumerate(zip(names, shortened(names, 28), strict=True)):
        turn, place = divmod(i, len(theme.PALETTE))
        look = theme.PALETTE[place], theme.DASHES[turn % len(theme.DASHES)]
        hover = {"hovertext": theme.literal(name), "showlegend": True, "legendgroup": str(i)}
        traces.append(theme.line(x, columns[:, i], theme.literal(label), *look) | hover | options)
    return traces


def steps(response: Floats, names: Sequence[str], dt: float = 1, unit: str = "rows") -> Figure:
    """``response`` has a column for each input."""
    traces = curves(dt * np.arange(len(response)), response, names, meta=COMPARED)
    return figure(traces, axis(f"{theme.literal(unit)} after the step"), axis("change"))


def transfer(model: LDS, channel: int) -> pd.DataFrame:
    """One output's complex gain from each input, from below the slowest mode upwards."""
    slowest = np.abs(1 - np.linalg.eigvals(model.A)).min() / (2 * np.pi)
    grid = np.geomspace(np.clip(slowest / 10, 1e-6, 1e-3), 0.5, 300)
    at = frequencies(model, grid)
    response = model.frequency_response(at[at >= grid[0]])
    return response.iloc[:, channel * model.n_u : (channel + 1) * model.n_u]


def gain(response: pd.DataFrame, names: Sequence[str], dt: float = 1, unit: str = "rows") -> Figure:
    x, sizes = response.index / dt, np.abs(response.to_numpy())
    traces = curves(x, sizes, names, meta=COMPARED)
    return figure(traces, theme.log_axis(cycles(unit), x), theme.log_axis("gain", sizes))
