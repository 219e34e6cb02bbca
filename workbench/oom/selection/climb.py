"""A climb over m for each d, led by the held-out scores."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from workbench.oom.counts.counting import MOST_WORDS, Counts, NoModel
from workbench.oom.counts.svd import Spectrum
from workbench.oom.learners.base import Recipe
from workbench.oom.results import Candidate
from workbench.oom.selection.attempts import Trials

_SIZES = (*range(1, 9), 10, 12, 14, 17, 20, 24, 28, 32, 40, 48, 64, 96, 128, 192, 256)
_LENGTHS = (1, 2, 3, 4, 6, 8, 12)
"""The m and the d to try. Both thin out, since large neighbours score almost alike."""
_COSTLY = 64
"""Above this m, one candidate that does not help ends a search."""
_COSTLY_GAIN = 1e-3
"""Above that m, a candidate helps only if it gains this share of the log-likelihood."""
_RULE_LOSS = 1e-3
"""ε₁ of eq. 3.17."""
_RULE_MOST = 256

AUTO_ENTRIES = 5_000_000
"""The automatic m keeps ℓm² below this."""

Climb = Generator[Candidate, None, float]
Search = Callable[[Trials, "Request"], Iterator[Candidate]]
"""A search yields each candidate as it is scored. The `Trials` keep the best."""


@dataclass(frozen=True)
class Request:
    """What the user fixed. ``None`` is automatic."""

    search: Search
    recipe: Recipe
    m: tuple[int, ...] | Literal["rule"] | None
    d: tuple[int, ...] | None = None
    guide: "Request | None" = None


def largest_size(alphabet_size: int) -> int:
    """The largest m that the automatic search tries."""
    return max(m for m in _SIZES if alphabet_size * m * m <= AUTO_ENTRIES)


def size_by_rule(counts: Counts) -> int:
    """The least m that keeps all but ε₁ of Σσ² (Zhao & Jaeger, eq. 3.17), up to 256."""
    kept = np.cumsum(Spectrum(counts.V).around(_RULE_MOST)[1] ** 2)
    total = np.sum(counts.entries().data ** 2)
    return min(int(np.searchsorted(kept, (1 - _RULE_LOSS) * total)) + 1, len(kept))


def is_costly(trials: Trials) -> bool:
    return trials.best is not None and trials.best.candidate.m > _COSTLY


def over_lengths(
    trials: Trials, base: Recipe, request: Request, if_large: Recipe | None = None
) -> Iterator[Candidate]:
    """Try each d asked for, or lengthen the words while that helps and they are not too many.

    Once the best model is costly, longer words are tried with the recipe ``if_large``.
    """
    if request.d is not None:
        for d in request.d:
            yield from over_sizes(trials, replace(base, d=d), request)
        return
    best, misses = -np.inf, 0
    for d in _LENGTHS:
        recipe = replace(if_large if if_large and is_costly(trials) else base, d=d)
        try:
            counts = trials.learner(recipe).counts
        except NoModel as failure:
            if d == _LENGTHS[0]:
                trials.failure = str(failure)
            return
        if d > _LENGTHS[0] and len(counts.rows) > trials.learner(recipe).auto_words:
            return
        merit = yield from over_sizes(trials, recipe, request)
        if np.isfinite(best):
            misses = 0 if merit > best else misses + 1
        best = max(best, merit)
        exhausted = counts.tree.length.max() < d or len(counts.rows) > MOST_WORDS
        if exhausted or (d >= 4 and misses >= (1 if is_costly(trials) else 2)):
            return


def over_sizes(trials: Trials, recipe: Recipe, request: Request) -> Climb:
    """Try the recipe at the sizes asked for, or climb from the best so far. Return its merit."""
    sizes = request.m
    if sizes == "rule":
        try:
            sizes = (size_by_rule(trials.learner(recipe).counts),)
        except NoModel as failure:
            trials.failure = str(failure)
            return -np.inf
    if sizes is not None:
        merits = []
        for m in sizes:
            merits.append((yield from trials.attempt(recipe, m)))
        return max((merit for merit in merits if merit is not None), default=-np.inf)

    most = largest_size(trials.data.size)
    ladder = [m for m in _SIZES if m <= most]
    start = 1 if trials.best is None else trials.best.candidate.m
    larger, smaller = [m for m in ladder if m >= start], [m for m in ladder[::-1] if m < start]
    best = yield from _climb(trials, recipe, larger, -np.inf)
    if start > _COSTLY and np.isfinite(best):
        return best
    return (yield from _climb(trials, recipe, smaller, best))


def _climb(trials: Trials, recipe: Recipe, sizes: list[int], best: float) -> Climb:
    """Go through ``sizes`` until they stop helping. Small OOMs are cheap, and get more tries."""
    misses = 0
    for m in sizes:
        merit = yield from trials.attempt(recipe, m)
        if merit is not None:
            needed = -_COSTLY_GAIN * merit if m > _COSTLY else 0.0
            best, misses = max(best, merit), 0 if merit > best + needed else misses + 1
        elif np.isfinite(best):
            misses += 1
        if misses >= (1 if m > _COSTLY else 2 if m > 24 else 4):
            break
    return best
