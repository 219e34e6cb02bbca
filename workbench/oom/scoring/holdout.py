"""Setting data aside, and scoring models on it."""

from dataclasses import replace

import numpy as np

from workbench._common.arrays import Floats
from workbench.oom.core.process import log_of
from workbench.oom.model import OOM
from workbench.oom.symbols import MISSING, Coded

_SHARE = 0.2
_MOST = 30_000
_FEWEST_SYMBOLS, _FEW = 10, 100
_FLOORS = np.array([1e-7, 3e-7, 1e-6, 3e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2])
"""The floors to choose among, about half a decade apart. One pass scores them all."""
_FLOOR_MASS = 0.1
"""An automatic floor, taken once for each symbol, adds up to this at most."""


def check_learnable(data: Coded) -> None:
    n = data.observed
    if n < _FEWEST_SYMBOLS:
        raise ValueError(
            f"The data hold too few symbols to learn from: {n}, where {_FEWEST_SYMBOLS} is the "
            "least. A string inside a list is one symbol; use list(s) to split it into letters."
        )
    distinct = np.count_nonzero(np.bincount(data.codes[data.codes != MISSING]))
    # A few short strings may repeat hardly a letter. They get the warning on few data instead.
    if distinct > 0.8 * n and (len(data.bounds) == 2 or n >= _FEW):
        raise ValueError(
            f"Nearly every label is distinct ({distinct:,} among {n:,} symbols), so nothing "
            "repeats to learn from. Merge the rare ones into one label, bin numeric values, or, "
            "if each label is a whole sequence, pass [list(s) for s in strings]."
        )


def are_few(data: Coded) -> bool:
    """Whether the held-out part is too short to choose well among models."""
    return data.observed < _FEW or are_thin(data)


def are_thin(data: Coded) -> bool:
    """Whether short data have under ten symbols for each of the alphabet."""
    return data.observed < min(10 * data.size, 1000)


def shuffled(data: Coded, seed: int) -> tuple[Coded, int]:
    """The sequences in a random order, and where their last fifth (30,000 symbols at most) begins.

    A finite string is never cut, so a single one is held out from 0.
    """
    order = np.random.default_rng(seed).permutation(len(data.bounds) - 1)
    lengths = np.diff(data.bounds)[order]
    bounds = np.append(0, np.cumsum(lengths))
    codes = data.codes[np.repeat(data.bounds[order] - bounds[:-1], lengths) + np.arange(bounds[-1])]
    cut = np.flatnonzero(codes != MISSING)[-min(int(_SHARE * data.observed), _MOST)]
    if data.ends:
        cut = bounds[min(max(int(np.searchsorted(bounds, cut)), 1), len(order) - 1)]
    return replace(data, codes=codes, bounds=bounds), int(cut)


def split(data: Coded, seed: int) -> tuple[Coded, Coded]:
    """The training part and the held-out part. A single finite string serves as both."""
    data, cut = shuffled(data, seed)
    if cut == 0:
        return data, data
    codes, bounds = data.codes, data.bounds
    return (
        replace(data, codes=codes[:cut], bounds=np.append(bounds[bounds < cut], cut)),
        replace(data, codes=codes[cut:], bounds=np.append(0, bounds[bounds > cut] - cut)),
    )


def best_floor(
    model: OOM, data: Coded, floor: float | None, sparse: bool = False
) -> tuple[float, float]:
    """The floor under which ``data`` are likeliest, unless it is given, and that log-likelihood.

    One more floored symbol is imagined, or data that never needed a floor would choose none.
    Not so for a ``sparse`` model, whose zeros the data have already borne out.
    """
    floors: Floats = (
        _FLOORS[_FLOORS * data.size <= _FLOOR_MASS] if floor is None else np.array([floor])
    )
    totals = model._filter.run(data.codes, data.bounds, floors).by_floor.sum(axis=0)
    best = np.argmax(totals if sparse else totals + log_of(floors))
    return float(floors[best]), float(totals[best])
