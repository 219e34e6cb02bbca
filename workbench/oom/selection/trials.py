"""Learning one candidate from its recipe, scoring it, and remembering the best."""

import math
import time
from collections.abc import Generator
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from workbench._common.arrays import frozen
from workbench.oom.core.process import accuracy
from workbench.oom.counts.counting import Counts, NoModel, count
from workbench.oom.learners import baum_welch, refinement
from workbench.oom.learners.chain import smoothed_chain
from workbench.oom.learners.equation import Learner
from workbench.oom.learners.error_control import ErrorControl
from workbench.oom.learners.robust import Robust
from workbench.oom.learners.sharpening import Sharpening
from workbench.oom.learners.spectral import Spectral
from workbench.oom.model import OOM
from workbench.oom.results import Candidate, Fit
from workbench.oom.scoring import holdout
from workbench.oom.symbols import Coded

HMMS = ("hmm", "te-hmm")
MOST_WORDS = 2000
"""With words of any length, this many of the most frequent are the pasts and the futures."""


@dataclass(frozen=True)
class Recipe:
    """A candidate's settings, but for m and the floor. What a method does not use is None."""

    method: str
    d: int | None = None
    words: str | None = None
    minimizer: str | None = None
    weighting: float | None = None
    shrinkage: float | None = None
    smoothing: float | None = None


@dataclass(frozen=True)
class Best:
    recipe: Recipe
    candidate: Candidate
    merit: float
    row: int


class Trials:
    """The candidates tried on one split of the data. Only the best one's model is kept."""

    def __init__(self, data: Coded, floor: float | None, seed: int) -> None:
        self.data, self.floor, self.seed = data, floor, seed
        self.train, self.held_out = holdout.split(data, seed)
        self.best: Best | None = None
        self.guide: Candidate | None = None
        """The OOM that ``"refined"`` candidates start from."""
        self.failure = NoModel("No setting gave a model.")
        self._merits: dict[tuple[Recipe, int], float | None] = {}
        self._rows: list[dict[str, Any]] = []
        self._learner: tuple[Recipe, Learner] | None = None
        self._counts: tuple[object, Counts] | None = None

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
            self.failure = NoModel(str(failure))
            return None
        merit = self._merits[recipe, m] = score - self._penalty(candidate)
        if self.best is None or merit > self.best.merit + 1e-6:
            self.best = Best(recipe, candidate, merit, len(self._rows))
        measured = {"held_out_accuracy": candidate.held_out_accuracy, "seconds": candidate.seconds}
        self._rows.append(candidate.settings | measured)
        yield candidate
        return merit

    def learner(self, recipe: Recipe) -> Learner:
        """The recipe's learner on the training part. The latest counts and SVD are kept."""
        if self._learner is None or self._learner[0] != recipe:
            self._learner = None
            if self._counts is None or self._counts[0] != (recipe.d, recipe.words):
                self._counts = (recipe.d, recipe.words), _count(self.train, recipe)
            self._learner = recipe, self._new_learner(self._counts[1], recipe)
        return self._learner[1]

    def finish(self) -> Fit:
        """Learn from all the data with the best candidate's settings."""
        if self.best is None:
            raise ValueError(str(self.failure))
        self._learner = self._counts = None
        recipe, chosen = self.best.recipe, self.best.candidate
        settings = dict(chosen.settings)
        try:
            model = self._refit(recipe, chosen)
        except NoModel:
            model = chosen.model
        if recipe.method == "markov":
            settings["m"] = len(model.contexts)
        table = pd.DataFrame(self._rows)
        for name in "held_out_accuracy", "seconds":
            table[name] = table.pop(name)
        return Fit(model, settings, table.assign(chosen=table.index == self.best.row))

    def _penalty(self, candidate: Candidate) -> float:
        """A nat for each order or dimension, so that a near tie goes to the smaller model.

        That alone lets a spare dimension win by chance however long the data are, so a second
        term grows with them. It is logarithmic in m, and so hardly holds a large model back.
        """
        if candidate.method == "markov":
            return float(candidate.model.order)
        return candidate.m + math.log(candidate.m) * math.log1p(self.held_out.observed / 1000)

    def _candidate(self, recipe: Recipe, m: int) -> tuple[Candidate, float]:
        began = time.perf_counter()
        model: Any
        singular_values, kappas, floor = frozen(()), frozen(()), 0.0
        if recipe.method == "markov":
            model = _chain(self.train, recipe)
            m, score = len(model.contexts), holdout.log_likelihood(model, self.held_out)
        elif recipe.method in HMMS:
            floor = baum_welch.default_floor(self.data) if self.floor is None else self.floor
            model = baum_welch.best_of_restarts(self.train, m, recipe.method == "te-hmm", self.seed)
            model = baum_welch.smoothed(self.train, model, floor)
            score = holdout.log_likelihood(model, self.held_out)
        elif recipe.method == "refined":
            assert self.guide is not None
            model = refinement.refine(self.train, self.guide.model, m, self.seed)
            floor, score = holdout.best_floor(model, self.held_out, self.floor)
            model, singular_values = _floored(model, floor), self.guide.singular_values
        else:
            learner = self.learner(recipe)
            estimate = learner.learn(m)
            floor, score = holdout.best_floor(estimate.model, self.held_out, self.floor)
            model = _floored(estimate.model, floor)
            singular_values, kappas = frozen(learner.spectrum.around(m)[1]), frozen(estimate.kappas)
        settings = {"method": recipe.method, "m": m, "d": recipe.d, "floor": floor}
        settings |= {name: value for name, value in asdict(recipe).items() if value is not None}
        held_out = accuracy(score, self.held_out.observed, self.data.size)
        candidate = Candidate(
            recipe.method, m, recipe.d, floor, settings, model, held_out,
            time.perf_counter() - began, singular_values, kappas, self.train,
        )  # fmt: skip
        return candidate, score

    def _refit(self, recipe: Recipe, chosen: Candidate) -> Any:
        if recipe.method == "markov":
            return _chain(self.data, recipe)
        if recipe.method in HMMS:
            # Smoothing lets EM take up the symbols that only the held-out part has.
            start = baum_welch.smoothed(
                self.data, chosen.model, baum_welch.default_floor(self.data)
            )
            learned = baum_welch.converge(self.data, start).model
            return baum_welch.smoothed(self.data, learned, chosen.floor)
        if recipe.method == "refined":
            return _floored(refinement.resume(self.data, chosen.model), chosen.floor)
        learner = self._new_learner(_count(self.data, recipe), recipe)
        return _floored(learner.learn(chosen.m).model, chosen.floor)

    def _new_learner(self, counts: Counts, recipe: Recipe) -> Learner:
        if recipe.minimizer is not None:
            return ErrorControl(counts, recipe.minimizer, self.seed)
        if recipe.weighting is not None and recipe.shrinkage is not None:
            return Spectral(counts, recipe.weighting, recipe.shrinkage)
        if recipe.method == "robust":
            return Robust(counts)
        return Sharpening(counts, lambda oom: holdout.best_floor(oom, self.held_out, self.floor)[1])


def _count(data: Coded, recipe: Recipe) -> Counts:
    assert recipe.d is not None
    return count(data, recipe.d, MOST_WORDS if recipe.words == "any" else None)


def _chain(data: Coded, recipe: Recipe) -> Any:
    assert recipe.d is not None and recipe.smoothing is not None
    return smoothed_chain(data, recipe.d, recipe.smoothing)


def _floored(model: OOM, floor: float) -> OOM:
    return OOM(model.operators, model.w0, alphabet=model.alphabet, floor=floor, ends=model.ends)
