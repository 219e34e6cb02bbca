"""Helpers for E-steps that can be paused: generators that yield the fraction done."""

from collections.abc import Generator, Iterable, Sequence

from workbench.lds.estep.statistics import Statistics

Sweep = Generator[float, None, Statistics]

# About how many rows the steady-state smoother does while the textbook one does one.
TEXTBOOK_COST = 20


def in_turn(parts: Iterable[Sweep], sizes: Sequence[int]) -> Sweep:
    """Run sweeps of the given sizes as one, and sum their statistics."""
    total, done, size_of_all = None, 0, sum(sizes)
    for part, size in zip(parts, sizes, strict=True):
        if done:
            yield done / size_of_all
        try:
            while True:
                yield (done + size * next(part)) / size_of_all
        except StopIteration as end:
            total = end.value if total is None else total + end.value
        done += size
    assert total is not None
    return total
