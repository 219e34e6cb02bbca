"""Test the way a series is fitted, by forecasts of rows that each fit has not seen."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workbench._common.checks import whole_number
from workbench._common.interrupts import handing_back
from workbench._common.progress import Progress, progress_bar
from workbench.lds.fitting import fit, with_defaults
from workbench.lds.local_clock import clock_positions
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet, as_series
from workbench.lds.selection import messages, periods
from workbench.lds.selection.reduction import recent
from workbench.lds.selection.rolling import repeated


def backtest(
    y: Any,
    steps: int,
    *,
    origins: int = 5,
    inputs: Any = None,
    jobs: int = 1,
    progress: Progress = "auto",
    **options: Any,
) -> pd.DataFrame:
    """Fit to the rows before each of several origins, and forecast the rows after it.

    The last forecast ends with the series. The origins are ``steps`` rows apart, or closer if
    the first fit would otherwise have less than half of the rows.

    Parameters
    ----------
    y, inputs
        A series and any inputs, as for `fit`. A forecast is given the inputs of its rows. A list
        of series shares each fit. They all lose the same number of rows, but for one that would
        lose over half: that is learned from whole, and not tested.
    steps : int
        How many rows each forecast covers.
    origins : int
        How many fits to make.
    jobs : int
        The number of processes; -1 for one on each core. The result does not depend on it.
    progress : bool or "auto"
        Show a progress bar; "auto" shows it after two seconds.
    **options
        Any other arguments of `fit`.

    Returns
    -------
    DataFrame
        A row for each ``origin`` (the label of the last row learned from), ``step`` (from 1) and
        ``column``: the ``actual`` value, the ``forecast``, its 95% band from ``low`` to ``high``,
        and the ``baseline``. That repeats the shortest season that covers ``steps``, or else the
        longest, or else the last value. ``attrs["baseline"]`` says which. With dates, a season
        is repeated by the local clock. For a list, ``series`` holds the place in it.

    Raises
    ------
    KeyboardInterrupt
        On Ctrl-C. Its attribute ``table`` holds the origins so far.

    Examples
    --------
    >>> from workbench import lds
    >>> table = lds.backtest(lds.oscillators(2, 1).sample(400), 10, origins=3, n_x=2)
    >>> errors = table[["forecast", "baseline"]].sub(table["actual"], axis=0)
    >>> len(table), (errors**2).mean().idxmin()
    (30, 'forecast')
    """
    work = by_origin(y, steps, origins=origins, inputs=inputs, jobs=jobs, **options)
    tables: list[pd.DataFrame] = []
    with (
        handing_back("table", lambda: pd.concat(tables, ignore_index=True) if tables else None),
        progress_bar(progress, "Backtest", origins) as bar,
    ):
        for table in work:
            tables.append(table)
            bar.update()
    return pd.concat(tables, ignore_index=True)


def by_origin(
    y: Any,
    steps: int,
    *,
    origins: int = 5,
    inputs: Any = None,
    jobs: int = 1,
    model: LDS | None = None,
    **options: Any,
) -> Iterator[pd.DataFrame]:
    """The table of `backtest`, an origin at a time. Given a ``model``, it tests that as it is."""
    from joblib import Parallel, delayed

    if unknown := options.keys() - (fit.__kwdefaults__ or {}).keys():
        raise TypeError(f"Neither backtest nor fit has the argument {unknown.pop()!r}.")
    if jobs != -1:
        whole_number("jobs, unless it is -1,", jobs, 1)
    series = as_series(y, inputs).regular()
    steps, origins = whole_number("steps", steps, 1), whole_number("origins", origins, 1)
    rows = max(map(len, series.arrays))
    last = rows - steps
    if last - origins < 2:
        raise ValueError(
            f"The series has {rows:,} rows, too few to learn from before {origins:,} "
            f"forecasts of {steps:,} steps. Lower steps or origins."
        )
    apart = min(steps, max((last - rows // 2) // max(origins - 1, 1), 1))
    cuts = [last - apart * k for k in reversed(range(origins))]
    named = with_defaults(period=options.get("period", "auto")).periods
    period = baseline_period(series, steps, cuts[0], named)
    return Parallel(jobs, return_as="generator")(
        delayed(_tested)(series, rows - cut, steps, period, model, options) for cut in cuts
    )


def baseline_period(y: Any, steps: int, most: int, named: tuple[float, ...] = ()) -> int:
    """The rows that the plainest forecast repeats: a season of at most ``most`` rows, or 1."""
    series = as_series(y).regular()
    calendar = periods.of_calendar(series)
    found = named or periods.find(recent(series, tuple(calendar)))
    seasons = sorted(round(p) for p in found if round(p) <= most) or [1]
    return next((p for p in seasons if p >= steps), seasons[-1])


def _tested(
    series: SeriesSet,
    held: int,
    steps: int,
    period: int,
    model: LDS | None,
    options: dict[str, Any],
) -> pd.DataFrame:
    """The forecasts of one fit, which has not seen the last ``held`` rows."""
    lengths = [len(y) for y in series.arrays]
    least = min(max(2 * held, 4), max(lengths))
    cuts = [rows - held * (rows >= least) for rows in lengths]
    if model is None:
        past = series.cut(list(map(slice, cuts)))
        model = fit(past, inputs=past.inputs, progress=False, **options).model
    tables = {
        i: _forecast(model, series, i, cut, steps, period)
        for i, cut in enumerate(cuts)
        if cut < lengths[i]
    }
    table = pd.concat(tables, names=["series"]).reset_index("series", drop=not series.several)
    table.attrs["baseline"] = messages.baseline(period)
    return table


def _forecast(
    model: LDS, series: SeriesSet, number: int, cut: int, steps: int, period: int
) -> pd.DataFrame:
    def first(rows: int) -> SeriesSet:
        return series.cut([slice(rows * (i == number)) for i in range(len(series.arrays))])

    y, index = series.arrays[number], series.indexes[number]
    past = replace(first(cut), inputs=None, several=False)
    ahead = model.forecast(past, steps, inputs=first(cut + steps).inputs)
    low, high = ahead.interval()
    names = pd.Index(series.columns or range(series.n_y), tupleize_cols=False)
    return pd.DataFrame(
        {
            "origin": cut - 1 if index is None else index[cut - 1],
            "step": np.repeat(np.arange(1, steps + 1), series.n_y),
            "column": names[np.tile(range(series.n_y), steps)],
            "actual": np.ravel(y[cut : cut + steps]),
            "forecast": np.ravel(ahead.mean),
            "low": np.ravel(low),
            "high": np.ravel(high),
            "baseline": np.ravel(repeated(y[:cut], clock_positions(index, len(y)), period, steps)),
        }
    )
