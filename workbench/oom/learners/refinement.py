"""Refining an OOM by likelihood: its states seed a transition-emission HMM, which EM improves.

The learning equation spreads its noise over all ℓm² entries, and can predict below zero. EM
finds the entries that are zero and keeps them there, but from a random start it often stalls.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.cluster.vq import kmeans, vq
from scipy.special import chdtrc

from workbench._common.arrays import Floats, Ints
from workbench.oom.core.forward_backward import expect_between_gaps
from workbench.oom.learners.base import Estimate, Learner
from workbench.oom.model import OOM
from workbench.oom.results import SHARED, Candidate
from workbench.oom.symbols import MISSING, Coded

_CLUSTERED = 20_000
"""The states of this many symbols are grouped. They only start EM, so more would be wasted."""
_LOOSENING = 0.7
"""The share of each first move that is random, so that EM can leave the clusters behind."""
_BATCH = 2000, 8000
"""Within these limits, a batch has one symbol for every four parameters."""
_STEPS = 400
_ROUNDS = 40
"""Stepwise EM stops after ``_STEPS`` batches or this many rounds of the data."""
_STEP_SIZE = 0.8
"""How far the counts move toward a batch's. It can be bold, since plain EM settles the end."""
_PASSES = 3, 300
_WORK = 5e7
"""Symbols × m² × iterations of EM on all the data, within ``_PASSES``. A small m counts as 8."""
_SETTLED = 0.01
"""It stops once an iteration changes the log-likelihood by fewer nats than this."""
_PRIOR = 0.1
"""The count imagined for each state and symbol, spread evenly over the next states."""
_SHARED = 3.0
"""More, for a state and symbol that occur together, spread as the state's other moves are."""
_SPARSE = 0.01
"""A sparse refinement ends with this share of the imagined counts, so that zeros stay near 0."""
_SPARSE_COUNTS = 20
"""With fewer symbols than this for each state and symbol, a zero may well be chance."""
_BEAM = 1e-4
"""The E-step drops states with a lower filtered probability, which saves most of its work."""
_BY_CHANCE = 0.01
"""Frequencies could be chance if a χ² test of equal ones gives a p-value above this."""


class Refinement(Learner):
    """Refine the recipe's ``guide``. The held-out symbols say whether to end sparse."""

    def learn(self, m: int) -> Estimate:
        guide = self.recipe.guide
        assert guide is not None
        settings = {name: value for name, value in guide.settings.items() if name not in SHARED}
        model = refine(self.task.data, guide.model, m, self.recipe.seed)
        data, held_out, sparse = self.task.data, self.task.held_out, self.recipe.sparse
        if sparse is None and data.observed < _SPARSE_COUNTS * data.size * m:
            sparse = False
        if sparse is not False:
            sharper = _settled(data, *_arrays(model), _SPARSE)
            sparse = sparse or sharper._log_likelihood(held_out) > model._log_likelihood(held_out)
            model = sharper if sparse else model
        return Estimate(model, {"guide": settings, "sparse": sparse})

    def relearn(self, chosen: Candidate) -> Estimate:
        data = self.task.data
        model = _settled(data, *_arrays(chosen.model), _SPARSE if chosen.settings["sparse"] else 1)
        if model.m == 1 and _guessing_is_safer(data, model.operators.ravel()):
            uniform = np.full((data.size, 1, 1), 1 / data.size)
            model = OOM(uniform, [1.0], alphabet=data.alphabet, ends=data.ends)
        return Estimate(model)

    def singular_values(self, m: int) -> Floats:
        assert self.recipe.guide is not None
        return self.recipe.guide.singular_values


