"""The Series lab's panels, drawn from an analysis for one channel."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from workbench import lds
from workbench.labs.kit.blueprint import Content
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.markup import paragraph, table
from workbench.labs.series.analysis import Analysis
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
    """``truth`` is the model that generated the data, if one did, with its name."""

    def __init__(
        self, analysis: Analysis, settings: Settings, truth: tuple[lds.LDS | None, str]
    ) -> None:
        self._analysis, self._subject, self._model = analysis, analysis.subject, analysis.model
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
            "fit": {"data": self._fit, "spectrum": self._spectrum, "singular": self._singular},
            "forecast": {"future": self._future, "next": self._next, "forecast": self._held_out},
            "checks": {"residuals": self._residuals, "poles": self._poles, "modes": self._modes},
        }
        if self._analysis.is_structural:
            tabs["components"] = {name: partial(self._part, name) for name in _PARTS}
        if self._model.n_u:
            tabs["inputs"] = {
                "simulation": self._simulation,
                "percent": self._percents,
                "step": self._step,
                "gain": self._gain,
            }
        return tabs

    def draw(self, tab: str) -> dict[str, Content]:
        """One tab's panels. A panel that cannot be computed says why, and the others show."""
        panels: dict[str, Content] = {}
        for key, panel in self._tabs[tab].items():
            try:
                panels[key] = panel()
            except ValueError as error:
                panels[key] = paragraph(str(error))
        return panels

    def captions(self, which: str, every_tab: bool) -> dict[str, dict[str, Any]]:
        """Titles and hints that name the channel. ``which`` says which series this is."""
        analysis, held = self._analysis, len(self._analysis.tail)
        name, by = self._name + which, f", by {analysis.file}" * bool(analysis.file)
        rows = f"the {held:,} held-out row{'s' * (held != 1)}" if held else "all rows"
        captions: dict[str, dict[str, Any]] = {
            "data": {"title": f"{name}: the data and the smoothed fit{by}"},
            "spectrum": {"title": f"Spectrum of {self._modelled}"},
            "future": {"title": f"Forecast of {name}{by}"},
            "forecast": {"title": f"Forecast over {rows}"},
            "level": {"title": f"Level of {self._modelled}"},
            "residuals": {"title": f"Residual check of {self._modelled}"},
            "simulation": {"title": f"{name} from the inputs alone, over {rows}"},
            "step": {"title": f"Step response of {self._modelled}"},
        }
        # This hint may need a search for the period, which other tabs should not wait for.
        is_shown = every_tab or self.tab == "forecast"
        if is_shown and not np.isnan(analysis.tail[:, self.channel]).all():
            own, plain = analysis.errors(self.channel)
            captions["forecast"]["hint"] = (
                "A test that uses no output past the band's start. Its root-mean-square error is "
                f"{_rounded(own)}, against {_rounded(plain)} if you {self._plainest}."
            )
        if analysis.fit.singular_values is None:
            captions["spectrum"]["span"] = 12 if analysis.file else 8
        if analysis.refits:
            captions["future"]["hint"] = "The band includes the error of the model's parameters."
            captions["modes"] = {"hint": "In brackets, the bootstrap's 95% intervals.", "span": 8}
            captions["poles"] = {"span": 4}
        if self._model.n_u:
            captions["future"]["hint"] = self._future_inputs()
            captions["spectrum"]["hint"] = "Of what the inputs do not explain."
        return captions

    @property
    def _plainest(self) -> str:
        return f"repeat the last {'season' if self._analysis.period > 1 else 'value'}"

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
        values = subject.values[:, j] - (analysis.simulated[:, j] if self._model.n_u else 0)
        label, ends = analysis.file or "model", analysis.spectrum_band
        drawn = plots.spectrum(self._model, j, values, label, subject.dt, subject.unit, ends)
        return dating.named(drawn, self._modelled)

    def _singular(self) -> Content:
        values = self._analysis.fit.singular_values
        return None if values is None else order.singular_values(values, self._model.n_x, "Nₓ")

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
        analysis, known = self._analysis, self._subject.known
        if analysis.held_out is None:
            return None
        drawn = plots.forecast(self._data, known, *analysis.held_out.of(self.channel))
        rows, plain = np.arange(known, analysis.rows), analysis.repeated[:, self.channel]
        drawn["data"].append(theme.line(rows, plain, self._plainest, theme.ORANGE, "dash", 1.5))
        return self._dated(drawn)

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
        simulated = self._subject.in_units(self._analysis.simulated[rows, j])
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
