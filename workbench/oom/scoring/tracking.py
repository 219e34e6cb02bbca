"""Predictive description accuracy: how well a model suits a source at one time (§5.3)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.checks import whole_number
from workbench.oom.core.process import Process, accuracy
from workbench.oom.symbols import MISSING, Coded, encode


def predictive_accuracy(
    model: Process, tests: Sequence[Any], t: int, horizon: int = 20, warm_up: int = 20
) -> float:
    """The DA of ``model`` on the symbols that follow the first ``t`` of each test sequence.

    Parameters
    ----------
    model : OOM or HMM
    tests : list of sequences
        Samples of the source, each from its time 0.
    t : int
        Less than the longest test's length.
    horizon : int
        How many symbols of each test are scored; fewer where it ends.
    warm_up : int
        How many symbols before them set the model's state.
    """
    t, horizon = whole_number("t", t, 0), whole_number("horizon", horizon, 1)
    first = max(0, t - whole_number("warm_up", warm_up, 0))
    coded = _coded(model, tests, slice(first, t + horizon))
    scored = (_times(coded) >= t - first) & (coded.codes != MISSING)
    if not scored.any():
        raise ValueError(f"The tests have no symbols after t = {t:,}. Draw longer ones.")
    logs = model._run(coded.codes, coded.bounds).log_chances[scored]
    return accuracy(logs.sum(), len(logs), coded.size)


def source_accuracy(source: Any, tests: Sequence[Any], horizon: int = 20) -> Floats | None:
    """The source's own predictive DA, which no model beats on average, for every t.

    Entry t compares with ``predictive_accuracy(model, tests, t, horizon)``; the source knows each
    test's whole past. None if the source has no predictions, as the logistic map has none.
    """
    horizon = whole_number("horizon", horizon, 1)
    if not isinstance(source, Process):
        return None
    coded = _coded(source, tests, slice(None))
    times, ahead = _times(coded), np.ones(horizon)
    if len(times) == 0:
        raise ValueError("The tests have no symbols. Draw longer ones.")
    logs = source._run(coded.codes, coded.bounds).log_chances
    totals, symbols = (
        np.convolve(np.bincount(times, each), ahead)[horizon - 1 :].tolist()
        for each in (logs, coded.codes != MISSING)
    )
    pairs = zip(totals, symbols, strict=True)
    return np.array([accuracy(total, n, coded.size) if n else np.nan for total, n in pairs])


def _coded(model: Process, tests: Sequence[Any], part: slice) -> Coded:
    if model.ends:
        raise ValueError("A model of finite strings has no time t. Use description_accuracy.")
    if not all(isinstance(test, list | np.ndarray) for test in tests):
        raise ValueError("tests must be a list of lists, such as [source.sample(2000, seed=1)].")
    return encode([test[part] for test in tests], model.alphabet)


def _times(coded: Coded) -> Any:
    """Each symbol's place in its own sequence."""
    return np.arange(len(coded.codes)) - np.repeat(coded.bounds[:-1], np.diff(coded.bounds))
