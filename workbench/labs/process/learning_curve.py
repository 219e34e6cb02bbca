"""A learner that reads more and more of the process's symbols."""

from typing import Any, NamedTuple

import numpy as np

from workbench import oom
from workbench._common.arrays import Floats
from workbench._common.generators import drain
from workbench._common.threads import one_blas_thread
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.markup import call
from workbench.labs.process.building import Model
from workbench.oom.core.rates import Rate
from workbench.plots.panels.belief_panels import Cloud, as_oom, overlay

LENGTHS = (100, 200, 300, 500, 1_000, 2_000, 3_000, 5_000, 10_000, 20_000, 30_000)
# The new symbols along which the states are drawn, and those on which the divergence is measured.
_DRAWN, _MEASURED = 20_000, 64_000


class CurvePoint(NamedTuple):
    """What was learned from the first ``length`` symbols."""

    length: int
    model: Any
    divergence: Rate
    cloud: Cloud
    # The operators in the true basis, if there is such a basis.
    aligned: oom.OOM | None


class LearningCurve:
    def __init__(self, true: Model, data: list[Any], settings: Settings) -> None:
        self._true, self._data, self._seed = true, data, settings["seed"]
        method, m = settings["method"], settings["m"]
        size = {"m": true.m if m == "auto" else m}
        self._options: dict[str, Any] = {
            "method": method,
            **({"d": settings["order"]} if method == "markov" else size),
            "alphabet": list(true.alphabet),
            "seed": self._seed,
        }

    def learn(self, length: int) -> CurvePoint:
        true, seed = self._true, self._seed + 1
        with one_blas_thread:
            model = drain(oom.iterate(self._data[:length], **self._options)).model
            divergence = oom.divergence(true, model, n=_MEASURED, seed=seed)
            learned = as_oom(model)
            cloud = overlay(learned, as_oom(true), true.sample(_DRAWN, seed=seed))
            try:
                aligned = learned.aligned(true)
            except ValueError:
                aligned = None
        return CurvePoint(length, model, divergence, cloud, aligned)

    def code(self, length: int) -> list[str]:
        seed = self._seed + 1
        return [
            f"learned = {call('oom.fit', f'data[:{length}]', **self._options)}.model",
            f"divergence = {call('oom.divergence', 'source', 'learned', n=_MEASURED, seed=seed)}",
            f"overlay = plots.states(learned, source.sample({_DRAWN}, seed={seed}), truth=source)",
        ]


def divergences(points: list[CurvePoint]) -> Floats:
    """A row for each point: the value, and its standard error."""
    pairs = [(each.divergence.value, each.divergence.standard_error) for each in points]
    return np.reshape(pairs, (-1, 2))
