"""Learning a model from symbols: `fit`, and `iterate`, which shows its candidates."""

import math
import warnings
from collections.abc import Callable, Generator, Hashable, Iterable, Mapping
from typing import Any, Literal

from workbench._common import limits
from workbench._common.checks import one_of, whole_number
from workbench._common.generators import drain
from workbench._common.interrupts import handing_back
from workbench._common.progress import Progress, progress_bar
from workbench._common.threads import one_blas_thread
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
from workbench.oom.methods import METHODS, learner_for
from workbench.oom.model import as_floor
from workbench.oom.results import SHARED, Candidate, Fit
from workbench.oom.scoring.holdout import check_learnable
from workbench.oom.selection import climb
from workbench.oom.selection.trials import Trials
from workbench.oom.symbols import encode

_OPERATOR_ENTRIES = 100_000_000


def fit(
    data: Any,
    *,
    m: int | Iterable[int] | str = "auto",
    d: int | Iterable[int] | str | None = "auto",
    method: str | Callable[..., Any] = "auto",
    minimizer: str = "direct",
    words: str = "auto",
    floor: float | str = "auto",
    alphabet: Iterable[Hashable] | None = None,
    ends: bool = False,
    seed: int = 0,
    weighting: float | str = "auto",
    shrinkage: float | str = "auto",
    smoothing: float | str = "auto",
    rounds: int | str = "auto",
    guide: Mapping[str, Any] | None = None,
    init: HMM | TransitionHMM | None = None,
    restarts: int | str = "auto",
    max_iter: int | str = "auto",
    progress: Progress = "auto",
) -> Fit:
    """Learn a model of symbol sequences.

    Candidates are learned from four fifths of the data and scored on the rest. The best one's
    settings are then used on all the data.

    Parameters
    ----------
    data : str, list, 1-D array or Series; or a list of lists or arrays for several sequences
        Any hashable labels. None and NaN are missing symbols.
    m : int, sequence of int, "auto" or "rule"
        The dimension or number of states, or the sizes to choose among. ``"rule"`` takes the
        least that keeps 99.9% of V's squared singular values (Zhao & Jaeger, eq. 3.17).
        A Markov chain ignores it.
    d : int, sequence of int or "auto"
        The length of the past and future words, or a Markov chain's order; or the values to
        choose among. An HMM ignores it.
    method : str or function
        ``"auto"`` gives the best `OOM` that it finds. ``"ec"`` (error controlling),
        ``"robust"`` (Kretzschmar's algorithm), ``"es"`` (efficiency sharpening), ``"spectral"``
        (the weighted spectral estimator) and ``"refined"`` (EM, started from the spectral
        estimator's states) give an OOM too. ``"hmm"`` and ``"te-hmm"`` give an `HMM` or a
        `TransitionHMM` by Baum-Welch, and ``"markov"`` a smoothed `MarkovChain`. ``"best"``
        chooses among OOMs, HMMs and Markov chains.

        Your own ``learner(counts, m)`` gets the `CountingMatrices`. It returns ``(P, Q)`` as
        `solve` takes them, or any model of ``counts.alphabet``. m, d and an OOM's floor are
        chosen for it.
    minimizer : {"direct", "cbc", "pseudo-inverse"}
        How EC lowers κ₁. ``"cbc"`` is the report's CbC+OS, and the last is its eq. 4.17.
    words : {"auto", "fixed", "any"}
        ``"fixed"`` is the report's words of exactly d symbols; ``"any"`` is the 2,000 most
        frequent of up to d. ``"auto"`` means ``"fixed"`` when d is given.
    floor : float or "auto"
        The least probability that an OOM predicts, or that an HMM's state gives a symbol.
        A Markov chain is smoothed instead.
    alphabet : sequence of labels, optional
        Every symbol that may occur, here or later. By default, those in ``data``.
    ends : bool
        The sequences are finite strings: learn where they end, too.
    seed : int
        For the choice of held-out sequences, and for random starts.
    weighting, shrinkage : float or "auto"
        The spectral estimator's two constants, from 0 to 1. It scales each word by its
        frequency to the power −weighting, and shrinks noisy directions toward the mean state.
    smoothing : float or "auto"
        How strongly a Markov chain leans on its shorter contexts.
    rounds : int or "auto"
        The rounds of ES, up to 5.
    guide : dict, optional
        For ``"refined"``: the ``settings`` of the OOM to start from, in place of the best
        spectral one.
    init : HMM or TransitionHMM, optional
        For ``"hmm"`` or ``"te-hmm"``: the model that Baum-Welch starts from. Its zeros stay
        zero, and it sets ``m``, ``alphabet`` and ``ends``.
    restarts : int or "auto"
        An HMM's number of random starts; ``"auto"`` is 4. One start that is built to find slow
        regimes is always added.
    max_iter : int or "auto"
        The most iterations of one run of Baum-Welch. ``"auto"`` is 1,000, or as few as 100 on
        long data. The result's ``converged`` says whether they were enough.
    progress : bool or "auto"
        Whether to show a progress bar; ``"auto"`` shows it after two seconds.

    Returns
    -------
    Fit
        With ``model``, ``settings`` as chosen, and the table of ``candidates``.
        ``fit(data, **result.settings)`` gives the same model again.

    Raises
    ------
    KeyboardInterrupt
        On Ctrl-C. Its attribute ``fit`` is the best fit so far, or None if there is none yet.

    Warns
    -----
    RuntimeWarning
        If the data are few. Also if learning from all the data fails: the model is then that of
        the training part.

    Examples
    --------
    >>> fit("abc" * 100).settings["m"]
    3

    A learner of your own:

    >>> import numpy as np
    >>> def svd(counts, m):
    ...     U = np.linalg.svd(counts.V)[0]
    ...     return U[:, :m].T, None
    >>> fit("abc" * 100, method=svd).model.predict("ab")["c"] > 0.95
    True
    """
    with handing_back("fit", lambda: None):
        steps = iterate(**locals())
    result = drain(steps)
    if result.message:
        warnings.warn(result.message, RuntimeWarning, stacklevel=2)
    return result


