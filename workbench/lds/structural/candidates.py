"""The best structural model of some data, and the score by which any model is judged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.cancelling import checkpoint
from workbench._common.limits import LDS_DIMENSION
from workbench._common.threads import one_blas_thread
from workbench.lds.em.records import Fit
from workbench.lds.inference.estimates import innovations
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet, as_series
from workbench.lds.structural import periods
from workbench.lds.structural.assembly import Structure, assemble, first_values
from workbench.lds.structural.channel import (
    Channel,
    FittedForm,
    Point,
    channel,
    errors,
    estimate,
    growth,
    widen,
)
from workbench.lds.structural.forms import DECAY, DRIFT, SEASON, TRENDS, Form

# The most values of a channel on which the forms are compared, and on which the best is refined.
_TO_CHOOSE, _TO_REFINE = 1_200, 20_000


def score(model: LDS, parameters: float, series: SeriesSet, heads: SeriesSet) -> float:
    """BIC, as a log-likelihood less a penalty, of all values given the first few.

    Those first values are ``heads``. They would only measure the model's start.
    """
    value = model.log_likelihood(series) - model.log_likelihood(heads)
    return (
        value - _penalty(parameters, series.rows, series.n_y) if math.isfinite(value) else -math.inf
    )


def _penalty(parameters: float, rows: int, n_y: int = 1) -> float:
    """BIC's, with the factor by which AICc corrects AIC for a short series."""
    values = rows * n_y
    return 0.5 * math.log(rows) * parameters * values / max(values - parameters - 1, 0.5)


@dataclass(frozen=True, eq=False)
class Contender:
    """A structural model of ``series``, and the optimiser's way to it."""

    series: SeriesSet
    heads: SeriesSet
    channels: Sequence[Channel]
    estimates: Sequence[FittedForm]
    correlation: Floats | None = None
    growths: tuple[float, ...] = ()

    @property
    def iterations(self) -> int:
        return max(len(each.path) for each in self.estimates) - 1

    @property
    def forms(self) -> tuple[Form, ...]:
        return tuple(each.form for each in self.estimates)

    def points(self, iteration: int) -> list[Point]:
        return [each.path[: iteration + 1][-1] for each in self.estimates]

    def structure(self, iteration: int) -> Structure:
        thetas = tuple(point.theta for point in self.points(iteration))
        return Structure(self.forms, thetas, self.correlation is not None)

    def model_at(self, iteration: int) -> LDS:
        parts = self.channels, self.forms, self.points(iteration), self.correlation
        return assemble(self.series, self.heads, *parts)

    @cached_property
    def model(self) -> LDS:
        return self.model_at(self.iterations)

    def score(self, heads: SeriesSet) -> float:
        m = self.series.n_y
        count = sum(form.parameters for form in self.forms) + m * self.series.n_u
        count += 0 if self.correlation is None else m * (m - 1) // 2
        return score(self.model, count, self.series, heads)

    def correlated(self) -> "Contender":
        """The same, with its noises correlated as the channels' one-step errors are."""
        problems = self.model._problems(self.series)
        e = np.concatenate([innovations(problem, True) for problem in problems])
        seen, e = ~np.isnan(e), np.nan_to_num(e)
        squares = (e**2).T @ seen + 1e-300
        # Each pair is measured where both are seen, so the matrix may need mending.
        values, vectors = np.linalg.eigh(e.T @ e / np.sqrt(squares) / np.sqrt(squares.T))
        S = vectors * np.maximum(values, 1e-3 if self.series.has_gaps else 1e-8) @ vectors.T
        return replace(self, correlation=S / np.sqrt(np.outer(np.diag(S), np.diag(S))))

    def widened(self) -> "Contender":
        """The same, with the variances of the series' end in each channel whose errors grow."""
        growths = tuple(map(growth, self.channels, self.estimates))
        estimates = list(map(widen, self.channels, self.estimates, growths))
        return replace(self, estimates=estimates, growths=growths)


def search(series: SeriesSet, period: int | Literal["auto"] | None) -> Contender:
    """Each channel gets its own form. Those that have a season share its period."""
    channels = [channel(series, j, _TO_CHOOSE) for j in range(series.n_y)]

    def merit(data: Channel, fitted: FittedForm) -> float:
        return fitted.path[-1].log_likelihood - _penalty(fitted.form.parameters, data.scored + 1)

    def best(data: Channel, *season: Any, rivals: Sequence[FittedForm] = ()) -> FittedForm:
        tried = list(rivals)
        for trend in TRENDS:
            tried.append(estimate(data, Form(trend, *season)))
            checkpoint()
        return max(tried, key=lambda fitted: merit(data, fitted))

    plain = [best(data) for data in channels]
    left = [(errors(data, fitted), data.ends) for data, fitted in zip(channels, plain, strict=True)]
    most = (LDS_DIMENSION // series.n_y - 2) // 2
    named = periods.from_dates(series) if period == "auto" else [period] if period else []
    prices = dict.fromkeys(named, 0.0) if named or not period else periods.from_errors(left)
    chosen, top = plain, sum(map(merit, channels, plain))
    for p, price in prices.items() if most > 0 else ():
        seasonal = [
            best(data, p, periods.harmonics(p, e, most), rivals=[fitted])
            for data, e, fitted in zip(channels, left, plain, strict=True)
        ]
        if (total := sum(map(merit, channels, seasonal)) - price) > top:
            chosen, top = seasonal, total

    if series.rows > _TO_CHOOSE:
        channels = [channel(series, j, _TO_REFINE) for j in range(series.n_y)]
        for j, (form, path) in enumerate(chosen):
            chosen[j] = estimate(channels[j], form, path[-1].theta)
            checkpoint()
    found = Contender(series, first_values(series), channels, chosen)
    if series.n_y == 1:
        return found
    return max(found, found.correlated(), key=lambda each: each.score(found.heads))


def refit(result: Fit, y: Any, inputs: Any = None) -> LDS:
    """Fit the forms of a structural fit to a sample of its model, from the fitted values.

    The distribution of the first state is kept, so the new model suits the original data too.

    Parameters
    ----------
    result : Fit
    y, inputs
        The sample, with its columns and its inputs in the model's order.

    Returns
    -------
    LDS
    """
    structure, old, series = result._structure, result.model, as_series(y, inputs)
    channels = [channel(series, j, _TO_REFINE) for j in range(series.n_y)]
    with one_blas_thread:
        # A variance that starts at its lower bound could not grow again.
        starts = (np.maximum(theta, theta.max() - 14) for theta in structure.thetas)
        triples = zip(channels, structure.forms, starts, strict=True)
        estimates = [estimate(*each, (DRIFT, SEASON, DECAY), cautious=False) for each in triples]
        found = Contender(series, first_values(series), channels, estimates)
        new = (found.correlated() if structure.correlated else found).model
    offset = old.offset
    if series.inputs:
        usual = np.concatenate(series.inputs.arrays).mean(axis=0)
        offset = offset + (old._parameters.D - new._parameters.D) @ usual
    arrays = {name: getattr(new, name) for name in ("A", "Q", "R", "D")}
    return replace(old, **arrays, offset=offset, learned=new.learned)
