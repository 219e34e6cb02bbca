"""Score the automatic search's choices on random automata, which is how they are set.

``python -m benchmarks.calibration`` prints geometric means of the excess score, in percent.
"""

from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from tests.oom.automata import automaton, excess_score
from workbench import experiments, oom
from workbench.oom.selection import strategies as selection


def excess(seed: int, **constants: Any) -> dict[str, float]:
    """The default fit's excess on one automaton, with these constants of the search replaced."""
    source = automaton(seed)
    training = source.sample(20_000, seed=0)
    with patch.multiple(selection, **constants):
        model = oom.fit(training, ends=True, alphabet=source.alphabet, progress=False).model
    return {"excess": 100 * excess_score(source, model)}


def excess_with(seed: int, weighting: float, shrinkage: float) -> dict[str, float]:
    """With one spectral estimator, which is also tried without its shrinkage."""
    return excess(seed, _ESTIMATORS=((weighting, shrinkage), (weighting, 0.0)))


def means(score: Callable[..., Any], grid: dict[str, tuple[float, ...]], seeds: range) -> pd.Series:
    table = experiments.sweep(score, grid, seeds=seeds, jobs=-1)
    if table["error"].notna().any():
        raise SystemExit(table["error"].dropna().iloc[0])
    logs = table.assign(excess=np.log(table["excess"]))
    return np.exp(logs.groupby(list(grid))["excess"].mean(skipna=False)).round(4)


if __name__ == "__main__":
    pairs = {"weighting": (1 / 4, 1 / 3, 1 / 2), "shrinkage": (0.0, 0.5, 1.0)}
    print(means(excess_with, pairs, range(48, 72)))
    print("On other automata; 0 leaves out refinement, or the rivals at small m (ES among them):")
    parts = {"AUTO_REFINED": (0, selection.AUTO_REFINED), "_SMALL": (0, selection._SMALL)}
    print(means(excess, parts, range(72, 96)))
