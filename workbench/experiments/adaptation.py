"""Online EC on a source that changes (Zhao & Jaeger, §5.3, Figure 12)."""

from functools import partial

import pandas as pd

from workbench import oom
from workbench._common.checks import one_of, whole_number
from workbench._common.progress import Progress
from workbench.experiments.sweeps import Row, sweep
from workbench.oom.scoring.tracking import predictive_accuracy, source_accuracy

_LENGTH = 2000
# The test sequences, and the symbols between two scores.
_SIZES = {"quick": (20, 20), "paper": (50, 1)}


def switching(
    *, size: str = "quick", seed: int = 0, jobs: int = 1, progress: Progress = "auto"
) -> pd.DataFrame:
    """Figure 12: learn 2,000 symbols of the switching HMM online, with m = 4 and d = 3.

    The report's run has ``forgetting`` 0.99 and ``raw_time`` True. Beside it are the default,
    with ``raw_time`` False, and a learner that does not forget, for which both are the same.

    Parameters
    ----------
    size : {"quick", "paper"}
        Score every 20 symbols on 20 test sequences, or after every symbol on 50.
    seed : int
        For the sequences and the learner's start.
    jobs, progress
        As for `sweep`.

    Returns
    -------
    DataFrame
        A row a score: ``forgetting``, ``raw_time``, ``t``, the predictive DA over the next 20
        symbols (``accuracy``) and the source's own (``source_accuracy``), ``kappa``,
        ``threshold``, and ``reconditioned``, the CbC runs since the row before.
    """
    tests, every = _SIZES[one_of("size", size, _SIZES)]
    grid: Row = {"forgetting": [0.99, 1.0], "raw_time": [True, False]}
    run = partial(_track, tests=tests, every=every)
    return sweep(run, grid, seeds=[whole_number("seed", seed, 0)], jobs=jobs, progress=progress)


def _track(forgetting: float, raw_time: bool, tests: int, every: int, seed: int) -> list[Row]:
    source = oom.switching_hmm()
    first = seed * (tests + 1)
    training, *testing = (source.sample(_LENGTH, seed=first + i) for i in range(tests + 1))
    ceiling = source_accuracy(source, testing)
    assert ceiling is not None
    learner = oom.OnlineEC(
        source.alphabet, m=4, d=3, forgetting=forgetting, seed=seed, raw_time=raw_time
    )
    rows = []
    for t in range(0, _LENGTH, every):
        run = learner.extend(training[learner.seen : t])
        rows.append(
            {
                "t": t,
                "accuracy": predictive_accuracy(learner.model, testing, t),
                "source_accuracy": ceiling[t],
                "kappa": learner.kappa,
                "threshold": learner.threshold,
                "reconditioned": int(run.reconditioned.sum()),
            }
        )
    return rows
