"""The choice of N_x, by short fits of several sizes."""

import math
from collections.abc import Callable
from contextlib import suppress

from workbench.lds.em.stepper import DISAGREEMENT, Failure, Stepper
from workbench.lds.em.stopping import stop_reason
from workbench.lds.units import Standardised

ORDERS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 32, 40)
_PATIENCE = 3
_TRIAL_ITERATIONS, _TEXTBOOK_TRIAL_ITERATIONS = 59, 29


def affordable_orders(data: Standardised) -> list[int]:
    """The orders that leave five numbers or more for each parameter of the dynamics."""
    return [n_x for n_x in ORDERS if n_x == 1 or 10 * n_x <= data.rows]


def best_order(
    data: Standardised, trial: Callable[[int], Stepper], tick: Callable[[], object]
) -> int:
    """The order with the best BIC after a short fit. The search ends after three that are worse.

    Each state adds 2 N_y parameters that the data can identify, and one to mean0.
    """
    orders, penalty = affordable_orders(data), (data.n_y + 0.5) * math.log(data.rows)
    best, best_score = 0, -math.inf
    for index, n_x in enumerate(orders):
        if index > best + _PATIENCE or len(orders) == 1:
            break
        score = _short_fit(trial(n_x), penalty / 300, tick) - penalty * n_x
        if score > best_score:
            best, best_score = index, score
    return orders[best]


def _short_fit(stepper: Stepper, least_gain: float, tick: Callable[[], object]) -> float:
    """The exact log-likelihood after a few iterations. If ASOS misled them, they are redone."""
    start, expectation = stepper.parameters, stepper.expectation
    estimates: list[float] = []
    most = _TRIAL_ITERATIONS
    with suppress(Failure):
        while not stop_reason(estimates, max_iter=most, least_gain=least_gain, accelerated=True):
            stepper.step()
            tick()
            estimates.append(stepper.estimate)
            if expectation.plan.used == "em":
                most = _TEXTBOOK_TRIAL_ITERATIONS
    if expectation.plan.used != "asos":
        return estimates[-1] if estimates else -math.inf
    exact = stepper.log_likelihood(stepper.evaluated)
    if abs(stepper.estimate - exact) > DISAGREEMENT * stepper.units.data.rows:
        expectation.escalate()
        stepper.restart(start)
        return _short_fit(stepper, least_gain, tick)
    return exact
