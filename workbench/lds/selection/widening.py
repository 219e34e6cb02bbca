"""Give a model the variances of the series' end, where its forecasts start."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workbench._common.arrays import Floats
from workbench.lds.inference.estimates import innovations
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet

# By how much the logarithm of the errors' variance may grow from the first row to the last.
_RATES = np.linspace(0, 10, 41)
# Standardised errors smaller than this come from data that are free of noise.
_TINY = 1e-10
# Squared errors over the upper quartile of those around them: about 5 σ, and 14 σ.
_LARGE, _UPSET = 20, 150


def growth(model: LDS, series: SeriesSet) -> tuple[Floats, NDArray]:
    """For each column, the errors' variance at the end over its mean. It is 1 unless they grow.

    The variance is taken to grow exponentially, if BIC prefers that to a constant one. The fit
    has then learned mostly from the last rows, which are few, and the factor allows for that too.
    An outage, a step or a spike is no growth, so far-off errors are left out.

    Also returns which columns grow clearly, and not just by a few large errors near the end.
    """
    squares = [innovations(problem, True)[1:] ** 2 for problem in model._problems(series)]
    parameters = model._charged / series.n_y
    factors = _tested([_without_upsets(each, _UPSET) for each in squares], parameters)[0]
    if (grows := factors > 1).any():
        grows &= _tested([_without_upsets(each, _LARGE) for each in squares], parameters)[1]
    return factors, grows


def _tested(stretches: list[Floats], parameters: float) -> tuple[Floats, NDArray]:
    """The factors from these squared errors, and whether the growth holds in spite of runs."""
    places = np.concatenate([np.linspace(-1, 0, len(each)) for each in stretches])
    seen = ~np.isnan(squares := np.concatenate(stretches))
    n_y = squares.shape[1]
    squares, counts = np.where(seen, squares + _TINY, 0.0), np.maximum(seen.sum(axis=0), 1)
    at_end = np.exp(-np.outer(_RATES, places)) @ squares / (squares.sum(axis=0) + 1e-300) + 1e-300
    gains = -0.5 * (counts * np.log(at_end) + np.outer(_RATES, places @ seen))
    evidence = gains.max(axis=0) / (0.5 * np.log(counts) + math.log(n_y) + 1e-9)
    grows = (evidence > 1) & (counts >= 6) & (squares.sum(axis=0) > 1e-3 * counts)
    best = gains.argmax(axis=0)
    rows = counts * np.minimum(2 / (_RATES[best] + 1e-9), 1)
    spent = np.minimum(parameters / rows, 0.5)
    factors = np.maximum(at_end[best, range(n_y)], 1) * (1 + spent) / (1 - spent)
    bunching = _bunching(squares * np.exp(-np.outer(places, _RATES[best])), seen)
    return np.where(grows, factors, 1.0), grows & (evidence > bunching)


def _without_upsets(squares: Floats, limit: float) -> Floats:
    """With NaN for those far above the others in their fifth of the series, and for the aftermath.

    That is the next tenth of the series, in which the state and an adapting season recover.
    """
    around = pd.DataFrame(squares).rolling(max(len(squares) // 5, 25), 1, center=True)
    far = pd.DataFrame(squares > limit * around.quantile(0.75).to_numpy() + _TINY)
    return np.where(far.rolling(len(squares) // 10 + 1, 1).max(), np.nan, squares)


def _bunching(squares: Floats, seen: NDArray) -> Floats:
    """How many rows count as one, since large errors come in runs.

    It is the variance of the sums over runs of √T rows, over that for independent normal errors.
    """
    counts = np.maximum(seen.sum(axis=0), 1)
    excess = squares * counts / (squares.sum(axis=0) + 1e-300) - seen
    sums = np.add.reduceat(excess, np.arange(0, len(excess), math.isqrt(len(excess))))
    return np.maximum((sums**2).sum(axis=0) / (2 * counts), 1)


def widened(model: LDS, factors: Floats) -> LDS:
    """Each column's variances times its factor. A state takes those of the columns that show it."""
    if (factors == 1).all():
        return model
    view = model.C / np.sqrt(np.diag(model.C @ model.Q @ model.C.T + model.R))[:, None]
    shown = view**2 + (view @ model.A) ** 2 + 1e-300
    x, y = np.sqrt(factors @ shown / shown.sum(axis=0)), np.sqrt(factors)
    states = {name: getattr(model, name) * np.outer(x, x) for name in ("Q", "cov0")}
    return replace(model, **states, R=model.R * np.outer(y, y))
