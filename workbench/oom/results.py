"""What `fit` and `iterate` hand back."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from workbench._common.arrays import Floats
from workbench._common.summary import Summarised
from workbench.oom.symbols import Coded

SHARED = ("floor", "seed", "alphabet", "ends")
"""The settings that a refinement shares with its guide."""


@dataclass(frozen=True, eq=False, repr=False)
class Candidate(Summarised):
    """One model that was tried: learned from the training part, and scored on the rest.

    Attributes
    ----------
    method : str
        The name of the method, or of your own function.
    m : int
        The dimension, the number of states, or a Markov chain's number of contexts.
    d : int or None
        The length of the words, or a Markov chain's order. An HMM has none.
    floor : float
    settings : dict
        The arguments of `fit` that give this candidate again.
    model : OOM, HMM, TransitionHMM or MarkovChain
    held_out_accuracy, train_accuracy : float
        Description accuracies. The second is computed when it is first read.
    seconds : float
        The time to learn and score it. The first with each d also pays for the counting.
    singular_values : (k,) array
        The leading ones of V, weighted for ``"spectral"``; for ``"refined"``, those of the OOM
        that it started from. Empty for HMMs and Markov chains.
    kappas : (passes,) array
        κ₁ at the start and after each pass of the minimiser. Empty unless the method is EC.
    """

    method: str
    m: int
    d: int | None
    floor: float
    settings: dict[str, Any]
    model: Any
    held_out_accuracy: float
    seconds: float
    singular_values: Floats
    kappas: Floats
    _train: Coded = field(repr=False)

    @cached_property
    def train_accuracy(self) -> float:
        """The description accuracy on the symbols that the model has learned from."""
        return float(self.model._accuracy(self._train))

    def _summary(self) -> tuple[str, dict[str, str]]:
        return "Candidate", _facts(self.settings) | {
            "held-out DA": f"{self.held_out_accuracy:z.4f}"
        }


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Summarised):
    """The outcome of `fit`.

    Attributes
    ----------
    model : OOM, HMM, TransitionHMM or MarkovChain
        Learned from all the data, with the best candidate's settings.
    settings : dict
        The arguments that repeat the fit: ``oom.fit(data, **settings)`` gives the same model.
        They are ``method``, ``m``, ``d`` and ``floor``, whatever else the method had to choose,
        and ``seed``, ``alphabet`` and ``ends`` unless they had their defaults.
    candidates : DataFrame
        A row for each model tried, in order: its settings, ``held_out_accuracy``, ``seconds``
        and ``chosen``.
    message : str
        Empty if all went well. Otherwise it says why ``model`` is doubtful: the data are few, or
        it has learned from the training part only, after an interrupt or a failure.
    advice : str
        Says so if ``method="auto"`` saw that a Markov chain would do clearly better.
    converged : bool or None
        For an HMM, whether Baum-Welch stopped improving before ``max_iter``. Otherwise None.
    """

    model: Any
    settings: dict[str, Any]
    candidates: pd.DataFrame
    message: str = field(default="", kw_only=True)
    advice: str = field(default="", kw_only=True)
    converged: bool | None = field(default=None, kw_only=True)

    def _summary(self) -> tuple[str, dict[str, str]]:
        table = self.candidates
        facts = _facts(self.settings) | {
            "held-out DA": f"{table.loc[table['chosen'], 'held_out_accuracy'].item():z.4f}",
            "candidates": f"{len(table)} in {table['seconds'].sum():.2g} s",
        }
        converged = {None: "", True: "yes", False: "no: raise max_iter"}[self.converged]
        said = {"converged": converged, "warning": self.message, "advice": self.advice}
        return "Fit", facts | {name: text for name, text in said.items() if text}


def _facts(settings: dict[str, Any]) -> dict[str, str]:
    return {
        name: f"{value:.3g}" if isinstance(value, float) else str(getattr(value, "__name__", value))
        for name, value in settings.items()
        if value is not None and name not in ("alphabet", "guide", "init")
    }
