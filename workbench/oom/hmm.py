"""Hidden Markov models, which emit from their states or from their transitions."""

from collections.abc import Hashable, Iterable
from functools import cached_property

from numpy.typing import ArrayLike

from workbench._common.arrays import Floats, Ints
from workbench.oom.core.process import Process, Trace
from workbench.oom.core.validation import check_distributions, finite
from workbench.oom.model import OOM
from workbench.oom.symbols import as_alphabet


class _Hidden(Process):
    """An HMM is an OOM with no negative entry, and runs as one."""

    start: Floats

    @property
    def m(self) -> int:
        """The number of states."""
        return len(self.start)

    def to_oom(self) -> OOM:
        """The equivalent OOM.

        Returns
        -------
        OOM
            Its state is the distribution of the hidden state.
        """
        return self._oom

    def _operators(self) -> Floats:
        raise NotImplementedError

    @cached_property
    def _oom(self) -> OOM:
        return OOM(self._operators(), self.start, alphabet=self.alphabet, ends=self.ends)

    def _run(self, codes: Ints, bounds: Ints, keep: int = 0, draws: Floats | None = None) -> Trace:
        return self._oom._run(codes, bounds, keep, draws)

    def _summary(self) -> tuple[str, dict[str, str]]:
        return type(self).__name__, {"states": str(self.m)} | self._alphabet_facts()


class HMM(_Hidden):
    """A state-emission hidden Markov model.

    Parameters
    ----------
    transition : (m, m) array
        ``transition[i, j]`` is P(next state j | state i).
    emission : (m, ℓ) array
        ``emission[i, a]`` is P(symbol a | state i).
    start : (m,) array
        The distribution of the state that emits the first symbol.
    alphabet : sequence of labels, optional
        The symbols, in the order of the emission's columns; 0 to ℓ − 1 by default.
    ends : bool
        Model finite strings. The emission then has one more column, the last, for the end.

    Examples
    --------
    >>> weather = HMM([[0.9, 0.1], [0.2, 0.8]], [[1, 0], [0, 1]], [0.5, 0.5], alphabet="SR")
    >>> weather.predict("R")
    {'S': 0.2, 'R': 0.8}
    """

    transition: Floats
    emission: Floats

    def __init__(
        self,
        transition: ArrayLike,
        emission: ArrayLike,
        start: ArrayLike,
        *,
        alphabet: Iterable[Hashable] | None = None,
        ends: bool = False,
    ) -> None:
        start = finite("start", start, "(m,)", None)
        m = len(start)
        transition = finite("transition", transition, f"({m}, {m})", m, m)
        emission = finite("emission", emission, f"({m}, ℓ)", m, None)
        check_distributions("start", start, 0)
        check_distributions("Each row of transition", transition, 1)
        check_distributions("Each row of emission", emission, 1)
        self._set(
            transition=transition,
            emission=emission,
            start=start,
            alphabet=as_alphabet(alphabet, emission.shape[1] - bool(ends)),
            ends=bool(ends),
        )

    def _operators(self) -> Floats:
        return self.transition.T * self.emission.T[:, None, :]


class TransitionHMM(_Hidden):
    """A transition-emission hidden Markov model: each move between states emits a symbol.

    Parameters
    ----------
    transition : (ℓ, m, m) array
        ``transition[a, i, j]`` is P(symbol a, next state j | state i).
    start : (m,) array
        The distribution of the first state.
    alphabet : sequence of labels, optional
        The symbols, in the order of the first axis; 0 to ℓ − 1 by default.
    ends : bool
        Model finite strings. There is then one more matrix, the last, for the end.
    """

    transition: Floats

    def __init__(
        self,
        transition: ArrayLike,
        start: ArrayLike,
        *,
        alphabet: Iterable[Hashable] | None = None,
        ends: bool = False,
    ) -> None:
        start = finite("start", start, "(m,)", None)
        m = len(start)
        transition = finite("transition", transition, f"(ℓ, {m}, {m})", None, m, m)
        check_distributions("start", start, 0)
        check_distributions("Each transition[:, i, :]", transition, (0, 2))
        self._set(
            transition=transition,
            start=start,
            alphabet=as_alphabet(alphabet, len(transition) - bool(ends)),
            ends=bool(ends),
        )

    def _operators(self) -> Floats:
        return self.transition.transpose(0, 2, 1)
