"""The compiled passes over an HMM: forward-backward, and Viterbi.

A transition-emission HMM is given by its (ℓ, m, m) ``moves``. A state-emission HMM has
(1, m, m) moves and (ℓ, m) ``emissions``.

Forward-backward is scaled, which is fast. It notices if underflow may have lost a state that the
data need, and is then done again in logarithms.
"""

from dataclasses import dataclass, replace

import numpy as np

from workbench._common.arrays import Floats, Ints, for_kernel
from workbench._common.background import interruptibly
from workbench._common.jit import kernel
from workbench.oom.core.algebra import fixed_point
from workbench.oom.core.process import check_table, log_of
from workbench.oom.symbols import Coded

_VECTOR_STATES = 12
"""From this many states on, Viterbi is faster with the loop that vectorises innermost."""
_SMALL = 1e-100
"""The scaled pass keeps its backward terms above this, and needs the parameters to be above it."""
_LARGE = 1e200
"""Underflow takes under 1e-300 from a forward term. Times a smaller backward term, that is nil."""
_SLOWER = 30
"""About how many multiplications a term in logarithms costs."""


@dataclass(frozen=True)
class Expected:
    """The expected number of uses of each parameter, in the parameter's own shape.

    From `_gradient`, ``moves`` and ``emissions`` must still be multiplied by the parameters.
    """

    log_likelihood: float
    starts: Floats
    moves: Floats
    emissions: Floats


def expect(data: Coded, start: Floats, moves: Floats, emissions: Floats | None = None) -> Expected:
    """The E-step. Missing symbols are summed over."""
    symbols = len(data.alphabet)
    seen = _gradient(data, start, *_by_code(data, moves, emissions), 0.0)
    if emissions is None:
        return replace(seen, moves=_shared_out(seen.moves, symbols) * moves)
    emitted = _shared_out(seen.emissions, symbols) * emissions
    return replace(seen, moves=seen.moves * moves, emissions=emitted)


def expect_between_gaps(data: Coded, start: Floats, moves: Floats, beam: float) -> Expected:
    """Count a transition-emission HMM's moves, and learn nothing across a gap.

    A missing symbol shows only that the string went on, and leaves the stationary state. Paths
    through a state whose filtered probability is ``beam`` or less are left out.
    """
    symbols = len(data.alphabet)
    gappy = data.observed < len(data.codes)
    typical = np.abs(fixed_point(moves.sum(axis=0).T, start)) if gappy else start
    gap = np.outer(moves[:symbols].sum(axis=(0, 2)), typical)
    seen = _gradient(data, start, np.concatenate([moves, gap[None]]), None, beam)
    seen.moves[-1] = (seen.moves[-1] @ typical)[:, None]
    return replace(seen, moves=_shared_out(seen.moves, symbols) * moves)


def posteriors(data: Coded, start: Floats, moves: Floats, emissions: Floats | None) -> Floats:
    """(n, m): the distribution of the state that emits each symbol. NaN if they are impossible."""
    check_table("posteriors", len(data.codes), 2 * len(start))
    found = np.empty((len(data.codes), len(start)))
    _gradient(data, start, *_by_code(data, moves, emissions), 0.0, found)
    return found


def viterbi(data: Coded, start: Floats, moves: Floats, emissions: Floats | None) -> Ints:
    """(n,): the likeliest path of the states that emit the symbols. −1 if they are impossible."""
    moves, emits = _by_code(data, moves, emissions)
    # After the last symbol, any move will do.
    lasts = moves.sum(axis=2) if emissions is None else np.ones((1, len(start)))
    logs = map(log_of, (moves, emits, lasts, start))
    path = np.empty(len(data.codes), np.int64)
    check_table("likeliest path", longest := np.diff(data.bounds).max(), len(start))
    best = np.empty((longest, len(start)))
    # A missing symbol's code is −1, which picks the last row.
    arguments = *map(for_kernel, logs), data.codes, data.bounds, best, path
    interruptibly(len(path) * len(start) ** 2, _viterbi, *arguments)
    return path


def _by_code(data: Coded, moves: Floats, emissions: Floats | None) -> tuple[Floats, Floats]:
    """The moves and the emissions as the kernels take them."""
    if emissions is None:
        return _with_missing(moves, len(data.alphabet)), np.ones((data.size + 1, moves.shape[1]))
    return moves, _with_missing(emissions, len(data.alphabet))


