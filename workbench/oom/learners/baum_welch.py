"""Baum-Welch for state-emission and transition-emission HMMs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster.vq import kmeans

from workbench._common.arrays import Floats
from workbench.oom.core.forward_backward import expect
from workbench.oom.hmm import HMM, TransitionHMM
from workbench.oom.learners.base import Estimate, Learner
from workbench.oom.results import Candidate
from workbench.oom.symbols import Coded

Hidden = HMM | TransitionHMM

TOLERANCE = 1e-6
"""EM stops once an iteration gains less description accuracy than this (Zhao & Jaeger, §5)."""
_RESTARTS = 4
_WINDOWS = (16, 128, 1024)
"""The lengths over which the sticky start looks for regimes."""
_MOST_WINDOWS = 500
_NEGLIGIBLE = 1e-80
"""Smaller probabilities become 0, before their products turn subnormal and slow."""
_WORK = 1e10
"""Symbols × m² × iterations: long data get fewer iterations, down to 100 from 1,000."""


class BaumWelch(Learner):
    """Give each of a few starts a fifth of the iterations, and let the best converge."""

    uses = ()
    transitions_emit = False

    def learn(self, m: int) -> Estimate:
        data, recipe = self.task.data, self.recipe
        if recipe.init is not None:
            return self._converged(recipe.init)
        rng = np.random.default_rng(recipe.seed)
        restarts = _RESTARTS if recipe.restarts is None else recipe.restarts
        starts = [random_start(data, m, self.transitions_emit, rng) for _ in range(restarts)]
        starts.append(sticky_start(data, m, self.transitions_emit, rng))
        trial = max((recipe.max_iter or _iterations(data, m)) // 5, 1)
        heats = (converge(data, start, trial) for start in starts)
        return self._converged(max(heats, key=lambda heat: heat.log_likelihood).model)

    def relearn(self, chosen: Candidate) -> Estimate:
        # Smoothing lets EM take up the symbols that only the held-out part has.
        data = self.task.data
        return self._converged(
            self.recipe.init or smoothed(data, chosen.model, default_floor(data))
        )

    def _converged(self, start: Hidden) -> Estimate:
        data, recipe = self.task.data, self.recipe
        floor = default_floor(self.task.whole) if recipe.floor is None else recipe.floor
        last = converge(data, start, recipe.max_iter)
        if recipe.init is None:
            model = smoothed(data, last.model, floor)
        else:
            model = _floored_like(recipe.init, last.model, floor)
        given = {name: getattr(recipe, name) for name in ("init", "restarts", "max_iter")}
        settings = {name: value for name, value in given.items() if value is not None}
        return Estimate(model, {"floor": floor} | settings, converged=last.converged)


class TransitionBaumWelch(BaumWelch):
    """The same for an HMM whose transitions emit."""

    transitions_emit = True


@dataclass(frozen=True)
class Reestimate:
    """The log-likelihood that an E-step found, and the model that the M-step made of it."""

    log_likelihood: float
    model: Hidden
    converged: bool = False


def baum_welch(data: Coded, model: Hidden) -> Iterator[Reestimate]:
    """EM from ``model``, without end. Missing symbols are summed over."""
    names: dict[str, Any] = {"alphabet": data.alphabet, "ends": data.ends}
    while True:
        if isinstance(model, HMM):
            seen = expect(data, model.start, model.transition[None], model.emission.T)
            transition = _normalised(seen.moves[0], model.transition, 1)
            emission = _normalised(seen.emissions.T, model.emission, 1)
            model = HMM(transition, emission, _normalised(seen.starts, model.start, 0), **names)
        else:
            seen = expect(data, model.start, model.transition)
            transition = _normalised(seen.moves, model.transition, (0, 2))
            model = TransitionHMM(transition, _normalised(seen.starts, model.start, 0), **names)
        yield Reestimate(seen.log_likelihood, model)


def converge(data: Coded, model: Hidden, iterations: int | None = None) -> Reestimate:
    """The last iteration of EM from ``model``."""
    least_gain = TOLERANCE * data.observed * np.log(max(data.size, 2))
    before = -np.inf
    for last in islice(baum_welch(data, model), iterations or _iterations(data, model.m)):
        if not last.log_likelihood - before >= least_gain:
            return replace(last, converged=True)
        before = last.log_likelihood
    return last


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


def sticky_start(data: Coded, m: int, transitions_emit: bool, rng: np.random.Generator) -> Hidden:
    """A start for slow regimes, which EM seldom finds from random rows.

    Each state emits as one cluster of windows does, and lasts about a window. Of several
    lengths of window, the one that makes the data likeliest is taken.
    """
    # Symbols are numbered in the order in which they occur, so their labels play no part.
    codes, occurring = pd.factorize(data.codes[data.codes >= 0])
    overall, models = np.bincount(codes) / len(codes), []
    for length in sorted({min(each, max(len(codes) // (2 * m), 1)) for each in _WINDOWS}):
        windows = codes[: len(codes) // length * length].reshape(-1, length)
        windows = windows[:: -(-len(windows) // _MOST_WINDOWS)]
        shares = np.array([np.bincount(each, minlength=len(overall)) for each in windows]) / length
        roots = kmeans(np.sqrt(shares), min(m, len(shares)), iter=3, seed=rng)[0]
        rows = np.resize(roots**2, (m, len(overall))) + overall * rng.uniform(0.05, 0.1, (m, 1))
        emission = np.zeros((m, data.size))
        emission[:, occurring] = rows / rows.sum(axis=1, keepdims=True)
        transition = (length * np.eye(m) + 1 / m) / (length + 1)
        start = np.full(m, 1 / m)
        models.append(HMM(transition, emission, start, alphabet=data.alphabet, ends=data.ends))
    best = max(models, key=lambda model: model._log_likelihood(data))
    if transitions_emit:
        moves = best.to_oom().operators.transpose(0, 2, 1)
        return TransitionHMM(moves, best.start, alphabet=data.alphabet, ends=data.ends)
    return best


def default_floor(data: Coded) -> float:
    """A tenth of the frequency of a symbol that occurs once."""
    return 0.1 / data.observed


def smoothed(data: Coded, model: Hidden, floor: float) -> Hidden:
    """``model`` made fit for new data: ``floor`` is added to each state's symbol probabilities.

    EM would take the start distribution from a single sequence at face value. So we add up to m
    imagined sequences that start in the stationary state.
    """
    m = model.m
    scale = 1 + floor * data.size
    start = (len(data.bounds) - 1) * model.start + floor
    if not data.ends:
        start += min(m, data.start_doubt) * np.maximum(model.to_oom().stationary_state(), 0)
    start /= start.sum()
    if isinstance(model, TransitionHMM):
        transition = (model.transition + floor / m) / scale
        return TransitionHMM(transition, start, alphabet=model.alphabet, ends=model.ends)
    transition = (model.transition + floor / m) / (1 + floor)
    emission = (model.emission + floor) / scale
    return HMM(transition, emission, start, alphabet=model.alphabet, ends=model.ends)


def _floored_like(init: Any, model: Any, floor: float) -> Hidden:
    """``model`` with ``floor`` added to each probability, but for those that are 0 in ``init``."""
    axes = {"transition": 1, "emission": 1} if isinstance(model, HMM) else {"transition": (0, 2)}
    arrays = {}
    for name, axis in (axes | {"start": 0}).items():
        raised = getattr(model, name) + floor * (getattr(init, name) > 0)
        arrays[name] = raised / raised.sum(axis=axis, keepdims=True)
    return type(model)(**arrays, alphabet=model.alphabet, ends=model.ends)


def _iterations(data: Coded, m: int) -> int:
    return int(np.clip(_WORK / (len(data.codes) * m * m), 100, 1000))


def _normalised(counts: Floats, old: Floats, axis: int | tuple[int, int]) -> Floats:
    """Counts as distributions; a state that was never visited keeps its ``old`` one."""
    totals = counts.sum(axis=axis, keepdims=True)
    shares = np.divide(counts, totals, out=old.copy(), where=totals > 0)
    return np.where(shares < _NEGLIGIBLE, 0.0, shares)
