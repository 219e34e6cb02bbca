"""Which candidates to try next: a climb over m for each d, led by the held-out scores."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from workbench.oom.counting import NoModel
from workbench.oom.learners.equation import Learner
from workbench.oom.results import Candidate
from workbench.oom.trials import HMMS, Recipe, Trials

_SIZES = (*range(1, 9), 10, 12, 14, 17, 20, 24, 28, 32, 40, 48, 64, 96, 128, 192, 256)
_STATES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
_LENGTHS = (1, 2, 3, 4, 6, 8, 12)
_ORDERS = 12
_WEIGHTING = 1 / 3
_SHRINKAGES = (0.5, 0.0)
_COSTLY = 64
"""Above this m, one candidate that does not help ends a search."""
_SMOOTHINGS = (0.25, 1.0, 4.0, 16.0, 64.0)
_RULE_LOSS = 1e-3
"""ε₁ of eq. 3.17."""
_RULE_MOST = 256

AUTO_ENTRIES = 5_000_000
"""The automatic m keeps ℓm² below this."""

Climb = Generator[Candidate, None, float]


@dataclass(frozen=True)
class Request:
    """What the user fixed. ``None`` is automatic."""

    method: str
    m: tuple[int, ...] | Literal["rule"] | None
    d: int | None
    words: str | None
    minimizer: str


def explore(trials: Trials, request: Request) -> Iterator[Candidate]:
    """Yield each candidate as it is scored. ``trials`` keeps the best."""
    if request.method == "markov":
        yield from _orders(trials, request.d)
    elif request.method in HMMS:
        yield from _sizes(trials, Recipe(request.method), request)
    else:
        yield from _ooms(trials, request)


def largest_size(alphabet_size: int) -> int:
    """The largest m that is tried unasked."""
    return max(m for m in _SIZES if alphabet_size * m * m <= AUTO_ENTRIES)


def size_by_rule(learner: Learner) -> int:
    """The least m that keeps all but ε₁ of Σσ² (Zhao & Jaeger, eq. 3.17), up to 256."""
    plain = Learner(learner.counts)
    kept = np.cumsum(plain.spectrum.around(_RULE_MOST)[1] ** 2)
    total = np.sum(learner.counts.entries().data ** 2)
    return min(int(np.searchsorted(kept, (1 - _RULE_LOSS) * total)) + 1, len(kept))


def _ooms(trials: Trials, request: Request) -> Iterator[Candidate]:
    method = "spectral" if request.method == "auto" else request.method
    base = Recipe(
        method,
        minimizer=request.minimizer if method == "ec" else None,
        weighting=_WEIGHTING if method == "spectral" else None,
        shrinkage=_SHRINKAGES[0] if method == "spectral" else None,
    )
    if request.d is not None:
        recipe = replace(base, d=request.d, words=request.words or "fixed")
        yield from _sizes(trials, recipe, request)
    else:
        kinds = ("any",) if method == "spectral" else ("any", "fixed")
        for words in (request.words,) if request.words else kinds:
            yield from _lengths(trials, replace(base, words=words), request)
    if trials.best is None or trials.best.candidate.m > _COSTLY:
        return
    found = trials.best.recipe
    if method == "spectral":
        yield from _sizes(trials, replace(found, shrinkage=_SHRINKAGES[1]), request)
    if request.method == "auto":
        rival = Recipe("ec", found.d, found.words, request.minimizer)
        yield from trials.attempt(rival, trials.best.candidate.m)


def _lengths(trials: Trials, base: Recipe, request: Request) -> Iterator[Candidate]:
    """Lengthen the words until that has twice not helped, or there are no longer ones."""
    best, misses = -np.inf, 0
    for d in _LENGTHS:
        recipe = replace(base, d=d)
        try:
            longest = trials.learner(recipe).counts.tree.length.max()
        except NoModel as failure:
            if d == _LENGTHS[0]:
                trials.failure = failure
            return
        merit = yield from _sizes(trials, recipe, request)
        if np.isfinite(best):
            misses = 0 if merit > best else misses + 1
        best = max(best, merit)
        costly = trials.best is not None and trials.best.candidate.m > _COSTLY
        if longest < d or (misses >= (1 if costly else 2) and d >= 4):
            return


def _sizes(trials: Trials, recipe: Recipe, request: Request) -> Climb:
    """Try the recipe at the sizes asked for, or climb from the best so far. Return its merit."""
    sizes = request.m
    if sizes == "rule":
        try:
            sizes = (size_by_rule(trials.learner(recipe)),)
        except NoModel as failure:
            trials.failure = failure
            return -np.inf
    if sizes is not None:
        merits = []
        for m in sizes:
            merits.append((yield from trials.attempt(recipe, m)))
        return max((merit for merit in merits if merit is not None), default=-np.inf)

    most = largest_size(trials.data.size)
    ladder = [m for m in (_STATES if recipe.method in HMMS else _SIZES) if m <= most]
    start = 1 if trials.best is None else trials.best.candidate.m
    best = yield from _climb(trials, recipe, (m for m in ladder if m >= start), -np.inf)
    if start > _COSTLY and np.isfinite(best):
        return best
    return (yield from _climb(trials, recipe, (m for m in ladder[::-1] if m < start), best))


def _climb(trials: Trials, recipe: Recipe, sizes: Iterable[int], best: float) -> Climb:
    """Go through ``sizes`` until they stop helping. Small OOMs are cheap, and get more chances."""
    misses = 0
    for m in sizes:
        merit = yield from trials.attempt(recipe, m)
        if merit is not None and merit > best:
            best, misses = merit, 0
        elif merit is not None or np.isfinite(best):
            misses += 1
        if misses >= (1 if m > _COSTLY else 2 if m > 24 or recipe.method in HMMS else 4):
            break
    return best


def _orders(trials: Trials, order: int | None) -> Iterator[Candidate]:
    best, misses = -np.inf, 0
    for d in range(_ORDERS + 1) if order is None else (order,):
        here = -np.inf
        for smoothing in _SMOOTHINGS:
            merit = yield from trials.attempt(Recipe("markov", d, smoothing=smoothing), 0)
            if merit is None:
                return
            if merit <= here:
                break
            here = merit
        best, misses = (here, 0) if here > best else (best, misses + 1)
        if misses >= 3:
            return
