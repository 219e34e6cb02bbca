"""The choice of N_x, by short fits of several sizes."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from workbench._common.arrays import Floats
from workbench.lds.em.stepper import DISAGREEMENT, Failure, Stepper
from workbench.lds.em.stopping import stop_reason
from workbench.lds.units import Standardised

ORDERS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 32, 40)
_PATIENCE = 3
_TRIAL_ITERATIONS, _TEXTBOOK_TRIAL_ITERATIONS = 59, 29


def affordable_orders(data: Standardised) -> list[int]:
    """The orders that leave five numbers or more for each parameter of the dynamics."""
    return [n_x for n_x in ORDERS if n_x == 1 or 10 * n_x <= data.rows]


def _penalty(data: Standardised) -> float:
    return (data.n_y + 0.5 + data.source.n_u / 2) * math.log(data.rows)


def likely_order(data: Standardised, correlations: Floats) -> int:
    """How many canonical correlations ρ carry more information, −½ T ln(1 − ρ²), than chance."""
    information = -0.5 * data.rows * np.log1p(-np.minimum(correlations**2, 1 - 1e-12))
    # By chance alone, the largest Tρ² is about (√p + √f)² for p past and f future numbers.
    ratio = 1 + data.source.n_u / data.n_y
    chance = 0.5 * len(correlations) * (1 + math.sqrt(ratio)) ** 2
    return int(np.sum(information > 1.5 * chance + _penalty(data)))


def best_order(
    data: Standardised, orders: Sequence[int], trial: Callable[[int], Stepper], likely: int
) -> int:
    """The order with the best BIC after a short fit. The search ends after three that are worse.

    It does not end before the order ``likely``: the states of a delay pay only once all are there.
    Each state adds 2 N_y + N_u parameters that the data can identify, and one to mean0.
    """
    penalty = _penalty(data)
    best, best_score = 0, -math.inf
    for index, n_x in enumerate(orders):
        if (index > best + _PATIENCE and orders[index - 2] >= likely) or len(orders) == 1:
            break
        score = _short_fit(trial(n_x), penalty / 300) - penalty * n_x
        if score > best_score:
            best, best_score = index, score
    return orders[best]


def _short_fit(stepper: Stepper, least_gain: float) -> float:
    """The exact log-likelihood after a few iterations. If ASOS misled them, they are redone."""
    start, expectation = stepper.parameters, stepper.expectation
    # The orders are compared after like effort, so none gets the quasi-Newton finish.
    stepper.finish_from = math.inf
    estimates: list[float] = []
    most = _TRIAL_ITERATIONS
    with suppress(Failure):
        while not stop_reason(
            estimates, max_iter=most, least_gain=least_gain, window=stepper.window
        ):
            stepper.step()
            estimates.append(stepper.estimate)
            if expectation.plan.used == "em":
                most = _TEXTBOOK_TRIAL_ITERATIONS
    if expectation.plan.used != "asos":
        return estimates[-1] if estimates else -math.inf
    exact = stepper.log_likelihood(stepper.evaluated)
    if abs(stepper.estimate - exact) > DISAGREEMENT * stepper.units.data.rows:
        expectation.escalate()
        stepper.restart(start)
        return _short_fit(stepper, least_gain)
    return exact
