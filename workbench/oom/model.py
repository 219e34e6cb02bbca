"""The observable operator model."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench._common.arrays import Floats, Ints
from workbench._common.checks import whole_number
from workbench.oom.core import algebra, alignment, negative_words
from workbench.oom.core.filtering import NEGATIVE_MASS, REPLAY, Filter, Filtered
from workbench.oom.core.process import Process, whole
from workbench.oom.core.validation import check_unit_sums, finite
from workbench.oom.symbols import MISSING, as_alphabet, encode, encode_one


class OOM(Process):
    """An observable operator model: P(a₁…aₙ) = 1ᵀ τ_aₙ ⋯ τ_a₁ w₀ (Zhao & Jaeger, eq. 2.1).

    Parameters
    ----------
    operators : (ℓ, m, m) array
        One τ_a a symbol, acting on column states. The columns of their sum add up to 1.
    w0 : (m,) array
        The first state. It sums to 1.
    alphabet : sequence of labels, optional
        The symbols, in the operators' order; 0 to ℓ − 1 by default.
    floor : float
        A learned OOM can predict negative probabilities. Each prediction is raised to at least
        ``floor``, and the distribution is renormalised. If its negative part exceeds 0.3, the
        state restarts from the last few symbols. An exact model needs no floor.
    ends : bool
        Model finite strings. There is then one more operator, the last, for a string's end.

    Examples
    --------
    A coin that shows heads seven times in ten:

    >>> coin = OOM([[[0.7]], [[0.3]]], [1.0], alphabet="HT")
    >>> round(coin.probability("HH"), 2)
    0.49
    """

    operators: Floats
    w0: Floats
    floor: float

    def __init__(
        self,
        operators: ArrayLike,
        w0: ArrayLike,
        *,
        alphabet: Iterable[Hashable] | None = None,
        floor: float = 0.0,
        ends: bool = False,
    ) -> None:
        w0 = finite("w0", w0, "(m,)", None)
        m = len(w0)
        operators = finite("operators", operators, f"(ℓ, {m}, {m})", None, m, m)
        check_unit_sums("w0", w0, 0)
        check_unit_sums("Each column of the operators' sum", operators, (0, 1))
        self._set(
            operators=operators,
            w0=w0,
            alphabet=as_alphabet(alphabet, len(operators) - bool(ends)),
            floor=as_floor(floor),
            ends=bool(ends),
        )

    @property
    def m(self) -> int:
        """The dimension."""
        return len(self.w0)

    def states(self, sequence: Any) -> Floats:
        """The model's state at each point of a sequence.

        Parameters
        ----------
        sequence : str, list, array or Series
            One sequence of symbols.

        Returns
        -------
        (n + 1, m) array
            Row t is the state after t symbols.
        """
        return self._run_keeping_all(encode_one(sequence, self.alphabet), "states").states

    def remedies(self, data: Any) -> dict[str, int]:
        """Count how often negative probabilities had to be remedied on ``data``.

        Parameters
        ----------
        data : str, list, array or Series; or a list of lists for several sequences
            None and NaN are missing symbols.

        Returns
        -------
        dict
            Of the ``"symbols"`` scored, ``"negative"`` came where the model predicted a negative
            value, for that symbol or for another. ``"floored"`` had their own probability raised
            to the floor, and ``"restarted"`` led to a state that had to be rebuilt from the last
            few symbols.
        """
        coded = encode(data, self.alphabet, ends=self.ends)
        trace = self._run(coded.codes, coded.bounds)
        counts = {name: getattr(trace, name) for name in ("negative", "floored", "restarted")}
        return {"symbols": coded.observed} | counts

    def negative_word(self, *, longest: int = 50) -> list[Hashable] | None:
        """A shortest word whose ``probability(word, raw=True)`` is negative.

        Such a word proves that the model is not a process. None proves nothing, unless no entry
        is negative: the question is undecidable in general.

        The search tries every word while those of one length lead to at most 10⁶/(ℓm) different
        states. Past that it follows the most promising, so it may miss a shorter word.

        Parameters
        ----------
        longest : int
            The length at which to give up, at most 1,000.

        Returns
        -------
        list or None
            The word's symbols, or None if none is found.

        Examples
        --------
        >>> from workbench import oom
        >>> clock = oom.probability_clock()
        >>> broken = OOM(clock.operators, [0.5, 0, 0.5], alphabet=clock.alphabet)
        >>> broken.negative_word(), clock.negative_word()
        ([1, 1, 1, 1], None)
        >>> round(broken.probability([1, 1, 1, 1], raw=True), 4)
        -0.0128
        """
        longest = whole_number("longest", longest, 1, 1000)
        if not self._filter.signed:
            return None
        codes = negative_words.negative_word(self.operators, self.w0, self.ends, longest)
        return None if codes is None else [self.alphabet[code] for code in codes]

    def stationary_state(self) -> Floats:
        """The state that an unseen symbol leaves unchanged.

        Returns
        -------
        (m,) array
            The w with (Σ τ_a) w = w and 1ᵀw = 1. If there are several, the one that w₀ leads to.
        """
        return algebra.fixed_point(self.operators.sum(axis=0), self.w0)

    def change_basis(self, M: ArrayLike) -> "OOM":
        """The same process in another basis (Proposition 2).

        Parameters
        ----------
        M : (m, m) array_like
            Invertible, with columns that each sum to 1.

        Returns
        -------
        OOM
            With operators M τ_a M⁻¹ and first state M w₀.
        """
        M = finite("M", M, f"({self.m}, {self.m})", self.m, self.m)
        check_unit_sums("Each column of M", M, 0)
        if np.linalg.matrix_rank(M) < self.m:
            raise ValueError("M is singular. A change of basis must be invertible.")
        return self._with(M @ self.operators @ np.linalg.inv(M), M @ self.w0)

    def aligned(self, true: Any) -> "OOM":
        """The same process in the basis of ``true``, so that their matrices can be compared.

        Both models read one sample of ``true``, and its states are regressed on this model's.

        Parameters
        ----------
        true : OOM, HMM or TransitionHMM
            Of the same dimension and the same symbols. An HMM stands for its ``to_oom()``.

        Returns
        -------
        OOM
            With its symbols in the order of ``true``'s.

        Examples
        --------
        >>> from workbench import oom
        >>> true = oom.golden_mean()
        >>> other = true.to_oom().change_basis([[2, -1], [-1, 2]])
        >>> abs(other.aligned(true).operators[1].round(6))
        array([[0.5, 1. ],
               [0. , 0. ]])
        """
        places = self._places_among_equals(true)
        M = alignment.regression(*self._states_beside(true))
        if not np.linalg.cond(M) < 1e8:
            raise ValueError(
                "No change of basis links these models: one has a dimension that its states never "
                "use. Take the minimal() of each."
            )
        model = self.change_basis(M)
        options: dict[str, Any] = {"floor": self.floor, "ends": self.ends}
        return OOM(model.operators[places], model.w0, alphabet=true.alphabet, **options)

    def _places_among_equals(self, true: Any) -> Ints:
        """`_places`, if the two models have one dimension and one set of symbols."""
        places = self._places(true)
        sizes = [(getattr(each, "m", None), len(each.alphabet)) for each in (self, true)]
        if sizes[1][0] is None:
            raise ValueError(f"Align with an OOM or an HMM, not a {type(true).__name__}.")
        if sizes[0] != sizes[1]:
            raise ValueError(
                f"Aligning needs two models of one size, but (m, ℓ) is {sizes[0]} here and "
                f"{sizes[1]} in the true one. plots.states can lay any two over each other."
            )
        return places

    def _states_beside(self, true: Any) -> tuple[Floats, Floats]:
        """This model's states and those of ``true``, along one sample of it."""
        codes = true._draw(alignment.SYMBOLS, 0)
        own = self._run_keeping_all(self._places(true)[codes], "states")
        return own.states, true._run_keeping_all(codes, "states").states

    def minimal(self, *, tol: float = 1e-9) -> "OOM":
        """An equivalent OOM of the least dimension (Proposition 1, condition 4).

        It drops the directions that no word reaches, and then those that no word can tell apart.

        Parameters
        ----------
        tol : float
            A direction counts when its weight is above this.

        Returns
        -------
        OOM
            This model itself, if it is already minimal.
        """
        reached = algebra.span(self.operators, self.w0, tol)
        operators = reached.T @ self.operators @ reached
        seen = algebra.span(operators.transpose(0, 2, 1), reached.sum(axis=0), tol)
        basis = reached @ seen
        if basis.shape[1] == self.m:
            return self
        M = algebra.to_unit_sums(basis.sum(axis=0))
        operators = M @ seen.T @ operators @ seen @ np.linalg.inv(M)
        operators += (1 - operators.sum(axis=(0, 1))) / (len(operators) * len(M))
        w0 = M @ basis.T @ self.w0
        return self._with(operators, w0 / w0.sum())

    def equivalent(self, other: "OOM", *, tol: float = 1e-8) -> bool:
        """Whether both models give every word the same probability. Floors play no part.

        Parameters
        ----------
        other : OOM
            Its dimension and the order of its alphabet may differ.
        tol : float
            The relative difference that still counts as equal.

        Returns
        -------
        bool
        """
        if not isinstance(other, OOM):
            raise ValueError(
                f"An OOM is compared with an OOM, not with {type(other).__name__}. "
                "Convert an HMM with .to_oom()."
            )
        if set(self.alphabet) != set(other.alphabet) or self.ends != other.ends:
            return False
        order = np.append(encode_one(list(self.alphabet), other.alphabet), len(self.alphabet))
        theirs = other.operators[order[: len(self.operators)]]
        return algebra.word_gap(self.operators, self.w0, theirs, other.w0) <= tol

    def _with(self, operators: Floats, w0: Floats) -> "OOM":
        return OOM(operators, w0, alphabet=self.alphabet, floor=self.floor, ends=self.ends)

    @cached_property
    def _filter(self) -> Filter:
        rest = self.stationary_state()
        if np.minimum(self.operators.sum(axis=1) @ rest, 0).sum() < -NEGATIVE_MASS:
            rest = self.w0
        return Filter(self.operators, self.w0, rest, self.ends)

    def _run(
        self, codes: Ints, bounds: Ints, keep: int = 0, draws: Floats | None = None
    ) -> Filtered:
        return self._filter.run(codes, bounds, np.array([self.floor]), keep, draws)

    def _follow(self, state: Any, code: int) -> tuple[Any, Floats, float]:
        """The state is w, with the latest symbols, which a restart would replay."""
        w, latest = (None, ()) if state is None else (state[0], (*state[1][-REPLAY:], code))
        codes = np.array(latest, np.int64)
        trace = self._filter.run(codes, whole(codes), np.array([self.floor]), 1, resume=w)
        log_chance = float(trace.log_chances[-1]) if latest else 0.0
        return (trace.last, latest), trace.distributions[0], log_chance

    def _settled(self, share: float = 1.0) -> "OOM":
        if self.ends:  # Each string starts afresh.
            return self
        w0 = (1 - share) * self.w0 + share * self.stationary_state()
        return OOM(self.operators, w0, alphabet=self.alphabet, floor=self.floor)

    def _raw_probability(self, codes: Ints) -> float:
        w, any_symbol = self.w0, self.operators[: len(self.alphabet)].sum(axis=0)
        for code in codes.tolist():
            w = (any_symbol if code == MISSING else self.operators[code]) @ w
        return float(w.sum())

    def _free_parameters(self) -> int:
        """The operators and w₀, less their unit sums and the m² − m of a change of basis."""
        return (len(self.operators) - 1) * self.m**2 + self.m - 1

    def _summary(self) -> tuple[str, dict[str, str]]:
        floor = {"floor": f"{self.floor:g}"} if self.floor else {}
        return "OOM", {"dimension": str(self.m)} | self._alphabet_facts() | floor


def as_floor(floor: object) -> float:
    if isinstance(floor, Real) and 0 <= float(floor) < 1:
        return float(floor)
    raise ValueError(f"floor must be a number from 0 up to 1, such as 1e-4, not {floor!r}.")
