"""Two hundred random series of all shapes: the default fit's forecast beside the baseline's.

The baseline knows the true periods, and is the best of repeating each of them or the last value.
"""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.harness import Row
from workbench import lds
from workbench.lds.local_clock import clock_positions
from workbench.lds.observations import as_series
from workbench.lds.selection.rolling import repeated

COUNT = 200
# Each step between rows, and the periods that its calendar has.
_CALENDARS: dict[str | None, tuple[float, ...]] = {
    "10min": (144, 1008),
    "30min": (48, 336),
    "h": (24, 168),
    "D": (7, 365.25),
    "B": (5,),
    "W": (52.18,),
    "MS": (12,),
    "QS": (4,),
    None: (),
}
_NOISES = "white", "fading", "walking", "ringing", "bursts"


class Drawn(NamedTuple):
    y: Any
    inputs: Any
    periods: list[float]
    steps: int
    words: str


def _season(rng: np.random.Generator, period: float, rows: int) -> np.ndarray:
    k = np.arange(1, min(int(period / 2), rng.choice([1, 3, 30])) + 1)
    angles = 2 * np.pi * (np.outer(np.arange(rows), k) / period + rng.random(len(k)))
    wave = np.cos(angles) @ (rng.uniform(0.3, 1, len(k)) / k**0.7)
    swell = 1 + rng.choice([0, 0, 0.1]) * rng.normal(size=rows).cumsum() / period**0.5
    return swell * wave / wave.std()


def _noise(rng: np.random.Generator, kind: str, rows: int) -> np.ndarray:
    e = rng.standard_t(3, rows) if kind == "bursts" else rng.normal(size=rows)
    if kind == "walking":
        return rng.normal(size=rows) + 0.2 * e.cumsum()
    poles = {"white": [], "ringing": [-1.9 * np.cos(rng.uniform(0.1, 1)), 0.9]}
    x = lfilter([1], [1, *poles.get(kind, [-rng.uniform(0.5, 0.98)])], e)
    return x / x.std()


def draw(seed: int) -> Drawn:
    """A series, with its last ``steps`` rows to be forecast."""
    rng = np.random.default_rng(seed)
    step = list(_CALENDARS)[rng.integers(len(_CALENDARS))]
    most = {"W": 600, "MS": 400, "QS": 200}.get(str(step), 5_000)
    rows = int(np.exp(rng.uniform(np.log(most / 12), np.log(most))))
    periods = [p for p in _CALENDARS[step] if rng.random() < 0.8]
    if rng.random() < (0.15 if step else 0.7):
        periods.append(round(float(np.exp(rng.uniform(1.2, 5.5))), rng.choice([0, 0, 2])))
    periods = sorted(p for p in periods if 3.5 * p <= rows)
    steps = round(max(periods)) if periods else min(20, rows // 5)
    columns, kind = rng.choice([1, 1, 1, 1, 2, 3, 8]), str(rng.choice(_NOISES))
    trend, size = rng.choice([0, 0, 10]), rng.choice([1, 3, 10])
    y = np.empty((rows, columns))
    for column in y.T:
        column[:] = 100 + trend * rng.normal() * np.arange(rows) / rows + _noise(rng, kind, rows)
        column += size * sum(_season(rng, p, rows) for p in periods)
    words = [f"{rows} × {columns}", step or "no dates", f"periods {periods}", f"{kind} noise"]
    words += ["a trend"] * bool(trend)

    u = None
    if rng.random() < 0.25:
        u = np.repeat(rng.normal(size=rows), rng.choice([1, 5, 20]))[:rows, None]
        delay, pole = rng.choice([0, 1, rows // 40]), rng.choice([0, 0.5, 0.9])
        y += lfilter(np.r_[np.zeros(delay), 1 - pole], [1, -pole], u, axis=0) * 5
        words.append(f"an input {delay} rows late")
    gaps = rng.choice(["no", "no", "scattered", "long", "absent"])
    lost, start = (rng.random(rows) < 0.04) & (gaps != "no"), rng.integers(rows // 2)
    lost[start : start + rows // 12] |= gaps == "long"
    lost[-steps - 1 :] = False
    y[lost] = np.nan
    words.append(f"{gaps} gaps")
    if step is None:
        return Drawn(y, u, periods, steps, ", ".join(words))
    zone = "Europe/Berlin" if step == "D" and rng.random() < 0.5 else None
    dates = pd.date_range("1990-01-01", periods=rows, freq=step, tz=zone)
    kept = ~lost | (gaps != "absent")
    y, u = (None if z is None else pd.DataFrame(z, dates)[kept] for z in (y, u))
    return Drawn(y, u, periods, steps, ", ".join(words))


def outcome(seed: int) -> dict[str, Any]:
    """How the forecast of one series did."""
    y, u, periods, steps, words = draw(seed)
    past, actual, began = y[:-steps], np.asarray(y[-steps:]), time.process_time()
    result = lds.fit(past, inputs=None if u is None else u[:-steps], progress=False)
    seconds, ahead = time.process_time() - began, result.model.forecast(past, steps, inputs=u)
    low, high = map(np.asarray, ahead.interval())
    whole = as_series(past).regular().arrays[0]
    index = as_series(y).regular().indexes[0]
    positions = clock_positions(index, len(whole) + steps)
    plain = (repeated(whole, positions, round(p), steps) for p in (1, *periods))
    errors = [np.sqrt(np.mean((each - actual) ** 2)) for each in (np.asarray(ahead.mean), *plain)]
    return {
        "ratio": errors[0] / np.nanmin(errors[1:]),
        "covered": np.mean((low <= actual) & (actual <= high)),
        "seconds": seconds,
        "words": f"seed {seed}: {words}",
        "chosen": result.candidates.query("chosen")["model"].item(),
    }


def rows() -> Iterator[Row]:
    outcome(0)  # Warms the compiled code.
    table = pd.DataFrame(map(outcome, range(COUNT)))
    ratio, work = table["ratio"], f"{COUNT} random series"
    detail = f"{(ratio < 1).mean():.0%} beat it; median fit {table['seconds'].median():.2g} s"
    mean = np.exp(np.log(ratio).mean())
    yield Row(f"{work}: RMSE over the baseline's, geometric mean", mean, 0.8, "×", True, detail)
    yield Row(f"{work}: the 95% band covers", 100 * table["covered"].mean(), 90, "%")
    for each in table.nlargest(8, "ratio").itertuples():
        yield Row(
            "One of the worst", each.ratio, 3, "×", True, f"{each.words}. Chose {each.chosen}"
        )
