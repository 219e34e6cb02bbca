"""Which candidates to try next: a climb over m for each d, led by the held-out scores."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from workbench.oom.counts.counting import NoModel
from workbench.oom.learners.equation import Learner
from workbench.oom.results import Candidate
from workbench.oom.selection.trials import HMMS, MOST_WORDS, Recipe, Trials

_SIZES = (*range(1, 9), 10, 12, 14, 17, 20, 24, 28, 32, 40, 48, 64, 96, 128, 192, 256)
_STATES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
_LENGTHS = (1, 2, 3, 4, 6, 8, 12)
_ORDERS = 12
_ESTIMATORS = (1 / 2, 0.0), (1 / 3, 0.5)
"""The spectral estimator's weighting and shrinkage: the best two in `benchmarks.calibration`."""
_COSTLY = 64
"""Above this m, one candidate that does not help ends a search."""
_SMOOTHINGS = (0.25, 1.0, 4.0, 16.0, 64.0)
_COSTLY_GAIN = 1e-3
"""There, to help is to gain this share of the log-likelihood."""
_SMALL = 16
"""Up to this m, "auto" also tries ES, and refinement with no spare states."""
_CHEAP_STATES = 32
_MOST_STATES = 128
"""Refinement adds spare states up to this many in all."""
_RULE_LOSS = 1e-3
"""ε₁ of eq. 3.17."""
_RULE_MOST = 256

AUTO_ENTRIES = 5_000_000
"""The automatic m keeps ℓm² below this."""
AUTO_REFINED = 96
"""The largest m that "auto" refines."""
AUTO_WORDS = 20_000
"""The automatic d keeps the number of futures below this."""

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
        if request.method in ("auto", "refined"):
            yield from _refined(trials, request)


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
    if request.method not in ("auto", "spectral", "refined"):
        base = Recipe(
            request.method, minimizer=request.minimizer if request.method == "ec" else None
        )
        for words in _kinds(request, "any", "fixed"):
            yield from _lengths(trials, replace(base, words=words), request)
        return

    (words,) = _kinds(request, "any")
    weighting, shrinkage = _ESTIMATORS[0]
    base = Recipe("spectral", words=words, weighting=weighting, shrinkage=shrinkage)
    yield from _lengths(trials, base, request)
    if trials.best is None or _costly(trials):
        return
    weighting, shrinkage = _ESTIMATORS[1]
    second = replace(trials.best.recipe, weighting=weighting, shrinkage=shrinkage)
    yield from _sizes(trials, second, request)
    if request.method == "auto":
        yield from _rivals(trials, request)


def _rivals(trials: Trials, request: Request) -> Iterator[Candidate]:
    """Try EC and ES at the spectral estimator's m, and at other sizes if one of them wins."""
    assert trials.best is not None
    found, m = trials.best.recipe, trials.best.candidate.m
    yield from trials.attempt(Recipe("ec", found.d, found.words, request.minimizer), m)
    # ES takes the futures to be exclusive events, which words of one length are.
    (words,) = _kinds(request, "fixed")
    if m <= _SMALL:
        yield from _lengths(trials, Recipe("es", words=words), replace(request, m=(m,)))
    if trials.best.recipe != found:
        yield from _sizes(trials, trials.best.recipe, request)


def _refined(trials: Trials, request: Request) -> Iterator[Candidate]:
    """Refine the best OOM. If m is free, give EM spare states, and more if cheap or helpful."""
    if trials.best is None:
        return
    trials.guide, m = trials.best.candidate, trials.best.candidate.m
    recipe = Recipe("refined", trials.best.recipe.d, trials.best.recipe.words)
    if request.method == "refined":
        trials.best = None
    elif m > AUTO_REFINED or m * trials.data.size > trials.train.observed:
        # Too slow, or the data have less than one count for each state and symbol.
        return
    most = min(_MOST_STATES, largest_size(trials.data.size))
    if request.m is not None or not _SMALL < m < most:
        yield from trials.attempt(recipe, m)
    if request.m is None and m < most:
        for states in min(3 * m // 2 + 4, most), min(9 * m // 4 + 4, most):
            yield from trials.attempt(recipe, states)
            won = trials.best is not None and trials.best.candidate.m == states
            if states > _CHEAP_STATES and not won:
                return


def _kinds(request: Request, *preferred: str) -> tuple[str, ...]:
    """The kinds of words to try."""
    if request.words is not None:
        return (request.words,)
    return preferred if request.d is None else ("fixed",)


def _costly(trials: Trials) -> bool:
    return trials.best is not None and trials.best.candidate.m > _COSTLY


def _lengths(trials: Trials, base: Recipe, request: Request) -> Iterator[Candidate]:
    """Try the d asked for, or lengthen the words while that helps and they are not too many."""
    if request.d is not None:
        yield from _sizes(trials, replace(base, d=request.d), request)
        return
    best, misses = -np.inf, 0
    for d in _LENGTHS:
        recipe = replace(base, d=d)
        try:
            counts = trials.learner(recipe).counts
        except NoModel as failure:
            if d == _LENGTHS[0]:
                trials.failure = failure
            return
        if len(counts.rows) > AUTO_WORDS:
            return
        merit = yield from _sizes(trials, recipe, request)
        if np.isfinite(best):
            misses = 0 if merit > best else misses + 1
        best = max(best, merit)
        exhausted = counts.tree.length.max() < d or len(counts.rows) > MOST_WORDS
        if exhausted or (d >= 4 and misses >= (1 if _costly(trials) else 2)):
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
        if merit is not None:
            needed = -_COSTLY_GAIN * merit if m > _COSTLY else 0.0
            best, misses = max(best, merit), 0 if merit > best + needed else misses + 1
        elif np.isfinite(best):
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
        large = trials.best is not None and trials.best.candidate.m > MOST_WORDS
        if misses >= (1 if large else 3):
            return
