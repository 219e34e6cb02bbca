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


def settling_steps(model: LDS, channel: int) -> int:
    """Enough rows to see an output's step responses rise and settle, and a little more.

    They have settled at row n if they hardly move in as many rows again. So a slow creep, which
    a mode near 1 adds, does not stretch the figure until the rise is lost in it.
    """
    radius = np.abs(np.linalg.eigvals(model.A)).max()
    # A response that grows is followed until it has grown about twentyfold.
    longest = int(np.clip(3 / np.log(radius), 5, _LONGEST)) if radius > 1.001 else _LONGEST
    response = model.step_response(longest)[:, channel]
    reached = np.maximum.accumulate(np.abs(response).max(axis=1))
    for n in np.unique(np.geomspace(1, longest / 2, 100).astype(int)).tolist():
        moves = np.abs(response[n : 2 * n + 10] - response[n]).max()
        # In a dead time nothing moves either, but the rise is still to come.
        if moves <= 0.03 * reached[n] and reached[n] >= 0.1 * reached[-1]:
            return max(int(1.5 * n), 20)
    return longest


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
