"""Figures of a race between EM, SS-EM and ASOS."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench.lds.race.lanes import Lane
from workbench.plots import theme
from workbench.plots.panels.series_panels import PER_ROW
from workbench.plots.theme import COMPARED, GREY, Figure, axis, figure, line, log_axis

# The shades of ASOS's lanes, from the last to the first.
_SHADES = (theme.BLUE, theme.SKY, theme.VIOLET, theme.PINK)


def short(label: str) -> str:
    """A lane's label, with "ASOS 20" for "ASOS, k_lim = 20"."""
    return label.replace(", k_lim =", "")


def looks(methods: Sequence[str]) -> list[tuple[str, str]]:
    """The colour and the dashes of each lane. Those of ASOS differ in both."""
    tones = theme.colours(methods)
    later = [methods[i + 1 :].count(method) for i, method in enumerate(methods)]
    return [
        (_SHADES[n % len(_SHADES)] if n else tones[method], theme.DASHES[n % len(theme.DASHES)])
        for method, n in zip(methods, later, strict=True)
    ]


def progress(
    history: pd.DataFrame, against: str, truth: tuple[str, float] | None = None, gap: bool = False
) -> Figure:
    """Exact scores against "seconds" or "iteration". With ``gap``, the shortfall from the best."""
    scores, timed = history["log_likelihood"], against == "seconds"
    start, best = scores.iloc[0], scores.max()
    lanes = dict(list(history.groupby("label", sort=False)))
    methods = [rows["method"].iloc[0] for rows in lanes.values()]
    traces = []
    for (label, rows), method, look in zip(lanes.items(), methods, looks(methods), strict=True):
        # Against iteration the curves coincide, so the earlier ones are wider.
        width = 2 if timed else {"em": 6, "steady-state": 4}.get(method, 2)
        x, y = rows[against].to_numpy()[1:], rows["log_likelihood"].to_numpy()[1:]
        trace = line(x, best - y + 1e-6 if gap else y, theme.literal(short(label)), *look, width)
        trace["marker"]["size"] = 2 * width + 2
        trace["mode"] = "lines+markers" if len(x) < 5 else "lines"
        traces.append(trace | {"showlegend": True} | ({} if gap else {"meta": COMPARED}))
    # The axis of iterations spans a decade at least, so that its ticks are whole numbers.
    x = np.concatenate([trace["x"] for trace in traces] + [[] if timed else [1, 8]])
    ends = [x.min() / 1.3, x.max() * 1.3] if x.size else [0.01, 1.0]
    title = "compute time, seconds" if timed else "iteration"
    across = log_axis(title, ends, autorangeoptions={"include": ends})
    if gap:
        below = log_axis("nats a row below the best", *(trace["y"] for trace in traces))
        return figure(traces, across, below)
    if truth is not None:
        traces.append(line(ends, [truth[1]] * 2, theme.literal(truth[0]), GREY, "dash", 1))
    # First steps differ only by rounding, so they need the start to give the axis a scale.
    if history["iteration"].max() < 2:
        traces.append(line(ends, [start] * 2, "start", GREY, "dot", 1))
    # A lane that diverges must not squash the others.
    floor = start - 0.05 * (best - start)
    top = best if truth is None else max(best, truth[1])
    span = {"range": [floor, top + 0.1 * (top - floor)]} if scores.min() < floor < best else {}
    return figure(traces, across, axis(PER_ROW, **span))


def pace(lanes: Sequence[Lane]) -> Figure:
    """Seconds an iteration. For a first iteration still under way, from the part that is done."""
    done = np.array([lane.iteration + lane.progress for lane in lanes])
    times = np.array([lane.seconds for lane in lanes]) / np.where(done > 0, done, np.nan)
    texts = [f" {duration(each)}" if each > 0 else "" for each in times]
    tones = [tone for tone, _ in looks([lane.method for lane in lanes])]
    trace = theme.bars(times, np.arange(len(lanes)), "seconds", tones, orientation="h")
    trace |= {"text": texts, "textposition": "outside", "outsidetextfont": {"color": GREY}}
    known = times[times > 0] if (times > 0).any() else np.array([1e-3])
    ends = [known.min() / 4, known.max() * 40]
    return figure(
        [trace | {"cliponaxis": False}],
        log_axis("seconds", ends, range=np.log10(ends).tolist(), fixedrange=True),
        theme.labelled_axis([short(lane.label) for lane in lanes], range=[len(lanes) - 0.5, -0.5]),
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
