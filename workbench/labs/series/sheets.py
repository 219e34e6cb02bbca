"""The Series lab's CSV files. Each holds every series, and is made only when it is asked for."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats
from workbench._common.cancelling import checkpoint
from workbench.labs.kit.exports import tidy
from workbench.labs.series.analysis import Analysis, Tested
from workbench.labs.series.learning import Stage
from workbench.plots import dating
from workbench.plots.panels.series_panels import PER_ROW


class Sheet(NamedTuple):
    """One series' share of the files. Those of a row for each time hold only ``channels``."""

    group: str
    stage: Stage
    analysis: Analysis
    channels: range
    steps: int

    def _beside_data(self, rows: slice, **columns: Floats) -> pd.DataFrame:
        subject = self.analysis.subject
        columns = {"actual": subject.actual[rows]} | columns
        return subject.tidy(subject.index[rows], self.channels, **columns)

    def forecast(self) -> pd.DataFrame:
        subject, bands = self.analysis.subject, [self.analysis.future(self.steps)]
        if test := Tested.of(self.stage.test, subject):
            bands.insert(0, test.held_out)
        mean, low, high = map(np.vstack, zip(*bands, strict=True))
        held, n_y = len(mean) - self.steps, mean.shape[1]
        actual = np.vstack([subject.actual[subject.rows - held :], np.nan * mean[held:]])
        times = subject.times(self.steps)[-len(mean) :]
        table = subject.tidy(times, range(n_y), actual=actual, forecast=mean, low=low, high=high)
        return table.assign(part=(["held out"] * held + ["future"] * self.steps) * n_y)

    def test(self) -> pd.DataFrame | None:
        if (test := Tested.of(self.stage.test, self.analysis.subject)) is None:
            return None
        return test.table.assign(origin=dating.texts(pd.Index(test.table["origin"])))

    def smoothed(self) -> pd.DataFrame:
        return self._beside_data(slice(None), smoothed=self.analysis.fitted)

    def components(self) -> pd.DataFrame | None:
        if not self.analysis.model.has_components:
            return None
        parts = self.analysis.components
        split = {name: parts[[name]].to_numpy() for name in parts.columns.unique(0)}
        return self._beside_data(slice(None), actual=self.analysis.subject.values, **split)

    def simulation(self) -> pd.DataFrame:
        return self._beside_data(self.analysis.compared, simulated=self.analysis.simulated)

    def modes(self) -> pd.DataFrame:
        return self.analysis.modes

    def step_response(self) -> pd.DataFrame:
        subject, channels = self.analysis.subject, range(self.analysis.model.n_y)
        response = self.analysis.step_response(channels)
        axes = {
            f"{subject.unit} after the step": subject.dt * np.arange(len(response)),
            "output": map(subject.modelled, channels),
            "input": subject.input_names,
        }
        return tidy("response", response, **axes)

    def candidates(self) -> pd.DataFrame | None:
        return self.stage.fit.candidates

    def convergence(self) -> pd.DataFrame:
        return pd.DataFrame(sorted(self.stage.scores.items()), columns=["iteration", PER_ROW])


class Downloads(Mapping[str, pd.DataFrame]):
    """Tables by their titles. ``shown`` decides which there are.

    ``sheets`` gives every series. ``heading`` names the column that tells them apart, if there are
    several. A table about a model that is ``shared`` is the same for all, and is given once.
    """

    def __init__(
        self, shown: Sheet, sheets: Callable[[], Iterable[Sheet]], heading: str, shared: bool
    ) -> None:
        self._shown, self._sheets, self._heading = shown, sheets, heading
        model, stage = shown.analysis.model, shown.stage
        whose = " of the channel shown" * (len(shown.channels) < model.n_y)
        logged = " of the logarithm" * shown.analysis.subject.is_logged
        # Each file's title and maker, whether it is on offer, and whether it is about the model.
        files = [
            ("Forecast", Sheet.forecast, True, False),
            ("Test", Sheet.test, not isinstance(stage.test, str), False),
            (f"Smoothed fit{whose}", Sheet.smoothed, True, False),
            ("Modes", Sheet.modes, True, True),
            (f"Components{logged}{whose}", Sheet.components, model.has_components, False),
            (f"Simulation{whose}", Sheet.simulation, bool(model.n_u), False),
            ("Step response", Sheet.step_response, bool(model.n_u), True),
            ("Candidates", Sheet.candidates, stage.fit.candidates is not None, True),
            ("Convergence", Sheet.convergence, bool(stage.scores), True),
        ]
        self._files = {
            title: (make, shared and of_model)
            for title, make, offered, of_model in files
            if offered
        }

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    def __contains__(self, title: object) -> bool:
        return title in self._files

    def __getitem__(self, title: str) -> pd.DataFrame:
        make, once = self._files[title]
        if once or not self._heading:
            return make(self._shown)
        tables = {}
        for sheet in self._sheets():
            checkpoint()
            if (table := make(sheet)) is not None:
                tables[sheet.group] = table
        whole = pd.concat(tables)
        whole.insert(1, self._heading, whole.index.get_level_values(0), allow_duplicates=True)
        return whole.reset_index(drop=True)
