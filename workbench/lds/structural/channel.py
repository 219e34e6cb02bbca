"""Fit one form to one channel. The variances' common scale and D have closed forms."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from workbench._common.arrays import Floats, Ints, for_kernel
from workbench.lds.observations import SeriesSet
from workbench.lds.structural.forms import DRIFT, HIGH, LEVEL, LOW, NOISE, SEASON, START, Form
from workbench.lds.structural.likelihood import sweep_all

_STEP = 1e-5
# The least scale of the variances, for data that are free of noise.
_FLOOR = 1e-10


class Channel(NamedTuple):
    """The latest values of a column, and the inputs beside them, centred and divided by ``units``.

    The series lie one after another in ``z``, and stop at the rows ``ends``. ``scored`` counts the
    values that are scored: all but the first of each series.
    """

    z: Floats
    ends: Ints
    units: Floats
    scored: int


class Point(NamedTuple):
    """θ, with the scale of its variances, the inputs' weights and the log-likelihood there."""

    theta: Floats
    scale: float
    weights: Floats
    log_likelihood: float

    @property
    def is_noiseless(self) -> bool:
        return self.scale * np.exp(self.theta[[NOISE, LEVEL]]).sum() < 10 * _FLOOR


class FittedForm(NamedTuple):
    """A form, and the ever better points that the optimiser found for it."""

    form: Form
    path: list[Point]


def channel(series: SeriesSet, j: int, most: int) -> Channel:
    """Column ``j``, cut to ``most`` values: the ends of the longest series."""
    parts, count = [], 0
    for number in np.argsort([-len(y) for y in series.arrays], kind="stable").tolist():
        y = series.arrays[number]
        seen = np.flatnonzero(~np.isnan(y[:, j])) if series.has_gaps else range(len(y))
        if len(seen := seen[count - most :]):
            rows = slice(seen[0], seen[-1] + 1)
            inputs = [series.inputs.arrays[number][rows]] if series.inputs else []
            parts.append(np.hstack([y[rows, j : j + 1], *inputs], dtype=float))
            if (count := count + len(seen) - 1) >= most - 1:
                break
    z = np.concatenate(parts)
    seen = z[~np.isnan(z[:, 0])]
    # The size of a step from row to row, which a trend inflates less than it does the variance.
    units = np.sqrt(np.mean(np.diff(seen, axis=0) ** 2, axis=0))
    units[units == 0] = 1.0
    z = np.ascontiguousarray((z - seen.mean(axis=0)) / units)
    return Channel(z, np.cumsum([len(part) for part in parts]), units, max(count, 1))


def thinned(data: Channel, stride: int) -> Channel:
    """With only one row in ``stride`` seen, so that its likelihood scores that many steps ahead."""
    z = data.z.copy()
    z[np.arange(len(z)) % stride > 0, 0] = np.nan
    return data._replace(z=z, scored=max(int(np.isfinite(z[:, 0]).sum()) - len(data.ends), 1))


def estimate(
    data: Channel,
    form: Form,
    start: Floats | None = None,
    held: Sequence[int] = (),
    cautious: bool = True,
) -> FittedForm:
    """Climb from θ = ``start`` by L-BFGS, without moving the places ``held``.

    If ``cautious``, the variances allow for a short series: see `Form.log_prior` and `_profile`.
    """
    theta = _first_guess(data, form) if start is None else start.copy()
    free = [place for place in form.learned if place not in held]
    nudges = np.vstack([np.zeros(len(theta)), _STEP * np.eye(len(theta))[free]])
    path: list[Point] = []
    least = math.inf

    def loss(values: Floats) -> tuple[float, Floats]:
        nonlocal least
        theta[free] = values
        thetas = theta + nudges
        log_likelihoods, scales, weights = _profile(data, form, thetas, cautious)
        losses = np.nan_to_num(-log_likelihoods - cautious * form.log_prior(thetas), nan=1e100)
        if losses[0] < least:
            least = losses[0]
            while path and path[-1].log_likelihood > log_likelihoods[0]:
                path.pop()
            path.append(Point(thetas[0], scales[0], weights[0], log_likelihoods[0]))
        return losses[0], (losses[1:] - losses[0]) / _STEP

    bounds = list(zip(LOW[free], HIGH[free], strict=True))
    stop = {"ftol": 1e-4 / data.scored, "gtol": 1e-2}
    minimize(loss, theta[free], jac=True, method="L-BFGS-B", bounds=bounds, options=stop)
    return FittedForm(form, path)


def _freedom(data: Channel, form: Form, cautious: bool) -> float:
    return max(data.scored - cautious * (len(form.learned) + data.z.shape[1]), data.scored / 2)


def _first_guess(data: Channel, form: Form) -> Floats:
    """A drift or a season can be far larger than the noise, so their sizes are measured."""
    theta, y = START.copy(), data.z[:, 0]
    steps = np.diff(y[~np.isnan(y)])
    noise = steps.var() + _FLOOR
    if form.period:
        changes = np.diff(y[form.period :] - y[: -form.period])
        if len(changes := changes[~np.isnan(changes)]) > 2:
            noise = min(noise, changes.var() / 2 + _FLOOR)
        theta[SEASON] += math.log((steps.var() + _FLOOR) / noise)
    theta[DRIFT] = math.log(steps.mean() ** 2 / noise + math.exp(START[DRIFT]))
    return np.minimum(theta, HIGH)


def _profile(
    data: Channel, form: Form, thetas: Floats, cautious: bool
) -> tuple[Floats, Floats, Floats]:
    """At each θ: the log-likelihood at the best scale and weights, that scale and those weights.

    A ``cautious`` scale is the posterior mean, with a degree of freedom gone for each estimate.
    """
    width, count = data.z.shape[1], data.scored
    products, logs = np.zeros((len(thetas), width, width)), np.empty(len(thetas))
    sweep_all(data.z, data.ends, form.waves, form.models(thetas), products, logs)
    squares, weights = products[:, 0, 0], products[:, 0, 1:]
    if width > 1:
        ridged = products[:, 1:, 1:] * (1 + 1e-12 * np.eye(width - 1)) + 1e-12 * np.eye(width - 1)
        weights = for_kernel(np.linalg.solve(ridged, products[:, 1:, :1])[:, :, 0])
        squares = squares - np.vecdot(weights, products[:, 0, 1:])
    freedom = _freedom(data, form, cautious)
    scales = np.maximum(squares / freedom, 0.0) + _FLOOR
    return -0.5 * (logs + count * np.log(2 * np.pi * scales) + freedom), scales, weights
