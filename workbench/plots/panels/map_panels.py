"""A sweep's results over one or two settings: as a map, and as curves."""

import textwrap
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from workbench.plots import theme
from workbench.plots.theme import DASHES, PALETTE, Figure, literal

_SCALE = [[0, "#f3f7fa"], [0.6, theme.SKY], [1, "#005b8f"]]
# plotly drops a label that is empty, and does not bring it back once it has a text.
_BLANK = "\N{NO-BREAK SPACE}"


@dataclass(frozen=True)
class Measure:
    """A column of results. ``best`` is "high", "low" or None; ``log`` averages its logarithm."""

    column: Hashable
    name: str
    best: str | None = "high"
    log: bool = False
    # Why a run can succeed and still have no value.
    absent: str = "It has no value here."

    def text(self, value: float) -> str:
        """A value in few enough characters for a cell."""
        if value and not 1e-3 <= abs(value) < 1e6:
            return np.format_float_scientific(value, 0, trim="-", exp_digits=1).replace("+", "")
        if abs(value) >= 100:
            return f"{value:,.0f}"
        return f"{value:.2g}" if self.log and value < 10 else f"{round(value, 4):z.4g}"


@dataclass(frozen=True)
class Axis:
    column: Hashable
    name: str
    values: list[Hashable]
    labels: list[str]


