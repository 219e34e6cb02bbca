"""Hidden Markov models, which emit from their states or from their transitions."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from workbench._common.arrays import Floats, Ints
from workbench.oom.core import alignment, forward_backward, hidden_paths
from workbench.oom.core.process import Process, Trace
from workbench.oom.core.validation import check_distributions, finite
from workbench.oom.model import OOM
from workbench.oom.symbols import as_alphabet, as_sequences, encode_sequences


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

    def sample(self, n: int, *, seed: int = 0, states: bool = False) -> Any:
        """Draw symbols from the model, and if asked the hidden states behind them.

        Parameters
        ----------
        n : int
            How many to draw.
        seed : int
            The same seed gives the same symbols, with or without their states.
        states : bool

        Returns
        -------
        list, or (list, (n,) array of int)
            ``n`` symbols, and the state that emits each, which is what `decode` estimates.
            From a model of finite strings, ``n`` lists of symbols, and a list of ``n`` arrays.

        Examples
        --------
        >>> HMM([[0, 1], [1, 0]], np.eye(2), [1, 0], alphabet="ab").sample(3, states=True)
        (['a', 'b', 'a'], array([0, 1, 0]))
        """
        data = super().sample(n, seed=seed)
        if not states:
            return data
        if not data:
            return data, [] if self.ends else np.empty(0, np.int64)
        coded = encode_sequences(data if self.ends else [data], True, self.alphabet, self.ends)
        beliefs, operators = self._run_keeping_all(coded.codes, "states").states, self._operators()
        if self.ends:  # After an end, the next string starts afresh.
            operators[-1] = np.outer(self.start, operators[-1].sum(axis=0))
        path = hidden_paths.draw(operators, beliefs, coded.codes, np.random.default_rng([seed, 1]))
        parts = [path[a : b - self.ends] for a, b in pairwise(coded.bounds.tolist())]
        return data, parts if self.ends else parts[0]

    def aligned(self, true: "HMM | TransitionHMM") -> Self:
        """The same HMM with its states in the order of ``true``'s, so that they can be compared.

        Parameters
        ----------
        true : HMM or TransitionHMM
            With as many states, and the same symbols.

        Returns
        -------
        HMM or TransitionHMM
            Its symbols are in the order of ``true``'s too.
        """
        if not isinstance(true, _Hidden):
            raise ValueError(
                f"An HMM is aligned with an HMM, not with this {type(true).__name__}. For an OOM's "
                "basis, take .to_oom() first."
            )
        places = self._oom._places_among_equals(true)
        order = alignment.permutation(*self._oom._states_beside(true))
        return self._reordered(order, places, alphabet=true.alphabet, ends=self.ends)

    def _reordered(self, states: Ints, symbols: Ints, **options: Any) -> Self:
        raise NotImplementedError

    def decode(self, sequence: Any) -> Any:
        """The likeliest path of hidden states, by the Viterbi algorithm.

        Parameters
        ----------
        sequence : str, list, array or Series; or a list of lists for several sequences
            None and NaN are missing symbols. They get a state too.

        Returns
        -------
        (n,) array of int
            The state that emits each symbol. For several sequences, a list of such arrays.

        Examples
        --------
        >>> casino = HMM([[0.9, 0.1], [0.1, 0.9]], [[0.5, 0.5], [0.05, 0.95]], [1, 0])
        >>> casino.decode([0, 1, 0, 0, 1, 1, 1, 1, 1, 1])
        array([0, 0, 0, 0, 1, 1, 1, 1, 1, 1])
        """
        return self._infer(forward_backward.viterbi, sequence)

    def posteriors(self, sequence: Any) -> Any:
        """The probability of each hidden state at each time, given the whole sequence.

        Parameters
        ----------
        sequence : str, list, array or Series; or a list of lists for several sequences
            None and NaN are missing symbols.

        Returns
        -------
        (n, m) array
            Row t is the distribution of the state that emits symbol t. For several sequences,
            a list of such arrays.
        """
        return self._infer(forward_backward.posteriors, sequence)

    def _infer(self, algorithm: Any, data: Any) -> Any:
        sequences, several = as_sequences(data)
        coded = encode_sequences(sequences, several or self.ends, self.alphabet, self.ends)
        found = algorithm(coded, self.start, *self._moves_and_emissions())
        if not (found >= 0).all():
            k = int(np.argmin(self.log_likelihoods([list(each) for each in sequences])))
            raise ValueError(
                f"The model gives {f'sequence {k}' if several else 'this sequence'} probability "
                "0, so no hidden states explain it. Its surprise() shows where."
            )
        parts = [found[a : b - self.ends] for a, b in pairwise(coded.bounds.tolist())]
        return parts if several else parts[0]

    def _moves_and_emissions(self) -> tuple[Floats, Floats | None]:
        """The parameters as `forward_backward` takes them."""
        raise NotImplementedError

    def _operators(self) -> Floats:
        moves, emissions = self._moves_and_emissions()
        return moves.transpose(0, 2, 1) * (1 if emissions is None else emissions[:, None, :])

    def _follow(self, state: Any, code: int) -> tuple[Any, Floats, float]:
        return self._oom._follow(state, code)

    @cached_property
    def _oom(self) -> OOM:
        return OOM(self._operators(), self.start, alphabet=self.alphabet, ends=self.ends)

    def _run(self, codes: Ints, bounds: Ints, keep: int = 0, draws: Floats | None = None) -> Trace:
        return self._oom._run(codes, bounds, keep, draws)

    def _settled(self, share: float = 1.0) -> OOM:
        if self.ends:
            return self._oom
        # The stationary state's rounding errors may be negative, and an HMM's never are.
        start = (1 - share) * self.start + share * np.maximum(self._oom.stationary_state(), 0)
        return OOM(self._oom.operators, start / start.sum(), alphabet=self.alphabet)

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

    def _moves_and_emissions(self) -> tuple[Floats, Floats]:
        return self.transition[None], self.emission.T

    def _reordered(self, states: Ints, symbols: Ints, **options: Any) -> Self:
        matrices = self.transition[np.ix_(states, states)], self.emission[np.ix_(states, symbols)]
        return type(self)(*matrices, self.start[states], **options)

    def _free_parameters(self) -> int:
        return self.transition.size + self.emission.size - self.m - 1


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

    def _moves_and_emissions(self) -> tuple[Floats, None]:
        return self.transition, None

    def _reordered(self, states: Ints, symbols: Ints, **options: Any) -> Self:
        moves = self.transition[np.ix_(symbols, states, states)]
        return type(self)(moves, self.start[states], **options)

    def _free_parameters(self) -> int:
        return self.transition.size - 1
