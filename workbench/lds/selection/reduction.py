"""From the data to what the core must learn, and from a core back to the model of the data."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.lds.anatomy import Additions, Anatomy
from workbench.lds.em.options import LEARNABLE, Options
from workbench.lds.inference.adapting import Adapting
from workbench.lds.inference.season import Season
from workbench.lds.learned import Learned
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet
from workbench.lds.selection import derived, plants, waves, widening
from workbench.lds.units import standardise
from workbench.lds.validation import channel_order, input_order

# A season is estimated, and a model judged, on this many of the latest rows, or on four cycles.
_RECENT_ROWS, _RECENT_CELLS = 20_000, 1_000_000


def recent(series: SeriesSet, periods: tuple[float, ...] = ()) -> SeriesSet:
    """The latest rows of the longest series, and as many of the others as there is room for."""
    room = max(min(_RECENT_ROWS, _RECENT_CELLS // series.n_y), int(4 * max(periods, default=0)))
    if series.rows <= room:
        return series
    slices = [slice(0)] * len(series.arrays)
    for number in np.argsort([-len(y) for y in series.arrays], kind="stable").tolist():
        if room > 2:
            slices[number] = slice(-room, None)
        room -= len(series.arrays[number])
    return latest if is_learnable(latest := series.cut(slices)) else series


def is_learnable(series: SeriesSet) -> bool:
    """A part of a series may not be: a column can be constant in it, or one input like another."""
    try:
        standardise(series, frozenset(LEARNABLE))
    except ValueError:
        return False
    return True


class Restored(NamedTuple):
    """A model, which modelled columns' errors clearly grow, and whether the outputs drift."""

    model: LDS
    grows: NDArray
    drifts: bool


class Reduction:
    """Leaves out the derived columns, takes out the season, and delays the inputs.

    Attributes
    ----------
    series : SeriesSet
        What is left for the core.
    start : LDS or None
        The core of ``options.init``, if the fit goes on from a model that has additions.
    """

    def __init__(self, series: SeriesSet, options: Options, given: SeriesSet | None = None) -> None:
        """``given`` is the data, if ``series`` is those without their upsets."""
        self._options, self._additions = options, options.additions or Additions()
        earlier, self._delays = options.earlier, self._additions.delay
        if self._delays and len(self._delays) != series.n_u:
            raise ValueError(f"delay must list a dead time for each of the {series.n_u} inputs.")
        if earlier:
            series = in_the_order_of(earlier, series)
        self._source, self.channels = given or series, tuple(range(series.n_y))
        if self._additions.derive:
            known = earlier and earlier.anatomy
            self.channels = known.channels if known else derived.independent(series)
        self._sums = None
        if len(self.channels) < series.n_y:
            self._sums, series = derived.Sums(series, self.channels), series.of(self.channels)
        self.season: Season | None = None
        self._spent = np.zeros(series.n_y)
        if self._additions.adaptation is not None and options.periods:
            series = self._without_season(series, self._additions.adaptation)
        self._inputs = series.inputs
        self.series = plants.delayed(series, self._delays) if any(self._delays) else series
        self.start = earlier and self._core_of(earlier)

    @property
    def parameters(self) -> float:
        """How many it has learned itself."""
        return self._spent.sum() + bool(self._additions.adaptation) + np.count_nonzero(self._delays)

    def _without_season(self, series: SeriesSet, adaptation: float) -> SeriesSet:
        periods, latest = self._options.periods, recent(series, self._options.periods)
        if (season := self._kept_season(series)) is None:
            season, spent = waves.estimate(latest, periods, self._delays)
            rates = waves.rates(season.periods, adaptation)
            season, self._spent = replace(season, rates=rates), spent
            if season.clock is None and latest is not series:
                season = replace(
                    season, start=max(map(len, latest.arrays)) - max(map(len, series.arrays))
                )
        self.season, pairs = season, zip(series.tables(), series.indexes, strict=True)
        return series.holding(
            [z - Adapting(season).read(z, season.positions(z, i)) for z, i in pairs]
        )

    def _kept_season(self, series: SeriesSet) -> Season | None:
        """That of the model to go on from, unless these data are to replace it, and can."""
        options, earlier = self._options, self._options.earlier
        if not (earlier and earlier.season and earlier.n_u == series.n_u):
            return None
        is_long = max(map(len, series.arrays)) >= 1.5 * max(earlier.season.periods)
        if is_long and options.max_iter and "offset" in options.learn:
            return None
        return earlier.season.of([*self.channels, *range(earlier.n_y, earlier.n_y + earlier.n_u)])

    def _core_of(self, model: LDS) -> LDS:
        assert model.anatomy is not None
        kept, delays = list(self.channels), model.anatomy.additions.delay
        model = replace(
            model,
            C=model.C[kept],
            R=model.R[np.ix_(kept, kept)],
            D=None if model.D is None else model.D[kept],
            offset=model.offset[kept],
            columns=model.columns and tuple(model.columns[j] for j in kept),
            season=None,
        )
        return plants.without_dead_times(model, delays) if any(delays) else model

    def restore(self, core: LDS, additions: Additions) -> Restored:
        """The model of the data."""
        model, latest, grows = core, recent(self.series), np.zeros(core.n_y, bool)
        drifts = False
        if additions.slow_modes != "free":
            model, drifts = plants.tamed(model, latest, additions.slow_modes == "unstable")
        if additions.widen:
            growth, grows = widening.growth(model, latest)
            # The season's own error makes the past look closer, and the future further off.
            share = np.minimum(self._spent / latest.rows, 0.5)
            model = widening.widened(model, growth * (1 + share) / (1 - share))
        if self._inputs and any(self._delays):
            u = np.concatenate(self._inputs.arrays)
            model = plants.with_dead_times(model, self._delays, u.mean(axis=0), u.std(axis=0))
        diagonal = tuple(sorted(self._options.diagonal))
        anatomy = core.anatomy or Anatomy(additions, core.n_x, (), diagonal)
        if not (core.anatomy or additions.pairs()):
            return Restored(model, grows, drifts)
        anatomy = anatomy._replace(additions=additions, channels=self.channels)
        learned = core.learned and Learned.of(
            self._source, core.learned.parameters + round(self.parameters), core.learned.dynamic
        )
        model = replace(model, season=self.season, anatomy=anatomy, learned=learned)
        return Restored(self._sums.restore(model) if self._sums else model, grows, drifts)


def in_the_order_of(model: LDS, series: SeriesSet) -> SeriesSet:
    """The series with its columns and its inputs as the model has them."""
    series = series.of(np.argsort(channel_order(model.n_y, model.columns, series)).tolist())
    if not model.n_u:
        return series
    order = np.argsort(input_order(model.n_u, model.input_columns, series.inputs)).tolist()
    return replace(series, inputs=series.inputs and series.inputs.of(order))
