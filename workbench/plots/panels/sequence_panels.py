"""Figures of the search for a model of symbols, and of the model found."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats
from workbench.plots import theme
from workbench.plots.shortening import shortened
from workbench.plots.theme import COMPARED, GREY, Figure, axis, dots, figure, line


def accuracy(
    tables: Mapping[str, pd.DataFrame],
    levels: Sequence[tuple[str, float, str]] = (),
    colours: Mapping[str, str] | None = None,
) -> Figure:
    """Each method's best DA at each m: held out, and dashed on the training part if known.

    ``levels`` holds the name, DA and colour of each model to compare them with.
    """
    traces, sizes, colours = [], [1, 2], colours or theme.colours(tables)
    for method, table in tables.items():
        m, scores = table["m"].to_numpy(), table["held_out_accuracy"].to_numpy()
        ranked = np.argsort(-scores, kind="stable")
        m, firsts = np.unique(m[ranked], return_index=True)
        best = ranked[firsts]
        label, tone = theme.name(method), colours[method]
        sizes += m.tolist()
        if "train_accuracy" in table:
            train = m, table["train_accuracy"].to_numpy()[best], f"{label}, training"
            traces.append(line(*train, tone, "dash", 1, showlegend=False, mode="lines+markers"))
            traces[-1]["marker"] |= {"symbol": "circle-open", "size": 4}
        held_out = line(m, scores[best], label, tone, meta=COMPARED)
        traces.append(held_out | {"mode": "lines+markers"})
    for label, level, tone in levels:
        traces.append(line([1, max(sizes)], [level] * 2, theme.literal(label), tone, "dot", 1.5))
    whole = {"tickvals": list(range(1, max(sizes) + 1))} if max(sizes) < 6 else {}
    return figure(traces, theme.log_axis("dimension m", sizes) | whole, axis("DA"))


def seconds(totals: Sequence[tuple[str, float, str]]) -> Figure:
    """A bar for each method, from its name, its seconds and its colour."""
    names, times, tones = zip(*totals, strict=True)
    return figure(
        [theme.bars(times, np.arange(len(times)), "seconds", list(tones), orientation="h")],
        axis("seconds", rangemode="tozero"),
        theme.labelled_axis(names, autorange="reversed"),
        showlegend=False,
    )


def descent(kappas: Floats) -> Figure:
    """κ₁ after each pass, as a share of the first."""
    label = f"{kappas[0]:.4g} at the start"
    shares = 100 * kappas / kappas[0]
    trace = line(np.arange(len(kappas)), shares, label, theme.colour("ec"))
    passes = axis("pass", dtick=max(1, len(kappas) // 4))
    steep = shares.min() < 10
    up = theme.log_axis("% of it", shares) if steep else axis("% of it", least=1)
    return figure([trace | {"mode": "lines+markers"}], passes, up)


def projected(trajectory: Floats, symbols: Sequence[Hashable]) -> pd.DataFrame:
    """The state after each of ``symbols``, on the states' two principal axes."""
    # A learned OOM's state can fly far out after a surprise, which would squash all the rest.
    distance = np.linalg.norm(trajectory - np.median(trajectory, axis=0), axis=1)
    usual = distance <= 2 * np.quantile(distance, 0.9)
    centred = trajectory[usual] - trajectory[usual].mean(axis=0)
    axes = np.linalg.svd(centred, full_matrices=False)[2][:2]
    x, y = np.pad(np.round(centred @ axes.T, 10) + 0.0, [(0, 0), (0, 2 - len(axes))]).T
    last = pd.Series(symbols, dtype=object)[usual].reset_index(drop=True)
    read = np.flatnonzero(usual) + 1
    return pd.DataFrame(
        {"symbols read": read, "last symbol": last, "first axis": x, "second axis": y}
    )


def states(table: pd.DataFrame) -> Figure:
    """The `projected` states. The three commonest last symbols each have a colour."""
    x, y = table[["first axis", "second axis"]].to_numpy().T
    codes, symbols = pd.factorize(table["last symbol"])
    labels = list(map(theme.visible, symbols))
    whole, short = np.array([*map(theme.literal, labels), "a missing symbol"]), shortened(labels)
    common = np.argsort(-np.bincount(codes + 1)[1:], kind="stable")[:3]
    groups = [(~np.isin(codes, common), "others", GREY)] + [
        (codes == code, theme.literal(short[code]), tone)
        for code, tone in zip(common, (theme.BLUE, theme.ORANGE, theme.GREEN), strict=False)
    ]
    hover = "after %{hovertext}<extra></extra>"
    traces = [
        dots(x[members], y[members], label, tone, size=4, opacity=0.6, showlegend=tone != GREY)
        | {"hovertext": whole[codes[members]].tolist(), "hovertemplate": hover}
        for members, label, tone in groups
        if members.any()
    ]
    return figure(traces, axis("first axis", nticks=4), axis("second axis", nticks=4))
