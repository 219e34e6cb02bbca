"""The compiled pass of an OOM over symbols, with the remedy for negative probabilities."""

from dataclasses import dataclass

import numpy as np

from workbench._common.arrays import Floats, Ints
from workbench._common.background import interruptibly
from workbench._common.jit import kernel
from workbench.oom.core.process import Trace

NEGATIVE_MASS = 0.3
"""A state whose negative predictions sum to more than this is abandoned."""
REPLAY = 5
"""A restart replays at most this many of the latest symbols."""


@dataclass(frozen=True)
class Filtered(Trace):
    """A trace, with what only an OOM has."""

    by_floor: Floats
    """(n, floors): the probability of each symbol under each floor."""
    states: Floats
    """(keep, m): the state behind each kept distribution."""
    floored: int
    restarted: int


class Filter:
    """An OOM's arrays in the form that the kernel takes."""

    def __init__(self, operators: Floats, w0: Floats, rest: Floats, ends: bool) -> None:
        symbols = len(operators) - ends
        self._operators = operators
        self._skip = operators[:symbols].sum(axis=0)
        self._skip.flags.writeable = False
        self._rows = operators.sum(axis=1)
        self._w0, self._rest, self._symbols = w0.copy(), rest.copy(), symbols

    def run(
        self,
        codes: Ints,
        bounds: Ints,
        floors: Floats,
        keep: int = 0,
        draws: Floats | None = None,
        resume: Floats | None = None,
    ) -> Filtered:
        """Score under every floor at once: the states do not depend on it.

        ``resume`` is the state before the last code. The codes before that serve only a restart.
        """
        first, known = (self._w0, 0) if resume is None else (resume, len(codes) - 1)
        size, m = self._rows.shape
        by_floor = np.empty((len(codes), len(floors)))
        distributions, states = np.empty((keep, size)), np.empty((keep, m))
        floored, restarted = interruptibly(
            len(codes) * m * (m + size), _filter,
            self._operators, self._skip, self._rows, first, self._rest, self._symbols,
            codes, bounds, known, floors, np.empty(0) if draws is None else draws,
            by_floor, distributions, states, np.empty(m), np.empty(m), np.empty(size),
        )  # fmt: skip
        return Filtered(by_floor[:, 0], distributions, by_floor, states, floored, restarted)


@kernel
def _apply(operator: Floats, w: Floats, scratch: Floats) -> None:
    """w ← τw / 1ᵀτw."""
    total = 0.0
    for i in range(len(w)):
        value = 0.0
        for j in range(len(w)):
            value += operator[i, j] * w[j]
        scratch[i] = value
        total += value
    for i in range(len(w)):
        w[i] = scratch[i] / total


@kernel
def _predict(rows: Floats, w: Floats, p: Floats) -> bool:
    """p_a ← 1ᵀτ_a w. Is that close enough to a distribution?"""
    total = mass = 0.0
    for a in range(len(p)):
        value = 0.0
        for j in range(len(w)):
            value += rows[a, j] * w[j]
        p[a] = value
        total += value
        mass += abs(value)
    return mass - total <= 2 * NEGATIVE_MASS and abs(total - 1) < 0.5


@kernel
def _copy(source: Floats, target: Floats) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def _filter(
    operators: Floats, skip: Floats, rows: Floats, w0: Floats, rest: Floats, symbols: int,
    codes: Ints, bounds: Ints, known: int, floors: Floats, draws: Floats,
    by_floor: Floats, distributions: Floats, states: Floats, w: Floats, scratch: Floats, p: Floats,
) -> tuple[int, int]:  # fmt: skip
    floored = restarted = 0
    size = len(p)
    first_kept = len(codes) + 1 - len(states)
    for s in range(len(bounds) - 1):
        start, stop = bounds[s], bounds[s + 1]
        for t in range(start + known, stop + 1):
            if t > start and codes[t - 1] == symbols:
                start = t
            if t == start + known:
                _copy(w0, w)
            else:
                _apply(skip if codes[t - 1] < 0 else operators[codes[t - 1]], w, scratch)
            if not _predict(rows, w, p) and t > start:
                restarted += 1
                for replay in range(min(REPLAY, t - start), -1, -1):
                    _copy(rest, w)
                    for u in range(t - replay, t):
                        _apply(skip if codes[u] < 0 else operators[codes[u]], w, scratch)
                    if _predict(rows, w, p):
                        break

            total = 0.0
            for a in range(size):
                total += max(p[a], floors[0])
            if t >= first_kept:
                _copy(w, states[t - first_kept])
                for a in range(size):
                    distributions[t - first_kept, a] = max(p[a], floors[0]) / total
            if t == stop:
                break

            if len(draws):
                left = draws[t] * total
                for a in range(size):
                    if left >= 0 and max(p[a], floors[0]) > 0:
                        codes[t] = a
                    left -= max(p[a], floors[0])
            code = codes[t]
            if code >= 0 and p[code] < floors[0]:
                floored += 1
            for f in range(len(floors)):
                total = 0.0
                for a in range(size):
                    total += max(p[a], floors[f])
                if code >= 0:
                    by_floor[t, f] = max(p[code], floors[f]) / total
                elif symbols < size:
                    by_floor[t, f] = 1 - max(p[symbols], floors[f]) / total
                else:
                    by_floor[t, f] = 1.0
    return floored, restarted
