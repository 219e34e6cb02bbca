"""A filter or an online learner on its way through a series. It can go back."""

import time
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workbench import lds
from workbench._common.alarms import FEWEST, RECENT, Alarms, alarms, with_expectation
from workbench._common.arrays import Floats
from workbench.labs.feeds.series_feed import quietly
from workbench.labs.kit.inputs import check_memory
from workbench.lds._linalg.cholesky import factor
from workbench.lds.inference.tracker import Tracker, TrackerStep
from workbench.lds.online.records import comparable
from workbench.lds.online.row_kernel import OUTLIER

# The states whose gain is kept.
GAINS = 6
_SLICE = 0.03
_MARKS = 50
_POLES_EVERY, _POLES_KEPT = 20, 25
# The rows that a learned model's smoother reads before those that are wanted.
_RUN_UP = 200


class Follower:
    """Reads ``y`` from row ``start`` on. ``t`` is the next row, and ``reached`` the furthest yet.

    Going to a row that was read before replays from a copy of the reader, so it gives the very
    same numbers.
    """

    def __init__(
        self,
        model: lds.LDS | lds.OnlineLDS,
        y: Floats,
        u: Floats | None,
        start: int,
        index: pd.Index,
    ) -> None:
        # A season that follows the clock needs each row's time.
        self._times = index if getattr(model, "season", None) else None
        self._fixed = model if isinstance(model, lds.LDS) else None
        self.reader = model.tracker() if isinstance(model, lds.LDS) else deepcopy(model)
        self.y, self.u, self.start, self.t = y, u, start, start
        self.reached = start
        self.last: TrackerStep | None = None
        self.outlier = False
        kept = min(model.n_x, GAINS) if self._fixed else 1
        check_memory(8 * y.size * (2 * kept + 8), "Choose fewer Columns, or use it in Python.")
        self.prediction, self.spread, self.estimate = np.full((3, *y.shape), np.nan)
        # A learned model's basis keeps changing, so of its gain only the diagonal of C K is kept.
        self.gain = np.full((len(y), kept, y.shape[1]), np.nan)
        self.surprise, self._comparable, self._expected = np.full((3, len(y)), np.nan)
        self._baseline = np.empty(0) if isinstance(model, lds.LDS) else model._baseline
        # For how many more rows the model's own expectation stands in for a baseline.
        trained = isinstance(model, lds.LDS) or model.seen >= FEWEST + RECENT
        self._unjudged = trained * (FEWEST + RECENT - len(self._baseline))
        self._judged = alarms([])
        self._poles: dict[int, NDArray[np.complex128]] = {}
        self._every = max(len(y) // _MARKS, 50)
        self._marks = {start: deepcopy(self.reader)}

    @property
    def model(self) -> lds.LDS:
        if isinstance(self.reader, lds.OnlineLDS):
            return self.reader.model
        assert self._fixed is not None
        return self._fixed

    def read(self, count: int) -> Iterator[None]:
        goal, began = min(self.t + count, len(self.y)), time.monotonic()
        while self.t < goal:
            if time.monotonic() - began > _SLICE:
                yield None
                began = time.monotonic()
            self._read_one()

    def go_to(self, goal: int) -> Iterator[None]:
        """Replay up to the row ``goal``, then read it, so that there is a step to show."""
        if not self.start <= goal < self.reached:
            return
        t = max(mark for mark in self._marks if mark <= goal)
        reader = deepcopy(self._marks[t])
        for row in range(t, goal):
            if isinstance(reader, Tracker):
                reader.update(self._row(row), inputs=self._inputs(row))
            else:
                reader.step(self.y[row])
            if (row + 1 - t) % 200 == 0:
                yield None
        self.reader, self.t = reader, goal
        self._read_one()

    def _row(self, t: int) -> Floats | pd.Series:
        if self._times is None:
            return self.y[t]
        return pd.Series(self.y[t], self.model.columns, name=self._times[t])

    def _inputs(self, rows: int | slice) -> Floats | None:
        return None if self.u is None else self.u[rows]

    def _read_one(self) -> None:
        t, reader, row = self.t, self.reader, self.y[self.t]
        if isinstance(reader, Tracker):
            step = reader.update(self._row(t), inputs=self._inputs(t))
            surprise, spread = step.surprise, np.sqrt(np.abs(step.prediction_cov.diagonal()))
            self.gain[t], judged = step.gain[:GAINS], spread >= 0
        else:
            before, told = reader.tracker(), reader.step(row)
            surprise, spread, self.outlier = told.surprise, told.spread, told.outlier
            judged = np.isfinite(spread)
            wild = told.outlier & (np.abs(row - told.prediction) > OUTLIER * spread)
            step = before.update(np.where(judged & ~wild, row, np.nan))
            self.gain[t, 0] = np.sum(step._p.C * step.gain.T, axis=1)
        for kept, values in (
            (self.prediction, step.prediction),
            (self.spread, spread),
            (self.estimate, step.estimate),
        ):
            kept[t] = np.where(judged, values, np.nan)
        if t == self.reached and (seen := judged & ~np.isnan(row)).any():
            self.surprise[t] = surprise
            self._comparable[t] = comparable(self.surprise[[t]], row[None], spread[None])[0]
            if self._unjudged > 0:
                entropy = np.array([_entropy(step.prediction_cov, seen)])
                self._expected[t] = comparable(entropy, row[None], spread[None])[0]
                self._unjudged -= 1
        self.last, self.t, self.reached = step, t + 1, max(self.reached, t + 1)
        if not self._fixed and self.t % _POLES_EVERY == 0:
            self._poles[self.t] = np.linalg.eigvals(step._p.A).astype(complex)
        if self.t % self._every == 0:
            self._marks[self.t] = deepcopy(reader)

    def alarms(self, end: int | None = None) -> Alarms:
        """For the rows from ``start`` up to ``end``, which is ``t`` unless it is given."""
        rows = slice(self.start, self.reached)
        self._judged = alarms(self._comparable[rows], self._judged, baseline=self._baseline)
        # Each cell adds half of a χ² to a row's surprise.
        judged = with_expectation(self._judged, self._expected[rows], np.sqrt(self.y.shape[1] / 2))
        return Alarms._make(each[: (end or self.t) - self.start] for each in judged)

    def poles(self) -> NDArray[np.complex128]:
        """The learned poles at some earlier rows, the oldest first."""
        times = range(self.t // _POLES_EVERY * _POLES_EVERY, self.start, -_POLES_EVERY)
        kept = [self._poles[t] for t in times[:_POLES_KEPT][::-1]]
        return np.array(kept, complex).ravel()

    def smoothed(self, first: int) -> Floats:
        """The rows from ``first`` up to ``t`` without their noise, given all that were read."""
        model, begin = self.model, max(first - _RUN_UP, 0)
        if self._times is not None:  # The season has adapted to every row so far.
            y = pd.DataFrame(self.y[: self.t], self._times[: self.t], model.columns)
            return np.asarray(model.fitted(quietly(y, self._inputs(slice(self.t)))))[first:]
        if self._fixed:
            begin = max(mark for mark in self._marks if mark <= first)
            mark = self._marks[begin]
            assert isinstance(mark, Tracker)
            model = replace(model, mean0=mark.prior_mean, cov0=mark.prior_cov)
        rows = slice(begin, self.t)
        fitted: Floats = model.fitted(self.y[rows], inputs=self._inputs(rows))
        return fitted[first - begin :]


def _entropy(cov: Floats, seen: NDArray[np.bool_]) -> float:
    """The mean surprise of the cells ``seen`` of a normal row. One that others fix adds nothing."""
    factor(cov, ~seen, root := np.zeros_like(cov))
    spreads = root.diagonal()
    return float(np.log(spreads[spreads > 0] * np.sqrt(2 * np.pi * np.e)).sum())