def iterate(
    data: Any,
    *,
    m: int | Iterable[int] | str = "auto",
    d: int | Iterable[int] | str | None = "auto",
    method: str | Callable[..., Any] = "auto",
    minimizer: str = "direct",
    words: str = "auto",
    floor: float | str = "auto",
    alphabet: Iterable[Hashable] | None = None,
    ends: bool = False,
    seed: int = 0,
    weighting: float | str = "auto",
    shrinkage: float | str = "auto",
    smoothing: float | str = "auto",
    rounds: int | str = "auto",
    guide: Mapping[str, Any] | None = None,
    init: HMM | TransitionHMM | None = None,
    restarts: int | str = "auto",
    max_iter: int | str = "auto",
    progress: Progress = False,
) -> Generator[Candidate, None, Fit]:
    """Run `fit` one candidate at a time.

    Parameters
    ----------
    data, m, d, method, minimizer, words, floor, alphabet, ends, seed
        As for `fit`.
    weighting, shrinkage, smoothing, rounds, guide, init, restarts, max_iter
        As for `fit`.
    progress : bool or "auto"
        Whether to show a progress bar.

    Yields
    ------
    Candidate
        Each model as it is scored.

    Returns
    -------
    Fit
        As the generator's return value: ``result = yield from iterate(...)``.

    Examples
    --------
    >>> [candidate.m for candidate in iterate("abc" * 100, method="ec", d=1)]
    [1, 2, 3]
    """
    request = _request(
        floor, seed, m=m, d=d, method=method, minimizer=minimizer, words=words,
        weighting=weighting, shrinkage=shrinkage, smoothing=smoothing, rounds=rounds, guide=guide,
        init=init, restarts=restarts, max_iter=max_iter,
    )  # fmt: skip
    if init is not None:
        if (alphabet is not None and tuple(alphabet) != init.alphabet) or (ends and not init.ends):
            raise ValueError("init sets alphabet and ends, and these differ. Leave them out.")
        alphabet, ends = init.alphabet, init.ends
    coded = encode(data, alphabet, ends=bool(ends))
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
    declared = None if alphabet is None else coded.alphabet
    shared = {"seed": request.recipe.seed, "alphabet": declared, "ends": coded.ends}
    trials = Trials(coded, {name: value for name, value in shared.items() if value}, learner_for)
    return _run(trials, request, progress)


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
    if search is climb.orders:
        levels = [n_symbols] if isinstance(d, str) else [alphabet_size**k for k in range(d + 1)]
        contexts = sum(min(n_symbols, level) for level in levels)
        return counting + 8 * 9 * min(chain.ENTRIES, contexts * (alphabet_size + len(levels)))
    sizes = _sizes(m)
    most = max(sizes) if isinstance(sizes, tuple) else climb.largest_size(alphabet_size)
    fixed = AUTO_WORDS if isinstance(d, str) else alphabet_size**d
    rows = min(n_symbols, MOST_WORDS if words == "any" else fixed)
    factors = 8 * 7 * rows * working_columns(most)
    if search in (climb.best_oom, climb.best_model, climb.refinements):
        states = most if search is climb.refinements else min(most, climb.AUTO_REFINED)
        factors = max(factors, refinement.working_bytes(n_symbols, states))
    return counting + factors + 8 * 6 * alphabet_size * most**2


