"""Figures of an LDS beside its data. Each shows one channel.

Those along time are drawn by row number, and `dating.dated` then gives them the data's labels.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats, Ints
from workbench.lds import LDS
from workbench.lds.inference.periodogram import periodogram
from workbench.lds.resampling import Resampled
from workbench.plots import theme
from workbench.plots.theme import BLUE, COMPARED, GREY, Figure, Trace, axis, dots, figure, line
from workbench.plots.thinning import peaks

PER_ROW = "log-likelihood a row"

# Where a peak of the spectrum is sampled, in half-widths from its top.
_ACROSS_A_PEAK = np.array([0, 0.3, 0.6, 1, 1.5, 2.5, 4, 8, 16, 32, 64])
_GRID = np.arange(1, 257) / 512


def thinned(values: Floats, label: str, tone: str, width: float, first: int = 0) -> Trace:
    rows = peaks(values)
    trace = line(first + rows, values[rows], label, tone, width=width)
    # A line cannot show a value that has a gap on both sides.
    gaps = np.isnan(np.pad(trace["y"], 1, constant_values=np.nan))
    if (gaps[:-2] & ~gaps[1:-1] & gaps[2:]).any():
        trace |= {"mode": "lines+markers", "marker": {"color": tone, "size": 3}}
    return trace


def band(rows: Ints, low: Floats, high: Floats) -> Trace:
    """A 95% band. Each point of its outline knows both ends, for the hover text."""
    trace, ends = theme.shaded(rows, low, high, "95% band", BLUE), np.column_stack([low, high])
    if len(rows) == 1:
        trace["line"] = {"color": trace["fillcolor"], "width": 12}
    return trace | {"customdata": np.vstack([ends, ends[::-1]]), "hoveron": "points"}


def smoothed(data: Floats, fitted: Floats, first: int = 0) -> Figure:
    own = thinned(fitted, "smoothed fit", BLUE, 1.5 if len(data) <= 600 else 1, first)
    return figure([thinned(data, "data", GREY, 1, first), own], axis(), axis())


def forecast(
    data: Floats,
    known: int,
    mean: Floats,
    low: Floats,
    high: Floats,
    fitted: Floats | None = None,
    *,
    before: int | None = None,
) -> Figure:
    """The last ``before`` of the ``known`` rows, then the forecast over any later ``data``."""
    first, ahead = max(known - (before or max(2 * len(mean), 36)), 0), known + np.arange(len(mean))
    traces = [
        band(ahead, low, high),
        thinned(data[first : ahead[-1] + 1], "data", GREY, 1.2, first),
    ]
    if fitted is not None:
        traces.append(thinned(fitted[first:], "fit", BLUE, 1.2, first) | {"showlegend": False})
    hover = {"customdata": np.column_stack([low, high])}
    mode = {"mode": "lines+markers" if len(mean) <= 24 else "lines"}
    traces.append(line(ahead, mean, "forecast", BLUE, meta=COMPARED) | hover | mode)
    return figure(traces, axis(), axis())


def backtest(table: pd.DataFrame) -> Figure:
    """The root-mean-square error at each step, from one column's rows of `lds.backtest`.

    A few origins make a ragged curve, so a long horizon is pooled into at most 30 stretches.
    """
    steps = table["step"]
    stretch = (steps - 1) // -(-steps.max() // 30)
    squares = table[["baseline", "forecast"]].sub(table["actual"], axis=0) ** 2
    errors, ahead = squares.groupby(stretch).mean() ** 0.5, steps.groupby(stretch).mean()
    curves = (
        ("baseline", table.attrs.get("baseline", "baseline"), theme.ORANGE),
        ("forecast", "forecast", BLUE),
    )
    traces: list[Trace] = [
        line(ahead, errors[key], label, tone) | {"mode": "lines+markers"}
        for key, label, tone in curves
    ]
    plain, own = traces
    plain["line"] |= {"dash": "dash"}
    own["meta"] = COMPARED
    return figure(traces, axis("steps ahead"), axis("root-mean-square error", rangemode="tozero"))


def parts(components: pd.DataFrame, channel: int) -> dict[str, Floats]:
    """One channel of `Fit.components`, without the parts that its model lacks."""
    names = components.columns.unique(0)
    found = {name: components[[name]].to_numpy()[:, channel] for name in names}
    return {name: values for name, values in found.items() if name == "level" or values.any()}


def part(name: str, values: Floats, data: Floats) -> Figure:
    """One component. The level is drawn over the data."""
    traces = [thinned(data, "data", GREY, 1)] * (name == "level")
    traces.append(thinned(values, name, BLUE, 1 if name == "remainder" else 1.6))
    # A part that is next to nothing has the rounding error of the data, not of its own size.
    least = 100 * theme.ROUNDING * np.nanmax(np.abs(data), initial=0)
    if name == "slope":
        least = max(least, 0.1 * np.abs(values).max())
    return figure(traces, axis(), axis(least=least), showlegend=name == "level")


def convergence(scores: Mapping[int, float], method: str) -> Figure:
    iterations = sorted(scores)
    values = [scores[each] for each in iterations]
    trace = line(iterations, values, theme.name(method), theme.colour(method), meta=COMPARED)
    trace |= {"mode": "lines+markers" if len(values) < 25 else "lines", "showlegend": True}
    across = axis("iteration", range=[-0.2, max(5, iterations[-1])])
    return figure([trace], across, axis(PER_ROW, least=1e-3))


def frequencies(model: LDS, grid: Floats = _GRID) -> Floats:
    """``grid``, and more frequencies around each mode, so that no peak falls between two."""
    modes = model.modes()
    widths = np.maximum(np.abs(1 - modes["eigenvalue"].abs().to_numpy()), 1e-6) / (2 * np.pi)
    offsets = np.outer(widths, np.append(-_ACROSS_A_PEAK, _ACROSS_A_PEAK))
    around = (modes["frequency"].to_numpy()[:, None] + offsets).ravel()
    return np.union1d(grid, around[(around > 0) & (around <= 0.5)])


def cycles(unit: str) -> str:
    """The title of an axis of frequencies."""
    one = theme.literal(unit.replace("s", "", 1) if unit.startswith("units") else unit[:-1])
    return f"cycles {'an' if one == 'hour' else 'a'} {one}"


def spectrum(
    model: LDS,
    channel: int,
    values: Floats,
    label: str = "model",
    dt: float = 1,
    unit: str = "rows",
    ends: tuple[pd.DataFrame, pd.DataFrame] | None = None,
) -> Figure:
    """The spectrum of the model's ``channel``, over that of ``values``, which are ``dt`` apart.

    ``ends`` are those of its confidence interval.
    """
    data = dt * periodogram(values)
    own = dt * model.spectrum(frequencies(model)).iloc[:, channel]
    traces = [
        line(data.index / dt, data, "data", GREY, width=1),
        line(own.index / dt, own, theme.literal(label), BLUE, width=1.5, meta=COMPARED),
    ]
    # A mode on the unit circle has a peak without a top, which must not squash the rest.
    top = 1e5 * max(data.max(), own.median())
    if ends:
        low, high = (np.minimum(dt * end.iloc[:, channel].to_numpy(), top) for end in ends)
        traces.insert(1, theme.shaded(ends[0].index / dt, low, high, "95% interval", BLUE))
    cut = {"autorangeoptions": {"clipmax": top}} if own.max() > top else {}
    power = theme.log_axis("power", own.clip(upper=top), data, **cut)
    return figure(traces, axis(cycles(unit)), power)


def residuals(autocorrelation: Floats, band: float, p_value: float) -> Figure:
    lags = np.arange(1, len(autocorrelation) + 1)
    strip = theme.shaded([0.4, len(lags) + 0.6], [-band] * 2, [band] * 2, "noise", GREY)
    verdict = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"
    traces = [theme.bars(lags, autocorrelation, f"errors ({verdict})", BLUE), strip]
    return figure(traces, axis("lag"), axis("autocorrelation"))


def modes_table(model: LDS | Resampled, dt: float = 1, unit: str = "rows") -> pd.DataFrame:
    """The modes in real numbers. A period or a time constant that is infinite is missing.

    A bootstrap adds the ends of the 95% intervals, as "damping, low" and so on.
    """
    modes = model.modes(dt=dt).replace([np.inf, -np.inf], np.nan)
    values = modes["eigenvalue"].to_numpy()
    titles = {
        "period": f"period, {unit}",
        "time_constant": f"time constant, {unit}",
        "damping": "damping",
    }

    def columns(end: str = "") -> dict[str, pd.Series]:
        period, lasting, damping = (modes[f"{name}_{end}" if end else name] for name in titles)
        # Rounding leaves a mode on the unit circle with a vast time constant.
        found = period, lasting.mask(lasting.abs() > 1e9 * dt), damping.round(12)
        heads = (f"{title}, {end}" if end else title for title in titles.values())
        return dict(zip(heads, found, strict=True))

    polar = {"modulus": np.abs(values), "real": values.real, "imaginary": values.imag}
    ranges = columns("low") | columns("high") if isinstance(model, Resampled) else {}
    return pd.DataFrame(columns() | polar | ranges)


def eigenvalues(
    learned: Sequence[tuple[str, str, Floats]], truth: Floats | None, true_label: str = "true"
) -> Figure:
    """The eigenvalues of each labelled and coloured A, and of the true one, in the unit circle.

    The earlier ones are drawn larger, so that those that coincide all show.
    """
    turn = np.linspace(0, 2 * np.pi, 73)
    circle = np.cos(turn), np.sin(turn)
    traces = [line(*circle, "unit circle", GREY, width=1, showlegend=False, hoverinfo="skip")]
    sizes = np.linspace(5, 11 if len(learned) > 1 else 6, len(learned) + 1)[:0:-1]
    marks = [(*each, "circle", size) for each, size in zip(learned, sizes, strict=True)]
    if truth is not None:
        marks.append((true_label, GREY, truth, "circle-open", 13))
    for label, tone, A, symbol, size in marks:
        values = np.linalg.eigvals(A).round(12) + 0j
        traces.append(dots(values.real, values.imag, theme.literal(label), tone, symbol, size))
    square = {"range": [-1.15, 1.15], "tickvals": [-1, 0, 1]}
    return figure(traces, axis("real", **square), axis("imaginary", scaleanchor="x", **square))
