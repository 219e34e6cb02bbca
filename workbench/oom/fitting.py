"""Learning a model from symbols: `fit`, and `iterate`, which shows its candidates."""

import warnings
from collections.abc import Callable, Generator, Hashable, Iterable, Mapping
from typing import Any

from workbench._common.generators import drain
from workbench._common.interrupts import handing_back
from workbench._common.progress import Progress, progress_bar
from workbench._common.threads import one_blas_thread
from workbench.oom.arguments import checked_data, checked_request
from workbench.oom.hmm import HMM, TransitionHMM
from workbench.oom.methods import learner_for
from workbench.oom.results import Candidate, Fit
from workbench.oom.selection.attempts import Trials
from workbench.oom.selection.climb import Request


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
    sparse: bool | str = "auto",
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
    sparse : bool or "auto"
        Whether a refinement ends almost without smoothing, which suits a source with many zeros.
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
    sparse: bool | str = "auto",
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
    weighting, shrinkage, smoothing, rounds, guide, sparse, init, restarts, max_iter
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
    request = checked_request(
        floor, seed, m=m, d=d, method=method, minimizer=minimizer, words=words,
        weighting=weighting, shrinkage=shrinkage, smoothing=smoothing, rounds=rounds, guide=guide,
        sparse=sparse, init=init, restarts=restarts, max_iter=max_iter,
    )  # fmt: skip
    coded = checked_data(data, alphabet, bool(ends), request)
    declared = None if alphabet is None and init is None else coded.alphabet
    shared = {"seed": request.recipe.seed, "alphabet": declared, "ends": coded.ends}
    trials = Trials(coded, {name: value for name, value in shared.items() if value}, learner_for)
    return _run(trials, request, progress)


def _run(trials: Trials, request: Request, progress: Progress) -> Generator[Candidate, None, Fit]:
    candidates = request.search(trials, request)
    with handing_back("fit", trials.so_far), progress_bar(progress, "Candidates") as bar:
        while True:
            with one_blas_thread:
                if (candidate := next(candidates, None)) is None:
                    return trials.finish()
            bar.set_postfix(method=candidate.method, m=candidate.m, refresh=False)
            bar.update()
            yield candidate