def refine(data: Coded, guide: OOM, m: int, seed: int) -> OOM:
    """An OOM of dimension ``m`` with no negative entry, by stepwise EM (Liang & Klein, 2009)."""
    rng = np.random.default_rng(seed)
    batches = _batches(data, int(np.clip(data.size * m * m // 4, *_BATCH)))
    starts, moves = _from_clusters(data, guide, m, rng)
    order = np.concatenate([rng.permutation(len(batches)) for _ in range(_ROUNDS)])
    longest = max(len(batch.codes) for batch, _ in batches)
    for batch, continues in (batches[k] for k in order[:_STEPS]):
        start, transition = _parameters(starts, moves)
        seen = expect_between_gaps(
            batch, _typical(moves) if continues else start, transition, _BEAM
        )
        scale = len(data.codes) / len(batch.codes)
        # A few symbols left over must not outweigh all that went before.
        step = _STEP_SIZE * min(1, 2 * len(batch.codes) / longest)
        if not continues:
            starts += step * (
                seen.starts * (len(data.bounds) - 1) / (len(batch.bounds) - 1) - starts
            )
        moves += step * (scale * seen.moves - moves)
    return _settled(data, *_parameters(starts, moves))


def working_bytes(n_symbols: int, m: int) -> int:
    """A generous estimate of the memory for clustering, which takes the most."""
    return 8 * 5 * min(n_symbols, _CLUSTERED) * m


def _arrays(model: OOM) -> tuple[Floats, Floats]:
    """The start and the transitions of a refined model."""
    return model.w0, model.operators.transpose(0, 2, 1)


def _settled(data: Coded, start: Floats, transition: Floats, prior: float = 1.0) -> OOM:
    """EM on all the data, which takes out the noise of the last batches."""
    batches, before, typical = (
        _batches(data, _BATCH[1]),
        -np.inf,
        np.full_like(start, 1 / len(start)),
    )
    for _ in range(int(np.clip(_WORK / (len(data.codes) * max(len(start), 8) ** 2), *_PASSES))):
        starts, moves, now = np.zeros(start.shape), np.zeros(transition.shape), 0.0
        for batch, continues in batches:
            seen = expect_between_gaps(batch, typical if continues else start, transition, _BEAM)
            starts += 0 if continues else seen.starts
            moves += seen.moves
            now += seen.log_likelihood
        start, transition = _parameters(starts, moves, prior)
        typical = _typical(moves)
        if abs(now - before) < _SETTLED:
            break
        before = now
    if data.ends:
        transition[-1] = transition[-1].sum(axis=1, keepdims=True) * start
    else:
        # As for any HMM, we add up to m imagined sequences that start in a typical state.
        start = starts + min(len(start), data.start_doubt) * typical
    operators = transition.transpose(0, 2, 1)
    return OOM(operators, start / start.sum(), alphabet=data.alphabet, ends=data.ends)


def _typical(moves: Floats) -> Floats:
    """The share of the time that these counts spend in each state."""
    return moves.sum(axis=(0, 2)) / moves.sum()


def _guessing_is_safer(data: Coded, chances: Floats) -> bool:
    """Whether the symbols' frequencies could be chance, and yet count against a sequence."""
    counts = np.bincount(data.codes[data.codes != MISSING], minlength=data.size)
    if not chdtrc(data.size - 1, data.size * counts.var() / counts.mean()) > _BY_CHANCE:
        return False
    gains = np.append(np.log(chances * data.size), 0.0)[data.codes]
    return bool((np.diff(np.append(0, gains.cumsum())[data.bounds]) < 0).any())


def _parameters(starts: Floats, moves: Floats, prior: float = 1.0) -> tuple[Floats, Floats]:
    """The M-step: the start and the transitions that these counts and the priors give."""
    m = len(starts)
    usual, met = moves.sum(axis=0) + 1 / m, moves.sum(axis=2, keepdims=True)
    usual /= usual.sum(axis=1, keepdims=True)
    starts, moves = (
        starts + _PRIOR / m,
        moves + prior * (_PRIOR / m + _SHARED * met / (met + 1) * usual),
    )
    return starts / starts.sum(), moves / moves.sum(axis=(0, 2), keepdims=True)


def _batches(data: Coded, size: int) -> list[tuple[Coded, bool]]:
    """Runs of whole sequences, and whether each continues the one before.

    Only a sequence that is longer than a batch is cut. Its later pieces say nothing about how
    sequences start, so each is a batch of its own.
    """
    long = np.flatnonzero(np.diff(data.bounds) > size)
    cuts = (np.arange(data.bounds[k], data.bounds[k + 1], size) for k in long)
    bounds = np.unique(np.concatenate([data.bounds, *cuts]))
    continues = ~np.isin(bounds[:-1], data.bounds)
    begins = (np.diff(bounds[:-1] // size, prepend=-1) > 0) | continues | np.roll(continues, 1)
    spans = pairwise([*np.flatnonzero(begins), len(bounds) - 1])
    return [(_part(data, bounds[a : b + 1]), bool(continues[a])) for a, b in spans]


def _part(data: Coded, bounds: Ints) -> Coded:
    return replace(data, codes=data.codes[bounds[0] : bounds[-1]], bounds=bounds - bounds[0])


def _from_clusters(
    data: Coded, guide: OOM, m: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """First counts: take each cluster of the guide's states to be one hidden state."""
    head = _part(data, np.unique(np.minimum(data.bounds, _CLUSTERED)))
    states = guide._run(head.codes, head.bounds, keep=len(head.codes) + 1).states
    cluster = _clusters(states, m, rng)
    t = np.flatnonzero(head.codes != MISSING)
    moves = np.zeros((data.size, m, m))
    np.add.at(moves, (head.codes[t], cluster[t], cluster[t + 1]), 1)
    onward = np.zeros(moves.shape)
    # Symbols draw in the order in which they occur, so their labels play no part.
    occurring = pd.unique(head.codes[t])
    onward[occurring] = rng.dirichlet(np.ones(m), (len(occurring), m))
    onward *= moves.sum(axis=2, keepdims=True)
    starts = np.bincount(cluster[head.bounds[:-1]], minlength=m)
    scale = len(data.codes) / len(head.codes)
    return (
        scale * ((1 - _LOOSENING) * starts + _LOOSENING * starts.mean()),
        scale * ((1 - _LOOSENING) * moves + _LOOSENING * onward),
    )


def _clusters(states: Floats, m: int, rng: np.random.Generator) -> Ints:
    """k-means++ on the directions of the whitened states, which no change of basis alters."""
    power, axes = np.linalg.eigh(states.T @ states)
    kept = power > 1e-9 * power[-1]
    points = states @ (axes[:, kept] / np.sqrt(power[kept]))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    centres: list[Floats] = []
    gaps = np.full(len(points), 2.0)
    while len(centres) < m and gaps.any():
        centres.append(points[rng.choice(len(points), p=gaps / gaps.sum())])
        gaps = np.minimum(gaps, np.abs(1 - points @ centres[-1]).round(9))
    if len(centres) == 1:
        return np.zeros(len(points), np.int64)
    return vq(points, kmeans(points, np.array(centres), thresh=1e-3)[0])[0]
