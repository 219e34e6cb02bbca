"""The E-step of every HMM: expected counts, by one compiled forward-backward pass."""

from dataclasses import dataclass, replace

import numpy as np

from workbench._common.arrays import Floats, Ints, for_kernel
from workbench._common.jit import kernel
from workbench.oom.core.algebra import fixed_point
from workbench.oom.symbols import Coded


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
    """Count under a transition-emission HMM's (ℓ, m, m) ``moves``, summing over missing symbols.

    A state-emission HMM has (1, m, m) moves and (ℓ, m) ``emissions``.
    """
    symbols = len(data.alphabet)
    if emissions is None:
        seen = _gradient(data, start, _with_missing(moves, symbols), None, 0.0)
        return replace(seen, moves=_shared_out(seen.moves, symbols) * moves)
    seen = _gradient(data, start, moves, _with_missing(emissions, symbols), 0.0)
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


def _gradient(
    data: Coded, start: Floats, moves: Floats, emits: Floats | None, beam: float
) -> Expected:
    """The starts' counts, and the log-likelihood's gradient in the other two."""
    m, longest = len(start), np.diff(data.bounds).max()
    emits = np.ones((data.size + 1, m)) if emits is None else emits
    moved, emitted, started = np.zeros(moves.shape), np.zeros(emits.shape), np.zeros(m)
    log_likelihood = _expect(
        for_kernel(moves), for_kernel(emits), for_kernel(start), data.codes % (data.size + 1),
        data.bounds, beam, moved, emitted, started, np.empty((longest, m)), np.empty(longest),
        np.empty(m), np.empty(m),
    )  # fmt: skip
    return Expected(log_likelihood, started, moved, emitted)


def _with_missing(by_symbol: Floats, symbols: int) -> Floats:
    """A missing symbol has the last code, and stands for any symbol but the end."""
    return np.concatenate([by_symbol, by_symbol[:symbols].sum(axis=0, keepdims=True)])


def _shared_out(by_code: Floats, symbols: int) -> Floats:
    by_code[:symbols] += by_code[-1]
    return by_code[:-1]


@kernel
def _expect(
    moves: Floats, emits: Floats, start: Floats, codes: Ints, bounds: Ints, beam: float,
    moved: Floats, emitted: Floats, started: Floats,
    alphas: Floats, scales: Floats, x: Floats, y: Floats,
) -> float:  # fmt: skip
    """The scaled forward-backward pass, where symbol a acts by diag(emits[a]) · moves[a].

    A single matrix in ``moves`` serves every symbol. It adds up the log-likelihood's gradient in
    ``moved`` and ``emitted``: times the parameters, these are the expected counts.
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
            for j in range(m):
                y[j] = x[j] * scales[t]
                x[j] = 0.0
            # A state-emission HMM's move after the last symbol is no evidence.
            counted = 0.0 if shared and t == n - 1 else 1.0
            for i in range(m):
                if alphas[t, i] <= beam:
                    continue
                weight = alphas[t, i] * emits[a, i] * counted
                ahead = 0.0
                for j in range(m):
                    ahead += moves[k, i, j] * y[j]
                    moved[k, i, j] += weight * y[j]
                emitted[a, i] += alphas[t, i] * ahead
                x[i] = emits[a, i] * ahead
        if n > 0:
            for i in range(m):
                started[i] += start[i] * x[i]
    return log_likelihood + np.log(chance)
