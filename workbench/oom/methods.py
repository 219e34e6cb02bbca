"""The one table of methods. Fits, labs, figures and messages all read it.

To add a method, subclass `EquationLearner` (or `Learner`) in ``learners/``, and add a row here.
"""

from collections.abc import Callable
from dataclasses import dataclass

from workbench.oom.learners.base import Learner, Recipe, Task
from workbench.oom.learners.baum_welch import BaumWelch, TransitionBaumWelch
from workbench.oom.learners.chain import Chain
from workbench.oom.learners.error_control import ErrorControl
from workbench.oom.learners.own import OwnLearner
from workbench.oom.learners.refinement import Refinement
from workbench.oom.learners.robust import Robust
from workbench.oom.learners.sharpening import Sharpening
from workbench.oom.learners.spectral import Spectral
from workbench.oom.selection import strategies
from workbench.oom.selection.climb import Search


@dataclass(frozen=True)
class Method:
    """One value of `fit`'s ``method``."""

    label: str
    """Its short name, in legends and messages."""
    colour: str
    """Its colour in every figure."""
    description: str
    """Its line in a lab's list of methods."""
    learner: Callable[[Task, Recipe], Learner]
    """How it learns one candidate."""
    search: Search = strategies.words_and_sizes
    """Which candidates it tries."""


METHODS = {
    "auto": Method("Automatic", "#785ef0", "Automatic: the best OOM", Spectral,
                   strategies.best_oom),
    "ec": Method("EC", "#0072b2", "EC: error controlling", ErrorControl),
    "spectral": Method("Spectral", "#009e73", "Spectral, weighted", Spectral,
                       strategies.weightings),
    "refined": Method("Refined", "#9c6b4e", "Refined: spectral, then EM", Refinement,
                      strategies.refinements),
    "es": Method("ES", "#cc79a7", "ES: efficiency sharpening", Sharpening),
    "robust": Method("Robust", "#56b4e9", "Robust algorithm", Robust),
    "hmm": Method("HMM", "#d55e00", "HMM, by Baum-Welch", BaumWelch, strategies.states),
    "te-hmm": Method("TE-HMM", "#e69f00", "TE-HMM: emits on transitions", TransitionBaumWelch,
                     strategies.states),
    "markov": Method("Markov", "#a39b1f", "Markov chain", Chain, strategies.orders),
    "best": Method("Best", "#8a8f98", "The best of any class", Spectral, strategies.best_model),
}  # fmt: skip


def learner_for(task: Task, recipe: Recipe) -> Learner:
    """The learner of the recipe's method."""
    return (METHODS[recipe.method].learner if recipe.function is None else OwnLearner)(task, recipe)