def _gradient(
    data: Coded,
    start: Floats,
    moves: Floats,
    emits: Floats | None,
    beam: float,
    posteriors: Floats | None = None,
) -> Expected:
    """The starts' counts, and the log-likelihood's gradient in the other two."""
    m, longest = len(start), np.diff(data.bounds).max()
    check_table("hidden states", longest, m)
    emits = np.ones((data.size + 1, m)) if emits is None else emits
    parameters = [for_kernel(each) for each in (moves, emits, start)]
    sums = moved, emitted, started = [np.zeros(each.shape) for each in parameters]
    shared = (
        data.codes % (data.size + 1), data.bounds, *sums, np.empty((longest, m)), np.empty(longest),
        np.empty(m), np.empty(m), np.empty((0, m)) if posteriors is None else posteriors,
    )  # fmt: skip
    work, log_likelihood = len(data.codes) * m * m, np.nan
    if not any(((each > 0) & (each < _SMALL)).any() for each in parameters):
        log_likelihood = interruptibly(work, _expect, *parameters, *shared, beam)
    if np.isnan(log_likelihood):
        for each in sums:
            each[:] = 0
        logs = map(log_of, parameters)
        log_likelihood = interruptibly(_SLOWER * work, _expect_in_logs, *logs, *shared)
    return Expected(log_likelihood, started, moved, emitted)


def _with_missing(by_symbol: Floats, symbols: int) -> Floats:
    """A missing symbol has the last code, and stands for any symbol but the end."""
    return np.concatenate([by_symbol, by_symbol[:symbols].sum(axis=0, keepdims=True)])


def _shared_out(by_code: Floats, symbols: int) -> Floats:
    by_code[:symbols] += by_code[-1]
    return by_code[:-1]


@kernel
def _expect(
    moves: Floats, emits: Floats, start: Floats, codes: Ints, bounds: Ints,
    moved: Floats, emitted: Floats, started: Floats,
    alphas: Floats, scales: Floats, x: Floats, y: Floats, posteriors: Floats, beam: float,
) -> float:  # fmt: skip
    """The scaled forward-backward pass, where symbol a acts by diag(emits[a]) · moves[a].

    A single matrix in ``moves`` serves every symbol. It adds up the log-likelihood's gradient in
    ``moved`` and ``emitted``: times the parameters, these are the expected counts.

    It returns NaN if underflow may have mattered. A lost state shows by its large backward term,
    which is why those terms are computed for every state, and are not let underflow themselves.
    """
    m, shared = len(start), len(moves) == 1
    log_likelihood, chance = 0.0, 1.0
    for s in range(len(bounds) - 1):
        first, n = bounds[s], bounds[s + 1] - bounds[s]
        for i in range(m):
            x[i] = start[i]
        scale = 1.0
        for t in range(n):
            a = codes[first + t]
            k = 0 if shared else a
            for i in range(m):
                alphas[t, i] = x[i] * scale
                x[i] = 0.0
            for i in range(m):
                if alphas[t, i] <= beam:
                    continue
                weight = alphas[t, i] * emits[a, i]
                for j in range(m):
                    x[j] += weight * moves[k, i, j]
            total = 0.0
            for i in range(m):
                total += x[i]
            scale = scales[t] = 1 / total
            chance *= total
            if chance < 1e-50:
                log_likelihood, chance = log_likelihood + np.log(chance), 1.0

        for i in range(m):
            x[i] = 1.0
        for t in range(n - 1, -1, -1):
            a = codes[first + t]
            k = 0 if shared else a
            total = 0.0
            for j in range(m):
                y[j] = (max(x[j], _SMALL) if x[j] > 0 else 0.0) * scales[t]
                total += y[j]
                x[j] = 0.0
            if not total < _LARGE:
                return np.nan
            # A state-emission HMM's move after the last symbol is no evidence.
            counted = 0.0 if shared and t == n - 1 else 1.0
            for i in range(m):
                if alphas[t, i] < beam:
                    continue
                weight = alphas[t, i] * emits[a, i] * counted
                ahead = 0.0
                for j in range(m):
                    ahead += moves[k, i, j] * y[j]
                    moved[k, i, j] += weight * y[j]
                emitted[a, i] += alphas[t, i] * ahead
                x[i] = emits[a, i] * ahead
            if len(posteriors):
                for i in range(m):
                    posteriors[first + t, i] = alphas[t, i] * x[i]
        if n > 0:
            for i in range(m):
                started[i] += start[i] * x[i]
    return log_likelihood + np.log(chance)


