"""From data and options to a stepper at its starting point, with the order chosen if need be."""

from dataclasses import replace

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.threads import one_blas_thread
from workbench.lds.em.options import LEARNABLE, Options
from workbench.lds.em.stepper import Stepper
from workbench.lds.estep.choice import Request
from workbench.lds.estep.expectation import Expectation
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet
from workbench.lds.parameters import Parameters
from workbench.lds.start.order import affordable_orders, best_order, likely_order
from workbench.lds.start.subspace import Subspace, random_start
from workbench.lds.units import Units, check_shape, moves_origin, standardise


def prepare(series: SeriesSet, options: Options) -> tuple[Stepper, Floats | None]:
    """A stepper at the start, and the canonical correlations if they were computed."""
    check_shape(series)
    if max(map(len, series.arrays)) < 3:
        raise ValueError("There are too few rows to learn from. Give a series of 3 rows or more.")
    init, n_x, correlations = options.init, options.n_x, None
    given = _aligned(init, series) if isinstance(init, LDS) else None
    # The inputs' means can be taken out only if the states' origin is free to move.
    in_two_steps = not (given or moves_origin(options.learn, series.n_u)) and series.inputs
    units = standardise(series, frozenset(LEARNABLE) if in_two_steps else options.learn, given)
    expectation = Expectation(units, options.method, options.k_lim)
    if expectation.refusal:
        raise ValueError(expectation.refusal)

    with one_blas_thread:
        n_x = _searched_order(units, options) if not isinstance(n_x, int) else n_x
        if init == "subspace" or not isinstance(options.n_x, int):
            start, correlations = Subspace(units.data, n_x).identify(n_x)
    if given:
        start = units.parameters(given)
    elif init == "random":
        start = random_start(n_x, units.data, options.seed)
    start = _constrained(start, options)
    if in_two_steps:
        units = standardise(series, options.learn, given := units.model(start))
        return Stepper(units, units.parameters(given), options), correlations
    return Stepper(units, start, options, expectation), correlations


def searched_order(series: SeriesSet, options: Options) -> int:
    """The N_x that BIC prefers."""
    return _searched_order(standardise(series, options.learn), options)


def _searched_order(units: Units, options: Options) -> int:
    data = units.data
    listed = options.n_x if isinstance(options.n_x, tuple) else ()
    orders = listed or affordable_orders(data)
    subspace = Subspace(data, orders[-1])
    likely = likely_order(data, subspace.identify(1)[1]) if data.source.inputs else 0
    likely = listed[-1] if listed else likely
    options = replace(options, method="auto", k_lim="auto", accelerate=True)
    # The trials share one set of lagged products.
    expectation = Expectation(units, "auto", "auto")

    def trial(n_x: int) -> Stepper:
        expectation.ask(Request("auto"))
        return Stepper(
            units, _constrained(subspace.identify(n_x)[0], options), options, expectation
        )

    return best_order(data, orders, trial, likely)


def _aligned(init: LDS, series: SeriesSet) -> LDS:
    """The user's start, with its channels and inputs in the order of the data's."""
    if init.n_y != series.n_y:
        raise ValueError(
            f"init has {init.n_y} channels, but the data have {series.n_y} columns. "
            "Give a model of these data, or init='subspace'."
        )
    if init.season:
        raise ValueError(
            "This model's season follows the clock, and a bare EM step has no place for that. "
            "Go on from it with lds.fit(y, init=model), or fit with period=None."
        )
    same = sorted(map(str, series.columns or ())) == sorted(init.columns or ())
    arrays = {name: getattr(init, name) for name in LEARNABLE}
    if series.inputs and not init.n_u:
        arrays["B"] = np.zeros((init.n_x, series.n_u))
    model = LDS(**arrays, columns=init.columns if same else None, input_columns=init.input_columns)
    p, _, offset = model._problems(series)[0]
    return LDS(**p._asdict(), offset=offset)


def _constrained(start: Parameters, options: Options) -> Parameters:
    """EM climbs only from a start that meets the constraints. A B or D not learned is zero."""
    given = isinstance(options.init, LDS)
    diagonal = options.diagonal & options.learn if given else options.diagonal
    arrays = {name: np.diag(np.diag(getattr(start, name))) for name in diagonal}
    zero = set() if given else {"B", "D"} - options.learn
    return start._replace(**arrays, **{name: 0.0 * getattr(start, name) for name in zero})
