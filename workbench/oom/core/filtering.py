"""The compiled pass of an OOM over symbols, with the remedy for negative probabilities."""

from dataclasses import dataclass

import numpy as np

from workbench._common.arrays import Floats, Ints
from workbench._common.background import interruptibly
from workbench._common.jit import kernel
from workbench.oom.core.faint import DOUBTFUL, FAINT, log_dot, rescale
from workbench.oom.core.process import Trace

NEGATIVE_MASS = 0.3
"""A state whose negative predictions sum to more than this is abandoned."""
REPLAY = 5
"""A restart replays at most this many of the latest symbols."""
ROUNDING = 1e-9
"""A prediction counts as negative if it is further below 0 than this."""


@dataclass(frozen=True)
class Filtered(Trace):
    """A trace, with what only an OOM has."""

    by_floor: Floats
    """(n, floors): ln of the probability of each symbol under each floor."""
    states: Floats
    """(keep, m): the state behind each kept distribution."""
    last: Floats
    """(m,): the final state, to resume from. A faint entry is given as its logarithm."""
    negative: int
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
        self.signed = bool(operators.min() < 0 or w0.min() < 0)
        self._w0, self._symbols = w0.copy(), symbols
        self._rest = rest.copy() if self.signed else np.maximum(rest, 0)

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
        w, logs = np.empty(m), np.empty(0 if self.signed else m)
        counts = interruptibly(
            len(codes) * m * (m + size), _filter,
            self._operators, self._skip, self._rows, first, self._rest, self._symbols,
            codes, bounds, known, floors, np.empty(0) if draws is None else draws,
            by_floor, distributions, states, w, logs, np.empty(m), np.empty(size),
        )  # fmt: skip
        return Filtered(by_floor[:, 0], distributions, by_floor, states, w, *counts)


@kernel
def _apply(operator: Floats, w: Floats, image: Floats, least: float) -> bool:
    """``image`` ← τw. Then w ← τw / 1ᵀτw, unless an entry is below ``least``. Was that done?"""
    total, sound = 0.0, True
    for i in range(len(w)):
        value = 0.0
        for j in range(len(w)):
            value += operator[i, j] * w[j]
        image[i] = value
        total += value
        sound &= not value < least
    for i in range(len(w) * sound):
        w[i] = image[i] / total
    return sound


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
def _begin(state: Floats, w: Floats, logs: Floats) -> None:
    """w ← ``state``, which is given as `Filtered.last` is."""
    for i in range(len(w)):
        w[i] = state[i]
    for i in range(len(logs)):
        if state[i] < 0:
            w[i], logs[i] = np.exp(state[i]), state[i]
        elif state[i] < FAINT:
            logs[i] = np.log(state[i])


@kernel
def _filter(
    operators: Floats, skip: Floats, rows: Floats, w0: Floats, rest: Floats, symbols: int,
    codes: Ints, bounds: Ints, known: int, floors: Floats, draws: Floats,
    by_floor: Floats, distributions: Floats, states: Floats,
    w: Floats, logs: Floats, scratch: Floats, p: Floats,
) -> tuple[int, int, int]:  # fmt: skip
    """A model with no negative entry has ``logs``, for the faint entries of its state w."""
    negative = floored = restarted = 0
    least = DOUBTFUL if len(logs) else -np.inf
    size = len(p)
    first_kept = len(codes) + 1 - len(states)
    for s in range(len(bounds) - 1):
        start, stop = bounds[s], bounds[s + 1]
        for t in range(start + known, stop + 1):
            if t > start and codes[t - 1] == symbols:
                start = t
            if t == start + known:
                _begin(w0, w, logs)
            else:
                operator = skip if codes[t - 1] < 0 else operators[codes[t - 1]]
                if not _apply(operator, w, scratch, least):
                    rescale(operator, w, logs, scratch)
            sane = _predict(rows, w, p)
            if t < stop and codes[t] >= 0:
                below = False
                for a in range(size):
                    below |= p[a] < -ROUNDING
                negative += below
            if not sane and t > start:
                restarted += 1
                for replay in range(min(REPLAY, t - start), -1, -1):
                    _begin(rest, w, logs)
                    for u in range(t - replay, t):
                        operator = skip if codes[u] < 0 else operators[codes[u]]
                        if not _apply(operator, w, scratch, least):
                            rescale(operator, w, logs, scratch)
                    if _predict(rows, w, p):
                        break

            total = 0.0
            for a in range(size):
                total += max(p[a], floors[0])
            if t >= first_kept:
                for i in range(len(w)):
                    states[t - first_kept, i] = w[i]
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
                if code < 0:
                    ending = max(p[symbols], floors[f]) if symbols < size else 0.0
                    by_floor[t, f] = np.log(1 - ending / total)
                elif max(p[code], floors[f]) < least:
                    by_floor[t, f] = log_dot(rows[code], w, logs)
                else:
                    by_floor[t, f] = np.log(max(p[code], floors[f]) / total)
    for i in range(len(logs)):
        w[i] = logs[i] if w[i] < FAINT else w[i]
    return negative, floored, restarted