@kernel
def _expect_in_logs(
    moves: Floats, emits: Floats, start: Floats, codes: Ints, bounds: Ints,
    moved: Floats, emitted: Floats, started: Floats,
    alphas: Floats, scales: Floats, x: Floats, y: Floats, posteriors: Floats,
) -> float:  # fmt: skip
    """`_expect`, given the parameters' logarithms. A parameter of 0 gets no gradient."""
    m, shared = len(start), len(moves) == 1
    log_likelihood = 0.0
    for s in range(len(bounds) - 1):
        first, n = bounds[s], bounds[s + 1] - bounds[s]
        for i in range(m):
            x[i] = start[i]
        scale = 0.0
        for t in range(n):
            a = codes[first + t]
            k = 0 if shared else a
            for i in range(m):
                alphas[t, i], x[i] = x[i] + scale, -np.inf
            for i in range(m):
                for j in range(m):
                    if moves[k, i, j] > -np.inf:
                        x[j] = np.logaddexp(x[j], alphas[t, i] + emits[a, i] + moves[k, i, j])
            total = -np.inf
            for i in range(m):
                total = np.logaddexp(total, x[i])
            scale = scales[t] = -total
            log_likelihood += total

        for i in range(m):
            x[i] = 0.0
        for t in range(n - 1, -1, -1):
            a = codes[first + t]
            k = 0 if shared else a
            for j in range(m):
                y[j], x[j] = x[j] + scales[t], -np.inf
            counted = 0.0 if shared and t == n - 1 else 1.0
            for i in range(m):
                for j in range(m):
                    if moves[k, i, j] + emits[a, i] > -np.inf:
                        x[i] = np.logaddexp(x[i], emits[a, i] + moves[k, i, j] + y[j])
                        moved[k, i, j] += counted * np.exp(alphas[t, i] + emits[a, i] + y[j])
                if emits[a, i] > -np.inf:
                    emitted[a, i] += np.exp(alphas[t, i] + x[i] - emits[a, i])
                if len(posteriors):
                    posteriors[first + t, i] = np.exp(alphas[t, i] + x[i])
        if n > 0:
            for i in range(m):
                started[i] += np.exp(start[i] + x[i])
    return log_likelihood


@kernel
def _viterbi(
    moves: Floats, emits: Floats, lasts: Floats, start: Floats, codes: Ints, bounds: Ints,
    best: Floats, path: Ints,
) -> None:  # fmt: skip
    """All in logarithms. ``best[t, i]`` scores the likeliest path that is in state i at time t.

    Equally likely paths are common, and the choice among them is hmmlearn's.
    """
    m, shared = len(start), len(moves) == 1
    for s in range(len(bounds) - 1):
        first, n = bounds[s], bounds[s + 1] - bounds[s]
        if n == 0:
            continue
        for j in range(m):
            best[0, j] = start[j] + emits[codes[first], j]
        for t in range(1, n):
            k, a = 0 if shared else codes[first + t - 1], codes[first + t]
            if m < _VECTOR_STATES:
                for j in range(m):
                    top = -np.inf
                    for i in range(m):
                        top = max(top, best[t - 1, i] + moves[k, i, j])
                    best[t, j] = top + emits[a, j]
            else:
                here = best[t - 1, 0]
                for j in range(m):
                    best[t, j] = here + moves[k, 0, j]
                for i in range(1, m):
                    here = best[t - 1, i]
                    for j in range(m):
                        best[t, j] = max(best[t, j], here + moves[k, i, j])
                for j in range(m):
                    best[t, j] += emits[a, j]

        k, top, state = 0 if shared else codes[first + n - 1], -np.inf, -1
        for i in range(m):
            if best[n - 1, i] + lasts[k, i] > top:
                top, state = best[n - 1, i] + lasts[k, i], i
        path[first + n - 1] = state
        for t in range(n - 2, -1, -1):
            k, top, after = 0 if shared else codes[first + t], -np.inf, state
            for i in range(m if after >= 0 else 0):
                score = best[t, i] + moves[k, i, after]
                state, top = i if score >= top else state, max(top, score)
            path[first + t] = state
