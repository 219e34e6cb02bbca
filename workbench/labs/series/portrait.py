"""What the Series lab shows of one model. Each part is computed when it is first wanted."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from workbench import lds
from workbench._common.arrays import Floats
from workbench._common.calendar import continued
from workbench.labs.kit.blueprint import Content
from workbench.labs.kit.markup import paragraph, table
from workbench.lds.results import Whiteness
from workbench.plots import theme, timeline
from workbench.plots.panels import order_panels as order
from workbench.plots.panels import series_panels as plots

# A forecast's mean, and the low and high ends of its 95% band.
Band = tuple[Floats, Floats, Floats]

_ROWS_LISTED = 100
# The table of the fit holds every channel if that makes no more rows than this.
_ROWS_SAVED = 1_000_000


class Subject:
    """The series on show. Its rows from ``known`` on are held out."""

    def __init__(self, frame: pd.DataFrame, known: int) -> None:
        self.values, self.index, self.known = frame.to_numpy(dtype=float), frame.index, known
        self.names = [str(name) for name in frame.columns]
        self._extended = self.index

    def times(self, steps: int) -> pd.Index:
        """The labels of all rows, and of ``steps`` more."""
        if len(self._extended) != len(self.index) + steps:
            self._extended = self.index.append(continued(self.index, steps)).rename(self.index.name)
        return self._extended

    def label(self, channel: int) -> str:
        name = self.names[channel]
        return f"channel {name}" if name.isdecimal() else name

    def tidy(self, times: pd.Index, channels: range, **columns: Floats) -> pd.DataFrame:
        """A row for each time in each channel. ``columns`` have a column for every channel."""
        heading = timeline.heading(self.index)
        heading += " (time)" * (heading in (*columns, "column", "part"))
        parts = [
            {heading: times}
            | {key: values[:, j] for key, values in columns.items()}
            | {"column": self.names[j]}
            for j in channels
        ]
        return pd.concat(map(pd.DataFrame, parts), ignore_index=True)


class Portrait:
    """A fit beside its series. ``file`` names a saved model, which was not fitted here."""

    def __init__(self, fit: lds.Fit, subject: Subject, file: str = "") -> None:
        self.fit, self._model, self._subject, self._file = fit, fit.model, subject, file
        self._data = subject.values
        self._learned = self._data if file else self._data[: subject.known]
        self._futures: dict[int, Band] = {}

    @cached_property
    def _fitted(self) -> Floats:
        return self._model.fitted(self._learned)

    @cached_property
    def _whiteness(self) -> Whiteness:
        return self._model.whiteness(self._learned)

    @cached_property
    def _held_out(self) -> Band | None:
        known = self._subject.known
        return self._forecast(known, len(self._data) - known) if known < len(self._data) else None

    def _future(self, steps: int) -> Band:
        if steps not in self._futures:
            self._futures = {steps: self._forecast(len(self._data), steps)}
        return self._futures[steps]

    def _forecast(self, known: int, steps: int) -> Band:
        ahead = self._model.forecast(self._data[:known], steps)
        return ahead.mean, *ahead.interval(0.95)

    def verdict(self) -> str:
        """How the model does on the held-out rows, if there are any."""
        tail = self._data[self._subject.known :]
        if self._held_out is None or np.isnan(tail).all():
            return ""
        _, low, high = self._held_out
        share = ((low <= tail) & (tail <= high))[~np.isnan(tail)].mean()
        return f"The band holds {share:.0%} of the held-out values."

    def draw(
        self, tab: str, channel: int, steps: int, truth: tuple[lds.LDS | None, str]
    ) -> dict[str, Content]:
        """One tab's panels. A panel that cannot be computed says why, and the others show."""
        j = channel
        tabs: dict[str, dict[str, Callable[[], Content]]] = {
            "fit": {
                "data": lambda: self._dated(
                    plots.smoothed(self._data[:, j], self._fitted[:, j]), j
                ),
                "spectrum": lambda: self._spectrum(j),
                "singular": self._singular_values,
            },
            "forecast": {
                "future": lambda: self._future_figure(j, steps),
                "next": lambda: self._next_values(j, steps),
                "forecast": lambda: self._held_out_figure(j),
            },
            "checks": {
                "residuals": lambda: self._residuals(j),
                "poles": lambda: self._poles(*truth),
                "modes": self._listed_modes,
            },
        }
        return {key: _attempt(panel) for key, panel in tabs[tab].items()}

    def _dated(self, drawn: theme.Figure, j: int, steps: int = 0) -> theme.Figure:
        times = self._subject.times(steps) if steps else self._subject.index
        return timeline.dated(drawn, times, self._subject.label(j))

    def _spectrum(self, j: int) -> Content:
        drawn = plots.spectrum(self._model, j, self._data[:, j], self._file or "model")
        return timeline.named(drawn, self._subject.label(j))

    def _singular_values(self) -> Content:
        if self.fit.singular_values is not None:
            return order.singular_values(self.fit.singular_values, self._model.n_x, "Nₓ")
        return None if self._file else paragraph("None: Start is not subspace identification.")

    def _future_figure(self, j: int, steps: int) -> Content:
        curves = (each[:, j] for each in self._future(steps))
        return self._dated(plots.forecast(self._data[:, j], len(self._data), *curves), j, steps)

    def _next_values(self, j: int, steps: int) -> Content:
        times = self._subject.times(steps)[len(self._data) :][:_ROWS_LISTED]
        curves = np.array([each[: len(times), j] for each in self._future(steps)])
        # Enough decimals for three digits of the narrowest band.
        width = max((curves[2] - curves[1]).min(), 1e-9 * np.abs(curves).max(), 1e-300)
        decimals = int(2 - np.floor(np.log10(width)))
        form = f"z,.{max(decimals, 0)}f" if -6 < decimals < 8 else "z.4g"
        labels = (
            [f"{time:.10g}" for time in times] if times.dtype.kind == "f" else times.astype(str)
        )
        rows = zip(labels, *([format(x, form) for x in curve] for curve in curves), strict=True)
        return table([timeline.heading(times), "forecast", "low", "high"], rows)

    def _held_out_figure(self, j: int) -> Content:
        if self._held_out is None:
            return None
        curves = (each[:, j] for each in self._held_out)
        return self._dated(plots.forecast(self._data[:, j], self._subject.known, *curves), j)

    def _residuals(self, j: int) -> Content:
        white = self._whiteness
        return plots.residuals(np.asarray(white.autocorrelation)[:, j], white.band, white.p_value)

    def _poles(self, truth: lds.LDS | None, label: str) -> Content:
        own = [(self._file or "learned", theme.BLUE, self._model.A)]
        return plots.eigenvalues(
            own, truth.A if truth and truth is not self._model else None, label
        )

    def _listed_modes(self) -> Content:
        modes = plots.modes_table(self._model)[["period", "damping", "modulus"]]
        modes = modes.round({"period": 2, "damping": 3})
        rows = modes.astype(object).where(modes.notna(), "none").itertuples(index=False)
        return table(["period, rows", "damping", "modulus"], rows)

    def tables(self, channel: int, steps: int) -> dict[str, pd.DataFrame]:
        """The forecasts, the smoothed fit and the modes."""
        subject, (rows, n_y) = self._subject, self._data.shape
        times, channels = subject.times(steps)[subject.known :], range(n_y)
        bands = [band for band in (self._held_out, self._future(steps)) if band is not None]
        mean, low, high = map(np.vstack, zip(*bands, strict=True))
        actual = np.vstack([self._data[subject.known :], np.full((steps, n_y), np.nan)])
        forecast = subject.tidy(times, channels, actual=actual, forecast=mean, low=low, high=high)
        forecast["part"] = (["held out"] * (rows - subject.known) + ["future"] * steps) * n_y
        title = "Smoothed fit"
        if self._data.size > _ROWS_SAVED:
            title, channels = f"{title} of the channel shown", range(channel, channel + 1)
        times = subject.index[: len(self._learned)]
        fitted = subject.tidy(times, channels, actual=self._learned, smoothed=self._fitted)
        return {"Forecast": forecast, title: fitted, "Modes": plots.modes_table(self._model)}


def _attempt(panel: Callable[[], Content]) -> Content:
    try:
        return panel()
    except ValueError as error:
        return paragraph(str(error))
