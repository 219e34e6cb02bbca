"""Which candidates each method tries, and in what order."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from workbench._common.generators import drain
from workbench.oom.counts.counting import MOST_WORDS
from workbench.oom.learners.base import Recipe
from workbench.oom.model import OOM
from workbench.oom.results import Candidate
from workbench.oom.scoring.holdout import are_thin
from workbench.oom.selection.attempts import Best, Trials
from workbench.oom.selection.climb import Request, is_costly, largest_size, over_lengths, over_sizes

_STATES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
"""An HMM's sizes. They thin out, since an iteration costs m² and each size is a new run."""
_STATES_GAIN = 2e-3
"""More states help only if they gain this share of the log-likelihood."""
_FEW_STATES = 6
"""An HMM's search goes to this size at least. From there, it ends at a size that does not help."""
_STATES_WORK = 10_000_000
"""While it searches for m, a run of Baum-Welch reads about this many symbols in all."""
_CLEARLY = 0.02, 10.0
"""A chain is clearly better if it gains this share of the log-likelihood, and this many nats."""
_ORDERS = 12
_ESTIMATORS = (1 / 2, 0.0), (1 / 3, 0.5)
"""The spectral estimator's weighting and shrinkage: the best two in `benchmarks.calibration`."""
_SMOOTHINGS = (0.25, 1.0, 4.0, 16.0, 64.0)
"""A chain's strengths of smoothing. They are tried in this order, while each helps."""
_SMALL = 16
"""Up to this m, "auto" also tries ES, and refinement with no spare states."""
_TINY = 6
"""Up to this m, refinement tries every number of spare states."""
_CHEAP_STATES = 32
"""Past this size a refinement is slow, so a larger one is tried only if the last has won."""
_MOST_STATES = 128
"""Refinement adds spare states up to this many in all."""

BASELINE_ORDERS, BASELINE_SMOOTHING = (1, 2, 3, 4, 6), 4.0
"""The few chains that show quickly whether a Markov chain is worth a full search."""
AUTO_REFINED = 96
"""The largest m that "auto" refines. EM costs m² a symbol, on every pass."""


def words_and_sizes(trials: Trials, request: Request) -> Iterator[Candidate]:
    """Try each kind of word, each d and each m. A user's function gets the report's words."""
    kinds = ("any", "fixed") if request.recipe.function is None else ("fixed",)
    for words in _kinds(request, *kinds):
        yield from over_lengths(trials, replace(request.recipe, words=words), request)


def weightings(trials: Trials, request: Request) -> Iterator[Candidate]:
    """Find d and m for the spectral estimator, and then try its other weighting at that d.

    A large model has no time for both. It takes the second, which suits it better.
    """
    (words,), given = _kinds(request, "any"), request.recipe
    first, second = (
        replace(
            given, method="spectral", words=words,
            weighting=weighting if given.weighting is None else given.weighting,
            shrinkage=shrinkage if given.shrinkage is None else given.shrinkage,
        )
        for weighting, shrinkage in _ESTIMATORS
    )  # fmt: skip
    yield from over_lengths(trials, first, request, if_large=second)
    if trials.best is not None and not is_costly(trials):
        yield from over_sizes(trials, replace(second, d=trials.best.recipe.d), request)
        if request.search in (best_oom, best_model):
            yield from _rivals(trials, request)


def best_oom(trials: Trials, request: Request) -> Iterator[Candidate]:
    """Try the spectral estimator and its rivals, and refine the best of them."""
    yield from weightings(trials, request)
    if (guide := trials.best) is None:
        return
    m = guide.candidate.m
    if are_thin(trials.data):
        # The learning equation can then miss symbols that the data hold. EM cannot.
        trials.set_aside()
        sizes = request.m if isinstance(request.m, tuple) else (1,)
        for size in sorted({min(sizes), m}):
            yield from trials.attempt(_refinement(guide, request), size)
    elif m <= AUTO_REFINED and m * trials.data.size <= trials.task.data.observed:
        # Refinement is slow for a large m, and needs a count for each state and symbol.
        yield from _refined(trials, request, guide)
    if request.search is best_oom:
        trials.break_ties()
        if request.m is None and request.d is None:
            trials.advice = _chain_advice(trials, request)


def best_model(trials: Trials, request: Request) -> Iterator[Candidate]:
    """Try OOMs, HMMs and Markov chains."""
    yield from best_oom(trials, request)
    for method, search in ("hmm", states), ("markov", orders):
        yield from search(trials, replace(request, recipe=replace(request.recipe, method=method)))
    trials.break_ties()


def refinements(trials: Trials, request: Request) -> Iterator[Candidate]:
    """Find the guide, by default the best spectral OOM. Only its refinements then compete."""
    first = request.guide or replace(request, search=weightings)
    yield from first.search(trials, first)
    if (guide := trials.best) is not None:
        if not isinstance(guide.candidate.model, OOM):
            raise ValueError("guide must be the settings of a method that learns an OOM.")
        trials.set_aside()
        yield from _refined(trials, request, guide)
        trials.break_ties()


