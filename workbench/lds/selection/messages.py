"""What a fit says of its model, and of how that was chosen."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workbench.lds.anatomy import Additions
from workbench.lds.em.options import Options
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet, is_labelled
from workbench.lds.selection.rolling import RollingTest
from workbench.lds.selection.screening import Screening


def periods_of(model: LDS) -> tuple[float, ...]:
    """Those of its season, be that in the state or by the clock."""
    if model.season:
        return model.season.periods
    forms = model.anatomy.forms if model.anatomy else ()
    return tuple({period for _, period, _ in forms if period})


def period_setting(model: LDS) -> Any:
    """`Fit.settings`' ``period``: None, a number, or several."""
    periods = periods_of(model)
    return periods if len(periods) > 1 else next(iter(periods), None)


def _listed(items: Sequence[str]) -> str:
    items = [*items[:4], f"{len(items) - 4} more"] if len(items) > 5 else items
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _seasons(periods: Sequence[float]) -> str:
    lengths = _listed([f"{p:,.6g}" for p in periods])
    return f"{'seasons' if len(periods) > 1 else 'a season'} of {lengths} rows"


def name(model: LDS, options: Options) -> str:
    """A candidate in a few words."""
    periods = periods_of(model)
    additions, parts = options.additions or Additions(), [options.structure]
    parts += ["diagonal R"] * ("R" in options.diagonal)
    if periods:
        rate = f"adapting by {additions.adaptation:g}" if additions.adaptation else "fixed"
        parts.append(f"{_seasons(periods)} ({rate if model.season else 'in the state'})")
    if any(additions.delay):
        parts.append(f"dead time {_listed([str(d) for d in additions.delay])}")
    parts += [f"aimed {additions.stride} rows ahead"] * (additions.stride > 1)
    parts += ["unstable"] * (additions.slow_modes == "unstable")
    return ", ".join(parts)


def baseline(period: int) -> str:
    """The name of a plain forecast."""
    return f"repeat the last {f'season ({period:,} rows)' if period > 1 else 'value'}"


def table(rows: list[tuple[Any, ...]]) -> pd.DataFrame:
    """See `Fit.candidates`."""
    return pd.DataFrame(rows, columns=["model", "n_x", "error", "score", "seconds", "chosen"])


def of_additions(
    model: LDS, core: LDS, series: SeriesSet, grows: NDArray, drifts: bool
) -> Iterator[str]:
    """A sentence for each thing that was put around the core."""
    if (anatomy := model.anatomy) is None:
        return
    additions = anatomy.additions

    def columns(which: Any) -> str:
        return _listed(
            [f"column {model.columns[j]!r}" if model.columns else f"column {j}" for j in which]
        )

    if model.season:
        text = f"It has {_seasons(model.season.periods)}"
        text += ", by the local clock" * bool(model.season.clock)
        rate = max(model.season.rates)
        yield text + f". Each cycle renews {rate:.0%} of the pattern" * (rate > 0) + "."
    for j in np.flatnonzero(additions.delay):
        which = repr(model.input_columns[j]) if model.input_columns else j
        yield f"Input {which} acts after a dead time of {additions.delay[j]:,} rows."
    if drifts:
        yield "The outputs drift by themselves, and that is kept out of the inputs' effect."
    if additions.slow_modes != "free" and core._radius > 1 and not drifts:
        yield (
            "The plant is unstable, so a simulation grows without limit."
            if model._radius > 1
            else "EM found a growing mode that the data do not insist on, so it was made to decay."
        )
    if others := sorted(set(range(model.n_y)) - set(anatomy.channels)):
        yield f"The others add up to {columns(others)}, which is derived from them."
    if growing := np.array(anatomy.channels)[grows].tolist():
        yield (
            f"The errors{f' of {columns(growing)}' * (series.n_y > 1)} grow along the series, so "
            "the variances are those of its end. If they grow with the level, the data's "
            "logarithm will fit better."
        )


def of_upsets(screening: Screening | None) -> Iterator[str]:
    """What was set aside, and where."""
    if screening is None:
        return
    series, runs, steps, unfinished = screening.given, [], [], []

    def place(number: int, j: int, row: int) -> str:
        index = series.indexes[number]
        at = str(index[row]).removesuffix(" 00:00:00") if is_labelled(index) else f"row {row:,}"
        at += f" in {series.column_name(j)}" * (series.n_y > 1)
        return at + f" of series {number}" * (len(series.arrays) > 1)

    for number, each in enumerate(screening.each):
        for j, found in each.found.items():
            for start, stop, *_ in found.runs:
                what = f"{stop - start:,} rows from" if stop - start > 1 else "the value at"
                runs.append(f"{what} {place(number, j, start)}")
            unfinished += runs[-1:] * found.is_open
            if step := found.step:
                steps.append(f"by {step.size:+.3g} at {place(number, j, step.row)}")
    if runs:
        yield f"The fit and its forecasts set aside as outages or spikes: {_listed(runs)}."
    if unfinished:
        yield (
            f"It is too soon to tell whether the change in {_listed(unfinished)} will last. The "
            "forecast supposes not, and its band is wide enough for both."
        )
    if steps:
        yield (
            f"The level steps {_listed(steps)}. Forecasts go on from the new level, and their "
            "bands suppose no further step."
        )


def verdict(candidates: pd.DataFrame, test: RollingTest, asked: Options, model: LDS) -> str:
    """How the winner did against the best baseline."""
    words = []
    if unused := [p for p in asked.periods if p not in periods_of(model)]:
        words.append(f"{_seasons(unused).capitalize()} did not improve it.")
    if not test.horizons:
        return " ".join([*words, "The series is too short to choose by forecasts, so BIC chose."])
    winner = candidates[candidates["chosen"]].iloc[0]
    baselines = candidates[candidates["n_x"] == 0]
    plain = baselines["model"][baselines["error"].idxmin()].replace("repeat", "repeating")
    error, test_was = winner["error"], f"On held-out rows, up to {test.horizons[-1]:,} steps ahead,"
    if error < 0.995:
        words.append(f"{test_was} its error was {error:.2g} times that of {plain}.")
    elif error < 1.005:
        words.append(f"{test_was} it did no better than {plain}.")
    else:
        words.append(f"{test_was} it lost to {plain}: its error was {error:,.2f} times as large.")
    return " ".join(words)
