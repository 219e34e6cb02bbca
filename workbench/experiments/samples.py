"""Training and test data for one trial: fresh from a generator, or cut from the user's own."""

from typing import Any

import numpy as np

from workbench._common.checks import whole_number
from workbench.lds.model import LDS
from workbench.lds.observations import as_series
from workbench.oom.symbols import decode, encode

# The size of a generator's test sample, and the most that is held out of the user's data.
TEST = 5_000
_FIRST_TEST_SEED = 1_000_000

# Each sequence or series that a stretch meets, and which of its items.
_Stretch = list[tuple[Any, slice]]


def is_generator(source: Any) -> bool:
    """A DataFrame has a ``sample`` method too, but it has a length."""
    return hasattr(source, "sample") and not hasattr(source, "__len__")


def most_training(total: int) -> int:
    """How many of ``total`` symbols or rows are left once the test part is held out."""
    return total - min(total // 5, TEST)


def symbol_samples(source: Any, length: int, seed: int) -> tuple[list[Any], list[Any], Any]:
    """Sequences to learn from, sequences to test on, and their alphabet."""
    if not is_generator(source):
        coded = encode(source)
        parts = np.split(coded.codes, coded.bounds[1:-1])
        train, test = (
            [decode(p, coded.alphabet) for p in _pieces(cut)] for cut in _cut(parts, length, seed)
        )
        return train, test, coded.alphabet
    if getattr(source, "ends", False):
        raise ValueError("This model gives finite strings. Sample it, and use the sample as data.")
    return *_drawn(source, length, seed), source.alphabet


def series_samples(source: Any, length: int, seed: int) -> tuple[list[Any], list[Any], list[Any]]:
    """Series to learn from, series to test on, and the rows that come before each of those."""
    if is_generator(source):
        train, test = _drawn(source, length, seed)
        return train, test, [test[0][:0]]
    parts = as_series(source).arrays
    train, test = _cut(parts, length, seed)
    return _pieces(train), _pieces(test), [part[: rows.start] for part, rows in test]


def series_stream(data: Any, length: int, seed: int) -> list[Any]:
    """``length`` rows in their own order, from where the seed says: a piece of each series met."""
    parts = as_series(data).arrays
    if (spare := sum(map(len, parts)) - length) < 0:
        raise ValueError(f"The data have only {length + spare:,} rows, not {length:,}.")
    return _pieces(_stretch(parts, int(np.random.default_rng(seed).integers(spare + 1)), length))


def mirrored(system: LDS) -> LDS:
    """The system after a switch. Its rhythms differ, but no column's variance does."""
    return LDS(-system.A, system.C, system.Q, system.R, cov0=system.cov0, offset=system.offset)


def _drawn(source: Any, length: int, seed: int) -> tuple[list[Any], list[Any]]:
    train = source.sample(whole_number("The length", length, 1), seed=seed)
    return [train], [source.sample(TEST, seed=_FIRST_TEST_SEED + seed)]


def _cut(parts: list[Any], length: int, seed: int) -> tuple[_Stretch, _Stretch]:
    """The test part starts where the seed says, and the training part comes just before it.

    The data count as a ring, so each seed tests on another stretch, as in cross-validation. A
    stretch that passes the end is two pieces, which must never be joined.
    """
    total = sum(map(len, parts))
    if whole_number("The length", length, 1) > (most := most_training(total)):
        raise ValueError(f"The data leave only {most:,} to learn from, not {length:,}.")
    turn = int(np.random.default_rng(seed).integers(total))
    return _stretch(parts, turn - length, length), _stretch(parts, turn, total - most)


def _stretch(parts: list[Any], start: int, length: int) -> _Stretch:
    pieces, start = [], start % sum(map(len, parts))
    for part in parts * 2:
        if len(part[rows := slice(max(start, 0), max(start + length, 0))]):
            pieces.append((part, rows))
        start -= len(part)
    return pieces


def _pieces(stretch: _Stretch) -> list[Any]:
    return [part[rows] for part, rows in stretch]
