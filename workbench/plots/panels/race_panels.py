"""Figures of a race between EM, SS-EM and ASOS."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench.lds.race.lanes import Lane
from workbench.plots import theme
from workbench.plots.panels.series_panels import PER_ROW
from workbench.plots.theme import COMPARED, GREY, Figure, axis, figure, line, log_axis

# ASOS keeps its colour, and its lanes differ in their dashes. The longest k_lim is solid.
_DASHES = ("solid", "dash", "dashdot", "longdash")


def label(lane: Lane) -> str:
    return f"ASOS {lane.k_lim}" if lane.k_lim else lane.label


def progress(
    lanes: Sequence[Lane], against: str, truth: float | None = None, gap: bool = False
) -> Figure:
    """Exact scores against "seconds" or "iteration". With ``gap``, the shortfall from the best."""
    tables = [np.array(lane.scores) for lane in lanes]
    start, best = tables[0][0, 2], max(table[:, 2].max() for table in tables)
    column = 1 if against == "seconds" else 0
    traces = []
    for i, (lane, table) in enumerate(zip(lanes, tables, strict=True)):
        dash = _DASHES[(len(lanes) - 1 - i) % len(_DASHES)] if lane.k_lim else "solid"
        # Against iteration the curves coincide, so the earlier ones are wider.
        width = 2 if column else {"em": 6, "steady-state": 4}.get(lane.method, 2)
        y = best - table[1:, 2] + 1e-6 if gap else table[1:, 2]
        trace = line(table[1:, column], y, label(lane), theme.colour(lane.method), dash, width)
        trace["marker"]["size"] = 2 * width + 2
        trace["mode"] = "lines+markers" if len(table) < 6 else "lines"
        traces.append(trace | {"showlegend": True} | ({} if gap else {"meta": COMPARED}))
    x = np.concatenate([trace["x"] for trace in traces])
    ends = [x.min() / 1.3, x.max() * 1.3] if x.size else [0.01 if column else 1.0, 1.0]
    if not column:
        # A shorter axis would have ticks between whole iterations.
        ends[1] = max(ends[1], 10)
    across = log_axis("compute time, seconds" if column else "iteration", ends)
    if gap:
        return figure(
            traces, across, log_axis("nats a row below the best", *(t["y"] for t in traces))
        )
    if truth is not None:
        traces.append(line(ends, [truth] * 2, "true model", GREY, "dash", 1))
    # First steps differ only by rounding, so they need the start to give the axis a scale.
    if max(map(len, tables)) < 3:
        traces.append(line(ends, [start] * 2, "start", GREY, "dot", 1))
    # A lane that diverges must not squash the others.
    floor = start - 0.05 * (best - start)
    diverged = min(table[:, 2].min() for table in tables) < floor < best
    span = {"range": [floor, best + 0.1 * (best - floor)]} if diverged else {}
    return figure(traces, across, axis(PER_ROW, **span))


def pace(lanes: Sequence[Lane]) -> Figure:
    """Seconds an iteration. For a first iteration still under way, from the part that is done."""
    done = np.array([lane.iteration + lane.progress for lane in lanes])
    times = np.array([lane.seconds for lane in lanes]) / np.where(done > 0, done, np.nan)
    texts = [f" {duration(each)}" if each > 0 else "" for each in times]
    tones = [theme.colour(lane.method) for lane in lanes]
    trace = theme.bars(times, np.arange(len(lanes)), "seconds", tones, orientation="h")
    trace |= {"text": texts, "textposition": "outside", "outsidetextfont": {"color": GREY}}
    known = times[times > 0] if (times > 0).any() else np.array([1e-3])
    ends = [known.min() / 4, known.max() * 40]
    return figure(
        [trace | {"cliponaxis": False}],
        log_axis("seconds", ends, range=np.log10(ends).tolist(), fixedrange=True),
        theme.labelled_axis(map(label, lanes), range=[len(lanes) - 0.5, -0.5]),
        showlegend=False,
    )


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def error(table: pd.DataFrame) -> Figure:
    errors, bound = table["error"].clip(lower=1e-17), table["bound"].where(table["bound"] > 1e-17)
    traces = [
        line(table["k_lim"], bound, "the bound's slope", GREY, "dash", 1.5),
        line(table["k_lim"], errors, "ASOS", theme.colour("asos"), mode="lines+markers"),
    ]
    return figure(traces, axis("longest lag, k_lim"), log_axis("relative error", errors, bound))


def cost(table: pd.DataFrame) -> Figure:
    traces = [
        line(rows["T"], rows["seconds"], theme.name(method), theme.colour(method))
        | {"mode": "lines+markers"}
        for method, rows in table.groupby("method", sort=False)
    ]
    return figure(traces, log_axis("rows T", table["T"]), log_axis("seconds", table["seconds"]))
