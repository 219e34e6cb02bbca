"""From data and options to a stepper at its starting point, with the order chosen if need be."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.threads import one_blas_thread
from workbench.lds.em.options import Options
from workbench.lds.em.stepper import Stepper
from workbench.lds.estep.choice import Request
from workbench.lds.estep.expectation import Expectation
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet
from workbench.lds.parameters import Parameters
from workbench.lds.start.order import affordable_orders, best_order
from workbench.lds.start.subspace import Subspace, random_start
from workbench.lds.units import Units, standardise, state_scale


def prepare(
    series: SeriesSet, options: Options, tick: Callable[[], object] = lambda: None
) -> tuple[Stepper, Floats | None]:
    """A stepper at the start, and the canonical correlations if they were computed.

    ``tick`` is called as the search for n_x goes on.
    """
    if max(map(len, series.arrays)) < 3:
        raise ValueError("There are too few rows to learn from. Give a series of 3 rows or more.")
    init, n_x, correlations = options.init, options.n_x, None
    if isinstance(init, LDS):
        _check_columns(init, series)
        data = standardise(series, None if "offset" in options.learn else init.offset)
        units = Units(data, state_scale(init, data.scale), init, options.learn)
    else:
        units = Units(data := standardise(series))
    expectation = Expectation(data, options.method, options.k_lim)
    if expectation.refusal:
        raise ValueError(expectation.refusal)

    with one_blas_thread:
        n_x = _searched_order(units, options, tick) if n_x == "auto" else n_x
        if init == "subspace" or options.n_x == "auto":
            start, correlations = Subspace(data, n_x).identify(n_x)
    if isinstance(init, LDS):
        start = units.parameters(init)
    elif init == "random":
        start = random_start(n_x, data.n_y, options.seed)
    return Stepper(units, _constrained(start, options), options, expectation), correlations


def _searched_order(units: Units, options: Options, tick: Callable[[], object]) -> int:
    subspace = Subspace(units.data, affordable_orders(units.data)[-1])
    options = replace(options, method="auto", k_lim="auto", accelerate=True)
    # The trials share one set of lagged products.
    expectation = Expectation(units.data, "auto", "auto")

    def trial(n_x: int) -> Stepper:
        expectation.ask(Request("auto"))
        return Stepper(
            units, _constrained(subspace.identify(n_x)[0], options), options, expectation
        )

    return best_order(units.data, trial, tick)


def _check_columns(init: LDS, series: SeriesSet) -> None:
    if init.n_y != series.n_y:
        raise ValueError(
            f"init has {init.n_y} channels, but the data have {series.n_y} columns. "
            "Give a model of these data, or init='subspace'."
        )
    names = tuple(map(str, series.columns or ()))
    if init.columns and names != init.columns and sorted(names) == sorted(init.columns):
        raise ValueError(f"Put the data's columns in the order of init's: {list(init.columns)}.")


def _constrained(start: Parameters, options: Options) -> Parameters:
    """EM climbs only from a start that meets the constraints."""
    names = options.diagonal & options.learn if isinstance(options.init, LDS) else options.diagonal
    return start._replace(**{name: np.diag(np.diag(getattr(start, name))) for name in names})
