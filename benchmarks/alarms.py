"""How soon the running surprise stands out after a change, and how often it does without one."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from benchmarks.harness import Row
from workbench import lds, oom
from workbench._common.alarms import alarms
from workbench.labs.tracking.sources import mirrored

_SEEDS, _BEFORE, _AFTER = 40, 3_000, 300


def _symbols(forgetting: float | None, seed: int) -> np.ndarray:
    source = oom.switching_hmm(_BEFORE)
    symbols = source.sample(_BEFORE + _AFTER, seed=seed)
    if forgetting is None:
        return source.before.surprise(symbols)
    learner = oom.OnlineEC(source.alphabet, m=4, d=2, forgetting=forgetting, seed=seed)
    return learner.extend(symbols).surprise


def _rows(forgetting: float | None, subtle: bool, seed: int) -> np.ndarray:
    before = lds.oscillators(4, 2, seed=seed)
    after = lds.oscillators(4, 2, seed=seed + _SEEDS) if subtle else mirrored(before)
    y = np.vstack([before.sample(_BEFORE, seed=seed), after.sample(_AFTER, seed=seed + 1)])
    if forgetting is None:
        tracker = before.tracker()
        return np.array([tracker.update(row).surprise for row in y])
    return lds.OnlineLDS(2, n_x=4, forgetting=forgetting, k_lim=50, seed=seed).extend(y).surprise


def _measured(name: str, noun: str, surprise: Callable[[int], np.ndarray]) -> Iterator[Row]:
    delays, false = [], 0
    for seed in range(_SEEDS):
        judged = alarms(surprise(seed))
        marks = np.flatnonzero(judged.marked[_BEFORE:])
        delays.append(marks[0] + 1 if marks.size else np.inf)
        false += int(np.sum(judged.starts < _BEFORE))
    found = [delay for delay in delays if delay <= _AFTER]
    detail = f"{len(found)} of {_SEEDS} changes found, the slowest after {max(found, default=0)}"
    yield Row(f"{name}: median delay", float(np.median(delays)), 20, noun, True, detail)
    rate, detail = 1e4 * false / (_SEEDS * _BEFORE), f"{false} in {_SEEDS * _BEFORE:,} {noun}"
    yield Row(f"{name}: false alarms", rate, 5, f"in 10,000 {noun}", True, detail)


def rows() -> Iterator[Row]:
    for name, noun, surprise in (
        ("Switching HMM, its first regime's model", "symbols", partial(_symbols, None)),
        ("Switching HMM, online EC with β = 1", "symbols", partial(_symbols, 1.0)),
        ("Switching HMM, online EC with β = 0.99", "symbols", partial(_symbols, 0.99)),
        ("Switching oscillators, the first system's filter", "rows", partial(_rows, None, False)),
        ("Switching oscillators, OnlineLDS with β = 0.998", "rows", partial(_rows, 0.998, False)),
        ("Other oscillators nearby, OnlineLDS with β = 0.998", "rows", partial(_rows, 0.998, True)),
    ):
        yield from _measured(name, noun, surprise)
