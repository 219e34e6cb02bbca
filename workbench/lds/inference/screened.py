"""A series as a model with screens reads it: without its outages, its spikes and its step."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from workbench._common.arrays import Floats
from workbench.lds.anatomy import Screen
from workbench.lds.inference import upsets
from workbench.lds.inference.season import Season
from workbench.lds.inference.upsets import Readings, Step, Upset
from workbench.lds.observations import SeriesSet


class Found(NamedTuple):
    """What a screen finds in one column of one series. The last run may not have ended."""

    screen: Screen
    runs: list[Upset]
    step: Step | None = None
    is_open: bool = False


class Screened(NamedTuple):
    """One series of a regular set, and what was ``found`` in each of its screened columns.

    ``values`` has NaN for what was set aside, and ``shift`` has been taken from it.
    """

    values: Floats
    shift: Floats
    found: dict[int, Found]

    @classmethod
    def of(cls, series: SeriesSet, number: int, screens: dict[int, Screen]) -> "Screened":
        """The rows before a step are moved to the level after it."""
        values = np.array(series.arrays[number], float)
        shift, found = np.zeros(values.shape), {}
        for j, screen in screens.items():
            found[j] = find(column(series, number, j, season_of(screen)), screen)
            values[:, j] = upsets.blanked(values[:, j], found[j].runs)
            if step := found[j].step:
                shift[: step.row, j] = -step.size
        return cls(values - shift, shift, found)

    def at_other_level(self) -> "Screened | None":
        """The same, if the model's level is the one before this step, or after the fit's own."""
        lift = np.zeros(self.values.shape[1])
        for j, found in self.found.items():
            lift[j] = -found.step.size if found.step else found.screen.size
        return Screened(self.values + lift, self.shift - lift, self.found) if lift.any() else None

    def widened(self, cov: Floats) -> Floats:
        """A forecast's covariances, with room for what was set aside.

        The 95% band must hold more of the ordinary rows, since it will miss the next spikes. A run
        that has not ended is as likely to last as not.
        """
        scale, doubt = np.ones(cov.shape[1]), np.zeros(cov.shape[1])
        for j, (screen, runs, step, is_open) in self.found.items():
            scale[j] = ndtri(0.5 + 0.475 / (1 - screen.share)) / ndtri(0.975)
            doubt[j] = (step.variance if step else 0) + (runs[-1].size ** 2 / 2 if is_open else 0)
        return cov * np.outer(scale, scale) + np.diag(doubt)


def holding(series: SeriesSet, screened: Sequence[Screened]) -> SeriesSet:
    """The set with these values in place of its own."""
    has_gaps = series.has_gaps or any(f.runs for each in screened for f in each.found.values())
    return replace(series, arrays=[each.values for each in screened], has_gaps=has_gaps)


def column(series: SeriesSet, number: int, j: int, season: Season | None) -> Readings:
    """Column ``j`` of a series, beside its season and the inputs."""
    values = np.asarray(series.arrays[number][:, j], float)
    u = series.inputs.arrays[number] if series.inputs else np.empty((len(values), 0))
    if season is None or np.isnan(values).all():
        return Readings(values, 0.0, u)
    # Without dates the phase comes from the values, and a spike would decide it.
    calm = pd.Series(values).clip(*np.nanquantile(values, [0.03, 0.97])).to_numpy()
    positions = season.positions(calm[:, None], series.indexes[number])
    return Readings(values, season.at(positions)[:, 0], u)


def find(whole: Readings, screen: Screen) -> Found:
    """The runs, unless they are too many or an input explains them; and then the step."""
    n = len(whole.rows)
    if n <= upsets.SETTLED:
        return Found(screen, [])
    end, stuck = int(whole.rows[-1]) + 1, whole.stuck()
    # A value that stays for long at the end may well stay for good.
    lasting = [r for r in stuck if r.stop - r.start > (n / 20 if r.stop == end else n / 3)]
    runs = [r for r in stuck if r not in lasting and r.size > screen.jump / 2]
    runs = sorted(runs + whole.without(runs).runs(screen.jump))
    driven = whole.is_driven([run.start for run in runs])
    runs = [run for run, is_driven in zip(runs, driven, strict=True) if not is_driven]
    runs = runs if upsets.share(runs, max(end, 100)) <= upsets.RARE else []
    is_open = bool(runs) and runs[-1].stop == end
    shifted = whole.without(runs).step(screen.step) if screen.step and not lasting else None
    if shifted is None or whole.is_driven([shifted[0].row])[0]:
        return Found(screen, runs, None, is_open)
    return Found(screen, sorted(runs + shifted[1]), shifted[0], is_open)


def season_of(screen: Screen) -> Season | None:
    """The inverse of `as_text`."""
    if not screen.season:
        return None
    details, tables = json.loads(screen.season)
    return Season.from_arrays(details, np.array(tables))


def as_text(season: Season | None) -> str:
    """A season as plain data, for a `Screen`."""
    if season is None:
        return ""
    details, tables = season.as_arrays()
    return json.dumps([details, tables.tolist()])
