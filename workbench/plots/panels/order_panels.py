"""The singular values from which both families read a model's size."""

import numpy as np

from workbench._common.arrays import Floats
from workbench.plots import theme
from workbench.plots.theme import Figure, axis, dots, figure


def singular_values(values: Floats, kept: int, symbol: str, tone: str = theme.BLUE) -> Figure:
    """The first ``kept`` stand out. ``symbol`` is the size's name."""
    values = values[: max(2 * kept, 12)]
    values = values[values > 1e-12 * values.max(initial=0)]
    rank = np.arange(1, len(values) + 1)
    traces = [
        dots(rank[:kept], values[:kept], f"kept: {symbol} = {kept}", tone, size=6),
        dots(rank[kept:], values[kept:], "left out", theme.GREY, size=5, showlegend=False),
    ]
    return figure(traces, axis("rank"), theme.log_axis("", values))
