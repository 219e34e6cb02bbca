"""Processes to learn from: the report's three, four standard ones, and random HMMs."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from workbench._common import limits
from workbench._common.arrays import Floats, Ints
from workbench._common.checks import affordable_count, whole_number
from workbench._common.jit import kernel
from workbench._common.summary import Summarised
from workbench.oom.core.algebra import fixed_point
from workbench.oom.core.process import SAMPLED_BYTES, Process, Trace, whole
from workbench.oom.core.validation import number
from workbench.oom.hmm import HMM, TransitionHMM
from workbench.oom.model import OOM
from workbench.oom.symbols import Alphabet, as_alphabet


def probability_clock(angle: float = 1.0) -> OOM:
    """The probability clock (Zhao & Jaeger, §5.1): a 3-dimensional OOM that no HMM equals.

    Parameters
    ----------
    angle : float
        The turn in radians. The report's is 1. At 1.4 it is still a process, but at 1.45 some
        words have a negative probability: see `OOM.negative_word`.

    Returns
    -------
    OOM
        Its symbols are 1 and 2. Each 1 turns the state by the angle, and a 2 resets it to w₀.
    """
    angle = number("angle", angle, -7, 7, "1.0")
    c, s = np.cos(angle), np.sin(angle)
    w0 = np.array([0.75, 0.0, 0.25])
    turn = np.array([[1, 0, 0], [0, c, s], [0, -s, c]])
    reset = np.outer(w0, [1, 2 - c + s, 2 - c - s])
    return OOM([turn / 2, reset / 2], w0, alphabet=(1, 2))


def logistic_map() -> "LogisticMap":
    """The orbit of y -> 4y(1 - y), each value named by its tenth of [0, 1], 0 to 9 (§5.2).

    Returns
    -------
    LogisticMap
        Its distribution is not known, so it has only ``alphabet`` and ``sample``.
    """
    return LogisticMap()


def switching_hmm(switch: int = 1000) -> "SwitchingHMM":
    """A cyclic HMM of 4 states and the symbols 1, 2, 3 that changes after ``switch`` symbols.

    The ring advances with probability a, and its states emit (c, c′, 0), (0, c, c′), (c′, 0, c)
    and (0, c, c′), where c′ = 1 − c. (a, c) changes from (0.97, 0.95) to (0.03, 0.05), as in
    Zhao & Jaeger, §5.3. The ring's layout is a reconstruction of their Figure 11.

    Parameters
    ----------
    switch : int
        How many symbols the first regime emits.

    Returns
    -------
    SwitchingHMM
        It scores, predicts and samples as other models do. ``before`` and ``after`` are its
        two regimes, as HMMs.
    """
    return SwitchingHMM(switch)


def random_hmm(m: int, symbols: int | Iterable[Hashable], *, seed: int = 0) -> HMM:
    """A stationary HMM with uneven random rows, so that there is much to learn.

    Parameters
    ----------
    m : int
        The number of states.
    symbols : int or sequence of labels
        The alphabet, or its size ℓ for the labels 0 to ℓ − 1.
    seed : int

    Returns
    -------
    HMM

    Examples
    --------
    >>> random_hmm(3, "ACGT").emission.shape
    (3, 4)
    """
    m = whole_number("m", m, 1, limits.OOM_DIMENSION)
    if not isinstance(symbols, Iterable):
        symbols = range(whole_number("symbols", symbols, 1, limits.ALPHABET))
    alphabet = as_alphabet(symbols)
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    # Half of each row follows a ring, so that no state is cut off from the rest.
    transition = (rng.dirichlet(np.full(m, 1 / m), m) + np.roll(np.eye(m), 1, axis=1)) / 2
    emission = rng.dirichlet(np.full(len(alphabet), 0.3), m)
    return HMM(transition, emission, _stationary(transition), alphabet=alphabet)


def golden_mean(p: float = 0.5) -> TransitionHMM:
    """The golden mean process: 0s and 1s, with never two 0s in a row.

    Parameters
    ----------
    p : float
        The chance of a 0 after a 1.

    Returns
    -------
    TransitionHMM
        State 0 emits a 1 and stays, or a 0 and goes to state 1. That emits a 1 and returns.

    Examples
    --------
    >>> golden_mean().predict([0])
    {0: 0.0, 1: 1.0}
    """
    p = number("p", p, 0, 1, "0.5")
    return _started_stationary(np.array([[[0, p], [0, 0]], [[1 - p, 0], [1, 0]]]))


def even_process(p: float = 0.5) -> TransitionHMM:
    """The Even process: between two 0s, the number of 1s is even. No Markov chain equals it.

    Parameters
    ----------
    p : float
        The chance that a pair of 1s begins.

    Returns
    -------
    TransitionHMM
        State 0 emits a 0 and stays, or a 1 and goes to state 1. That emits a 1 and returns.

    Examples
    --------
    >>> even_process().probability([0, 1, 1, 1, 0])
    0.0
    """
    p = number("p", p, 0, 1, "0.5")
    return _started_stationary(np.array([[[1 - p, 0], [0, 0]], [[0, p], [1, 0]]]))


def rrxor() -> TransitionHMM:
    """Random, random, XOR: two fair bits and then their exclusive or, over and over.

    Returns
    -------
    TransitionHMM
        State 0 begins a triple. States 1 and 2 hold its first bit, and 3 and 4 the XOR to come.
    """
    moves = np.zeros((2, 5, 5))
    for bit in 0, 1:
        moves[bit, 0, 1 + bit] = moves[bit, 1, 3 + bit] = moves[bit, 2, 4 - bit] = 0.5
        moves[bit, 3 + bit, 0] = 1
    return _started_stationary(moves)


def mess3(x: float = 0.05, alpha: float = 0.85) -> TransitionHMM:
    """Mess3, of Marzen and Crutchfield: three states, whose beliefs form a fractal.

    Parameters
    ----------
    x : float
        The chance of moving to each of the other two states, at most ½.
    alpha : float
        The chance that the new state emits its own symbol. The other two share the rest.

    Returns
    -------
    TransitionHMM
        Its symbols are "A", "B" and "C".
    """
    x, alpha = number("x", x, 0, 0.5, "0.05"), number("alpha", alpha, 0, 1, "0.85")
    own = np.eye(3, dtype=bool)
    transition, emission = np.where(own, 1 - 2 * x, x), np.where(own, alpha, (1 - alpha) / 2)
    return _started_stationary(transition * emission[:, None, :], "ABC")


def _started_stationary(moves: Floats, alphabet: str | None = None) -> TransitionHMM:
    return TransitionHMM(moves, _stationary(moves.sum(axis=0)), alphabet=alphabet)


def _stationary(transition: Floats) -> Floats:
    m = len(transition)
    start = np.maximum(fixed_point(transition.T, np.full(m, 1 / m)), 0)
    return start / start.sum()


@dataclass(frozen=True, repr=False)
class LogisticMap(Summarised):
    """The logistic map's orbit as symbols, as `logistic_map` returns it."""

    @property
    def alphabet(self) -> Alphabet:
        """The symbols 0 to 9."""
        return tuple(range(10))

    def sample(self, n: int, *, seed: int = 0) -> list[int]:
        """Follow the orbit, from a start that is drawn from its invariant density.

        Parameters
        ----------
        n : int
            How many to draw.
        seed : int
            The same seed gives the same sample.

        Returns
        -------
        list
            ``n`` symbols.
        """
        rng = np.random.default_rng(whole_number("seed", seed, 0))
        n = affordable_count("n", n, 0, SAMPLED_BYTES)
        orbit = np.sin(np.pi / 2 * rng.random(n)) ** 2
        _iterate_logistic(orbit)
        return np.minimum(10 * orbit, 9).astype(np.int64).tolist()

    def _summary(self) -> tuple[str, dict[str, str]]:
        return "Logistic map", {
            "rule": "y -> 4y(1 - y)",
            "alphabet": "tenths of [0, 1], 0 to 9",
        }


