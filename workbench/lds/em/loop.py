"""The EM loop: when to check against the exact log-likelihood, what to keep, and when to stop."""

import math
from collections.abc import Callable, Generator
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from workbench.lds.em.options import LEARNABLE, Options
from workbench.lds.em.records import Fit, Iteration
from workbench.lds.em.stepper import FLOOR, Failure
from workbench.lds.parameters import Parameters

# In nats a row: the gap between an estimate and the exact value that calls for a more exact
# E-step, and the fall of the exact value that ends a fit which has none to turn to.
_DISAGREEMENT, _FALL = 1e-5, 1e-3
# SQUAREM gains in bursts, so convergence is judged over two of its cycles.
_ACCELERATED_WINDOW = 6
_MANY_CELLS = 200_000


class _Point(NamedTuple):
    iteration: int
    parameters: Parameters
    seconds: float
    estimate: float = math.nan
    log_likelihood: float = math.nan


class Loop:
    """Drives a stepper. The E-step of iteration n + 1 is what scores the model of iteration n."""

    def __init__(self, start: tuple[Any, Any], options: Options, seconds_to_start: float) -> None:
        self._stepper, self._singular_values = start
        self._options, self._seconds_to_start = options, seconds_to_start
        self._data = self._stepper.units.data
        self._history: list[tuple[int, float, float, float]] = []
        self._latest = self._best = _Point(0, self._stepper.parameters, seconds_to_start)

    def run(self, advance: Callable[[int], object]) -> Generator[Iteration, None, Fit]:
        """Yield each iteration, and return the fit. ``advance`` moves a progress bar."""
        stepper, options = self._stepper, self._options
        ending = None
        while ending is None:
            number, seconds = stepper.iteration, self._seconds_to_start + stepper.seconds
            try:
                for _ in stepper.step():
                    advance(0)
                point = _Point(number, stepper.evaluated, seconds, stepper.estimate)
            except Failure as failure:
                point = _Point(number, stepper.parameters, seconds)
                ending = "failed", str(failure)
            if ending is None and self._has_settled(point):
                ending = "converged", f"Converged after {number:,} iterations."
            if number == options.max_iter and (ending is None or ending[0] == "failed"):
                ending = "max_iter", f"Stopped at max_iter = {number:,}, before convergence."
            if ending or self._is_due(number):
                point = self._checked(point)
                ending = self._audit(point, ending)
            self._latest = point
            self._history.append((number, seconds, point.estimate, point.log_likelihood))
            advance(min(number, 1))
            model = partial(stepper.units.model, point.parameters)
            yield Iteration(*self._history[-1], model, partial(self._so_far, point, self._best))
        return self._fit(self._latest, self._best, *ending)

    def so_far(self) -> Fit:
        """The best checked fit, at once: it checks nothing new unless nothing has been checked."""
        if not self._history:
            return self._so_far(self._latest, self._best)
        return self._fit(self._latest, self._best, *_interrupted(self._latest))

    def _so_far(self, point: _Point, best: _Point) -> Fit:
        if math.isnan(point.log_likelihood):
            point = point._replace(log_likelihood=self._stepper.log_likelihood(point.parameters))
        return self._fit(point, _better(best, point), *_interrupted(point))

    def _has_settled(self, point: _Point) -> bool:
        window = _ACCELERATED_WINDOW if self._options.accelerate else 1
        recent = [row[2] for row in self._history[-window:]] + [point.estimate]
        least_gain = window * self._options.tol * self._data.rows
        return len(recent) > window and max(recent) - min(recent) < least_gain

    def _is_due(self, number: int) -> bool:
        if self._stepper.expectation.used == "em":
            return True
        if self._data.rows * self._data.n_y > _MANY_CELLS:
            return number in (0, 4, 16, 64) or number % 128 == 0
        return number & (number - 1) == 0 or number % 32 == 0

    def _checked(self, point: _Point) -> _Point:
        exact = point.estimate
        if self._stepper.expectation.used != "em" or math.isnan(exact):
            exact = self._stepper.log_likelihood(point.parameters)
        if point.iteration == 0 and not math.isfinite(exact):
            raise ValueError(
                "The starting model gives these data no finite log-likelihood. "
                "Give init a larger Q or R, or use init='subspace'."
            )
        point = point._replace(log_likelihood=exact)
        self._best = _better(self._best, point)
        return point

    def _audit(self, point: _Point, ending: tuple[str, str] | None) -> tuple[str, str] | None:
        """Act on a check: make the E-step more exact if it was off, or give up if it did harm."""
        stepper, rows = self._stepper, self._data.rows
        if ending is not None and (
            ending[0] != "converged" or point.iteration == self._options.max_iter
        ):
            return ending
        fall = (self._best.log_likelihood - point.log_likelihood) / rows
        off = abs(point.estimate - point.log_likelihood) / rows > _DISAGREEMENT
        if (off or fall > _FALL) and stepper.expectation.escalate():
            stepper.restart(self._best.parameters if fall > 0 else stepper.parameters)
            return None
        if fall > _FALL and self._options.tol > 0:
            cause = f"By iteration {point.iteration:,}, the exact log-likelihood had fallen."
            return "failed", f"{cause} {stepper.remedy()}"
        return ending

    def _fit(self, last: _Point, best: _Point, stop_reason: str, message: str) -> Fit:
        rows = [*self._history[: last.iteration], (last.iteration, *last[2:])]
        history = pd.DataFrame(rows, columns=["iteration", "seconds", "estimate", "log_likelihood"])
        message = " ".join([message, *self._remarks(last, best, stop_reason)])
        model = self._stepper.units.model(best.parameters)
        settings, correlations = self._settings(), self._singular_values
        return Fit(
            model, best.log_likelihood, settings, stop_reason, message, history, correlations
        )

    def _remarks(self, last: _Point, best: _Point, stop_reason: str) -> list[str]:
        stepper, expectation = self._stepper, self._stepper.expectation
        remarks = []
        if expectation.method == "auto" and expectation.used != "asos" and expectation.why:
            name = "textbook EM" if expectation.used == "em" else "the steady-state smoother"
            remarks.append(f"Used {name}, which is exact, because {expectation.why}.")
        elif expectation.method == "auto" and any(self._data.gaps):
            remarks.append("The series with gaps were smoothed exactly, not by ASOS.")
        if stop_reason != "failed" and not expectation.adequate:
            remarks.append(stepper.remedy())
        if best.log_likelihood - last.log_likelihood > _DISAGREEMENT * self._data.rows:
            remarks.append(f"The model is that of iteration {best.iteration:,}, the best checked.")
        if stepper.floor_bound:
            remarks.append(
                f"Q or R is held at its floor ({FLOOR:g} in standardised units): some of the data "
                "are free of noise, or one column repeats others."
            )
        return remarks

    def _settings(self) -> dict[str, Any]:
        options, expectation = self._options, self._stepper.expectation
        return {
            "n_x": len(self._best.parameters.A),
            "method": expectation.used,
            "k_lim": expectation.lags,
            "init": options.init if isinstance(options.init, str) else "given",
            "learn": tuple(name for name in LEARNABLE if name in options.learn),
            "diagonal": tuple(sorted(options.diagonal)),
            "accelerate": options.accelerate,
            "max_iter": options.max_iter,
            "tol": options.tol,
            "seed": options.seed,
        }


def _better(best: _Point, point: _Point) -> _Point:
    return best if best.log_likelihood > point.log_likelihood else point


def _interrupted(point: _Point) -> tuple[str, str]:
    return "interrupted", f"Interrupted after {point.iteration:,} iterations."
