"""κ₁ against the error that it bounds (Zhao & Jaeger, eq. 2.10). The report has no such figure."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from workbench._common.arrays import Floats
from workbench._common.checks import one_of, whole_number
from workbench._common.progress import Progress
from workbench.experiments.sweeps import sweep
from workbench.oom.ec.conditioning import column_by_column, condition_indicator
from workbench.oom.model import OOM
from workbench.oom.sources import probability_clock
from workbench.oom.symbols import encode_one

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
    grid = {
        "length": [whole_number("length", length, 1_000)],
        "pairs": [_PAIRS[one_of("size", size, _PAIRS)]],
    }
    seeds = [whole_number("seed", seed, 0)]
    return sweep(_errors, grid, seeds=seeds, jobs=jobs, progress=progress).drop(columns="pairs")


def _errors(length: int, pairs: int, seed: int) -> list[dict[str, Any]]:
    clock = probability_clock()
    clock = OOM(clock.operators, clock.stationary_state(), alphabet=clock.alphabet)
    V, W = exact_probabilities(clock, _D)
    V_hat, W_hat = frequencies(clock.sample(length, seed=seed), clock.alphabet, _D)
    E, E_a = np.linalg.norm(V_hat - V), np.linalg.norm(W_hat - W, axis=(1, 2))

    def measured(choice: str, P: Floats, Q: Floats) -> dict[str, Any]:
        tau, tau_hat = (
            P @ w @ Q.T @ np.linalg.inv(P @ v @ Q.T) for v, w in ((V, W), (V_hat, W_hat))
        )
        kappa = condition_indicator(V_hat, P, Q)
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


def exact_probabilities(model: OOM, d: int) -> tuple[Floats, Floats]:
    """V = US (N, N) and W_a = U τ_a S (ℓ, N, N) of eq. 2.2, the words in alphabetical order."""
    words = product(model.operators, repeat=d)
    products = np.array([np.linalg.multi_dot([*word[::-1], np.eye(model.m)]) for word in words])
    U, S = products.sum(axis=1), (products @ model.w0).T
    return U @ S, U @ model.operators @ S


def frequencies(symbols: list[Any], alphabet: tuple[Any, ...], d: int) -> tuple[Floats, Floats]:
    """The same from a sample (eq. 2.5), with a row and a column even for a word that it lacks."""
    size, N = len(alphabet), len(alphabet) ** d
    windows = sliding_window_view(encode_one(symbols, alphabet), 2 * d + 1)
    keys = windows @ size ** np.arange(2 * d, -1, -1)
    shares = np.bincount(keys, minlength=N * size * N) / len(keys)
    return shares.reshape(N, N, size).sum(axis=2).T, shares.reshape(N, size, N).transpose(1, 2, 0)