def states(trials: Trials, request: Request) -> Iterator[Candidate]:
    """Try an HMM with the sizes asked for, or with more states while they are worth the time."""
    if isinstance(request.m, tuple):
        yield from over_sizes(trials, request.recipe, request)
        return
    best, recipe = -np.inf, request.recipe
    if recipe.max_iter is None and (affordable := _STATES_WORK // trials.task.data.observed) < 1000:
        recipe = replace(recipe, max_iter=max(affordable, 100))
    for m in (size for size in _STATES if size <= largest_size(trials.data.size)):
        merit = yield from trials.attempt(recipe, m)
        assert merit is not None
        if m >= _FEW_STATES and merit <= best - _STATES_GAIN * merit:
            return
        best = max(best, merit)


def orders(trials: Trials, request: Request) -> Iterator[Candidate]:
    """Try Markov chains of rising order, each with more smoothing while that helps."""
    best, misses, given = -np.inf, 0, request.recipe
    for d in request.d or range(_ORDERS + 1):
        here = -np.inf
        for smoothing in _SMOOTHINGS if given.smoothing is None else (given.smoothing,):
            merit = yield from trials.attempt(replace(given, d=d, smoothing=smoothing), 0)
            if merit is None or merit <= here:
                break
            here = merit
        if request.d is not None:
            continue
        best, misses = (here, 0) if here > best else (best, misses + 1)
        large = trials.best is not None and trials.best.candidate.m > MOST_WORDS
        if here == -np.inf or misses >= (1 if large else 3):
            return


def _rivals(trials: Trials, request: Request) -> Iterator[Candidate]:
    """Try EC and ES at the spectral estimator's m, and at other sizes if one of them wins."""
    assert trials.best is not None
    found, m = trials.best.recipe, trials.best.candidate.m
    yield from trials.attempt(replace(found, method="ec"), m)
    # ES needs futures that exclude each other, as words of one length do.
    (words,) = _kinds(request, "fixed")
    if m <= _SMALL:
        sharpened = replace(request.recipe, method="es", words=words)
        yield from over_lengths(trials, sharpened, replace(request, m=(m,)))
    if trials.best.recipe != found:
        yield from over_sizes(trials, trials.best.recipe, request)


def _refined(trials: Trials, request: Request, guide: Best) -> Iterator[Candidate]:
    """Refine an OOM. If m is free, give EM spare states, and more if they are cheap or help."""
    m, most = guide.candidate.m, min(_MOST_STATES, largest_size(trials.data.size))
    recipe = _refinement(guide, request)
    if request.m is not None or not _SMALL < m < most:
        for size in request.m if request.guide and isinstance(request.m, tuple) else (m,):
            yield from trials.attempt(recipe, size)
    if request.m is None and m < most:
        # The learning equation overlooks weak dimensions, and EM can stall from any one start.
        between = range(m + 1, 3 * m // 2 + 4) if m <= _TINY else ()
        for size in (min(each, most) for each in (*between, 3 * m // 2 + 4, 9 * m // 4 + 4)):
            yield from trials.attempt(recipe, size)
            won = trials.best is not None and trials.best.candidate.m == size
            if size > _CHEAP_STATES and not won:
                return


def _refinement(guide: Best, request: Request) -> Recipe:
    recipe = replace(guide.recipe, method="refined", guide=guide.candidate, function=None)
    return replace(recipe, sparse=request.recipe.sparse)


def _chain_advice(trials: Trials, request: Request) -> str:
    """A sentence if a Markov chain clearly beats the best OOM on the held-out symbols."""
    chains, held_out = trials.afresh(), trials.task.held_out
    recipe = replace(request.recipe, method="markov", smoothing=BASELINE_SMOOTHING)
    for d in BASELINE_ORDERS:
        drain(chains.attempt(replace(recipe, d=d), 0))
    if trials.best is None or chains.best is None:
        return ""
    ours, theirs = -trials.best.score, -chains.best.score
    if not ours - theirs > max(_CLEARLY[0] * theirs, _CLEARLY[1]):
        return ""
    bits = 1 / (held_out.observed * np.log(2))
    return (
        f"A Markov chain of order {chains.best.candidate.d} predicts the held-out symbols better: "
        f"{theirs * bits:.2f} bits a symbol against {ours * bits:.2f}. For any class of model, "
        "use method='best'."
    )


def _kinds(request: Request, *preferred: str) -> tuple[str, ...]:
    """The kinds of words to try."""
    if request.recipe.words is not None:
        return (request.recipe.words,)
    return preferred if request.d is None else ("fixed",)
