"""Free or structural? One score decides, and cheap tests spare a search that could not win."""

import math
from contextlib import suppress
from copy import copy
from dataclasses import replace

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.threads import one_blas_thread
from workbench.lds.em.options import Options
from workbench.lds.em.stepper import Failure, Stepper
from workbench.lds.inference.estimates import innovations
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet
from workbench.lds.start.preparation import prepare
from workbench.lds.structural import periods
from workbench.lds.structural.assembly import first_values
from workbench.lds.structural.candidates import Contender, score, search
from workbench.lds.units import standardise

_LONG = 500
_SCREENED_ROWS = 2_000
# The iterations after which the free model is scored.
_CHECKS = 0, 4, 16, 60
# In nats: a period in the free model's errors is taken seriously if it gains this much.
_CLEAR = 5.0


def choose(series: SeriesSet, options: Options) -> Contender | tuple[Stepper, Floats | None]:
    """The best structural model, or else what `prepare` gives for a free one."""
    free, period = replace(options, structure="free", period=None), options.period
    longest = max(map(len, series.arrays))
    if options.structure == "free" or longest < 3:
        return prepare(series, free)
    if isinstance(period, int) and period >= longest:
        raise ValueError(
            f"period is {period:,} rows, but the series has only {longest:,}, so no season "
            "repeats. Give the rows in one season, such as 12 for months, or period=None."
        )
    with one_blas_thread:
        if options.structure == "structural":
            standardise(series, options.learn)  # It refuses data that no model can fit.
            return search(series, period).widened()
        start = prepare(series, free)
        if longest >= _LONG and not isinstance(period, int):
            trend, season = _suspects(start[0].model, series, period == "auto")
            if not (trend or season):
                return start
            period = period if season else None
        candidate = search(series, period)
        return start if _overtakes(copy(start[0]), candidate) else candidate.widened()


def _suspects(model: LDS, series: SeriesSet, seasons: bool) -> tuple[bool, bool]:
    """Whether long data may have a trend, and whether a season, judging by a free model of them.

    Either would show as a mode that lasts for much of the series, or a season in the errors.
    """
    problem = max(model._problems(series), key=lambda each: len(each.y))
    rows, modes = len(problem.y), np.linalg.eigvals(model.A)
    turning = np.abs(np.angle(modes)) > 4 * math.pi / rows
    trend = bool(np.any(~turning & (np.abs(modes) > 1 - 30 / rows)))
    if not seasons or np.any(turning & (np.abs(modes) > 1 - 8 / rows)):
        return trend, seasons
    e = innovations(problem._replace(y=problem.y[max(rows - _SCREENED_ROWS, 0) : rows]), True)
    left = [(np.array(column[20:]), np.array([len(column) - 20])) for column in e.T]
    return trend, bool(periods.from_errors(left, periods.from_dates(series), _CLEAR))


def _parameters(free: LDS, rows: int) -> int:
    """With its start. A mode that lasts for a third of the series, or grows, pays extra.

    Such a mode can trace any one bend in a trend, and then forecasts that the bend goes on.
    """
    lasts = np.abs(np.linalg.eigvals(free.A)).max() > 1 - 3 / rows
    return free._free_parameters + free.n_x + 4 * int(lasts)


def _overtakes(stepper: Stepper, rival: Contender) -> bool:
    """Whether a short fit of the free model scores better than ``rival``."""
    # Its start is learned, so it can match as many first values as it has states.
    series, before = rival.series, -math.inf
    heads = first_values(
        series, math.ceil(len(stepper.parameters.A) / series.n_y / len(series.arrays))
    )
    target = rival.score(heads)
    with suppress(Failure):
        for check in _CHECKS:
            while stepper.iteration < check:
                stepper.step()
            model = stepper.units.model(stepper.parameters)
            now = score(model, _parameters(model, max(map(len, series.arrays))), series, heads)
            if now >= target or target - now > 20 * (now - before):
                return now >= target
            before = now
    return False
