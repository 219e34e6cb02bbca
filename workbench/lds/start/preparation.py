"""From data and options to a stepper at its starting point, with the order chosen if need be."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.generators import drain
from workbench._common.threads import one_blas_thread
from workbench.lds.em.options import Options
from workbench.lds.em.stepper import Failure, Stepper
from workbench.lds.estep.expectation import Expectation
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet, as_series
from workbench.lds.parameters import Parameters
from workbench.lds.start.subspace import Subspace, random_start
from workbench.lds.units import Standardised, Units, standardise, state_scale

ORDERS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 32, 40)
_PATIENCE = 3
_TRIAL_ITERATIONS, _TEXTBOOK_TRIAL_ITERATIONS = 60, 30


class Start(NamedTuple):
    stepper: Stepper
    singular_values: Floats | None


def prepare(y: Any, options: Options, tick: Callable[[], object] = lambda: None) -> Start:
    """Standardise ``y`` and find the start. ``tick`` is called as the search for n_x goes on."""
    with one_blas_thread:
        return _prepare(as_series(y), options, tick)


def _prepare(series: SeriesSet, options: Options, tick: Callable[[], object]) -> Start:
    if max(map(len, series.arrays)) < 3:
        raise ValueError("There are too few rows to learn from. Give a series of 3 rows or more.")
    init, singular_values = options.init, None
    if isinstance(init, LDS):
        _check_columns(init, series)
        data = standardise(series, None if "offset" in options.learn else init.offset)
        units = Units(data, state_scale(init, data.scale), init, options.learn)
    else:
        data = standardise(series)
        units = Units(data)
    expectation = Expectation(data, options.method, options.k_lim)

    if isinstance(init, LDS):
        start = units.parameters(init)
    elif init == "random" and options.n_x != "auto":
        start = random_start(options.n_x, data.n_y, options.seed)
    else:
        orders = _affordable_orders(data) if options.n_x == "auto" else [options.n_x]
        subspace = Subspace(data, orders[-1])
        n_x = _best_order(units, subspace, orders, options, tick) if orders[1:] else orders[0]
        start, singular_values = subspace.identify(n_x)
        if init == "random":
            start = random_start(n_x, data.n_y, options.seed)
    return Start(_stepper(units, start, expectation, options, options.accelerate), singular_values)


def _check_columns(init: LDS, series: SeriesSet) -> None:
    if init.n_y != series.n_y:
        raise ValueError(
            f"init has {init.n_y} channels, but the data have {series.n_y} columns. "
            "Give a model of these data, or init='subspace'."
        )
    names = tuple(map(str, series.columns or ()))
    if init.columns and names != init.columns and sorted(names) == sorted(init.columns):
        raise ValueError(f"Put the data's columns in the order of init's: {list(init.columns)}.")


def _stepper(
    units: Units, start: Parameters, expectation: Expectation, options: Options, accelerate: bool
) -> Stepper:
    learn, diagonal = options.learn, options.diagonal
    # EM climbs only from a start that meets the constraints.
    names = diagonal if units.given is None else diagonal & learn
    start = start._replace(**{name: np.diag(np.diag(getattr(start, name))) for name in names})
    return Stepper(units, start, expectation, learn=learn, diagonal=diagonal, accelerate=accelerate)


def _affordable_orders(data: Standardised) -> list[int]:
    """The orders that leave five numbers or more for each parameter of the dynamics."""
    return [n_x for n_x in ORDERS if n_x == 1 or 10 * n_x <= data.rows]


def _best_order(
    units: Units,
    subspace: Subspace,
    orders: list[int],
    options: Options,
    tick: Callable[[], object],
) -> int:
    """The order with the best BIC after a short fit. The search ends after three that are worse.

    Each state adds 2 N_y parameters that the data can identify, and one to mean0.
    """
    data = units.data
    penalty = (data.n_y + 0.5) * math.log(data.rows)
    expectation = Expectation(data, "auto", "auto")
    best, best_score = 0, -math.inf
    for index, n_x in enumerate(orders):
        if index > best + _PATIENCE:
            break
        expectation.reset()
        stepper = _stepper(units, subspace.identify(n_x)[0], expectation, options, True)
        score = _short_fit(stepper, 0.02 * penalty, tick) - penalty * n_x
        if score > best_score:
            best, best_score = index, score
    return orders[best]


def _short_fit(stepper: Stepper, negligible: float, tick: Callable[[], object]) -> float:
    """The log-likelihood once six iterations gain only ``negligible``, or the trial is over."""
    estimates = [-math.inf] * 6
    for _ in range(_TRIAL_ITERATIONS):
        try:
            drain(stepper.step())
        except Failure:
            break
        tick()
        estimates.append(stepper.estimate)
        if estimates[-1] - estimates[-7] < negligible:
            break
        if stepper.expectation.used == "em" and stepper.iteration >= _TEXTBOOK_TRIAL_ITERATIONS:
            break
    return estimates[-1]
