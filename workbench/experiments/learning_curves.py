"""OOMs against HMMs as the dimension grows (Zhao & Jaeger, §5.1 and §5.2, Figures 7 to 10)."""

import time
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from workbench import oom
from workbench._common.checks import one_of
from workbench._common.progress import Progress
from workbench.experiments.sweeps import sweep
from workbench.oom.learners import baum_welch
from workbench.oom.symbols import encode

_METHODS = ("ec", "hmm", "te-hmm")
_TRAINING_LENGTH = 5000
# Each source, with the number and the length of its test sequences.
_SOURCES: dict[str, tuple[Any, int, int]] = {
    "clock": (oom.probability_clock, 40, 300),
    "logistic": (oom.logistic_map, 20, 500),
}
# The dimensions, the number of training sequences, and the most EM iterations.
_CLOCK = {"quick": ((2, 3, 5, 9), 3, 200), "paper": (tuple(range(2, 10)), 20, 5000)}
_LOGISTIC = {
    "quick": ((3, 5, 12, 20), 2, 100),
    "paper": ((3, 5, 8, 12, 16, 20, 25, 30, 40, 50, 60), 30, 5000),
}


def clock(*, size: str = "quick", jobs: int = 1, progress: Progress = "auto") -> pd.DataFrame:
    """Figures 7 and 8: learn the probability clock from 5,000 symbols, by EC and by EM.

    EC minimises κ₁ by CbC+OS, with d = 4 up to m = 3 and d = 5 above. EM runs from one random
    start until an iteration gains less than 1e-6 in DA. The test data are 40 sequences of 300.

    Parameters
    ----------
    size : {"quick", "paper"}
        Four dimensions, 3 training sequences and at most 200 EM iterations; or the report's
        m = 2 to 9 and 20 training sequences.
    jobs, progress
        As for `sweep`.

    Returns
    -------
    DataFrame
        A row a model: ``method`` ("ec", "hmm" or "te-hmm"), ``m``, ``seed`` (the training
        sequence), ``train_accuracy``, ``test_accuracy`` and ``seconds``. Figure 7 shows the
        accuracies' quantiles over ``seed``, and Figure 8 their standard deviations.
    """
    return _curves("clock", size, jobs, progress)


def logistic(*, size: str = "quick", jobs: int = 1, progress: Progress = "auto") -> pd.DataFrame:
    """Figures 9 and 10: as `clock`, on the quantised logistic system, with d = 4.

    The test data are 20 sequences of 500.

    Parameters
    ----------
    size : {"quick", "paper"}
        Four dimensions, 2 training sequences and at most 100 EM iterations; or the report's
        eleven dimensions from 3 to 60 and 30 training sequences.
    jobs, progress
        As for `sweep`.

    Returns
    -------
    DataFrame
        With the columns of `clock`.
    """
    return _curves("logistic", size, jobs, progress)


def _curves(source: str, size: str, jobs: int, progress: Progress) -> pd.DataFrame:
    sizes = _CLOCK if source == "clock" else _LOGISTIC
    dimensions, sequences, iterations = sizes[one_of("size", size, sizes)]
    run = partial(_learn, source=source, iterations=iterations)
    grid: dict[str, Any] = {"method": _METHODS, "m": dimensions}
    return sweep(run, grid, seeds=range(sequences), jobs=jobs, progress=progress)


def _learn(method: str, m: int, source: str, iterations: int, seed: int) -> dict[str, float]:
    make, tests, length = _SOURCES[source]
    process = make()
    testing = [process.sample(length, seed=i) for i in range(tests)]
    training = process.sample(_TRAINING_LENGTH, seed=tests + seed)
    began = time.perf_counter()
    if method == "ec":
        d = 5 if source == "clock" and m >= 4 else 4
        model = oom.fit(
            training, m=m, d=d, method="ec", minimizer="cbc", alphabet=process.alphabet,
            seed=seed, progress=False,
        ).model  # fmt: skip
    else:
        data = encode(training, process.alphabet)
        start = baum_welch.random_start(data, m, method == "te-hmm", np.random.default_rng(seed))
        learned = baum_welch.converge(data, start, iterations).model
        model = baum_welch.smoothed(data, learned, baum_welch.default_floor(data))
    seconds = time.perf_counter() - began
    return {
        "train_accuracy": model.description_accuracy(training),
        "test_accuracy": model.description_accuracy(testing),
        "seconds": seconds,
    }