def _request(
    floor: Any, seed: Any, *, m: Any = "auto", d: Any = "auto", method: Any = "spectral",
    minimizer: Any = "direct", words: Any = "auto", weighting: Any = "auto",
    shrinkage: Any = "auto", smoothing: Any = "auto", rounds: Any = "auto", guide: Any = None,
    init: Any = None, restarts: Any = "auto", max_iter: Any = "auto",
) -> climb.Request:  # fmt: skip
    """Check the arguments that say how to learn."""
    function = method if callable(method) else None
    name = one_of("method", method, METHODS) if function is None else _name(function)
    search = METHODS[name].search if function is None else climb.words_and_sizes
    sizes = None if search is climb.orders else _sizes(m)
    if sizes == "rule" and search is climb.states:
        raise ValueError("m='rule' is for OOMs. Give an HMM a number of states, or 'auto'.")
    if init is not None:
        if name != {HMM: "hmm", TransitionHMM: "te-hmm"}.get(type(init)):
            raise ValueError("init is an HMM for method='hmm', or a TransitionHMM for 'te-hmm'.")
        if sizes not in (None, (init.m,)):
            raise ValueError(f"init has {init.m} states, so m cannot be {m!r}. Leave m out.")
        sizes = (init.m,)
    shortest, lengths = 0 if search is climb.orders else 1, None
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
        _unless_auto(whole_number, "restarts", restarts, 0),
        _unless_auto(whole_number, "max_iter", max_iter, 1),
        init,
        function=function,
    )
    if guide is not None:
        if search is not climb.refinements or not isinstance(guide, Mapping):
            raise ValueError("guide is for method='refined', and holds an OOM fit's settings.")
        own = {key: value for key, value in guide.items() if key not in SHARED}
        guide = _request(floor, seed, **{"d": d, "words": words} | own)
    return climb.Request(search, recipe, sizes, lengths, guide)


def _name(function: Any) -> str:
    """What to call a user's learner in tables and figures. It is never a built-in method's name."""
    name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    return f"own {name.strip('<>')}" if name in (*METHODS, "<lambda>") else name


def _run(
    trials: Trials, request: climb.Request, progress: Progress
) -> Generator[Candidate, None, Fit]:
    candidates = request.search(trials, request)
    with handing_back("fit", trials.so_far), progress_bar(progress, "Candidates") as bar:
        while True:
            with one_blas_thread:
                if (candidate := next(candidates, None)) is None:
                    return trials.finish()
            bar.set_postfix(method=candidate.method, m=candidate.m, refresh=False)
            bar.update()
            yield candidate


def _unless_auto(check: Callable[..., Any], name: str, value: object, *bounds: object) -> Any:
    return None if _is_auto(value) else check(f"{name}, unless 'auto',", value, *bounds)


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
