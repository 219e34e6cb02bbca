"""The running surprise of a stream of either kind, and where it stands out."""

from collections.abc import Sequence

import numpy as np

from workbench._common import alarms
from workbench._common.arrays import Floats
from workbench.plots import theme
from workbench.plots.dating import ROW
from workbench.plots.theme import COMPARED, GREY, RED, Figure, axis, dots, figure, line
from workbench.plots.thinning import peaks

TITLE = "Running surprise"
HINT = alarms.RULE


def running_surprise(
    judged: alarms.Alarms,
    noun: str,
    tone: str = theme.BLUE,
    earlier: int = 0,
    changes: Sequence[int] = (),
) -> Figure:
    """``judged`` covers the items after the ``earlier`` ones, which ``noun`` names in the plural.

    ``changes`` are the counts of items after which the source is known to have changed.
    """
    running, limit, marked = judged
    t, steps, starts = peaks(running, 600), peaks(limit, 200), judged.starts[-200:]
    read, last = earlier + 1, earlier + len(running)
    low, high = _span(running, limit)
    at = np.flatnonzero(marked)
    at = at[peaks(running[at], 400)]
    traces = [
        line(steps + read, limit[steps], "limit", GREY, "dash", 1.2, hoverinfo="skip"),
        line(t + read, running[t], "surprise", tone, width=1.6, meta=COMPARED),
        dots(at + read, np.minimum(running[at], high), "stands out", RED, size=4, showlegend=False),
        dots(starts + read, np.full(len(starts), high), "stands out", RED, "triangle-down", 9),
    ]
    # A mark is drawn no higher than the top, so only the curve tells its value.
    traces[1]["hovertemplate"] = ROW + ": %{y:.4g} nats<extra></extra>"
    traces[2]["hoverinfo"] = "skip"
    traces[3]["hovertemplate"] = f"stands out from {ROW}<extra></extra>"
    if passed := [change for change in changes if change <= last]:
        x, y = np.repeat(passed, 3), np.tile([low, high, np.nan], len(passed))
        traces.insert(0, line(x, y, "true change", theme.GREEN, "dot", 1.5))
    room = 0.07 * (high - low)
    return figure(
        traces,
        axis(f"{noun} read", range=[earlier, earlier + 1.02 * max(len(running), 10)]),
        axis("nats", range=[low - room, high + room]),
    )


def _span(running: Floats, limit: Floats) -> tuple[float, float]:
    """The values on show. A wild one runs off the top, so that the rest can still be read."""
    if not np.isfinite(running).any():
        return 0.0, 1.0
    low, top = float(np.nanmin(running)), float(np.nanmax(running))
    if (judged := np.isfinite(limit)).any():
        top = float(max(running[judged].max(), limit[judged].max()))
        top = min(top, low + 6 * (float(np.nanmedian(limit)) - low))
    return low, max(top, low + 0.5)
