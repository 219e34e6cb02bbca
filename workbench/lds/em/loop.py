"""The EM loop: when to check against the exact log-likelihood, and which model to keep."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats
from workbench.lds.em.first_state import change_in_log_likelihood
from workbench.lds.em.options import ROWS_FOR_FULL_R, as_settings
from workbench.lds.em.records import Fit, Iteration
from workbench.lds.em.stepper import DISAGREEMENT, Failure, Stepper
from workbench.lds.em.stopping import stop_reason
from workbench.lds.model import LDS
from workbench.lds.parameters import Parameters
from workbench.lds.units import Standardised

# In nats a row: a fall of the exact value that ends a fit, if there is no more exact E-step.
_FALL = 1e-3
# In nats: about the least difference that a likelihood-ratio test can detect.
_TELLING = 2.0
_MANY_CELLS = 200_000
_ENDINGS = {
    "converged": "Converged after {:,} iterations.",
    "max_iter": "Stopped at max_iter = {:,}, before convergence.",
    "interrupted": "Interrupted after {:,} iterations.",
}


class _Point(NamedTuple):
    iteration: int
    seconds: float
    estimate: float
    log_likelihood: float
    parameters: Parameters
    moments: Floats | None = None


class Loop:
    """Drives a stepper. The E-step of iteration n + 1 is what scores the model of iteration n."""

    def __init__(self, stepper: Stepper, singular_values: Floats | None, seconds: float) -> None:
        self._stepper, self._singular_values = stepper, singular_values
        self._seconds_to_start, self._data = seconds, stepper.units.data
        self._history: list[tuple[int, float, float, float]] = []
        self._estimates: list[float] = []
        self._latest = self._best = _Point(0, seconds, math.nan, math.nan, stepper.parameters)
        self._first = self._best
        self._failure = ""
        self.stop_reason: str | None = None

    def iterate(self) -> Iteration:
        """Do one iteration, and set ``stop_reason`` if it is the last."""
        stepper, options = self._stepper, self._stepper.options
        number, seconds = stepper.iteration, self._seconds_to_start + stepper.seconds
        try:
            stepper.step()
            state = stepper.evaluated, stepper.moments if number else None
            point = _Point(number, seconds, stepper.estimate, math.nan, *state)
            self._estimates.append(point.estimate)
            reason = stop_reason(
                self._estimates,
                max_iter=options.max_iter,
                least_gain=options.tol * self._data.rows,
                window=stepper.window,
            )
        except Failure as failure:
            point = _Point(number, seconds, math.nan, math.nan, stepper.parameters, stepper.moments)
            reason = "max_iter" if number == options.max_iter else "failed"
            self._failure = str(failure)
        if reason or self._is_due(number):
            point = self._checked(point)
            self._best = _better(self._best, point)
            if reason != "failed" and number < options.max_iter:
                reason = self._audit(point, reason)
        self._latest, self.stop_reason = point, reason
        self._first = self._first if number else point
        self._history.append(point[:4])
        model = partial(self._model, point)
        return Iteration(*point[:4], model, partial(self._checked_fit, point, self._best))

    def fit(self) -> Fit:
        """The best checked fit so far. It checks nothing new, unless nothing has been checked."""
        if not self._history:
            return self._checked_fit(self._latest, self._best)
        return self._fit(self._latest, self._best, self.stop_reason or "interrupted")

    def _model(self, point: _Point) -> LDS:
        return self._stepper.model_of(self._stepper.with_start(point.parameters, point.moments))

    def _outcome(self, best: _Point) -> tuple[LDS, float]:
        """The model that the user gets, with its start for any stretch, and its log-likelihood."""
        stepper, fitted, value = self._stepper, best.parameters, best.log_likelihood
        if (p := stepper.with_start(fitted, best.moments)) is not fitted:
            value += sum(change_in_log_likelihood(fitted, p, y) for y in self._data.series)
        # An earlier fit has such a start already, so going on from it must lose nothing.
        init, first = stepper.options.init, self._first
        if isinstance(init, LDS) and init.learned and first.log_likelihood > value:
            p, value = first.parameters, first.log_likelihood
        return stepper.model_of(p), value

    def _checked_fit(self, point: _Point, best: _Point) -> Fit:
        if math.isnan(point.log_likelihood):
            point = point._replace(log_likelihood=self._stepper.log_likelihood(point.parameters))
        return self._fit(point, _better(best, point), "interrupted")

    def _is_due(self, number: int) -> bool:
        if self._stepper.expectation.method.exact:
            return True
        if self._data.rows * self._data.n_y > _MANY_CELLS:
            return number in (0, 4, 16, 64) or number % 128 == 0
        return number & (number - 1) == 0 or number % 32 == 0

    def _checked(self, point: _Point) -> _Point:
        exact = point.estimate
        if not self._stepper.expectation.method.exact or math.isnan(exact):
            exact = self._stepper.log_likelihood(point.parameters)
        if point.iteration == 0:
            check_start(exact)
        return point._replace(log_likelihood=exact)

    def _audit(self, point: _Point, reason: str | None) -> str | None:
        """Act on a check: make the E-step more exact if it was off, or give up if it did harm."""
        stepper, rows = self._stepper, self._data.rows
        fall = (self._best.log_likelihood - point.log_likelihood) / rows
        off = abs(point.estimate - point.log_likelihood) / rows > DISAGREEMENT
        if (off or fall > _FALL) and stepper.expectation.escalate():
            stepper.restart(self._best.parameters if fall > 0 else stepper.parameters)
            return None
        if fall > _FALL and stepper.options.tol > 0:
            cause = f"By iteration {point.iteration:,}, the exact log-likelihood had fallen."
            self._failure = f"{cause} {stepper.remedy()}"
            return "failed"
        return reason

    def _fit(self, last: _Point, best: _Point, reason: str) -> Fit:
        rows = [*self._history[: last.iteration], last[:4]]
        history = pd.DataFrame(rows, columns=_Point._fields[:4])
        ending = self._failure if reason == "failed" else _ENDINGS[reason].format(last.iteration)
        stepper, expectation = self._stepper, self._stepper.expectation
        model, value = self._outcome(best)
        settings = as_settings(stepper.options, bool(model.n_u), n_x=model.n_x)
        method = expectation.own.label if expectation.own else expectation.plan.used
        message = " ".join([ending, *self._remarks(last, best, reason)])
        used: dict[str, Any] = {"method": method, "k_lim": expectation.plan.lags}
        return Fit(model, value, settings, reason, message, history, self._singular_values, **used)

    def _remarks(self, last: _Point, best: _Point, reason: str) -> Iterator[str]:
        stepper, plan = self._stepper, self._stepper.expectation.plan
        if reason == "max_iter" and last.iteration >= 10:
            yield _still_gaining(self._estimates)
        if plan.used != "asos" and plan.why:
            yield f"Used {stepper.expectation.method.phrase}, which is exact, because {plan.why}."
        elif stepper.options.method == "auto" and any(self._data.gaps):
            yield "The rows around the gaps were smoothed exactly, not by ASOS."
        if reason != "failed" and not plan.has_lags_for():
            yield stepper.remedy()
        if best.log_likelihood - last.log_likelihood > DISAGREEMENT * self._data.rows:
            yield f"The model is that of iteration {best.iteration:,}, the best checked."
        if best.iteration and stepper.keeps_start and "cov0" in stepper.options.learn:
            yield "mean0 and cov0 are fitted to the first rows, so score later rows with given=."
        if stepper.floor_bound:
            yield _why_at_floor(best.parameters, self._data, "R" in stepper.options.diagonal)


def _why_at_floor(p: Parameters, data: Standardised, is_diagonal: bool) -> str:
    """Data are free of noise only if the model predicts some of them exactly, and not by luck."""
    held = f"R is held at its floor ({data.floor:.1g} in standardised units)"
    is_noisy = np.linalg.eigvalsh(p.C @ p.Q @ p.C.T + p.R)[0] > 1000 * data.floor
    is_wide = not is_diagonal and data.rows < ROWS_FOR_FULL_R * data.n_y
    if is_wide or (not is_noisy and data.rows < 2 * (data.n_y + sum(p.B.shape))):
        return (
            f"{held}: {data.rows:,} rows are too few for so many columns and states, so its "
            "predictions may be far off, and the bands are too narrow. Use fewer of them"
            f"{'' if is_diagonal else ', or a diagonal R'}."
        )
    if is_noisy:
        return (
            f"{held}: the fit puts some of the columns' noise into the states, so its smoothed "
            "values are too close to the data."
        )
    return f"{held}: some of the data are free of noise, or one column repeats others."


def _still_gaining(estimates: list[float]) -> str:
    """How fast the fit was rising at its limit, and whether that matters."""
    span = len(estimates) // 5
    gain = max(estimates[-1] - estimates[-1 - span], 0.0)
    told = f"Its last {span:,} iterations gained {gain:.2g} nats in all"
    if 5 * gain < _TELLING:
        return f"{told}, too little to matter: the data can hardly tell such models apart."
    return f"{told}, so more would still change the model. Raise max_iter."


def check_start(log_likelihood: float) -> None:
    """Refuse a start from which EM cannot climb."""
    if not math.isfinite(log_likelihood):
        raise ValueError(
            "The starting model gives these data no finite log-likelihood. "
            "Give init a larger Q or R, or use init='subspace'."
        )


def _better(best: _Point, point: _Point) -> _Point:
    return best if best.log_likelihood > point.log_likelihood else point
