"""Score the spectral estimator's two constants on random automata.

``python -m benchmarks.calibration`` prints each pair's geometric mean excess, in percent.
"""

from unittest.mock import patch

import numpy as np

from tests.oom.published import pautomac_score
from workbench import experiments, oom
from workbench.oom import selection


def automaton(seed: int) -> oom.TransitionHMM:
    """A sparse source of finite strings: deterministic, state-emitting or general, in turn."""
    rng = np.random.default_rng(seed)
    m, size = rng.integers(6, 60), rng.integers(4, 16)

    def spread(length: int, count: int) -> np.ndarray:
        chances = np.zeros(length)
        chances[rng.choice(length, count, replace=False)] = rng.dirichlet(np.ones(count))
        return chances

    start, transition = spread(m, 3 if seed % 3 else 1), np.zeros((size + 1, m, m))
    for state in range(m):
        stop, shared = rng.uniform(0.02, 0.25), spread(m, 3)
        transition[size, state] = stop * start
        for symbol, chance in enumerate(spread(size, rng.integers(2, size // 2 + 2))):
            onward = (spread(m, 1), shared, spread(m, 3))[seed % 3]
            transition[symbol, state] = (1 - stop) * chance * onward
    return oom.TransitionHMM(transition, start, ends=True)


def excess(weighting: float, shrinkage: float, seed: int) -> dict[str, float]:
    """The percentage by which the default fit's PAutomaC score exceeds the source's own."""
    source = automaton(seed)
    training = source.sample(20_000, seed=0)
    testing = [list(s) for s in dict.fromkeys(map(tuple, source.sample(5000, seed=1)))][:1000]
    with patch.multiple(selection, _WEIGHTING=weighting, _SHRINKAGE=shrinkage):
        model = oom.fit(training, ends=True, alphabet=source.alphabet, progress=False).model
    true, found = (np.array([each.probability(s) for s in testing]) for each in (source, model))
    return {"excess": 100 * (pautomac_score(true, found) / pautomac_score(true, true) - 1)}


if __name__ == "__main__":
    grid = {"weighting": (1 / 4, 1 / 3, 1 / 2), "shrinkage": (0.0, 0.5, 1.0)}
    table = experiments.sweep(excess, grid, seeds=range(24), jobs=-1)
    if table["error"].notna().any():
        raise SystemExit(table["error"].dropna().iloc[0])
    logs = table.assign(excess=np.log(table["excess"]))
    print(np.exp(logs.pivot_table("excess", "weighting", "shrinkage")).round(4))
