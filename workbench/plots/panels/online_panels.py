"""Figures of an online learner in mid-stream."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from workbench._common.arrays import Floats
from workbench.plots import theme
from workbench.plots.theme import COMPARED, GREY, Figure, axis, dots, figure, labelled_axis, line
from workbench.plots.thinning import peaks

# Texts for the futures, and for the pasts.
Sides = tuple[Sequence[str], Sequence[str]]

_EC = theme.colour("ec")
_SIGNED = [[0, theme.RED], [0.5, theme.faded(GREY, 0.12)], [1, theme.BLUE]]


def counts(V: Floats, words: Sides, labels: Sides, grown: tuple[int, int] | None) -> Figure:
    """V's entries, with a frame round the cell at ``grown``, a row and a column.

    The axes show ``labels``, and the hover text the whole ``words``.
    """
    futures, pasts = (list(map(theme.literal, side)) for side in words)
    scale = [[0, theme.faded(GREY, 0.12)], [0.15, theme.faded(_EC, 0.4)], [1, _EC]]
    cells = theme.heatmap(np.arange(len(pasts)), np.arange(len(futures)), V, "V", scale, zmin=0)
    cells["text"] = [[f"past: {past}<br>future: {future}" for past in pasts] for future in futures]
    cells["hovertemplate"] = "%{text}<br>count: %{z:.4g}<extra></extra>"
    traces = [cells]
    if grown is not None:
        row, column = grown
        x, y = column + np.array([-1, 1, 1, -1, -1]) / 2, row + np.array([-1, -1, 1, 1, -1]) / 2
        traces.append(line(x, y, "just grew", theme.ORANGE, width=2.5, hoverinfo="skip"))
    x = labelled_axis(labels[1], "past", range=[-0.6, len(pasts) - 0.4])
    y = labelled_axis(labels[0], "future", range=[len(futures) - 0.4, -0.6])
    y["ticktext"] = list(map(theme.literal, labels[0]))
    return figure(traces, x, y, showlegend=False)


def operators(tau: Floats, labels: Sequence[Hashable]) -> Figure:
    """The m × m operators side by side, with an empty column between them."""
    n, m, _ = tau.shape
    joined = np.concatenate([tau, np.full((n, m, 1), np.nan)], axis=2)
    z = np.hstack(list(joined))[:, :-1]
    reach = max(float(np.abs(tau).max()), 1e-12)
    cells = theme.heatmap(np.arange(z.shape[1]), np.arange(m), z, "τ", _SIGNED)
    cells |= {"zmin": -reach, "zmax": reach, "hoverongaps": False, "showscale": True}
    cells |= {"colorbar": {"thickness": 7, "outlinewidth": 0, "xpad": 3, "ypad": 0, "nticks": 5}}
    cells |= {"hovertemplate": "%{z:.4f}<extra></extra>"}
    x = labelled_axis(map(theme.visible, labels), "τ of each symbol", showline=False, ticks="")
    x["tickvals"] = [(m + 1) * a + (m - 1) / 2 for a in range(n)]
    y = {"visible": False, "autorange": "reversed", "scaleanchor": "x", "fixedrange": True}
    margin = {"l": 2, "r": 40, "t": 8, "b": 34}
    return figure([cells], x, y, showlegend=False, margin=margin)


def next_symbol(
    labels: Sequence[Hashable],
    learned: Floats,
    other: tuple[str, Floats] | None,
    method: str = "ec",
    most: int = 10,
) -> Figure:
    """The next symbol's distribution, beside a named other. Past ``most``, the likeliest show."""
    weight = learned if other is None else learned + other[1]
    shown = np.arange(len(labels)) if len(labels) <= most else np.argsort(-weight)[:most]
    x = np.arange(len(shown))
    traces = [theme.bars(x, learned[shown], "learned", theme.colour(method))]
    if other is not None:
        traces.append(theme.bars(x, other[1][shown], other[0], GREY))
    texts = [theme.visible(labels[i]) for i in shown]
    for trace in traces:
        trace["hovertext"] = list(map(theme.literal, texts))
        trace["hovertemplate"] = "%{hovertext}: %{y:.4f}"
    names = labelled_axis(texts, "next symbol")
    span = {"range": [0, 1]} if len(labels) <= 10 else {}
    return figure(traces, names, axis("probability", fixedrange=True, **span))


def conditioning(earlier: int, kappa: Floats, threshold: Floats, peak: Floats) -> Figure:
    """κ₁ after each symbol but the ``earlier`` ones. ``peak`` is the κ₁ that set off CbC, or 0."""
    t, steps = peaks(kappa, 500), peaks(threshold, 100)
    read = earlier + 1
    runs = np.flatnonzero(peak)[-400:]
    return figure(
        [
            line(steps + read, threshold[steps], "κ", theme.RED, "dash", 1.2),
            line(steps + read, threshold[steps] / 2, "κ′", theme.GREEN, "dash", 1.2),
            line(t + read, kappa[t], "κ₁", _EC, meta=COMPARED),
            dots(runs + read, peak[runs], "CbC run", theme.ORANGE, "triangle-down"),
        ],
        _read_axis(earlier, earlier + len(kappa)),
        theme.log_axis("κ₁", kappa[t], threshold[steps], threshold[steps] / 2, peak[runs]),
    )


def accuracy(earlier: int, t: Floats, learned: Floats, source: Floats | None) -> Figure:
    traces = [line(t, learned, "learned", _EC, meta=COMPARED)]
    traces[0]["mode"] = "lines+markers" if len(t) < 8 else "lines"
    if source is not None:
        traces.insert(0, line(t, source, "the source's own", GREY, "dash", 1.5))
    return figure(traces, _read_axis(earlier, t[-1]), axis("DA", zeroline=True, zerolinecolor=GREY))


def _read_axis(first: float, last: float) -> dict[str, Any]:
    """The count of symbols, over at least ten of them so that its ticks are whole numbers."""
    return axis("symbols read", range=[first, first + 1.02 * max(last - first, 10)])
