"""A model's view of a sequence from start to end: its surprise, and an HMM's hidden states."""

from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from workbench.oom.symbols import MISSING, encode
from workbench.plots import theme
from workbench.plots.theme import Figure, axis, dots, figure, line

_POINTS = 400


def along(model: Any, sequences: list[list[Any]]) -> pd.DataFrame:
    """A row a symbol: sequence and position (from 1), symbol, surprise in nats, and state.

    The state is the Viterbi path's. Only an HMM that can emit the sequences has one.
    """
    coded, lengths = encode(sequences, model.alphabet, ends=model.ends), list(map(len, sequences))
    read = coded.codes < len(model.alphabet)
    logs = model._run(coded.codes, coded.bounds).log_chances[read]
    table = pd.DataFrame({"sequence": np.repeat(np.arange(len(lengths)) + 1, lengths)})
    table["position"] = np.arange(len(table)) + 1 - np.repeat(np.cumsum(lengths) - lengths, lengths)
    table["symbol"] = pd.Series(chain.from_iterable(sequences), dtype=object)
    missing = coded.codes[read] == MISSING
    table["surprise"] = np.where(missing, np.nan, 0.0 - np.minimum(logs, 0))
    if hasattr(model, "decode"):
        with suppress(ValueError):
            table["state"] = np.concatenate(model.decode(sequences))
    return table


def segments(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each run of one state: sequence, state, first and last position, and length."""
    run = (table["state"].diff().ne(0) | table["position"].eq(1)).cumsum()
    ends = {"first": ("position", "first"), "last": ("position", "last")}
    names = {name: (name, "first") for name in ("sequence", "state")}
    return table.groupby(run).agg(**names, **ends, length=("state", "size")).reset_index(drop=True)


def figure_of(table: pd.DataFrame, tone: str) -> Figure:
    """The surprise, and beneath it the states. A long sequence is averaged over equal stretches."""
    width = -(-len(table) // _POINTS)
    stretch, firsts = np.arange(len(table)) // width, np.arange(0, len(table), width)
    x = firsts + (width + 1) / 2
    several, symbols = table["sequence"].iloc[-1] > 1, table["symbol"].to_numpy()
    places = table[["sequence", "position"]].to_numpy()[firsts].tolist()
    where = [
        f"{f'sequence {sequence:,}, ' if several else ''}{'from ' * (width > 1)}"
        f"position {position:,}: {_spelled(symbols[first : first + width])}"
        for first, (sequence, position) in zip(firsts, places, strict=True)
    ]
    mean = table["surprise"].groupby(stretch).mean().to_numpy()
    ruled_out, finite = np.isinf(mean), np.where(np.isinf(mean), np.nan, mean)
    hover = {"hovertext": where, "hovertemplate": "%{hovertext}<br>%{y:.3f} nats<extra></extra>"}
    traces = [line(x, finite, "surprise", tone, width=1.2, showlegend=False) | hover]
    if ruled_out.any():
        top = np.full(ruled_out.sum(), np.nanmax(finite, initial=1))
        traces.append(dots(x[ruled_out], top, "probability 0", theme.RED, "x-thin"))
    across = axis("symbol, with the sequences end to end" if several else "position")
    across["range"] = [0.5, len(table) + 0.5]
    up, layout = axis("surprise", nticks=4), {}
    if "state" in table:
        m = int(table["state"].max()) + 1
        counts = np.bincount(table["state"] * len(x) + stretch, minlength=m * len(x)).reshape(m, -1)
        scale = [[0, theme.faded(theme.GREY, 0.1)], [1, tone]]
        cells = theme.heatmap(x, np.arange(m), counts / counts.sum(axis=0), "state", scale)
        hint = "state %{y}: %{z:.0%} of the time<extra></extra>"
        traces.append(cells | {"yaxis": "y2", "zmin": 0, "zmax": 1, "hovertemplate": hint})
        up["domain"], across["anchor"] = [0.48, 1], "y2"
        ticks = {"dtick": -(-m // 4), "showgrid": False, "fixedrange": True}
        layout = {"yaxis2": axis("state", domain=[0, 0.42], **ticks)}
    return figure(traces, across, up, showlegend=bool(ruled_out.any()), **layout)


def _spelled(symbols: Any) -> str:
    """A stretch's first symbols, each of them whole."""
    labels = ["·" if each is None else theme.visible(each) for each in symbols[:12]]
    joint, most = ("", 12) if max(map(len, labels)) == 1 else (" ", 2)
    return theme.literal(joint.join(labels[:most]) + " …" * (len(symbols) > most))
