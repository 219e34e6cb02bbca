"""Learning a model from symbols: `fit`, and `iterate`, which shows its candidates."""

from collections.abc import Generator, Hashable, Iterable
from typing import Any, Literal

from workbench._common import limits
from workbench._common.checks import one_of, whole_number
from workbench._common.generators import drain
from workbench._common.progress import Progress, progress_bar
from workbench._common.threads import one_blas_thread
from workbench.oom.counts.svd import working_columns
from workbench.oom.learners import chain, refinement
from workbench.oom.learners.error_control import MINIMIZERS
from workbench.oom.methods import METHODS
from workbench.oom.model import as_floor
from workbench.oom.results import Candidate, Fit
from workbench.oom.scoring.holdout import check_learnable
from workbench.oom.selection.climb import AUTO_REFINED, AUTO_WORDS, Request, explore, largest_size
from workbench.oom.selection.trials import HMMS, MOST_WORDS, Trials
from workbench.oom.symbols import encode

_LONGEST_WORD = 64
_OPERATOR_ENTRIES = 100_000_000


def fit(
    data: Any,
    *,
    m: int | Iterable[int] | str = "auto",
    d: int | str = "auto",
    method: str = "auto",
    minimizer: str = "direct",
    words: str = "auto",
    floor: float | str = "auto",
    alphabet: Iterable[Hashable] | None = None,
    ends: bool = False,
    seed: int = 0,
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
    d : int or "auto"
        The length of the past and future words, or a Markov chain's order. An HMM ignores it.
    method : {"auto", "ec", "robust", "es", "spectral", "refined", "hmm", "te-hmm", "markov"}
        The first six give an `OOM`: the best one found, or that of error controlling,
        Kretzschmar's robust algorithm, efficiency sharpening, the weighted spectral estimator,
        or EM started from the spectral estimator's states.
        The others give an `HMM` or `TransitionHMM` by Baum-Welch, and a smoothed `MarkovChain`.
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
    progress : bool or "auto"
        Whether to show a progress bar; ``"auto"`` shows it after two seconds.

    Returns
    -------
    Fit
        With ``model``, ``settings`` as chosen, and the table of ``candidates``.

    Examples
    --------
    >>> fit("abc" * 100).settings["m"]
    3
    """
    steps = iterate(
        data, m=m, d=d, method=method, minimizer=minimizer, words=words, floor=floor,
        alphabet=alphabet, ends=ends, seed=seed, progress=progress,
    )  # fmt: skip
    return drain(steps)


def iterate(
    data: Any,
    *,
    m: int | Iterable[int] | str = "auto",
    d: int | str = "auto",
    method: str = "auto",
    minimizer: str = "direct",
    words: str = "auto",
    floor: float | str = "auto",
    alphabet: Iterable[Hashable] | None = None,
    ends: bool = False,
    seed: int = 0,
    progress: Progress = False,
) -> Generator[Candidate, None, Fit]:
    """Yield each `Candidate` as it is scored, and return the `Fit`. The arguments are `fit`'s."""
    one_of("method", method, METHODS)
    shortest = 0 if method == "markov" else 1
    request = Request(
        method,
        _sizes(m),
        None if _is_auto(d) else whole_number("d, unless 'auto',", d, shortest, _LONGEST_WORD),
        None if one_of("words", words, ("auto", "fixed", "any")) == "auto" else words,
        one_of("minimizer", minimizer, MINIMIZERS),
    )
    if request.m == "rule" and method in HMMS:
        raise ValueError("m='rule' is for OOMs. Give an HMM a number of states, or 'auto'.")
    fixed_floor = None if _is_auto(floor) else as_floor(floor)
    coded = encode(data, alphabet, ends=bool(ends))
    check_learnable(coded)
    largest = max(request.m) if isinstance(request.m, tuple) and method != "markov" else 1
    if coded.size * largest**2 > _OPERATOR_ENTRIES:
        raise ValueError(
            f"With {coded.size:,} symbols and m = {largest} the operators alone would take "
            f"{8 * coded.size * largest**2 / 1e9:.1f} GB. Use a smaller m, or merge rare symbols."
        )
    return _run(Trials(coded, fixed_floor, whole_number("seed", seed, 0)), request, progress)


def working_bytes(
    n_symbols: int,
    alphabet_size: int,
    m: int | Iterable[int] | str = "auto",
    d: int | str = "auto",
    method: str = "auto",
    words: str = "auto",
) -> int:
    """A generous estimate of a fit's peak memory, for any settings that `fit` takes."""
    counting = 150 * n_symbols
    if method == "markov":
        levels = [n_symbols] if isinstance(d, str) else [alphabet_size**k for k in range(d + 1)]
        contexts = sum(min(n_symbols, level) for level in levels)
        return counting + 8 * 9 * min(chain.ENTRIES, contexts * (alphabet_size + len(levels)))
    sizes = _sizes(m)
    most = max(sizes) if isinstance(sizes, tuple) else largest_size(alphabet_size)
    fixed = AUTO_WORDS if isinstance(d, str) else alphabet_size**d
    rows = min(n_symbols, MOST_WORDS if words == "any" else fixed)
    factors = 8 * 7 * rows * working_columns(most)
    if method in ("auto", "refined"):
        states = most if method == "refined" else min(most, AUTO_REFINED)
        factors = max(factors, refinement.working_bytes(n_symbols, states))
    return counting + factors + 8 * 6 * alphabet_size * most**2


def _run(trials: Trials, request: Request, progress: Progress) -> Generator[Candidate, None, Fit]:
    candidates = explore(trials, request)
    with progress_bar(progress, "Candidates") as bar:
        while True:
            with one_blas_thread:
                if (candidate := next(candidates, None)) is None:
                    return trials.finish()
            bar.set_postfix(method=candidate.method, m=candidate.m, refresh=False)
            bar.update()
            yield candidate


def _is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def _sizes(m: Any) -> tuple[int, ...] | Literal["rule"] | None:
    if isinstance(m, str):
        if m not in ("auto", "rule"):
            raise ValueError(f"m must be a number, a list of them, 'auto' or 'rule', not {m!r}.")
        return "rule" if m == "rule" else None
    sizes = list(m) if isinstance(m, Iterable) else [m]
    if not sizes:
        raise ValueError("m lists no sizes. Give at least one, or 'auto'.")
    return tuple(whole_number("m", size, 1, limits.OOM_DIMENSION) for size in sizes)
