"""A model that the Sequences lab has not learned: the source's own, or an uploaded one."""

from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.special import entr

from workbench.oom.core.process import accuracy
from workbench.oom.scoring import holdout
from workbench.oom.symbols import MISSING, Coded, encode


@dataclass
class GivenModel:
    """``seed`` fixes the held-out part, as it does for the learners."""

    method: str
    label: str
    model: Any
    sequences: list[list[Any]]
    seed: int

    @property
    def result(self) -> Any:
        return SimpleNamespace(model=self.model, settings={})

    @cached_property
    def accuracy(self) -> float:
        """Its DA on all the data."""
        return float(self.model._accuracy(self._coded))

    @cached_property
    def by_frequency(self) -> float:
        """The DA of the symbols' frequencies alone, on all the data."""
        coded = self._coded
        shares = np.bincount(coded.codes[coded.codes != MISSING]) / coded.observed
        return accuracy(-entr(shares).sum(), 1, coded.size)

    @cached_property
    def held_out_accuracy(self) -> float:
        """Its DA on the symbols that score the learners. It knows what came before them."""
        shuffled, cut = holdout.shuffled(self._coded, self.seed)
        logs = self.model._run(shuffled.codes, shuffled.bounds).log_chances[cut:]
        return accuracy(logs.sum(), int(np.sum(shuffled.codes[cut:] != MISSING)), shuffled.size)

    @cached_property
    def _coded(self) -> Coded:
        return encode(self.sequences, self.model.alphabet, ends=self.model.ends)
