"""One series as a model sees it: a row for every step, and the season taken out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats, Ints
from workbench.lds._linalg.rows import side_by_side
from workbench.lds.inference import estimates
from workbench.lds.inference.adapting import Adapting
from workbench.lds.inference.estimates import Problem
from workbench.lds.inference.screened import Screened
from workbench.lds.inference.season import Season, convolved
from workbench.lds.local_clock import following
from workbench.lds.observations import SeriesSet, is_labelled
from workbench.lds.parameters import Parameters
from workbench.lds.results import States, labelled


@dataclass(frozen=True, eq=False)
class StretchView:
    """Series ``number`` of a regular set, beside a model whose channels are in its order.

    Attributes
    ----------
    problem
        What the state must explain: the rows and the inputs, less their ``seasonal`` part.
    positions, adapting
        Each row's place on the season's clock, and the season after the last row.
    screened
        What a model's screens took out of the rows before all that, if they were used.
    """

    series: SeriesSet
    number: int
    problem: Problem
    seasonal: Floats
    positions: Ints | None = None
    adapting: Adapting | None = None
    screened: Screened | None = None

    @staticmethod
    def of(
        series: SeriesSet,
        number: int,
        p: Parameters,
        offset: Floats,
        season: Season | None,
        screened: Screened | None = None,
    ) -> "StretchView":
        """It takes the model's parts in the order of the series' columns and inputs."""
        y = screened.values if screened else series.arrays[number]
        z = side_by_side(y, series.inputs.arrays[number]) if series.inputs else y
        if season is None:
            none = np.broadcast_to(0.0, z.shape)
            return StretchView(series, number, Problem(p, z, offset), none, screened=screened)
        z, adapting = np.asarray(z[:], dtype=float), Adapting(season)
        positions = season.positions(z, series.indexes[number])
        seasonal = adapting.read(z, positions)
        problem = Problem(p, z - seasonal, offset)
        return StretchView(series, number, problem, seasonal, positions, adapting, screened)

    @property
    def rows(self) -> Any:
        """Those that the caller gave."""
        return self.series.given_rows(self.number)

    @property
    def shift(self) -> Floats | float:
        """How far each cell's level lies above the model's own, because of a step."""
        return self.screened.shift if self.screened else 0.0

    def states(self, smoothed: bool, index: pd.Index | None) -> States:
        """The filter's or the smoother's, on the caller's rows."""
        # A copy, since the caller may edit the series before reading the covariances.
        problem, rows = self.problem._replace(y=np.array(self.problem.y[:])), self.rows
        names = [f"x{i + 1}" for i in range(len(problem.p.A))]
        mean = labelled(estimates.state_means(problem, smoothed)[rows], index, names)
        cov = partial(_of_rows, rows, estimates.state_covariances, problem, smoothed)
        earlier = rows if isinstance(rows, slice) else rows[1:] - 1
        cross = partial(_of_rows, earlier, estimates.cross_covariances, problem)
        return States(mean, cov, cross if smoothed else None)

    def fitted(self) -> Floats:
        """The series without its noise."""
        signal = estimates.fitted(self.problem)
        signal += self.seasonal[:, : self.series.n_y]
        signal += self.shift
        return signal

    def filled(self) -> Floats:
        """The series, with its expectation in each missing cell."""
        values, y = estimates.filled(self.problem), self.series.arrays[self.number]
        if self.adapting is None and self.screened is None:
            return values
        return np.where(np.isnan(y), values + self.seasonal[:, : self.series.n_y] + self.shift, y)

    def forecast(self, steps: int) -> tuple[Floats, Floats, pd.Index | None]:
        """The means, the covariances and the times of the next rows."""
        series, known, m = self.series, len(self.seasonal), self.series.n_y
        index, u = series.indexes[self.number], series.inputs
        coming = u.arrays[self.number][known:] if u else np.empty((steps, 0))
        if is_labelled(index) and u and is_labelled(theirs := u.indexes[self.number]):
            index = theirs[known:]
        elif index is not None:
            index = following(index, len(coming))
        if self.adapting is None:
            mean, cov = estimates.forecast(self.problem, coming)
        else:
            adapting, positions = self.adapting.copy(), self._positions(index, len(coming))
            unseen = np.c_[np.full((len(coming), m), np.nan), coming]
            coming = coming - adapting.read(unseen, positions)[:, m:]
            start = estimates.continuing(self.problem, self.problem).p
            mean, cov = estimates.forecast(self.problem, coming, start)
            mean += adapting.read(np.c_[mean, np.nan * coming], positions, True)[:, :m]
            if (echo := adapting.echo(len(mean)))[1:].any():
                cov = _echoed(start, echo)
        if self.screened:
            mean, cov = mean + self.screened.shift[-1], self.screened.widened(cov)
        given, rows = series.given[self.number] if series.given else None, np.arange(steps)
        if given is not None and given[-1] >= known:
            rows = given[-steps:] - known
        return mean[rows], cov[rows], None if index is None else index[rows]

    def season_after(self) -> Season | None:
        """The season that goes on from the last row."""
        if self.adapting is None:
            return None
        return self.adapting.carried_on(int(self._positions(None, 1)[0]))

    def _positions(self, index: pd.Index | None, steps: int) -> Ints:
        assert self.adapting is not None and self.positions is not None
        clock = self.adapting.season.clock
        dated = clock.positions(index) if clock else None
        return self.positions[-1] + 1 + np.arange(steps) if dated is None else dated


def _of_rows(rows: Any, compute: Callable[..., Floats], *arguments: Any) -> Floats:
    return compute(*arguments)[rows]


def _echoed(p: Parameters, echo: Floats) -> Floats:
    """The covariances of a forecast whose errors come back through the season that they move."""
    views = np.empty((len(echo), *p.C.shape))
    views[0] = p.C
    for k in range(1, len(echo)):
        views[k] = views[k - 1] @ p.A
    G = convolved(views, echo[:, None, None])[: len(echo)]
    shocks = G @ p.Q @ G.mT
    noise = np.cumsum(echo**2)[:, None, None] * p.R
    return G @ p.cov0 @ G.mT + np.cumsum(shocks, axis=0) - shocks + noise
