"""κ₁ against the error that it bounds (Zhao & Jaeger, eq. 2.10). The report has no such figure."""

from functools import partial

import numpy as np
import pandas as pd

from workbench import oom, reference
from workbench._common.arrays import Floats
from workbench._common.checks import one_of, whole_number
from workbench._common.progress import Progress
from workbench.experiments.sweeps import Row, sweep
from workbench.oom.ec.conditioning import column_by_column

_D = 3
_PAIRS = {"quick": 300, "paper": 3_000}


def condition_against_error(
    *,
    length: int = 100_000,
    size: str = "quick",
    seed: int = 0,
    jobs: int = 1,
    progress: Progress = "auto",
) -> pd.DataFrame:
    """Solve the learning equation on one sample of the probability clock, with many P and Q.

    With m = 3 and d = 3, each pair is used twice: on the counts, and on the clock's exact
    stationary probabilities. That gives the learned and the true operators in the same basis.

    Parameters
    ----------
    length : int
        The symbols in the sample.
    size : {"quick", "paper"}
        300 or 3,000 random pairs. CbC then lowers the κ₁ of the first ten.
    seed : int
        For the sample and the pairs.
    jobs, progress
        As for `sweep`.

    Returns
    -------
    DataFrame
        A row a pair: ``choice`` ("random" or "minimised"), ``kappa``, ``operator_error`` (the sum
        of ‖τ̂_a − τ_a‖ over the symbols) and ``bound``, the sum of eq. 2.10's right sides.
    """
    run = partial(_errors, pairs=_PAIRS[one_of("size", size, _PAIRS)])
    grid = {"length": [whole_number("length", length, 1_000)]}
    return sweep(run, grid, seeds=[whole_number("seed", seed, 0)], jobs=jobs, progress=progress)


def _errors(length: int, pairs: int, seed: int) -> list[Row]:
    printed = oom.probability_clock()
    clock = oom.OOM(printed.operators, printed.stationary_state(), alphabet=(0, 1))
    V, W = reference.probability_matrices(clock.operators, clock.w0, reference.words(2, _D))
    counts = reference.counting_matrices(clock.sample(length, seed=seed), 2, _D)
    V_hat, W_hat = (matrix / counts[0].sum() for matrix in counts)
    E, E_a = np.linalg.norm(V_hat - V), np.linalg.norm(W_hat - W, axis=(1, 2))

    def measured(choice: str, P: Floats, Q: Floats) -> Row:
        tau = reference.learning_equation(V, W, P, Q)
        tau_hat = reference.learning_equation(V_hat, W_hat, P, Q)
        kappa = reference.condition_indicator(V_hat, P, Q)
        return {
            "choice": choice,
            "kappa": kappa,
            "operator_error": np.linalg.norm(tau_hat - tau, axis=(1, 2)).sum(),
            "bound": kappa * (np.linalg.norm(tau, axis=(1, 2)) * E + E_a).sum(),
        }

    drawn = np.random.default_rng(seed).uniform(-1, 1, (pairs, 2, clock.m, len(V)))
    drawn[:, 0] += 1 / clock.m - drawn[:, 0].mean(axis=1, keepdims=True)
    best = [list(column_by_column(V_hat, P, Q))[-1] for P, Q in drawn[:10]]
    rows = [measured("random", P, Q) for P, Q in drawn]
    return rows + [measured("minimised", end.P, end.Q) for end in best]
