"""Efficiency sharpening (ES): choose the P whose states vary least (Zhao & Jaeger, §2.1)."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np

from workbench._common.arrays import Floats
from workbench.oom.counts.counting import Counts, NoModel
from workbench.oom.learners.base import Estimate
from workbench.oom.learners.equation import EquationLearner, solve
from workbench.oom.learners.error_control import ErrorControl
from workbench.oom.model import OOM
from workbench.oom.scoring.holdout import best_floor

ROUNDS = 5


class Sharpening(EquationLearner):
    """Sharpen EC's model. A round can do harm, so the held-out symbols pick the best round."""

    @cached_property
    def _start(self) -> ErrorControl:
        return ErrorControl(self.task, replace(self.recipe, minimizer="direct"))

    def learn(self, m: int) -> Estimate:
        start = self._start.learn(m).model
        models = [start, *islice(sharpen(self.counts, start), self.recipe.rounds)]
        rounds = len(models) - 1
        if self.recipe.rounds is None and rounds:
            judged = (best_floor(x, self.task.held_out, self.recipe.floor)[1] for x in models[1:])
            rounds = 1 + int(np.argmax(list(judged)))
        return Estimate(models[rounds], {"rounds": rounds})

    def singular_values(self, m: int) -> Floats:
        return self._start.singular_values(m)


def sharpen(counts: Counts, model: OOM) -> Iterator[OOM]:
    """Rounds of P = (UᵀD⁻¹U)⁻¹UᵀD⁻¹ and Qᵀ = (PV)⁺, while they can be solved."""
    for _ in range(ROUNDS):
        U = evaluation_rows(counts, model)
        # A poor model can give a word a probability near 0, so D is at least half its frequency.
        D = np.maximum(U @ model.stationary_state(), counts.typical / 2 + 1 / counts.windows)
        root = np.sqrt(D)
        try:
            model = solve(counts, np.linalg.pinv(U / root[:, None]) / root)
        except (NoModel, np.linalg.LinAlgError):
            return
        yield model


def evaluation_rows(counts: Counts, model: OOM) -> Floats:
    """U, (futures, m): the row 1ᵀτ_b of each future b, built from its last symbol back."""
    U, word = np.ones((len(counts.rows), model.m)), counts.rows
    while word.any():
        symbols = counts.tree.symbol[word]
        for a in np.unique(symbols[word > 0]):
            U[symbols == a] @= model.operators[a]
        word = counts.tree.parent[word]
    return U
