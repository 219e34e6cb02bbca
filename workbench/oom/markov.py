"""Markov chains of any order, over the contexts that occur."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench._common import limits
from workbench._common.arrays import Floats, Ints
from workbench._common.jit import kernel
from workbench.oom.core.process import Process, Trace, log_of
from workbench.oom.core.validation import check_distributions, finite
from workbench.oom.model import OOM
from workbench.oom.symbols import as_alphabet

# With more contexts, the equivalent OOM is too slow to sample, so rates begin at the chain's start.
_SETTLED = 100


class MarkovChain(Process):
    """A Markov chain: the longest listed context that the history ends in gives the next symbol.

    Parameters
    ----------
    contexts : (n, order) array of int
        Each row is a context: places in the alphabet, oldest first, filled up at the right with
        −1. The first is empty, and any other is a listed context and one more symbol. A context
        that begins with ℓ holds only at the start of a sequence.
    probabilities : (n, ℓ) array
        The next symbol's distribution in each context.
    alphabet : sequence of labels, optional
        The symbols, in the order of the columns; 0 to ℓ − 1 by default.
    ends : bool
        Model finite strings. There is then one more column, the last, for the end.
    """

    contexts: Ints
    probabilities: Floats
    _following: Ints

    def __init__(
        self,
        contexts: ArrayLike,
        probabilities: ArrayLike,
        *,
        alphabet: Iterable[Hashable] | None = None,
        ends: bool = False,
    ) -> None:
        probabilities = finite("probabilities", probabilities, "(n, ℓ)", None, None)
        check_distributions("Each row of probabilities", probabilities, 1)
        n, size = probabilities.shape
        given, start = np.asarray(contexts), size - bool(ends)
        if given.ndim != 2 or len(given) != n or not np.isin(given, np.arange(-1, start + 1)).all():
            raise ValueError(f"contexts must have {n} rows of whole numbers, -1 to {start}.")
        codes = np.array(given, np.int64)
        codes.flags.writeable = False
        self._set(
            contexts=codes,
            probabilities=probabilities,
            alphabet=as_alphabet(alphabet, start),
            ends=bool(ends),
            _following=_following(codes, start + 1),
        )

    @property
    def order(self) -> int:
        """How many symbols a context can hold."""
        return self.contexts.shape[1]

    def to_oom(self) -> OOM:
        """The equivalent OOM.

        Returns
        -------
        OOM
            It has a dimension for each context that a sequence can reach, in the order of
            ``contexts``. Its ``minimal()`` may have fewer.
        """
        kept, symbols = self._reachable(), len(self.alphabet)
        m, size = len(kept), self.probabilities.shape[1]
        if m > limits.OOM_DIMENSION or 8 * size * m * m > limits.RESULT_BYTES:
            raise ValueError(
                f"This chain has {m:,} contexts, too many for an OOM of {size:,} symbols: "
                f"its dimension is at most {limits.OOM_DIMENSION:,}. Use a lower order."
            )
        first, operators = self._following[0, -1], np.zeros((size, m, m))
        before, code = np.nonzero(self.probabilities[kept])
        after = np.where(code < symbols, self._following[kept[before], code], first)
        operators[code, kept.searchsorted(after), before] = self.probabilities[kept[before], code]
        return OOM(operators, kept == first, alphabet=self.alphabet, ends=self.ends)

    def _reachable(self) -> Ints:
        """The contexts that a sequence can be in."""
        possible = self.probabilities[:, : len(self.alphabet)] > 0
        reached = newest = self._following[0, -1:]
        while len(newest):
            newest = np.setdiff1d(self._following[newest, :-1][possible[newest]], reached)
            reached = np.union1d(reached, newest)
        return reached

    def __setstate__(self, state: dict[str, object]) -> None:
        super().__setstate__(state)
        self._set(_following=_following(self.contexts, len(self.alphabet) + 1))

    def _run(self, codes: Ints, bounds: Ints, keep: int = 0, draws: Floats | None = None) -> Trace:
        n, size = self.probabilities.shape
        chances, distributions = np.empty(len(codes)), np.empty((keep, size))
        _walk(
            self.probabilities, self._following, len(self.alphabet),
            int(self._following[0, -1]),
            codes, bounds, np.empty(0) if draws is None else draws,
            chances, distributions,
            np.empty((2, n), np.int64), np.zeros((2, n)), np.empty(size),
        )  # fmt: skip
        return Trace(log_of(chances), distributions)

    def _settled(self, share: float = 1.0) -> Process:
        return self.to_oom()._settled(share) if len(self.probabilities) <= _SETTLED else self

    def _follow(self, state: Any, code: int) -> tuple[Any, Floats, float]:
        """The state is the contexts that may hold, and their weights."""
        held, weights, chances = self._following[0, -1:], np.ones(1), np.ones(1)
        if state is not None:
            read = slice(len(self.alphabet)) if code < 0 else slice(code, code + 1)
            chances = state[1][:, None] * self.probabilities[state[0], read]
            if (possible := chances > 0).any():
                reached = self._following[state[0], read][possible]
                held, after = np.unique(reached, return_inverse=True)
                weights = np.bincount(after, chances[possible]) / chances.sum()
        return (held, weights), weights @ self.probabilities[held], float(log_of(chances.sum()))

    def _free_parameters(self) -> int:
        """A context that a longer one ends in is only there to fall back on, and does not count."""
        words = {tuple(code for code in row if code >= 0) for row in self.contexts.tolist()}
        return len(words - {word[1:] for word in words if word}) * (self.probabilities.shape[1] - 1)

    def _summary(self) -> tuple[str, dict[str, str]]:
        facts = {"order": str(self.order), "contexts": f"{len(self.contexts):,}"}
        return "Markov chain", facts | self._alphabet_facts()


def _following(contexts: Ints, size: int) -> Ints:
    """(n, ℓ + 1): the context that each context and code lead to (Aho & Corasick's automaton)."""
    lengths = (contexts >= 0).sum(axis=1)
    following = np.zeros((len(contexts), size), np.int64)
    sound = lengths[0] == 0 and lengths[1:].all()
    for k in range(1, contexts.shape[1] + 1):
        level = np.flatnonzero(lengths == k)
        parent = np.zeros(len(level), np.int64)
        for j in range(k - 1):
            parent = following[parent, contexts[level, j]]
        last = contexts[level, k - 1]
        suffix = following[parent, last]
        following[parent, last] = level
        following[level] = following[suffix]
        sound &= (lengths[parent] == k - 1).all() and (following[parent, last] == level).all()
        sound &= (contexts[level, :k] >= 0).all()
    if not sound:
        raise ValueError(
            "contexts must start with the empty one, and each other must be listed once and be "
            "another context with one more symbol at its end."
        )
    return following


@kernel
def _walk(
    probabilities: Floats, following: Ints, symbols: int, first: int,
    codes: Ints, bounds: Ints, draws: Floats, chances: Floats, distributions: Floats,
    held: Ints, weights: Floats, p: Floats,
) -> None:  # fmt: skip
    """After a missing symbol several contexts may hold: ``held`` lists them, with ``weights``."""
    size = len(p)
    first_kept = len(codes) + 1 - len(distributions)
    for s in range(len(bounds) - 1):
        now = count = 0
        for t in range(bounds[s], bounds[s + 1] + 1):
            if count == 0:
                held[now, 0], weights[now, first], count = first, 1.0, 1
            for a in range(size):
                p[a] = 0.0
            for i in range(count):
                for a in range(size):
                    p[a] += weights[now, held[now, i]] * probabilities[held[now, i], a]
            if t >= first_kept:
                for a in range(size):
                    distributions[t - first_kept, a] = p[a]

            low = high = 0
            if t < bounds[s + 1]:
                if len(draws):
                    left = draws[t]
                    for a in range(size):
                        if left >= 0 and p[a] > 0:
                            codes[t] = a
                        left -= p[a]
                low, high = (0, symbols) if codes[t] < 0 else (codes[t], codes[t] + 1)
                chances[t] = 0.0
                for a in range(low, high):
                    chances[t] += p[a]

            reached = 0
            for i in range(count):
                context = held[now, i]
                for a in range(low, min(high, symbols)):
                    weight = weights[now, context] * probabilities[context, a] / chances[t]
                    if weight > 0:
                        after = following[context, a]
                        if weights[1 - now, after] == 0:
                            held[1 - now, reached] = after
                            reached += 1
                        weights[1 - now, after] += weight
                weights[now, context] = 0.0
            now, count = 1 - now, reached
