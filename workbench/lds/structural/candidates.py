"""The best structural model of some data, by BIC."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.cancelling import checkpoint
from workbench._common.limits import LDS_DIMENSION
from workbench.lds.anatomy import Anatomy
from workbench.lds.inference.estimates import innovations
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet
from workbench.lds.structural.assembly import assemble, first_values
from workbench.lds.structural.channel import (
    Channel,
    FittedForm,
    Point,
    channel,
    estimate,
    thinned,
)
from workbench.lds.structural.forms import (
    DECAY,
    DRIFT,
    LEVEL,
    MEMORY,
    NOISE,
    SEASON,
    START,
    TRANSIENT,
    TRENDS,
    Form,
)

# The most values of a channel on which the forms are compared, and on which the best is refined.
_TO_CHOOSE, _TO_REFINE = 2_500, 20_000


def penalty(parameters: float, rows: int, n_y: int = 1) -> float:
    """BIC's, with the factor by which AICc corrects AIC for a short series."""
    values = rows * n_y
    return 0.5 * math.log(rows) * parameters * values / max(values - parameters - 1, 0.5)


@dataclass(frozen=True, eq=False)
class StructuralEstimate:
    """A structural model of ``series``, and the optimiser's way to it."""

    series: SeriesSet
    heads: SeriesSet
    channels: Sequence[Channel]
    estimates: Sequence[FittedForm]
    correlation: Floats | None = None

    @property
    def iterations(self) -> int:
        return max(len(each.path) for each in self.estimates) - 1

    @property
    def forms(self) -> tuple[Form, ...]:
        return tuple(each.form for each in self.estimates)

    def points(self, iteration: int) -> list[Point]:
        return [each.path[: iteration + 1][-1] for each in self.estimates]

    def model_at(self, iteration: int) -> LDS:
        parts = self.channels, self.forms, self.points(iteration), self.correlation
        return assemble(self.series, self.heads, *parts)

    @cached_property
    def model(self) -> LDS:
        return self.model_at(self.iterations)

    @property
    def parameters(self) -> float:
        """How many the score charges for."""
        m = self.series.n_y
        count = sum(form.parameters for form in self.forms) + m * self.series.n_u
        return count + (0 if self.correlation is None else m * (m - 1) // 2)

    @property
    def score(self) -> float:
        """The log-likelihood of all values given the first, less `penalty`."""
        value = self.model.log_likelihood(self.series) - self.model.log_likelihood(self.heads)
        charge = penalty(self.parameters, self.series.rows, self.series.n_y)
        return value - charge if math.isfinite(value) else -math.inf

    def correlated(self) -> "StructuralEstimate":
        """The same, with its noises correlated as the channels' one-step errors are."""
        problems = self.model._problems(self.series)
        e = np.concatenate([innovations(problem, True) for problem in problems])
        seen, e = ~np.isnan(e), np.nan_to_num(e)
        squares = (e**2).T @ seen + 1e-300
        # Each pair is measured where both are seen, so the matrix may need mending.
        values, vectors = np.linalg.eigh(e.T @ e / np.sqrt(squares) / np.sqrt(squares.T))
        S = vectors * np.maximum(values, 1e-3 if self.series.has_gaps else 1e-8) @ vectors.T
        return replace(self, correlation=S / np.sqrt(np.outer(np.diag(S), np.diag(S))))


def search(series: SeriesSet, period: int | None) -> StructuralEstimate:
    """Each channel gets its own form, with or without a season of ``period`` rows."""
    seasons: list[tuple[Any, ...]] = [()]
    if period:
        if series.n_y * (period + 2) > LDS_DIMENSION:
            raise ValueError(
                f"A season of {period:,} rows would need more than {LDS_DIMENSION} states. "
                "Let it follow the clock: leave additions out, or give it an adaptation."
            )
        seasons.append((period, tuple(range(1, period // 2 + 1))))

    def best(data: Channel) -> FittedForm:
        def merit(fitted: FittedForm) -> float:
            return fitted.path[-1].log_likelihood - penalty(fitted.form.parameters, data.scored + 1)

        tried = []
        for form in (Form(trend, *season) for season in seasons for trend in TRENDS):
            tried.append(estimate(data, form))
            checkpoint()
        return max(tried, key=merit)

    channels = [channel(series, j, _TO_CHOOSE) for j in range(series.n_y)]
    chosen = list(map(best, channels))
    if series.rows > _TO_CHOOSE:
        channels = [channel(series, j, _TO_REFINE) for j in range(series.n_y)]
        for j, (form, path) in enumerate(chosen):
            chosen[j] = estimate(channels[j], form, path[-1].theta)
            checkpoint()
    return _correlated_if_better(StructuralEstimate(series, first_values(series), channels, chosen))


def _correlated_if_better(found: StructuralEstimate) -> StructuralEstimate:
    if (series := found.series).n_y == 1:
        return found
    # What the correlations of the one-step errors gain, in nats, against what they cost.
    other, rows = found.correlated(), min(data.scored for data in found.channels)
    gain = -0.5 * rows * np.linalg.slogdet(np.asarray(other.correlation))[1]
    if gain < 0.5 * penalty(other.parameters - found.parameters, series.rows, series.n_y):
        return found
    return max(found, other, key=lambda each: each.score)


def far_sighted(series: SeriesSet, stride: int) -> StructuralEstimate:
    """A level and errors that die away, at the rates that best predict ``stride`` rows ahead.

    Only the noise, and the variances' common scale, are then learned from every row.
    """
    form, estimates = Form("errors that die away"), []
    channels = [channel(series, j, _TO_REFINE) for j in range(series.n_y)]
    for data in channels:
        start = START.copy()
        start[[LEVEL, MEMORY]] = START[TRANSIENT] - 3, math.log(stride / 2)
        theta = estimate(thinned(data, stride), form, start, [NOISE]).path[-1].theta
        estimates.append(estimate(data, form, theta, (LEVEL, TRANSIENT, MEMORY)))
        checkpoint()
    return _correlated_if_better(
        StructuralEstimate(series, first_values(series), channels, estimates)
    )


def resume(series: SeriesSet, anatomy: Anatomy, **how: Any) -> StructuralEstimate:
    """The forms of an earlier fit, learned from its variances on. ``how`` is for `estimate`."""
    channels, estimates = [channel(series, j, _TO_REFINE) for j in range(series.n_y)], []
    for data, form, theta in zip(channels, anatomy.forms, anatomy.thetas, strict=True):
        # A variance that starts at its lower bound could not grow again.
        estimates.append(estimate(data, Form(*form), np.maximum(theta, max(theta) - 14), **how))
        checkpoint()
    found = StructuralEstimate(series, first_values(series), channels, estimates)
    return found.correlated() if anatomy.correlated else found


def refit(old: LDS, sample: SeriesSet) -> LDS:
    """Fit the forms of a structural model to a sample of it, for the bootstrap.

    The distribution of the first state is kept, so the new model suits the original data too.
    """
    assert old.anatomy is not None
    if (stride := old.anatomy.additions.stride) > 1:
        new = far_sighted(sample, stride).model
    else:
        new = resume(sample, old.anatomy, held=(DRIFT, SEASON, DECAY), cautious=False).model
    offset = old.offset
    if sample.inputs:
        usual = np.concatenate(sample.inputs.arrays).mean(axis=0)
        offset = offset + (old._parameters.D - new._parameters.D) @ usual
    return replace(new, mean0=old.mean0, cov0=old.cov0, offset=offset)
