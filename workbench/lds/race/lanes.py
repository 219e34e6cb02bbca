"""One method in a race: its clock, its checkpoints, and what went wrong."""

import math
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace

from workbench._common.arrays import Floats
from workbench._common.summary import Summarised
from workbench.lds.em.first_state import change_in_log_likelihood
from workbench.lds.em.stepper import Failure, Stepper
from workbench.lds.estep.own import EXPECTED
from workbench.lds.inference.kalman import filter_blocks
from workbench.lds.model import LDS
from workbench.lds.parameters import Parameters

_CHECKPOINT_RATIO = 1.1
# In nats a row: the fall of the exact value, or ASOS's distance from it, that earns a warning.
_NOTICEABLE = 1e-3
# So does a filter that still remembers this share of a row after k_lim more.
_REMEMBERED = 0.1
# The rows over which a start's cost is measured. More would not fit in one slice.
_HEAD = 2048


@dataclass(eq=False)
class Milestone:
    """A checkpoint on a lane's curve. ``estimate`` is the E-step's own log-likelihood a row, and
    ``score`` is the exact one of the model that the user gets, with its start for any stretch.
    That start costs ``start_cost`` a row.
    """

    iteration: int
    seconds: float
    parameters: Parameters
    estimate: float = math.nan
    score: float | None = None
    scoring: Iterator[None] | None = None
    moments: Floats | None = None
    start_cost: float = 0.0

    @property
    def climbed(self) -> float:
        """The exact value of what EM raises, or NaN if it is not yet known."""
        return math.nan if self.score is None else self.score + self.start_cost


