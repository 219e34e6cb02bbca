"""A model that has been tried, and the rule by which one of them wins."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.lds.anatomy import Additions
from workbench.lds.em.options import Options
from workbench.lds.model import LDS
from workbench.lds.selection import messages, periods
from workbench.lds.selection.rolling import Losses, RollingTest
from workbench.lds.selection.training import Decision, Trainer
from workbench.lds.structural.assembly import first_values
from workbench.lds.structural.candidates import penalty

# Forecasts count as worse only if they err more by a standard error, and by this share.
_MARGIN = 0.02
# In nats a row: what an unstable plant must gain over every stable one, beyond BIC.
_INSISTING = 0.005
# In parameters, for a period that was picked from all. A cycle that wanders also has a best one.
_SOUGHT = 6
# A candidate's EM stops sooner than the winner's.
_ITERATIONS, _TOL = 30, 2e-5


@dataclass(frozen=True, eq=False)
class Candidate:
    """``options`` would learn it from all rows. ``model`` has learned from the training rows."""

    options: Options
    trainer: Trainer
    core: LDS
    model: LDS
    log_likelihood: float
    losses: Losses | None
    seconds: float

    @property
    def additions(self) -> Additions:
        return self.options.additions or Additions()

    @property
    def modes(self) -> Any:
        return np.linalg.eigvals(self.model.A[: self.core.n_x, : self.core.n_x])

    @property
    def is_unstable_plant(self) -> bool:
        return self.additions.slow_modes == "unstable"

    def parameters(self, rows: int) -> float:
        """Those that the score charges for.

        A free model pays for its start, and extra for a mode that lasts for a third of the series.
        Such a mode can trace any one bend in a trend, and then forecasts that the bend goes on.
        """
        own = self.trainer.reduction.parameters
        if self.trainer.found:
            return own + self.trainer.found.parameters
        lasts = np.abs(np.linalg.eigvals(self.core.A)).max() > 1 - 3 / rows
        return own + self.core._charged + self.core.n_x + 4 * lasts


class Trials:
    """The candidates tried so far on one test. ``expected`` periods were not sought."""

    def __init__(self, test: RollingTest, expected: Sequence[float]) -> None:
        self.test, self._expected = test, expected
        self.tried: list[Candidate] = []
        self._starts: dict[tuple[Candidate, int], float] = {}

    def attempt(self, options: Options) -> Candidate:
        """Learn from the training rows, briefly, and test."""
        began, series = time.perf_counter(), self.test.training
        iterations = _ITERATIONS * (1 + bool(series.inputs)) if options.structure == "free" else 999
        brief = replace(options, max_iter=iterations, tol=_TOL)
        trainer = Trainer(series, Decision(brief), began)
        core = trainer.core()
        if options.structure == "free":
            options = replace(options, n_x=core.n_x)
        if options.additions and options.additions.slow_modes == "unstable":
            options = options.adding(slow_modes="stable")
        candidate = self._tested(options, trainer, core, began)
        if candidate.additions.slow_modes == "free" or core._radius <= 1:
            return candidate
        twin = self._tested(
            options.adding(slow_modes="unstable"), trainer, core, time.perf_counter()
        )
        return self.best([candidate, twin])

    def reseasoned(self, like: Candidate, seasons: Sequence[float]) -> Candidate:
        """Test the core of ``like``, as it is, beside these seasons of the clock."""
        began, rate = time.perf_counter(), like.additions.adaptation or 0.0
        options = replace(like.options, period=tuple(seasons)).adding(adaptation=rate)
        trainer = Trainer(self.test.training, Decision(options, found=like.trainer.found), began)
        return self._tested(options, trainer, like.core, began)

    def _tested(self, options: Options, trainer: Trainer, core: LDS, began: float) -> Candidate:
        model = trainer.reduction.restore(core, options.additions or Additions())[0]
        outcome = *self.test.run(model), time.perf_counter() - began
        self.tried.append(Candidate(options, trainer, core, model, *outcome))
        return self.tried[-1]

    def score(self, candidate: Candidate) -> float:
        """BIC, as a log-likelihood less a penalty, of all values given the first few.

        Those would only measure a model's start: a free one can match as many as it has states.
        """
        series = self.test.series
        states = max((each.core.n_x for each in self.tried if not each.trainer.found), default=1)
        count = math.ceil(states / series.n_y / len(series.arrays))
        if (candidate, count) not in self._starts:
            heads = first_values(series, count)
            self._starts[candidate, count] = candidate.model.log_likelihood(heads)
        value = candidate.log_likelihood - self._starts[candidate, count]
        parameters = candidate.parameters(max(map(len, series.arrays)))
        for period in set(messages.periods_of(candidate.model)) - set(self._expected):
            parameters += 1 if period in periods.USUAL else _SOUGHT
        charge = penalty(parameters, series.rows, series.n_y)
        return value - charge if math.isfinite(value) else -math.inf

    def error(self, losses: Losses | None) -> float:
        """That of the forecasts, over that of the best baseline."""
        return max(
            (losses.over(each) for each in self.test.baselines.values() if losses), default=math.nan
        )

    def best(self, among: list[Candidate]) -> Candidate:
        """The test rules out those that forecast clearly worse. The best score of the rest wins."""
        left = self._plausible(among)
        if self.test.horizons:
            leader = min(left, key=lambda each: self.error(each.losses))
            left = [each for each in left if each is leader or not _is_worse(each, leader)]
        return left[0] if len(left) == 1 else max(left, key=self.score)

    def _plausible(self, among: list[Candidate]) -> list[Candidate]:
        """A plant is unstable only if the data insist, and then no long forecast can test it."""
        unstable = [each for each in among if each.is_unstable_plant]
        stable = [each for each in among if each not in unstable]
        if not unstable:
            return among
        likeliest, rows = max(unstable, key=self.score), self.test.series.rows
        least = max(map(self.score, stable), default=-math.inf) + math.log(rows) + _INSISTING * rows
        return [likeliest] if self.score(likeliest) >= least else stable

    def table(self, winner: Candidate) -> pd.DataFrame:
        """See `Fit.candidates`."""
        rows = []
        for each in self.tried:
            name = messages.name(each.model, each.options)
            results = self.error(each.losses), self.score(each), each.seconds
            rows.append((name, each.model.n_x, *results, each is winner))
        rows += [
            (messages.baseline(period), 0, self.error(losses), math.nan, 0.0, False)
            for period, losses in self.test.baselines.items()
        ]
        return messages.table(rows)


def _is_worse(candidate: Candidate, leader: Candidate) -> bool:
    assert candidate.losses is not None and leader.losses is not None
    excess = math.log(candidate.losses.over(leader.losses) + 1e-300)
    return not excess <= max(candidate.losses.doubt(leader.losses), _MARGIN)
