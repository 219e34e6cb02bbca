"""Estimating a smoothed Markov chain."""

import numpy as np
import pandas as pd

from workbench.oom.counts.counting import NoModel
from workbench.oom.learners.base import Estimate, Learner
from workbench.oom.markov import MarkovChain
from workbench.oom.symbols import MISSING, Coded

ENTRIES = 12_000_000
"""The most numbers that a chain's tables may hold."""


class Chain(Learner):
    """A chain of order d. It takes no m, and reports its number of contexts as m."""

    uses = ("d", "smoothing")

    def learn(self, m: int) -> Estimate:
        assert self.recipe.d is not None and self.recipe.smoothing is not None
        model = smoothed_chain(self.task.data, self.recipe.d, self.recipe.smoothing)
        return Estimate(model, {"m": len(model.contexts)})


def smoothed_chain(data: Coded, order: int, smoothing: float) -> MarkovChain:
    """Blend each context's counts with the next shorter context's distribution (Witten-Bell).

    That distribution weighs as much as ``smoothing`` counts for each distinct symbol seen.
    If there are several sequences, their start is a context too, under the code ℓ.
    """
    size, start = data.size, len(data.alphabet)
    if data.ends:
        codes = np.append(start, data.codes)
    else:
        codes = np.insert(data.codes, data.bounds[:-1], start if len(data.bounds) > 2 else MISSING)
    scored = (codes != MISSING) & (codes < size)
    scored[0] = False
    # The number, within its level, of the context that ends before each position; −1 for none.
    context = np.zeros(len(codes), np.int64)
    words, shorter = np.full((1, order), MISSING), np.full((1, size), 1 / size)
    contexts, tables = [], []
    for k in range(order + 1):
        at = scored & (context >= 0)
        seen = np.bincount(context[at] * size + codes[at], minlength=shorter.size).reshape(-1, size)
        weight = smoothing * np.maximum(np.count_nonzero(seen, axis=1, keepdims=True), 1)
        if k == 1 and not data.ends:
            # No shorter context says much about the start, however heavy the smoothing.
            weight[words[:, 0] == start] /= smoothing
        contexts.append(words)
        tables.append((seen + weight * shorter) / (seen.sum(axis=1, keepdims=True) + weight))
        if k == order:
            break

        grows = (context[:-1] >= 0) & (codes[:-1] != MISSING)
        if k > 0:
            grows &= codes[:-1] != start
        t = np.flatnonzero(grows)
        found, keys = pd.factorize(context[t] * (start + 1) + codes[t])
        if (sum(map(len, tables)) + len(keys)) * (size + order) > ENTRIES:
            raise NoModel(f"A chain of order {order} has too many contexts. Use d = {k} or less.")
        suffix = np.empty(len(keys), np.int64)
        suffix[found] = context[t + 1]
        words, shorter = words[keys // (start + 1)], tables[-1][suffix]
        words[:, k] = keys % (start + 1)
        context = np.full(len(codes), -1)
        context[t + 1] = found
    return MarkovChain(
        np.concatenate(contexts), np.concatenate(tables), alphabet=data.alphabet, ends=data.ends
    )
