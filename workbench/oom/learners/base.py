"""What every learner is given, and what it hands back."""

from dataclasses import dataclass, field
from math import inf
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from workbench.oom.counts.counting import MOST_WORDS, Counts, count
from workbench.oom.results import Candidate
from workbench.oom.symbols import Coded


@dataclass(frozen=True)
class Recipe:
    """The arguments of `fit` that say how to learn, apart from m. None is "not chosen yet"."""

    method: str
    d: int | None = None
    words: str | None = None
    floor: float | None = None
    seed: int = 0
    minimizer: str = "direct"
    weighting: float | None = None
    shrinkage: float | None = None
    smoothing: float | None = None
    rounds: int | None = None
    sparse: bool | None = None
    restarts: int | None = None
    max_iter: int | None = None
    init: Any = None
    """The HMM that Baum-Welch starts from."""
    guide: Candidate | None = None
    """The OOM that a refinement starts from."""
    function: Any = field(default=None, compare=False)
    """The user's own learner, if ``method`` is its name."""


@dataclass
class Task:
    """The symbols to learn from, the symbols that are held out, and all the user's symbols."""

    data: Coded
    held_out: Coded
    whole: Coded
    _counts: tuple[object, Counts] | None = None

    def counts(self, d: int | None, words: str | None) -> Counts:
        """The counts of ``data``. The latest are kept, since several learners may want them."""
        assert d is not None
        if self._counts is None or self._counts[0] != (d, words):
            most, special = MOST_WORDS if words == "any" else None, self.whole.start_doubt < inf
            self._counts = (d, words), count(self.data, d, most, mark_starts=special)
        return self._counts[1]


@dataclass(frozen=True)
class Estimate:
    """A learned model. An OOM has no floor yet: that is chosen on the held-out symbols."""

    model: Any
    settings: dict[str, Any] = field(default_factory=dict)
    """What the learner chose by itself, as arguments of `fit`."""
    kappas: ArrayLike = ()
    converged: bool | None = None


class Learner:
    """One way to learn a model. It keeps whatever work serves every m."""

    uses: ClassVar[tuple[str, ...]] = ("d", "words")
    """The recipe's fields that matter to it. They appear in its results' ``settings``."""

    def __init__(self, task: Task, recipe: Recipe) -> None:
        self.task, self.recipe = task, recipe

    def learn(self, m: int) -> Estimate:
        """A model of size ``m``. Raise `NoModel` if this size or recipe gives none."""
        raise NotImplementedError

    def relearn(self, chosen: Candidate) -> Estimate:
        """The final model: the winning candidate, learned again from all the data."""
        return self.learn(chosen.m)

    def singular_values(self, m: int) -> ArrayLike:
        """The singular values from which a reader can judge ``m``, if there are any."""
        return ()