class Lane(Summarised):
    """One method in a `Race`, which makes its own lanes.

    Parameters
    ----------
    stepper : Stepper
        The fit that this lane runs.
    score : float
        The start's exact log-likelihood.
    name : str
        The name of a user's own E-step.

    Attributes
    ----------
    label, method : str
        The name to show, and the name that `fit` takes.
    k_lim : int, "auto" or None
    progress : float
        The fraction done of the iteration under way.
    failure : str or None
        Why the lane has stopped, with the remedy.
    """

    # A lane from format 2 scores EM's own start, so that its curve goes on without a jump.
    _any_stretch = False

    def __init__(self, stepper: Stepper, score: float, name: str = "") -> None:
        method, start = stepper.expectation.method, stepper.parameters
        self.method = name or stepper.expectation.request.method
        self.k_lim = stepper.options.k_lim if method.lagged else None
        self.label = name or method.label + (f", k_lim = {self.k_lim}" if self.k_lim else "")
        self.progress = 0.0
        self._stepper, self._any_stretch = stepper, True
        self.failure = self._stepper.expectation.refusal
        self._checkpoints = [Milestone(0, 0.0, start, score=score)]
        self._completed_at = 0.0

    def __copy__(self) -> "Lane":
        twin = object.__new__(Lane)
        vars(twin).update(vars(self), _stepper=copy(self._stepper))
        twin._checkpoints = [replace(point, scoring=None) for point in self._checkpoints]
        return twin

    @property
    def iteration(self) -> int:
        """How many iterations are complete."""
        return self._stepper.iteration

    @property
    def seconds(self) -> float:
        """Compute time, with ASOS's precomputation and without the scoring."""
        return self._stepper.seconds

    @property
    def model(self) -> LDS:
        """The model after the last complete iteration, with a start for any stretch, as a fit's."""
        return self._stepper.model

    @property
    def scores(self) -> list[tuple[int, float, float]]:
        """(iteration, seconds, exact log-likelihood a row) of each scored checkpoint, in order."""
        return [
            (point.iteration, point.seconds, point.score)
            for point in self._checkpoints
            if point.score is not None and math.isfinite(point.score)
        ]

    @property
    def warning(self) -> str | None:
        """Why a lane that is still running should not be trusted, with the remedy."""
        if self.failure or not self.iteration:
            return None
        remedy, plan = self._stepper.remedy, self._stepper.expectation.plan
        exact = [point.climbed for point in self._checkpoints if point.score is not None]
        if (fall := max(exact) - exact[-1]) > _NOTICEABLE:
            amount = f" by {fall:.2g} nats a row" if math.isfinite(fall) else ""
            return f"The exact log-likelihood has fallen{amount}. {remedy()}"
        if plan.lags is None:
            return None
        gaps = [p.estimate - p.climbed for p in self._checkpoints if p.score is not None]
        drift = next((gap for gap in reversed(gaps) if math.isfinite(gap)), 0.0)
        if abs(drift) > _NOTICEABLE:
            side = "above" if drift > 0 else "below"
            return (
                f"ASOS's own estimate of the log-likelihood is {abs(drift):.2g} nats a row "
                f"{side} the exact value. {remedy()}"
            )
        return None if plan.has_lags_for(_REMEMBERED) else remedy()

    def _advance(self) -> None:
        """Do one slice of the iteration under way."""
        stepper, before = self._stepper, self.iteration
        try:
            self.progress = stepper.advance() or 0.0
        except Exception as error:
            if not (isinstance(error, Failure) or stepper.expectation.own):
                raise
            self.progress, self.failure = 0.0, _explained(error)
            self._mark()
        if self.iteration > before:
            self._completed_at = self.seconds
            last = self._checkpoints[-1]
            if last.parameters is stepper.evaluated:
                last.estimate = stepper.estimate / stepper.units.data.rows
            if self.iteration >= _CHECKPOINT_RATIO * last.iteration:
                self._mark()

    def _mark(self) -> Milestone:
        """The checkpoint of the last complete iteration."""
        if self._checkpoints[-1].iteration < self.iteration:
            point = Milestone(self.iteration, self._completed_at, self._stepper.parameters)
            point.moments = self._stepper.moments if self._any_stretch else None
            self._checkpoints.append(point)
        return self._checkpoints[-1]

    def _score_latest(self) -> None:
        """Make the last of ``scores`` that of ``model``."""
        while (point := self._mark()).score is None:
            self._score_a_slice(point)

    def _most_wanted(self) -> tuple[float, Milestone] | None:
        """The unscored checkpoint farthest from any scored one on a log scale, and how far.

        Those that would extend the curve count triple, so that it keeps up with the lane.
        """
        waiting = [point for point in self._checkpoints if point.score is None]
        if not waiting:
            return None
        scored = [math.log1p(p.iteration) for p in self._checkpoints if p.score is not None]

        def need(point: Milestone) -> float:
            at = math.log1p(point.iteration)
            return min(abs(at - other) for other in scored) * (3 if at > scored[-1] else 1)

        point = max(waiting, key=need)
        return need(point), point

    def _score_a_slice(self, point: Milestone) -> None:
        """Go on finding a checkpoint's exact log-likelihood."""
        work, point.scoring = point.scoring or self._score(point), None
        next(work, None)
        if point.score is None:
            point.scoring = work

    def _score(self, point: Milestone) -> Iterator[None]:
        data = self._stepper.units.data
        p = self._stepper.with_start(point.parameters, point.moments)
        total, cost = data.log_jacobian, 0.0
        for y in data.series:
            for block in filter_blocks(p, y):
                total += block.log_likelihood
                yield
            cost += change_in_log_likelihood(p, point.parameters, y[:_HEAD])
        point.start_cost = cost / data.rows if math.isfinite(cost) else 0.0
        point.score = -math.inf if math.isnan(total) else total / data.rows

    def _summary(self) -> tuple[str, dict[str, str]]:
        return "Lane", {self.label: self._standing()}

    def _standing(self) -> str:
        state = " (failed)" if self.failure else " (has a warning)" if self.warning else ""
        done = f"{self.iteration:,} iterations in {self.seconds:.3g} s"
        return f"{done}, {self.scores[-1][2]:.5f} nats a row{state}"


def _explained(error: Exception) -> str:
    if isinstance(error, Failure) or "Expected: " in str(error):
        return str(error)
    return f"The E-step raised {type(error).__name__}: {str(error).rstrip('.')}. {EXPECTED}"
