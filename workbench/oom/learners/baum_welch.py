"""Baum-Welch for state-emission and transition-emission HMMs, with one compiled E-step."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats, Ints, for_kernel
from workbench._common.jit import kernel
from workbench.oom.hmm import HMM, TransitionHMM
from workbench.oom.symbols import Coded

Hidden = HMM | TransitionHMM

TOLERANCE = 1e-6
"""EM stops once an iteration gains less description accuracy than this (Zhao & Jaeger, §5)."""
_RESTARTS = 4
_NEGLIGIBLE = 1e-80
"""Smaller probabilities become 0, before their products turn subnormal and slow."""
_WORK = 1e10
"""Symbols × m² × iterations: long data get fewer iterations, down to 100 from 1,000."""


@dataclass(frozen=True)
class Iteration:
    """The log-likelihood that an E-step found, and the model that the M-step made of it."""

    log_likelihood: float
    model: Hidden


def baum_welch(data: Coded, model: Hidden) -> Iterator[Iteration]:
    """EM from ``model``, without end. Missing symbols are summed over."""
    m, symbols = model.m, len(data.alphabet)
    # A missing symbol has the last code, and stands for any symbol but the end.
    codes = data.codes % (data.size + 1)
    alphas = np.empty((np.diff(data.bounds).max(), m))
    scales, scratch = np.empty(len(alphas)), np.empty((2, m))
    while True:
        if isinstance(model, HMM):
            moves, emits = model.transition[None], _with_missing(model.emission.T, symbols)
        else:
            moves, emits = _with_missing(model.transition, symbols), np.ones((data.size + 1, m))
        moved, emitted, started = np.zeros(moves.shape), np.zeros(emits.shape), np.zeros(m)
        log_likelihood = _expect(
            for_kernel(moves), for_kernel(emits), for_kernel(model.start), codes, data.bounds,
            moved, emitted, started, alphas, scales, scratch[0], scratch[1],
        )  # fmt: skip
        start = _normalised(started, model.start, 0)
        if isinstance(model, HMM):
            emitted[:symbols] += emitted[-1]
            transition = _normalised(moved[0] * model.transition, model.transition, 1)
            emission = _normalised(emitted[:-1].T * model.emission, model.emission, 1)
            model = HMM(transition, emission, start, alphabet=data.alphabet, ends=data.ends)
        else:
            moved[:symbols] += moved[-1]
            transition = _normalised(moved[:-1] * model.transition, model.transition, (0, 2))
            model = TransitionHMM(transition, start, alphabet=data.alphabet, ends=data.ends)
        yield Iteration(log_likelihood, model)


def converge(data: Coded, model: Hidden, iterations: int | None = None) -> Iteration:
    """The last iteration of EM from ``model``."""
    least_gain = TOLERANCE * data.observed * np.log(max(data.size, 2))
    before = -np.inf
    for last in islice(baum_welch(data, model), iterations or _iterations(data, model.m)):
        if not last.log_likelihood - before >= least_gain:
            break
        before = last.log_likelihood
    return last


def best_of_restarts(data: Coded, m: int, transitions_emit: bool, seed: int) -> Hidden:
    """Give a few random starts a fifth of the iterations each, and let the best converge."""
    rng = np.random.default_rng(seed)
    starts = (random_start(data, m, transitions_emit, rng) for _ in range(_RESTARTS))
    heats = (converge(data, start, _iterations(data, m) // 5) for start in starts)
    return converge(data, max(heats, key=lambda heat: heat.log_likelihood).model).model


def random_start(data: Coded, m: int, transitions_emit: bool, rng: np.random.Generator) -> Hidden:
    """Random rows. Symbols draw in the order in which they occur, so their labels play no part."""
    occurring = pd.unique(data.codes[data.codes >= 0])
    weights = np.zeros((data.size, m, m if transitions_emit else 1))
    weights[occurring] = rng.exponential(size=weights[occurring].shape)
    weights /= weights.sum(axis=(0, 2), keepdims=True)
    start = np.full(m, 1 / m)
    if transitions_emit:
        return TransitionHMM(weights, start, alphabet=data.alphabet, ends=data.ends)
    transition = rng.dirichlet(np.ones(m), m)
    return HMM(transition, weights[:, :, 0].T, start, alphabet=data.alphabet, ends=data.ends)


def default_floor(data: Coded) -> float:
    """A tenth of the frequency of a symbol that occurs once."""
    return 0.1 / data.observed


def smoothed(data: Coded, model: Hidden, floor: float) -> Hidden:
    """``model`` made fit for new data: ``floor`` is added to each state's symbol probabilities.

    EM is sure how sequences start even when it has seen one, so m more are imagined that start
    in the stationary state.
    """
    m = model.m
    scale = 1 + floor * data.size
    start = (len(data.bounds) - 1) * model.start + floor
    if not data.ends:
        start += m * np.maximum(model.to_oom().stationary_state(), 0)
    start /= start.sum()
    if isinstance(model, TransitionHMM):
        transition = (model.transition + floor / m) / scale
        return TransitionHMM(transition, start, alphabet=model.alphabet, ends=model.ends)
    transition = (model.transition + floor / m) / (1 + floor)
    emission = (model.emission + floor) / scale
    return HMM(transition, emission, start, alphabet=model.alphabet, ends=model.ends)


def _iterations(data: Coded, m: int) -> int:
    return int(np.clip(_WORK / (len(data.codes) * m * m), 100, 1000))


def _with_missing(by_symbol: Floats, symbols: int) -> Floats:
    return np.concatenate([by_symbol, by_symbol[:symbols].sum(axis=0, keepdims=True)])


def _normalised(counts: Floats, old: Floats, axis: int | tuple[int, int]) -> Floats:
    """Counts as distributions; a state that was never visited keeps its ``old`` one."""
    totals = counts.sum(axis=axis, keepdims=True)
    shares = np.divide(counts, totals, out=old.copy(), where=totals > 0)
    return np.where(shares < _NEGLIGIBLE, 0.0, shares)


@kernel
def _expect(
    moves: Floats, emits: Floats, start: Floats, codes: Ints, bounds: Ints,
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
            # A state-emission HMM's move after the last symbol is no evidence.
            counted = 0.0 if shared and t == n - 1 else 1.0
            for i in range(m):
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
