"""From each channel's estimate to one LDS."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from workbench._common.arrays import Floats
from workbench.lds.anatomy import Additions, Anatomy
from workbench.lds.learned import Learned
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet
from workbench.lds.structural.channel import Channel, Point
from workbench.lds.structural.forms import (
    DAMPING,
    DRIFT,
    NOISE,
    SEASON,
    SLOPE,
    START,
    TRANSIENT,
    Form,
)

# A state's role is one of these, or else its place in `Form.season_states`, a whole number.
_LEVEL, _SLOPE, _TRANSIENT = 0.0, 0.5, 0.25
_NAMES = {_LEVEL: "level", _SLOPE: "slope", _TRANSIENT: "transient"}


@dataclass(frozen=True, eq=False)
class Structure:
    """Each channel's form and θ, and whether the channels' noises are correlated."""

    forms: tuple[Form, ...]
    thetas: tuple[Floats, ...]
    correlated: bool

    def anatomy(self) -> Anatomy:
        """The same as plain data, with each state's role."""
        roles = tuple(_NAMES.get(role, "season") for role in _layout(self.forms)[0].tolist())
        forms = tuple((form.trend, form.period, form.harmonics) for form in self.forms)
        # A pickle of format 2 has fewer places in θ.
        thetas = tuple((*theta.tolist(), *START[len(theta) :].tolist()) for theta in self.thetas)
        channels = tuple(range(len(forms)))
        return Anatomy(Additions(), len(roles), channels, (), roles, forms, thetas, self.correlated)


def first_values(series: SeriesSet, count: int = 1) -> SeriesSet:
    """The start of each series, with only the first ``count`` values of each channel left in it."""
    heads = []
    for y in series.arrays:
        seen = ~np.isnan(y if series.has_gaps else y[:count])
        rows = [np.flatnonzero(column)[:count] for column in seen.T]
        heads.append(np.full((np.concatenate(rows).max(initial=0) + 1, series.n_y), np.nan))
        for j, kept in enumerate(rows):
            heads[-1][kept, j] = y[kept, j]
    labels: Any = [None] * len(heads)
    if u := series.inputs:
        cut = [values[: len(head)] for values, head in zip(u.arrays, heads, strict=True)]
        u = SeriesSet(cut, u.columns, labels, u.several, False)
    return SeriesSet(heads, series.columns, labels, series.several, True, u)


def assemble(
    series: SeriesSet,
    heads: SeriesSet,
    channels: Sequence[Channel],
    forms: Sequence[Form],
    points: Sequence[Point],
    correlation: Floats | None,
) -> LDS:
    """The channels side by side. ``heads`` is the data's `first_values`.

    Noises that play the same role in different channels have the given ``correlation``.
    """
    rows, learned = max(map(len, series.arrays)), _learned(series, forms, correlation is not None)
    structure = Structure(tuple(forms), tuple(p.theta for p in points), correlation is not None)
    correlation = np.eye(series.n_y) if correlation is None else correlation
    blocks = [_block(*each, rows) for each in zip(channels, forms, points, strict=True)]
    A, C, q, r, cov0, D, spread = zip(*blocks, strict=True)
    roles, owners = _layout(forms)
    noise, shock = np.sqrt(r), np.sqrt(np.concatenate(q))
    Q = np.outer(shock, shock) * correlation[np.ix_(owners, owners)] * (roles == roles[:, None])
    firsts = np.concatenate(heads.arrays)
    if heads.inputs:
        firsts = firsts - np.concatenate(heads.inputs.arrays) @ np.transpose(D)
    variances = np.concatenate(cov0)
    variances[roles == _LEVEL] = np.nanvar(firsts, axis=0) + spread
    return LDS(
        block_diag(*A),
        block_diag(*C),
        Q,
        np.outer(noise, noise) * correlation,
        cov0=np.diag(variances),
        offset=np.nanmean(firsts, axis=0),
        D=np.array(D),
        columns=heads.names[0],
        input_columns=heads.names[1],
        learned=learned,
        anatomy=structure.anatomy(),
    )


def _learned(series: SeriesSet, forms: Sequence[Form], correlated: bool) -> Learned:
    """Each channel learns its θ, its first level and its inputs' weights."""
    m, places = series.n_y, [place for form in forms for place in form.learned]
    parameters = len(places) + m * (1 + series.n_u) + correlated * m * (m - 1) // 2
    # One variance only sets the errors' size, and two are those of the first row.
    dynamic = sum(place not in (NOISE, DRIFT, SEASON) for place in places)
    return Learned.of(series, parameters, dynamic)


def _kept(form: Form) -> list[int]:
    """The filter's states that the LDS needs. A slope that is not damped takes in the drift."""
    slope = [2] if SLOPE in form.learned else []
    drift = [1] if DRIFT in form.learned and (DAMPING in form.learned or not slope) else []
    transient = [2] if TRANSIENT in form.learned else []
    return [0, *drift, *slope, *transient, *range(3, 3 + len(form.season_states))]


def _layout(forms: Sequence[Form]) -> tuple[Floats, Any]:
    """Each state's role, and its channel."""
    roles = [
        np.r_[_LEVEL, _SLOPE, _TRANSIENT if TRANSIENT in f.learned else _SLOPE, f.season_states][
            _kept(f)
        ]
        for f in forms
    ]
    return np.concatenate(roles), np.repeat(np.arange(len(forms)), list(map(len, roles)))


def _block(data: Channel, form: Form, point: Point, rows: int) -> tuple[Any, ...]:
    """One channel's A, C, Q, R, cov0 and D in the data's units, and a vague first level's variance.

    Q and cov0 are diagonals. Another stretch may start after these ``rows``, so the start allows
    for how far each state can have wandered by then.
    """
    model, kept, unit = form.models(point.theta[None])[0], _kept(form), data.units[0]
    A, scale = form.transition(model[1]), point.scale * unit**2
    q, cov0 = np.split(scale * model[2:], 2)
    cov0[2] += cov0[1] * (1 not in kept)
    r, D = scale * model[0], unit * point.weights / data.units[1:]
    spread = unit**2 * np.nanvar(data.z[:, 0] - data.z[:, 1:] @ point.weights)
    lasting = 3 if {DAMPING, TRANSIENT} & set(form.learned) else 2
    cov0[lasting:] += rows * q[lasting:]
    spread = max(spread, rows * q[0] + rows**2 * cov0[1])
    # A prior that is far vaguer than the noise would cost the filter its digits.
    vague = np.clip(100 * spread, 100 * (r + q.sum()), 1e12 * (r + q.sum()) + cov0.sum())
    return A[np.ix_(kept, kept)], form.waves[0, kept], q[kept], r, cov0[kept], D, vague
