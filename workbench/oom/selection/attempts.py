"""Learning one candidate from its recipe, scoring it, and remembering the best."""

import math
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench._common.arrays import frozen
from workbench._common.cancelling import checkpoint
from workbench.oom.core.process import accuracy
from workbench.oom.counts.counting import NoModel
from workbench.oom.learners.base import Learner, Recipe, Task
from workbench.oom.markov import MarkovChain
from workbench.oom.model import OOM
from workbench.oom.results import Candidate, Fit
from workbench.oom.scoring import holdout
from workbench.oom.symbols import Coded

_MEASURES = ("held_out_accuracy", "seconds")
_TIE = 5.0
"""Merits that differ by fewer nats than this could well be ranked by chance."""


@dataclass(frozen=True)
class Best:
    recipe: Recipe
    candidate: Candidate
    score: float
    merit: float
    row: int


class Trials:
    """The candidates tried on one split of the data. Only the best few's models are kept.

    ``shared`` holds the arguments of `fit` that every candidate's ``settings`` must repeat.
    """

    def __init__(
        self, data: Coded, shared: dict[str, Any], new_learner: Callable[[Task, Recipe], Learner]
    ) -> None:
        self.data, self._shared, self._new_learner = data, shared, new_learner
        self.task = Task(*holdout.split(data, shared.get("seed", 0)), data)
        self.best: Best | None = None
        self._earlier: Best | None = None
        self._tied: list[Best] = []
        self.failure = "No setting gave a model."
        self.advice = ""
        self._merits: dict[tuple[Recipe, int], float | None] = {}
        self._rows: list[dict[str, Any]] = []
        self._learner: Learner | None = None

    def attempt(self, recipe: Recipe, m: int) -> Generator[Candidate, None, float | None]:
        """Yield the candidate, unless it has been tried. Return its merit, or None if it fails.

        The merit is the held-out log-likelihood less a penalty for size.
        """
        if (recipe, m) in self._merits:
            return self._merits[recipe, m]
        self._merits[recipe, m] = None
        try:
            candidate, score = self._candidate(recipe, m)
        except NoModel as failure:
            self.failure = str(failure)
            return None
        merit = self._merits[recipe, m] = score - self._penalty(candidate)
        columns = "method", "m", "d", "floor", *self.learner(recipe).uses
        self._rows.append(
            {name: candidate.settings[name] for name in columns}
            | {name: getattr(candidate, name) for name in ("method", *_MEASURES)}
        )
        tried = Best(recipe, candidate, score, merit, len(self._rows) - 1)
        if self.best is None or merit > self.best.merit + 1e-6:
            self.best = tried
        self._tied = [each for each in (*self._tied, tried) if each.merit > self.best.merit - _TIE]
        yield candidate
        return merit

    def learner(self, recipe: Recipe) -> Any:
        """The recipe's learner on the training part. The latest is kept, with its SVD."""
        if self._learner is None or self._learner.recipe != recipe:
            self._learner = None
            self._learner = self._new_learner(self.task, recipe)
        return self._learner

    def finish(self) -> Fit:
        """Learn from all the data with the best candidate's settings."""
        if (best := self.best) is None:
            raise ValueError(self.failure)
        self._learner, self.task = None, Task(self.data, self.task.held_out, self.data)
        try:
            final = self._new_learner(self.task, best.recipe).relearn(best.candidate)
        except NoModel as failure:
            return self._unfinished(best, f"Learning from all the data failed. {failure}")
        model = _floored(final.model, best.candidate.floor)
        few = f"The data are few ({self.data.observed} symbols), so the model is a rough guess."
        return Fit(
            model, best.candidate.settings | final.settings, self._table(best),
            message=few * holdout.are_few(self.data), advice=self.advice, converged=final.converged,
        )  # fmt: skip

    def afresh(self) -> "Trials":
        """Empty trials on the same split of the data."""
        return Trials(self.data, self._shared, self._new_learner)

    def so_far(self) -> Fit | None:
        """The best candidate so far as a `Fit`, or None if there is none yet."""
        best = self.best or self._earlier
        return self._unfinished(best, "The fit was interrupted.") if best else None

    def set_aside(self) -> None:
        """Let only later candidates compete."""
        self._earlier, self.best, self._tied = self.best, None, []

    def break_ties(self) -> None:
        """Where the held-out symbols cannot tell the best candidates apart, ask the others too.

        There are four times as many of those. Their log-likelihood flatters a model by about a
        nat for each free parameter, and more when they are few, so that is taken off (AICc).
        """

        def evidence(tied: Best) -> float:
            checkpoint()
            model, data = tied.candidate.model, self.task.data
            k, n = _parameters(model, data), data.observed
            return float(tied.merit + model._log_likelihood(data) - k * n / max(n - k - 1, 1))

        if len(self._tied) > 1:
            self.best = max(self._tied, key=evidence)

    def _unfinished(self, best: Best, cause: str) -> Fit:
        message = f"{cause} This model has learned from the training part only."
        chosen = best.candidate
        return Fit(chosen.model, dict(chosen.settings), self._table(best), message=message)

    def _table(self, best: Best) -> pd.DataFrame:
        table = pd.DataFrame(self._rows)
        for name in _MEASURES:
            table[name] = table.pop(name)
        return table.assign(chosen=table.index == best.row)

    def _penalty(self, candidate: Candidate) -> float:
        """A nat for each order or dimension, so that a near tie goes to the smaller model.

        That alone lets a spare dimension win by chance however long the data are, so a second
        term grows with them. It is logarithmic in m, and so hardly holds a large model back.
        With few data a handful of held-out symbols decide, so size costs twice as much.
        """
        nats, m = 2.0 if holdout.are_few(self.data) else 1.0, candidate.m
        if isinstance(candidate.model, MarkovChain):
            return nats * candidate.model.order
        return nats * m + math.log(m) * math.log1p(self.task.held_out.observed / 1000)

    def _candidate(self, recipe: Recipe, m: int) -> tuple[Candidate, float]:
        checkpoint()
        began, held_out = time.perf_counter(), self.task.held_out
        learner = self.learner(recipe)
        estimate = learner.learn(m)
        if isinstance(estimate.model, OOM):
            sparse = estimate.settings.get("sparse", False)
            floor, score = holdout.best_floor(estimate.model, held_out, recipe.floor, sparse)
        else:
            floor, score = 0.0, estimate.model._log_likelihood(held_out)
        method = recipe.method if recipe.function is None else recipe.function
        settings: dict[str, Any] = {"method": method, "m": m, "d": None, "floor": floor}
        settings |= {name: getattr(recipe, name) for name in learner.uses}
        settings |= estimate.settings | self._shared
        candidate = Candidate(
            recipe.method, settings["m"], settings["d"], settings["floor"], settings,
            _floored(estimate.model, floor), accuracy(score, held_out.observed, held_out.size),
            time.perf_counter() - began, frozen(learner.singular_values(m)),
            frozen(estimate.kappas), self.task.data,
        )  # fmt: skip
        return candidate, score


def _parameters(model: Any, data: Coded) -> int:
    """The number of free parameters. Where no entry can be negative, those at 0 are not free."""
    free: int = model._free_parameters()
    if not isinstance(model, OOM) or model._filter.signed:
        return free
    uses = data.observed * model.operators * model.stationary_state()
    return min(free, int(np.count_nonzero(uses > 0.5)) - 1)


def _floored(model: Any, floor: float) -> Any:
    if not isinstance(model, OOM):
        return model
    return OOM(model.operators, model.w0, alphabet=model.alphabet, floor=floor, ends=model.ends)
