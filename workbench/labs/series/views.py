"""The Series lab's panels, drawn from an analysis for one channel."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from workbench import lds
from workbench.data.tables.columns import counted
from workbench.labs.kit.blueprint import Content
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.markup import paragraph, table
from workbench.labs.series.analysis import Analysis, Tested
from workbench.labs.series.learning import FEWEST_TESTED, ORIGINS, Stage
from workbench.plots import dating, theme
from workbench.plots.panels import order_panels as order
from workbench.plots.panels import response_panels as responses
from workbench.plots.panels import series_panels as plots

TABS = {
    "fit": "Fit",
    "forecast": "Forecast",
    "components": "Components",
    "checks": "Checks",
    "inputs": "Inputs",
}
WINDOW = 300

_ROWS_LISTED = 400
_PARTS = ("level", "slope", "season", "inputs", "remainder")


class View:
    """``truth`` is the model that generated the data, if one did, with its name.

    ``group`` is the series' name, if it is one of several.
    """

    def __init__(
        self,
        stage: Stage,
        analysis: Analysis,
        settings: Settings,
        truth: tuple[lds.LDS | None, str],
        group: str,
    ) -> None:
        self._which = f" in {group}" * bool(group)
        self._analysis, self._subject, self._model = analysis, analysis.subject, analysis.model
        self._stage, self._is_sample = stage, settings["source"] == "model"
        self._is_to_be_tested = settings["tail"] != 0 and self._subject.rows >= FEWEST_TESTED
        self._steps, self._window, self._truth = settings["steps"], settings["window"], truth
        names = self._subject.names
        self.channel = j = names.index(settings["channel"]) if settings["channel"] in names else 0
        self._data = self._subject.actual[:, j]
        self._name, self._modelled = self._subject.label(j), self._subject.modelled(j)
        self.tabs = {key: label for key, label in TABS.items() if key in self._tabs}
        self.tab = settings["tab"] if settings["tab"] in self.tabs else "fit"

    @property
    def _tabs(self) -> dict[str, dict[str, Callable[[], Content]]]:
        """Not kept: a view that held its own methods would outlive its run."""
        tabs: dict[str, dict[str, Callable[[], Content]]] = {
            "fit": {
                "data": self._fit,
                "spectrum": self._spectrum,
                "singular": self._singular,
                "convergence": self._convergence,
            },
            "forecast": {
                "future": self._future,
                "next": self._next,
                "forecast": self._held_out,
                "horizon": self._errors,
            },
            "checks": {
                "residuals": self._residuals,
                "poles": self._poles,
                "modes": self._modes,
                "candidates": self._candidates,
            },
        }
        if self._model.has_components:
            tabs["components"] = {name: partial(self._part, name) for name in _PARTS}
        if self._model.n_u:
            tabs["inputs"] = {
                "simulation": self._simulation,
                "percent": self._percents,
                "step": self._step,
                "gain": self._gain,
            }
        return tabs

    @cached_property
    def test(self) -> Tested | None:
        return Tested.of(self._stage.test, self._subject)

    def draw(self, tab: str) -> dict[str, Content]:
        """One tab's panels. A panel that cannot be computed says why, and the others show."""
        panels: dict[str, Content] = {}
        for key, panel in self._tabs[tab].items():
            try:
                panels[key] = panel()
            except ValueError as error:
                panels[key] = paragraph(str(error))
            if isinstance(drawn := panels[key], dict):
                self._label(drawn)
        return panels

    def _label(self, drawn: theme.Figure) -> None:
        """Say what the data are. A pin of one series is then not drawn over another."""
        if "meta" in drawn["layout"]:
            drawn["layout"]["meta"] += theme.literal(self._which)
        for trace in drawn["data"]:
            if self._is_sample and trace["name"] == "data":
                trace["name"] = "random sample"

    def captions(self) -> dict[str, dict[str, Any]]:
        """Titles and hints that name the channel and the series."""
        which = self._which
        analysis, simulated = self._analysis, len(self._data[self._analysis.compared])
        name = "a random sample of " * self._is_sample + self._name + which
        by, seen = f", by {analysis.file}" * bool(analysis.file), counted(simulated, "row")
        captions: dict[str, dict[str, Any]] = {
            "data": {"title": f"Smoothed fit to {name}{by}"},
            "spectrum": {"title": f"Spectrum of {self._modelled}"},
            "future": {"title": f"Forecast of {name}{by}"},
            "level": {"title": f"Level of {self._modelled}"},
            "residuals": {"title": f"Residual check of {self._modelled}"},
            "simulation": {"title": f"{self._name}{which} from the inputs, over the last {seen}"},
            "step": {"title": f"Step response of {self._modelled}"},
        }
        captions |= self._test_captions(self.test) if self.test else {"horizon": {"span": 12}}
        if analysis.fit.singular_values is None:
            captions["spectrum"]["span"] = 12 if analysis.file else 8
        if analysis.refits:
            captions["future"]["hint"] = "The band includes the error of the model's parameters."
            captions["modes"] = {"hint": "In brackets, the bootstrap's 95% intervals.", "span": 8}
            captions["poles"] = {"span": 4}
        if self._model.n_u:
            captions["future"]["hint"] = self._future_inputs()
        apart = ["the inputs"] * bool(self._model.n_u) + ["the season"] * bool(self._model.season)
        if apart:
            captions["spectrum"]["hint"] = f"Of what is left without {' and '.join(apart)}."
        return captions

    def _test_captions(self, test: Tested) -> dict[str, dict[str, Any]]:
        rows = test.channel(self.channel)
        squares = rows[["forecast", "baseline"]].sub(rows["actual"], axis=0) ** 2
        errors, origins = squares.dropna().mean() ** 0.5, len(rows) // test.steps
        learned = "The saved model may have learned from them." if self._analysis.file else ""
        return {
            "forecast": {
                "title": f"A test on the last {counted(test.steps, 'row')}",
                "hint": learned
                or "For this, the model was fitted again to the earlier rows alone.",
            },
            "horizon": {
                "hint": f"From {counted(origins, 'origin')}. In all, the root-mean-square error is "
                f"{_rounded(errors['forecast'])}, against {_rounded(errors['baseline'])} if you "
                f"{test.plainest}."
                if errors.notna().all()
                else "This channel has no value in the rows of the test."
            },
        }

    def _future_inputs(self) -> str:
        planned = self._subject.planned
        if planned >= self._steps:
            return "It uses the inputs that the data give for these rows."
        if planned:
            return (
                f"It uses the inputs that the data give for {planned:,} rows, then holds the last."
            )
        return (
            "It holds the inputs at their last values. To try others, end the data with rows that "
            "have inputs and empty outputs."
        )

    def _dated(self, drawn: theme.Figure, steps: int = 0) -> theme.Figure:
        return dating.dated(drawn, self._subject.times(steps), self._name)

    def _fit(self) -> Content:
        fitted = self._analysis.fitted[:, self.channel]
        if self._window == "all" or len(fitted) <= 2 * WINDOW:
            return self._dated(plots.smoothed(self._data, fitted))
        first = 0 if self._window == "first" else len(fitted) - WINDOW
        rows = slice(first, first + WINDOW)
        return self._dated(plots.smoothed(self._data[rows], fitted[rows], first))

    def _spectrum(self) -> Content:
        analysis, subject, j = self._analysis, self._subject, self.channel
        values = analysis.unexplained(j)
        label, ends = analysis.file or "model", analysis.spectrum_band
        drawn = plots.spectrum(self._model, j, values, label, subject.dt, subject.unit, ends)
        return dating.named(drawn, self._modelled)

    def _singular(self) -> Content:
        values = self._analysis.fit.singular_values
        kept = (self._model.anatomy or self._model).n_x
        return None if values is None else order.singular_values(values, kept, "Nₓ")

    def _convergence(self) -> Content:
        scores = self._stage.scores
        return plots.convergence(scores, self._stage.fit.method) if scores else None

    def _future(self) -> Content:
        band = self._analysis.future(self._steps).of(self.channel)
        return self._dated(plots.forecast(self._data, len(self._data), *band), self._steps)

    def _next(self) -> Content:
        times = self._subject.times(self._steps)[len(self._data) :][:_ROWS_LISTED]
        curves = np.array(self._analysis.future(self._steps).of(self.channel))[:, : len(times)]
        # Enough decimals for three digits of the narrowest band.
        width = max((curves[2] - curves[1]).min(), 1e-9 * np.abs(curves[0]).max(), 1e-300)
        decimals = int(2 - np.floor(np.log10(width)))
        is_plain = decimals < 8 and np.abs(curves).max() < 1e12
        form = f"z,.{max(decimals, 0)}f" if is_plain else "z.4g"
        cells = ([format(x, form) for x in curve] for curve in curves)
        rows = zip(dating.texts(times), *cells, strict=True)
        return table([dating.heading(times), "forecast", "low", "high"], rows)

    def _held_out(self) -> Content:
        if (test := self.test) is None:
            return None
        band, plain = test.held_out.of(self.channel), test.last("baseline")[:, self.channel]
        rows = np.arange(len(self._data) - len(plain), len(self._data))
        drawn = plots.forecast(self._data, rows[0], *band, before=max(len(rows) // 2, 12))
        drawn["data"].append(theme.line(rows, plain, test.plainest, theme.ORANGE, "dash", 1.5))
        return self._dated(drawn)

    def _errors(self) -> Content:
        if test := self.test:
            return dating.named(plots.backtest(test.channel(self.channel)), self._name)
        if not self._is_to_be_tested:
            return None
        if not isinstance(why := self._stage.test, str):
            why = "This series is too short for the test, which is set by the longest."
        return paragraph(
            why or f"Press Play. The model is then fitted {ORIGINS} more times, to fewer rows, "
            "and its forecasts of the rows left out are compared with a plain one."
        )  # fmt: skip

    def _candidates(self) -> Content:
        if (tried := self._stage.fit.candidates) is None or len(tried) < 2:
            return None
        rows = [
            (
                row.model + " (chosen)" * row.chosen,
                row.n_x or "",
                *("" if np.isnan(x) else _rounded(x) for x in (row.error, row.score)),
            )
            for row in tried.sort_values(["error", "score"], ascending=[True, False]).itertuples()
        ]
        return table(["model", "states", "error", "score"], rows)

    def _part(self, name: str) -> Content:
        values = self._analysis.parts(self.channel).get(name)
        if values is None:
            return None
        drawn = plots.part(name, values, self._subject.values[: len(values), self.channel])
        return dating.dated(drawn, self._subject.index, self._modelled)

    def _residuals(self) -> Content:
        white = self._analysis.whiteness
        values = np.asarray(white.autocorrelation)[:, self.channel]
        return plots.residuals(values, white.band, white.p_value)

    def _poles(self) -> Content:
        truth, label = self._truth
        own = [(self._analysis.file or "learned", theme.BLUE, self._model.A)]
        return plots.eigenvalues(
            own, truth.A if truth and truth is not self._model else None, label
        )

    def _modes(self) -> Content:
        modes = self._analysis.modes
        modes = modes.round(dict.fromkeys(modes.filter(regex="^damping"), 3))
        cells = modes.map(lambda value: "∞" if pd.isna(value) else _rounded(value))
        shown = cells.iloc[:, : 3 if self._analysis.refits else 4].copy()
        for name in shown if self._analysis.refits else ():
            low, high = cells[f"{name}, low"], cells[f"{name}, high"]
            shown[name] += (" (" + low + " to " + high + ")").where(low != high, "")
        return table(shown.columns, shown.itertuples(index=False))

    def _simulation(self) -> Content:
        rows, j = self._analysis.compared, self.channel
        simulated = self._analysis.simulated[:, j]
        label = f"simulated (fit {_percent(self._analysis.percents[j])})"
        return self._dated(responses.simulation(self._data[rows], simulated, rows.start, label))

    def _percents(self) -> Content:
        rows = [
            (self._subject.label(j), _percent(x)) for j, x in enumerate(self._analysis.percents)
        ]
        return table(["output", "fit"], rows)

    def _step(self) -> Content:
        subject, j = self._subject, self.channel
        response = self._analysis.step_response([j])[:, j]
        drawn = responses.steps(response, subject.input_names, subject.dt, subject.unit)
        return dating.named(drawn, self._modelled)

    def _gain(self) -> Content:
        subject = self._subject
        response = responses.transfer(self._model, self.channel)
        drawn = responses.gain(response, subject.input_names, subject.dt, subject.unit)
        return dating.named(drawn, self._modelled)


def _rounded(value: float) -> str:
    return f"{value:z,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:z.4g}"


def _percent(value: float) -> str:
    return "none" if np.isnan(value) else f"{value:z.1f}%"
