"""Checks on the arguments of `fit`, and the memory that they ask for."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from workbench._common import limits
from workbench._common.checks import one_of, whole_number
from workbench.oom.core.validation import number
from workbench.oom.counts.counting import MOST_WORDS
from workbench.oom.counts.svd import working_columns
from workbench.oom.counts.words import LONGEST_WORD
from workbench.oom.hmm import HMM, TransitionHMM
from workbench.oom.learners import chain, refinement
from workbench.oom.learners.base import Recipe
from workbench.oom.learners.equation import AUTO_WORDS
from workbench.oom.learners.error_control import MINIMIZERS
from workbench.oom.learners.own import OwnLearner
from workbench.oom.learners.sharpening import ROUNDS
from workbench.oom.methods import METHODS
from workbench.oom.model import as_floor
from workbench.oom.results import SHARED
from workbench.oom.scoring.holdout import check_learnable
from workbench.oom.selection import climb, strategies
from workbench.oom.symbols import Coded, encode

_OPERATOR_ENTRIES = 100_000_000


def checked_request(
    floor: Any, seed: Any, *, m: Any = "auto", d: Any = "auto", method: Any = "spectral",
    minimizer: Any = "direct", words: Any = "auto", weighting: Any = "auto",
    shrinkage: Any = "auto", smoothing: Any = "auto", rounds: Any = "auto", guide: Any = None,
    init: Any = None, restarts: Any = "auto", max_iter: Any = "auto", sparse: Any = "auto",
) -> climb.Request:  # fmt: skip
    """Check the arguments that say how to learn."""
    function = method if callable(method) else None
    name = one_of("method", method, METHODS) if function is None else _name(function)
    search = METHODS[name].search if function is None else strategies.words_and_sizes
    sizes = None if search is strategies.orders else _sizes(m)
    if sizes == "rule" and search is strategies.states:
        raise ValueError("m='rule' is for OOMs. Give an HMM a number of states, or 'auto'.")
    if init is not None:
        if name != {HMM: "hmm", TransitionHMM: "te-hmm"}.get(type(init)):
            raise ValueError("init is an HMM for method='hmm', or a TransitionHMM for 'te-hmm'.")
        if sizes not in (None, (init.m,)):
            raise ValueError(f"init has {init.m} states, so m cannot be {m!r}. Leave m out.")
        sizes = (init.m,)
    shortest, lengths = 0 if search is strategies.orders else 1, None
    if d is not None and not _is_auto(d):
        lengths = _whole_numbers("d, unless 'auto',", d, shortest, LONGEST_WORD)
    recipe = Recipe(
        name,
        None,
        None if one_of("words", words, ("auto", "fixed", "any")) == "auto" else words,
        None if _is_auto(floor) else as_floor(floor),
        whole_number("seed", seed, 0),
        one_of("minimizer", minimizer, MINIMIZERS),
        _unless_auto(number, "weighting", weighting, 0, 1, "0.5"),
        _unless_auto(number, "shrinkage", shrinkage, 0, 1, "0.5"),
        _unless_auto(number, "smoothing", smoothing, 1e-6, 1e6, "4"),
        _unless_auto(whole_number, "rounds", rounds, 0, ROUNDS),
        _unless_auto(_flag, "sparse", sparse),
        _unless_auto(whole_number, "restarts", restarts, 0),
        _unless_auto(whole_number, "max_iter", max_iter, 1),
        init,
        function=function,
    )
    if guide is not None:
        if search is not strategies.refinements or not isinstance(guide, Mapping):
            raise ValueError("guide is for method='refined', and holds an OOM fit's settings.")
        own = {key: value for key, value in guide.items() if key not in SHARED}
        guide = checked_request(floor, seed, **{"d": d, "words": words} | own)
    return climb.Request(search, recipe, sizes, lengths, guide)


def _name(function: Any) -> str:
    """What to call a user's learner in tables and figures. It is never a built-in method's name."""
    name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    return f"own {name.strip('<>')}" if name in (*METHODS, "<lambda>") else name


def checked_data(data: Any, alphabet: Any, ends: bool, request: climb.Request) -> Coded:
    """The coded symbols, if the request can be learned from them."""
    init = request.recipe.init
    if init is not None:
        if (alphabet is not None and tuple(alphabet) != init.alphabet) or (ends and not init.ends):
            raise ValueError("init sets alphabet and ends, and these differ. Leave them out.")
        alphabet, ends = init.alphabet, init.ends
    coded = encode(data, alphabet, ends=ends)
    check_learnable(coded)
    if init is not None and init._log_likelihood(coded) == -math.inf:
        raise ValueError(
            "init gives the data probability 0, and Baum-Welch keeps its zeros. Make fewer of its "
            "entries 0; init.surprise(sequence) shows where the data need them."
        )
    largest = max(request.m) if isinstance(request.m, tuple) else 1
    if coded.size * largest**2 > _OPERATOR_ENTRIES:
        raise ValueError(
            f"With {coded.size:,} symbols and m = {largest} the operators alone would take "
            f"{8 * coded.size * largest**2 / 1e9:.1f} GB. Use a smaller m, or merge rare symbols."
        )
    return coded


def working_bytes(
    n_symbols: int,
    alphabet_size: int,
    m: int | Iterable[int] | str = "auto",
    d: int | str = "auto",
    method: str | Callable[..., Any] = "auto",
    words: str = "auto",
) -> int:
    """A generous estimate of a fit's peak memory, for any settings that `fit` takes."""
    counting = 150 * n_symbols
    if not isinstance(method, str):
        # What the function allocates is unknown. It is given a dense V.
        rows = max(OwnLearner.auto_words, alphabet_size) if isinstance(d, str) else alphabet_size**d
        dense = 8 * min(min(rows, n_symbols) ** 2, limits.VALUES)
        return working_bytes(n_symbols, alphabet_size, m, d, "ec", words) + dense
    search = METHODS[method].search
    if search is strategies.orders:
        levels = [n_symbols] if isinstance(d, str) else [alphabet_size**k for k in range(d + 1)]
        contexts = sum(min(n_symbols, level) for level in levels)
        return counting + 8 * 9 * min(chain.ENTRIES, contexts * (alphabet_size + len(levels)))
    sizes = _sizes(m)
    most = max(sizes) if isinstance(sizes, tuple) else climb.largest_size(alphabet_size)
    fixed = AUTO_WORDS if isinstance(d, str) else alphabet_size**d
    rows = min(n_symbols, MOST_WORDS if words == "any" else fixed)
    factors = 8 * 7 * rows * working_columns(most)
    if search in (strategies.best_oom, strategies.best_model, strategies.refinements):
        states = most if search is strategies.refinements else min(most, strategies.AUTO_REFINED)
        factors = max(factors, refinement.working_bytes(n_symbols, states))
    return counting + factors + 8 * 6 * alphabet_size * most**2


def _unless_auto(check: Callable[..., Any], name: str, value: object, *bounds: object) -> Any:
    return None if _is_auto(value) else check(f"{name}, unless 'auto',", value, *bounds)


def _flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"{name} must be True or False, not {value!r}.")
    return value


def _is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def _sizes(m: Any) -> tuple[int, ...] | Literal["rule"] | None:
    if isinstance(m, str):
        if m not in ("auto", "rule"):
            raise ValueError(f"m must be a number, a list of them, 'auto' or 'rule', not {m!r}.")
        return "rule" if m == "rule" else None
    return _whole_numbers("m", m, 1, limits.OOM_DIMENSION)


def _whole_numbers(name: str, given: Any, low: int, high: int) -> tuple[int, ...]:
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not values:
        raise ValueError(f"{name} lists no sizes. Give at least one, or 'auto'.")
    return tuple(whole_number(name, value, low, high) for value in values)
