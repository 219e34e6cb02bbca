"""Random sources of finite strings, of the kinds and sizes in PAutomaC (Verwer et al., 2014)."""

import numpy as np

from tests.oom.published import pautomac_score
from workbench import oom


def automaton(seed, states=(6, 76), symbols=(4, 21)):
    """Deterministic, state-emitting or general, in turn. Strings are neither tiny nor endless."""
    rng = np.random.default_rng(seed)
    while True:
        transition, start = _draw(rng, seed % 3, rng.integers(*states), rng.integers(*symbols))
        onward = transition[:-1].sum(axis=0)
        ending = np.abs(np.linalg.eigvals(onward)).max() < 0.98
        if ending and np.linalg.solve(np.eye(len(start)) - onward.T, start).sum() > 3:
            return oom.TransitionHMM(transition, start, ends=True)


def _draw(rng, kind, m, size):
    def spread(length, count):
        chances = np.zeros(length)
        chances[rng.choice(length, count, replace=False)] = rng.dirichlet(np.ones(count))
        return chances

    fan = max(2, round(rng.uniform(0, 0.2) * m)) if kind else 1
    density, start, transition = rng.uniform(0.2, 0.8), spread(m, fan), np.zeros((size + 1, m, m))
    for state in range(m):
        emission, shared = spread(size + 1, 1 + rng.binomial(size, density)), spread(m, fan)
        onward = [shared if kind == 1 else spread(m, fan) for _ in range(size)]
        transition[:, state] = emission[:, None] * [*onward, start]
    return transition, start


def excess_score(source, model):
    """The share by which the model's PAutomaC score exceeds the source's, on 1,000 new strings."""
    testing = [list(s) for s in dict.fromkeys(map(tuple, source.sample(5000, seed=1)))][:1000]
    # The longest strings' probabilities underflow, and weigh nothing.
    testing = [s for s in testing if source.probability(s) > 1e-100]
    true, found = (np.array([each.probability(s) for s in testing]) for each in (source, model))
    return pautomac_score(true, found) / pautomac_score(true, true) - 1
