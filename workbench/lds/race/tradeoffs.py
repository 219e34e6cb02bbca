"""What ASOS's approximation costs in accuracy, and what it saves in time."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workbench._common.cancelling import checkpoint
from workbench._common.checks import whole_number
from workbench._common.generators import drain
from workbench._common.limits import K_LIM
from workbench.lds.em.stepper import Failure, Stepper
from workbench.lds.estep.asos import longest_lag
from workbench.lds.estep.choice import LAG_BYTES, Request, bytes_per_lag
from workbench.lds.estep.expectation import Expectation
from workbench.lds.estep.methods import METHODS
from workbench.lds.estep.statistics import Statistics
from workbench.lds.estep.steady import Breakdown
from workbench.lds.fitting import stepper
from workbench.lds.model import LDS
from workbench.lds.parameters import Parameters
from workbench.lds.race.race import warm_up
from workbench.lds.units import COPIED_CELLS

_POINTS = 24
_MOST_LAGS = 2_000
# Errors below this are rounding, and say nothing about the bound.
_ROUNDING = 1e-10
# A method is timed on longer series until an iteration takes this many seconds.
_SLOW = 0.3


def error_against_k_lim(
    y: Any, model: LDS, k_lims: Iterable[int] | None = None, *, inputs: Any = None
) -> pd.DataFrame:
    """The error of ASOS's E-step at ``model``, beside the first result of Martens (2010).

    Parameters
    ----------
    y : array or DataFrame, or a list of them
        Without missing values.
    model : LDS
    k_lims : list of int, optional
        By default, even steps until the error should be down to rounding.

    Returns
    -------
    DataFrame
        ``k_lim``; ``error``, the relative ℓ₂ error of the M-statistics in standardised units; and
        ``bound``, c k_lim² ρ(H)^(k_lim − 1). The result leaves c open, so only the bound's slope
        means anything: c is the least that covers the errors. A k_lim at which ASOS's equations
        have no solution gets no row.
    """
    start = _at(model, y, inputs)
    p, data = start.parameters, start.units.data
    if any(data.gaps):
        raise ValueError("ASOS cannot serve missing values. Fill them, or give a complete stretch.")
    exact = Expectation(start.units, "steady-state", "auto")
    try:
        truth = _flat(drain(exact.sweep(p)))
    except Breakdown as error:
        raise ValueError(f"ASOS cannot serve this model, as {error}. Try another.") from None
    steady = exact.plan.steady
    assert steady
    if k_lims is None:
        fits = LAG_BYTES // bytes_per_lag(data.n_y + model.n_u, model.n_x + model.n_u)
        most = min(longest_lag(max(map(len, data.series))), fits, _MOST_LAGS)
        k_lims = np.linspace(1, min(max(steady.lags_for(1e-14), 8), most), _POINTS).astype(int)
    lags = sorted({whole_number("k_lim", k_lim, 1, K_LIM) for k_lim in k_lims}, reverse=True)
    if not lags:
        raise ValueError("k_lims is empty. Give at least one, or leave it out.")

    # Longest first, so that one set of lagged products serves them all.
    asos, errors = Expectation(start.units, "asos", lags[0]), {}
    for k_lim in lags:
        checkpoint()
        asos.ask(Request("asos", k_lim))
        if asos.refusal:
            raise ValueError(asos.refusal)
        with suppress(Breakdown), np.errstate(all="ignore"):
            errors[k_lim] = np.linalg.norm(_flat(drain(asos.sweep(p))) - truth)
    L = np.array(sorted(k for k, error in errors.items() if math.isfinite(error)), dtype=int)
    relative = np.array([errors[k] for k in L]) / np.linalg.norm(truth)
    shape = 2 * np.log(L) + (L - 1) * math.log(max(steady.radius, 1e-16))
    telling = (relative > _ROUNDING) | (np.arange(len(L)) == 0)
    log_c = max((np.log(np.maximum(relative, 1e-17)) - shape)[telling], default=0.0)
    return pd.DataFrame({"k_lim": L, "error": relative, "bound": np.exp(log_c + shape)})


def cost_against_length(y: Any, model: LDS, k_lim: int = 50, *, inputs: Any = None) -> pd.DataFrame:
    """Time one iteration of each method from ``model``, on longer and longer parts of ``y``.

    It takes a few seconds: a method is dropped once it is slow, or where it cannot run.

    Returns
    -------
    DataFrame
        ``T``, ``method`` and ``seconds``, which leaves out ASOS's one precomputation.
    """
    k_lim = whole_number("k_lim", k_lim, 1, K_LIM)
    start = _at(model, y, inputs)
    units = start.units
    series = max(units.data.series, key=len)
    longest = min(len(series), COPIED_CELLS // model.n_y)
    shortest = min(max(longest // 1000, 200), max(longest // 8, 3))
    count = max(math.ceil(math.log(longest / shortest, 3)), 3) + 1
    warm_up(any(units.data.gaps))
    rows, slow = [], set()
    for T in np.unique(np.geomspace(shortest, longest, count).round().astype(int)).tolist():
        part = series[:T]
        data = replace(units.data, series=[part], gaps=[bool(np.isnan(part).any())], rows=T)
        for method in (method for method in METHODS if method not in slow):
            options = replace(start.options, method=method, k_lim=k_lim)
            trial = Stepper(replace(units, data=data), start.parameters, options)
            with suppress(Failure):
                if not trial.expectation.refusal:
                    rows.append((T, method, seconds := _time(trial)))
                    slow |= {method} if seconds > _SLOW else set()
    return pd.DataFrame(rows, columns=["T", "method", "seconds"])


def _at(model: LDS, y: Any, inputs: Any) -> Stepper:
    if not isinstance(model, LDS):
        raise ValueError(f"model must be an LDS, such as fit(y).model, not {type(model).__name__}.")
    return stepper(y, inputs, init=model, method="em", learn=Parameters._fields)


def _flat(stats: Statistics) -> np.ndarray:
    return np.concatenate([stats.rr.ravel(), stats.x1r.ravel(), stats.yr.ravel()])


def _time(trial: Stepper) -> float:
    """The fastest of a few iterations from the stepper's start."""
    p, least = trial.parameters, 2 if trial.options.method == "asos" else 1
    times: list[float] = []
    while len(times) < least or (len(times) < 7 and sum(times[least - 1 :]) < 0.03):
        trial.restart(p)
        trial.step()
        times.append(trial.seconds - sum(times))
    return min(times)
