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
from workbench.lds.results import Forecast, Whiteness
from workbench.plots.panels.response_panels import settling_steps
from workbench.plots.panels.series_panels import frequencies, modes_table, parts

# A simulation covers the last fifth of the rows, up to so many.
_SIMULATED = 2_000


class Band(NamedTuple):
    """A forecast and the ends of its 95% band, in the data's own units."""

    mean: Floats
    low: Floats
    high: Floats

    def of(self, channel: int) -> "Band":
        return Band(*(each[:, channel] for each in self))


class Tested:
    """One series' rows of an `lds.backtest`, in the data's own units and under its own names.

    The last origin's forecast ends with the series. ``plainest`` is the baseline's name.
    """

    def __init__(self, rows: pd.DataFrame, subject: Subject) -> None:
        values = ["actual", "forecast", "low", "high", "baseline"]
        self.table = rows.drop(columns="series").reset_index(drop=True)
        self.table[values] = subject.in_units(rows[values].to_numpy(float))
        self.table["column"] = np.resize(np.array(subject.names, object), len(rows))
        self.steps, self.plainest = int(rows["step"].max()), rows.attrs["baseline"]
        self._n_y = len(subject.names)

    @classmethod
    def of(cls, test: pd.DataFrame | str, subject: Subject) -> "Tested | None":
        """None if there is no test, or if this series was too short for it."""
        if isinstance(test, str) or (rows := test[test["series"] == subject.number]).empty:
            return None
        return cls(rows, subject)

    def channel(self, j: int) -> pd.DataFrame:
        return self.table.iloc[j :: self._n_y]

    def last(self, name: str) -> Floats:
        """The last origin's values in a column of the table, with a column for each channel."""
        return self.table[name].to_numpy().reshape(-1, self._n_y)[-self.steps :]

    @property
    def held_out(self) -> Band:
        return Band(*map(self.last, ("forecast", "low", "high")))

    def sentence(self) -> str:
        if (seen := self.table.dropna(subset="actual")).empty:
            return ""
        share = seen["actual"].between(seen["low"], seen["high"]).mean()
        return f"The band holds {share:.0%} of the held-out values."


class Analysis:
    """A fit beside one of its series. ``file`` names a saved model, which was not fitted here.

    With ``resampled``, the bands include the parameters' error, and the modes have intervals.
    """

    def __init__(
        self, fit: lds.Fit, subject: Subject, file: str = "", resampled: Resampled | None = None
    ) -> None:
        self.resampled, self.refits = resampled, len(resampled.models) if resampled else 0
        self.fit, self.model, self.subject, self.file = fit, fit.model, subject, file
        self.compared = slice(subject.rows - min(-(-subject.rows // 5), _SIMULATED), subject.rows)
        self._futures: dict[int, Band] = {}

    @cached_property
    def fitted(self) -> Floats:
        return self.subject.in_units(self.model.fitted(self.subject.series))

    @cached_property
    def whiteness(self) -> Whiteness:
        return self.model.whiteness(self.subject.series)

    @cached_property
    def components(self) -> pd.DataFrame:
        return self.model.components(self.subject.series)

    def parts(self, channel: int) -> dict[str, Floats]:
        return parts(self.components, channel)

    def unexplained(self, channel: int) -> Floats:
        """A channel less what the model's spectrum leaves out: the inputs, and a clock's season."""
        values, model = self.subject.values[:, channel], self.model
        if model.has_components and (model.season or model.n_u):
            split = self.parts(channel)
            return values - split.get("inputs", 0) - split.get("season", 0) * bool(model.season)
        if model.n_u:
            return values - np.asarray(model.simulate(self.subject.series.inputs))[:, channel]
        return values

    def future(self, steps: int) -> Band:
        if steps not in self._futures:
            ahead = self._forecast(self.resampled or self.model, self.subject.rows, steps)
            band = Band(*map(self.subject.in_units, (ahead.mean, *ahead.interval(0.95))))
            self._futures = {steps: band}
        return self._futures[steps]

    def _forecast(self, model: lds.LDS | Resampled, known: int, steps: int) -> Forecast:
        y, u = self.subject.outputs(known), self.subject.inputs(known + steps)
        return model.forecast(y, steps, inputs=u)

    @cached_property
    def simulated(self) -> Floats:
        """The ``compared`` rows from their inputs, and from the state, trend and season before."""
        first = self.compared.start
        ahead = self._forecast(self.model, first, self.subject.rows - first)
        return self.subject.in_units(ahead.mean)

    @cached_property
    def percents(self) -> pd.Series:
        """Each output's fit, 100 (1 − RMS error / standard deviation).

        The deviation is that of all rows, since a flat stretch has nothing but noise to explain.
        """
        y = pd.DataFrame(self.subject.actual)
        missed, spread = ((y[self.compared] - self.simulated) ** 2).mean(), y.var(ddof=0)
        return 100 * (1 - (missed / spread.where(spread > 0)) ** 0.5)

    def simulation_sentence(self) -> str:
        if not self.model.n_u or self.percents.isna().all():
            return ""
        ending = " on average." if self.model.n_y > 1 else "."
        return f"From the inputs alone, the fit is {self.percents.mean():z.0f}%{ending}"

    def step_response(self, channels: Iterable[int]) -> Floats:
        """That of every output, for as long as these take to settle."""
        return self.model.step_response(max(settling_steps(self.model, j) for j in channels))

    @cached_property
    def modes(self) -> pd.DataFrame:
        return modes_table(self.resampled or self.model, self.subject.dt, self.subject.unit)

    @cached_property
    def spectrum_band(self) -> tuple[pd.DataFrame, pd.DataFrame] | None:
        if self.resampled is None:
            return None
        return self.resampled.spectrum(frequencies=frequencies(self.model))
