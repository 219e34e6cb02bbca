"""The numbers that the Series lab shows of one model. Each is computed when it is first wanted."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench import lds
from workbench._common.arrays import Floats
from workbench.labs.series.subject import Subject
from workbench.lds.resampling import Resampled
from workbench.lds.results import Whiteness
from workbench.plots.panels.response_panels import settling_steps
from workbench.plots.panels.series_panels import frequencies, modes_table, parts

# The table of the fit holds every channel if that makes no more rows than this.
_ROWS_SAVED = 1_000_000


class Band(NamedTuple):
    """A forecast and the ends of its 95% band, in the data's own units."""

    mean: Floats
    low: Floats
    high: Floats

    def of(self, channel: int) -> "Band":
        return Band(*(each[:, channel] for each in self))


class Analysis:
    """A fit beside its series. ``file`` names a saved model, which was not fitted here.

    With ``resampled``, the bands include the parameters' error, and the modes have intervals.
    """

    def __init__(
        self, fit: lds.Fit, subject: Subject, file: str = "", resampled: Resampled | None = None
    ) -> None:
        self._resampled, self.refits = resampled, len(resampled.models) if resampled else 0
        self.fit, self.model, self.subject, self.file = fit, fit.model, subject, file
        self.rows = len(subject.values)
        self.learned = self.rows if file else subject.known
        self.tail = subject.actual[subject.known :]
        self._futures: dict[int, Band] = {}

    @cached_property
    def fitted(self) -> Floats:
        y, u = self.subject.values[: self.learned], self.subject.inputs(self.learned)
        return self.subject.in_units(self.model.fitted(y, inputs=u))

    @cached_property
    def whiteness(self) -> Whiteness:
        y, u = self.subject.values[: self.learned], self.subject.inputs(self.learned)
        return self.model.whiteness(y, inputs=u)

    @property
    def is_structural(self) -> bool:
        return self.model.has_components

    @cached_property
    def _components(self) -> pd.DataFrame:
        y, u = self.subject.values[: self.learned], self.subject.inputs(self.learned)
        return self.fit.components(y, inputs=u)

    def parts(self, channel: int) -> dict[str, Floats]:
        return parts(self._components, channel)

    @cached_property
    def held_out(self) -> Band | None:
        return self._forecast(self.subject.known, len(self.tail)) if len(self.tail) else None

    def future(self, steps: int) -> Band:
        if steps not in self._futures:
            self._futures = {steps: self._forecast(self.rows, steps)}
        return self._futures[steps]

    def _forecast(self, known: int, steps: int) -> Band:
        y, u = self.subject.values[:known], self.subject.inputs(known + steps)
        ahead = (self._resampled or self.model).forecast(y, steps, inputs=u)
        return Band(*map(self.subject.in_units, (ahead.mean, *ahead.interval(0.95))))

    @property
    def period(self) -> int:
        """The rows in a season, or 1 if none is known."""
        own = np.ravel(self.fit.settings.get("period") or self.subject.period)
        return min(round(own[0]), self.subject.known)

    @cached_property
    def repeated(self) -> Floats:
        """The plainest forecast of the held-out rows: each place in the season keeps its value."""
        past = pd.DataFrame(self.subject.actual[: self.subject.known])
        latest = past.groupby(past.index % self.period).last().to_numpy()
        return latest[np.arange(self.subject.known, self.rows) % self.period]

    def errors(self, channel: int) -> tuple[float, float]:
        """The root-mean-square errors of the held-out forecast, and of `repeated`."""
        assert self.held_out is not None
        both = np.column_stack([self.held_out.mean[:, channel], self.repeated[:, channel]])
        own, plain = (pd.DataFrame(both - self.tail[:, [channel]]).dropna() ** 2).mean() ** 0.5
        return own, plain

    @cached_property
    def simulated(self) -> Floats:
        """What the inputs alone would give, as the model sees it, in every row."""
        return self.model.simulate(self.subject.inputs(self.rows))

    @property
    def compared(self) -> slice:
        """The rows on which the simulation is scored: those held out, or else all."""
        return slice(self.subject.known if len(self.tail) else 0, self.rows)

    @cached_property
    def percents(self) -> pd.Series:
        """Each output's fit, 100 (1 − ‖y − simulated‖ / ‖y − mean‖)."""
        y = pd.DataFrame(self.subject.actual[self.compared])
        missed = ((y - self.subject.in_units(self.simulated[self.compared])) ** 2).sum()
        spread = ((y - y.mean()) ** 2).sum()
        return 100 * (1 - (missed / spread.where(spread > 0)) ** 0.5)

    def step_response(self, channels: Iterable[int]) -> Floats:
        """That of every output, for as long as these take to settle."""
        return self.model.step_response(max(settling_steps(self.model, j) for j in channels))

    def held_out_sentence(self) -> str:
        """How the model does on the held-out rows, if there are any."""
        seen = ~np.isnan(self.tail)
        if not seen.any() or self.held_out is None:
            return ""
        share = ((self.held_out.low <= self.tail) & (self.tail <= self.held_out.high))[seen].mean()
        words = f"The band holds {share:.0%} of the held-out values."
        if self.model.n_u and self.percents.notna().any():
            words += f" From the inputs alone, the fit is {self.percents.mean():z.0f}%"
            words += " on average." if self.model.n_y > 1 else "."
        return words

    @cached_property
    def modes(self) -> pd.DataFrame:
        return modes_table(self._resampled or self.model, self.subject.dt, self.subject.unit)

    @cached_property
    def spectrum_band(self) -> tuple[pd.DataFrame, pd.DataFrame] | None:
        if self._resampled is None:
            return None
        return self._resampled.spectrum(frequencies=frequencies(self.model))

    def tables(self, channel: int, steps: int) -> dict[str, pd.DataFrame]:
        """The forecasts, the smoothed fit, the modes, and what the inputs do."""
        subject, n_y = self.subject, self.model.n_y
        times, channels = subject.times(steps)[subject.known :], range(n_y)
        bands = [band for band in (self.held_out, self.future(steps)) if band is not None]
        mean, low, high = map(np.vstack, zip(*bands, strict=True))
        actual = np.vstack([self.tail, np.full((steps, n_y), np.nan)])
        forecast = subject.tidy(times, channels, actual=actual, forecast=mean, low=low, high=high)
        forecast["part"] = (["held out"] * len(self.tail) + ["future"] * steps) * n_y

        whose = ""
        if subject.values.size > _ROWS_SAVED:
            whose, channels = " of the channel shown", range(channel, channel + 1)

        def beside_data(rows: slice, **columns: Floats) -> pd.DataFrame:
            cut = {key: values[rows] for key, values in columns.items()}
            return subject.tidy(subject.index[rows], channels, actual=subject.actual[rows], **cut)

        tables = {
            "Forecast": forecast,
            f"Smoothed fit{whose}": beside_data(slice(self.learned), smoothed=self.fitted),
            "Modes": self.modes,
        }
        if self.is_structural:
            split = {
                name: self._components[[name]].to_numpy()
                for name in self._components.columns.unique(0)
            }
            times, seen = subject.index[: self.learned], subject.values[: self.learned]
            title = "Components of the logarithm" if subject.is_logged else "Components"
            tables[title + whose] = subject.tidy(times, channels, actual=seen, **split)
        if self.model.n_u:
            simulated = subject.in_units(self.simulated)
            tables[f"Simulation{whose}"] = beside_data(self.compared, simulated=simulated)
            response = self.step_response(range(n_y))
            after = subject.dt * np.arange(len(response))
            outputs = list(map(subject.modelled, range(n_y)))
            names = [f"{subject.unit} after the step", "output", "input"]
            cells = pd.MultiIndex.from_product([after, outputs, subject.input_names], names=names)
            tables["Step response"] = cells.to_frame(index=False).assign(response=response.ravel())
        return tables