@kernel
def _iterate_logistic(orbit: Floats) -> None:
    """Fill ``orbit`` from its first entry. Where rounding hits a fixed point, keep the entry."""
    for t in range(1, len(orbit)):
        y = 4 * orbit[t - 1] * (1 - orbit[t - 1])
        if y > 0 and y != orbit[t - 1]:
            orbit[t] = y


class SwitchingHMM(Process):
    """An HMM that changes once, as `switching_hmm` returns it.

    Parameters
    ----------
    switch : int
        How many symbols the first regime emits.

    Attributes
    ----------
    before, after : HMM
        The two regimes.
    """

    switch: int
    before: HMM
    after: HMM

    def __init__(self, switch: int = 1000) -> None:
        before, after = _ring(0.97, 0.95), _ring(0.03, 0.05)
        switch = whole_number("switch", switch, 0)
        self._set(switch=switch, before=before, after=after, alphabet=before.alphabet, ends=False)

    def _run(self, codes: Ints, bounds: Ints, keep: int = 0, draws: Floats | None = None) -> Trace:
        logs, distributions = np.empty(len(codes)), np.empty((len(codes) + 1, 3))
        for start, stop in pairwise(bounds):
            state = self.before.start
            turn = start + self.switch
            for regime, a, b in (self.before, start, min(turn, stop)), (self.after, turn, stop):
                if a > b:
                    break
                model = OOM(regime.to_oom().operators, state)
                part = codes[a:b]
                trace = model._run(
                    part, whole(part), b - a + 1, draws if draws is None else draws[a:b]
                )
                logs[a:b], distributions[a : b + 1] = trace.log_chances, trace.distributions
                state = trace.states[-1]
        return Trace(logs, distributions[len(distributions) - keep :])

    def _follow(self, state: Any, code: int) -> tuple[Any, Floats, float]:
        t, inner = (0, None) if state is None else (state[0] + 1, state[1])
        inner, _, log_chance = (self.before if t <= self.switch else self.after)._follow(
            inner, code
        )
        emitting = self.before if t < self.switch else self.after
        return (t, inner), np.maximum(inner[0], 0) @ emitting.emission, log_chance

    def _free_parameters(self) -> int:
        return self.before._free_parameters() + self.after._free_parameters()

    def _summary(self) -> tuple[str, dict[str, str]]:
        facts = {"states": "4", "switch": f"after {self.switch:,} symbols"}
        return "Switching HMM", facts | self._alphabet_facts()


def _ring(a: float, c: float) -> HMM:
    transition = a * np.roll(np.eye(4), 1, axis=1) + (1 - a) * np.eye(4)
    emission = [[c, 1 - c, 0], [0, c, 1 - c], [1 - c, 0, c], [0, c, 1 - c]]
    return HMM(transition, emission, np.full(4, 0.25), alphabet=(1, 2, 3))