class Cells:
    """The runs in each cell, summed up. Arrays have a row for each value of ``y``.

    ``low`` and ``high`` lie one standard error from ``mean``. ``tied`` marks the cells that
    one-sided t-tests cannot tell from the best. The 5% is shared among them (Bonferroni), since
    the best of many looks good by chance. Runs with the same seed are paired.

    If the seeds cut up the same data, ``overlap`` is the ratio of held-out to other rows. It adds
    to the variance of a mean what more seeds cannot take away (Nadeau & Bengio's correction).
    """

    def __init__(
        self, runs: pd.DataFrame, x: Axis, y: Axis | None, measure: Measure, overlap: float = 0
    ) -> None:
        self.x, self.y, self.measure = x, y, measure
        shape = len(y.values) if y else 1, len(x.values)
        cell = pd.Index(x.values).get_indexer(runs[x.column])
        if y:
            cell = cell + shape[1] * pd.Index(y.values).get_indexer(runs[y.column])
        values = runs.get(measure.column, pd.Series(np.nan, runs.index)).to_numpy(
            float, na_value=np.nan
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            values = np.log(values) if measure.log else values
        repeat = runs["seed"].to_numpy() if "seed" in runs else np.arange(len(runs))
        finite = pd.Series(np.where(np.isfinite(values), values, np.nan))
        wide = finite.groupby([cell, repeat]).mean().unstack().reindex(range(np.prod(shape)))
        back = np.exp if measure.log else np.asarray

        def standard_error(table: pd.DataFrame) -> pd.Series:
            return table.sem(axis=1) * (1 + overlap * table.count(axis=1)) ** 0.5

        mean, error = (
            each.to_numpy(float).reshape(shape)
            for each in (wide.mean(axis=1), standard_error(wide))
        )
        self.mean, self.low, self.high = back(mean), back(mean - error), back(mean + error)
        self.count = wide.count(axis=1).to_numpy().reshape(shape)
        self.tried = np.bincount(cell, minlength=mean.size).reshape(shape)
        errors = pd.Series(
            runs["error"].to_numpy(object) if "error" in runs else None, range(len(runs)), object
        )
        self._errors = errors.groupby(cell).first().dropna().to_dict()
        self.merit = -mean if measure.best == "low" else mean
        self.best: tuple[int, int] | None = None
        self.tied = np.zeros(shape, bool)
        if measure.best and self.count.any():
            top = int(np.nanargmax(self.merit))
            self.best = divmod(top, shape[1])
            gaps = (wide - wide.iloc[top]) * (1 if measure.best == "low" else -1)
            freedom, margin = gaps.count(axis=1) - 1, standard_error(gaps)
            if "seed" not in runs:
                freedom = np.minimum(wide.count(axis=1), self.count[self.best]) - 1
                margin = np.hypot(error, error[self.best]).ravel()
            gap = (
                gaps.mean(axis=1)
                if "seed" in runs
                else (self.merit[self.best] - self.merit).ravel()
            )
            level = 1 - 0.05 / max(int(np.count_nonzero(self.count)) - 1, 1)
            self.tied = np.array(gap <= stdtrit(freedom, level) * margin).reshape(shape)
            self.tied[self.best] = False

    def name(self, row: int, column: int) -> str:
        across = f"{self.x.name} = {self.x.labels[column]}"
        return f"{across}, {self.y.name} = {self.y.labels[row]}" if self.y else across

    def verdict(self, row: int, column: int) -> str:
        """A cell's value in words, or why it has none."""
        at, text = (row, column), self.measure.text
        error = self._errors.get(row * len(self.x.values) + column, "")
        error = str(error).split(": ", 1)[-1]
        if not (count := self.count[at]):
            return (
                f"Cannot run. {error}"
                if error
                else self.measure.absent
                if self.tried[at]
                else "Not run yet."
            )
        spread = f" ({text(self.low[at])} to {text(self.high[at])})" if count > 1 else ""
        failed = f" Others failed: {error}" if error else ""
        return f"{text(self.mean[at])}{spread}, from {count} run{'s' * int(count != 1)}.{failed}"


def heatmap(cells: Cells) -> Figure:
    """Darker is better, or else higher. The worst tenth shares the palest colour."""
    assert cells.y
    rows, columns = map(np.arange, cells.mean.shape)
    known = cells.merit[cells.count > 0]
    low, high = (np.quantile(known, 0.1), known.max()) if len(known) else (0, 1)
    low, high = theme.widened(low, high, 0 if high else 1e-9)
    # The colours follow the merit, and the bar's numbers give the measure itself.
    ticks = np.linspace(low, high, 4)
    marked = -ticks if cells.measure.best == "low" else ticks
    marked = np.exp(marked) if cells.measure.log else marked
    bar = {"thickness": 10, "outlinewidth": 0, "xpad": 4, "ypad": 6, "tickvals": ticks.tolist()}
    bar["ticktext"] = list(map(cells.measure.text, marked))
    texts = [
        [
            cells.measure.text(cells.mean[r, c])
            if cells.count[r, c]
            else ("×" if cells.tried[r, c] else _BLANK)
            for c in columns
        ]
        for r in rows
    ]
    trace = theme.heatmap(
        columns, rows, cells.merit, literal(cells.measure.name), _SCALE,
        zmin=float(low), zmax=float(high), xgap=2, ygap=2, showscale=bool(len(known)), colorbar=bar,
        hovertext=[[_hover(cells, int(r), int(c)) for c in columns] for r in rows],
        hoverinfo="text",
    )  # fmt: skip
    # plotly's own labels would be too faint on the cells that have no colour.
    dark = cells.merit > low + 0.7 * (high - low)
    inks = np.where(cells.count > 0, np.where(dark, "#ffffff", "#1c2733"), theme.GREY)
    across, up = (each.ravel() for each in np.meshgrid(columns, rows))
    labels = theme.line(
        across, up, "values", theme.GREY, mode="text", text=np.ravel(texts).tolist(),
        textfont={"color": inks.ravel().tolist()}, hoverinfo="skip", showlegend=False,
    )  # fmt: skip
    data = [trace, *([labels] if len(columns) <= 14 >= len(rows) else [])]
    data += _marks(
        cells, columns[None] + 0.36 + 0 * cells.count, rows[:, None] + 0.3 + 0 * cells.count
    )
    return theme.figure(data, _axis(cells.x), _axis(cells.y))


def curves(cells: Cells) -> Figure:
    """A curve for each value of the second setting, in a band of one standard error."""
    columns, data = np.arange(len(cells.x.values)), []
    for row, mean in enumerate(cells.mean):
        label = f"{cells.y.name} = {cells.y.labels[row]}" if cells.y else cells.measure.name
        tone, dash = PALETTE[row % len(PALETTE)], DASHES[row // len(PALETTE) % len(DASHES)]
        if (banded := cells.count[row] > 1).any():
            band = theme.shaded(
                columns[banded], cells.low[row, banded], cells.high[row, banded], "band", tone
            )
            data.append(band | {"showlegend": False})
        data.append(
            theme.line(
                columns, mean, literal(label), tone, dash, mode="lines+markers", connectgaps=True,
                hovertext=[_hover(cells, row, int(c)) for c in columns], hoverinfo="text",
                meta=theme.COMPARED,
            )
        )  # fmt: skip
    known = cells.mean[cells.count > 0]
    if not cells.y:
        data += _marks(cells, columns[None], cells.mean)
        failed = columns[(cells.count[0] == 0) & (cells.tried[0] > 0)]
        floor = np.full(len(failed), known.min() if len(known) else 1.0)
        hover = {"hovertext": [_hover(cells, 0, c) for c in failed], "hoverinfo": "text"}
        if len(failed):
            data.append(theme.dots(failed, floor, "no value", theme.GREY, "triangle-down") | hover)
    title = literal(cells.measure.name)
    up = theme.log_axis(title, known) if cells.measure.log else theme.axis(title)
    # A pinned run is drawn only over the same measure and the same values.
    subject = f"{title} over {literal(cells.x.name)} = {literal(', '.join(cells.x.labels))}"
    return theme.figure(data, _axis(cells.x), up, meta=subject)


def _marks(cells: Cells, across: np.ndarray, up: np.ndarray) -> list[theme.Trace]:
    if cells.best is None:
        return []
    best = theme.dots(
        [across[cells.best]], [up[cells.best]], "best", theme.ORANGE, "star", 13, hoverinfo="skip"
    )
    tied = theme.dots(
        across[cells.tied],
        up[cells.tied],
        "cannot be told from the best",
        theme.ORANGE,
        "circle",
        8,
        hoverinfo="skip",
    )
    return [best, tied] if cells.tied.any() else [best]


def _axis(axis: Axis) -> dict[str, object]:
    return theme.labelled_axis(
        axis.labels, literal(axis.name), range=[-0.5, len(axis.values) - 0.5]
    )


def _hover(cells: Cells, row: int, column: int) -> str:
    lines = [cells.name(row, column), *textwrap.wrap(cells.verdict(row, column), 48)]
    return "<br>".join(map(literal, lines))
