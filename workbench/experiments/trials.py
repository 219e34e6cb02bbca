"""One learner under one set of settings, with everything measured: the cells of a `sweep`.

These are what the Explore lab runs. Fix the source with ``functools.partial``, and sweep the rest.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from workbench import lds, oom
from workbench._common.arrays import Floats, Ints
from workbench._common.cancelling import checkpoint
from workbench._common.checks import whole_number
from workbench._common.clock import compute_time
from workbench.experiments.samples import (
    is_generator,
    mirrored,
    series_samples,
    series_stream,
    symbol_samples,
)
from workbench.lds.fitting import stepper
from workbench.lds.race.tradeoffs import error_against_k_lim
from workbench.oom.scoring.tracking import predictive_accuracy
from workbench.oom.sources import SwitchingHMM

_BLOCK = 25
_RECOVERED = 0.75
_ROWS_BETWEEN_CHECKS = 500
# The empty rows between two series of a stream, over which the learner's filter lets go.
_PAUSE = 100


def oom_trial(
    source: Any, *, m: int, d: int, length: int = 5_000, method: str = "ec", seed: int = 0
) -> dict[str, float]:
    """Fit a model of symbols with `oom.fit`, and score it on symbols that it has not seen.

    Parameters
    ----------
    source : generator or data
        A generator gives fresh samples. From data, the seed picks the stretch to hold out: a
        fifth, or at most 5,000 symbols.
    m, d, method
        As for `oom.fit`.
    length : int
        How many symbols to learn from.
    seed : int
        For the samples and the fit.

    Returns
    -------
    dict
        ``accuracy`` (held-out description accuracy), ``kappa`` (κ₁, for EC only) and ``seconds``.

    Examples
    --------
    >>> from functools import partial
    >>> from workbench import experiments, oom
    >>> trial = partial(experiments.oom_trial, "abc" * 100, length=200, d=1)
    >>> experiments.sweep(trial, {"m": [1, 3]})["accuracy"].round().abs().tolist()
    [0.0, 1.0]
    """
    train, test, alphabet = symbol_samples(source, length, seed)
    _load_kernels(method)
    began, kappas = compute_time(), []
    search = oom.iterate(train, m=m, d=d, method=method, alphabet=alphabet, seed=seed)
    try:
        while True:
            checkpoint()
            kappas += list(next(search).kappas)
    except StopIteration as end:
        model, seconds = end.value.model, compute_time() - began
    kappa = kappas[-1] if kappas and method == "ec" else math.nan
    return {"accuracy": model.description_accuracy(test), "kappa": kappa, "seconds": seconds}


@cache
def _load_kernels(method: Any) -> None:
    """Compiled code loads on its first use, which must not be on the clock."""
    symbols = oom.probability_clock().sample(200)
    oom.fit(symbols, m=2, d=2, method=method, progress=False)


def online_ec_trial(
    source: Any,
    *,
    m: int,
    d: int,
    forgetting: float = 1.0,
    gamma: float = 12.0,
    length: int = 5_000,
    period: int = 1_000,
    seed: int = 0,
) -> dict[str, float]:
    """Run `oom.OnlineEC` along a stream, and score each 25 symbols before it learns from them.

    Parameters
    ----------
    source : generator or data
        As for `oom_trial`.
    m, d, forgetting, gamma
        As for `oom.OnlineEC`.
    length : int
        How many symbols the stream has.
    period : int
        If the source is `oom.switching_hmm`, its two regimes take turns, each for so many symbols.
    seed : int
        For the stream and the learner's start.

    Returns
    -------
    dict
        ``accuracy`` is the predictive description accuracy after the stream's first fifth.
        ``recovery`` counts the symbols after a switch until it is back at three quarters of the
        true model's; it is ``period`` if that never happens, and NaN without a switch.
        ``cbc_runs`` counts the times that CbC ran.
    """
    length, period = whole_number("length", length, 100), whole_number("period", period, _BLOCK)
    turns = []
    if isinstance(source, SwitchingHMM):
        count = -(-length // period)
        regimes = [(source.before, source.after)[turn % 2] for turn in range(count)]
        turns = [each.sample(period, seed=seed * count + i) for i, each in enumerate(regimes)]
        stream, alphabet = [symbol for turn in turns for symbol in turn][:length], source.alphabet
    else:
        parts, _, alphabet = symbol_samples(source, length, seed)
        stream = [symbol for part in parts for symbol in (*part, None)][:-1]
    learner = oom.OnlineEC(alphabet, m=m, d=d, forgetting=forgetting, gamma=gamma, seed=seed)
    starts = np.arange(0, len(stream), _BLOCK)
    scores, runs = np.full(len(starts), np.nan), 0
    for i, t in enumerate(starts.tolist()):
        checkpoint()
        block = stream[t : t + _BLOCK]
        if any(symbol is not None for symbol in block):
            scores[i] = predictive_accuracy(learner.model, [stream], t, _BLOCK)
        runs += int(learner.extend(block).reconditioned.sum())
    recoveries = []
    for turn in range(1, len(turns)):
        goal = _RECOVERED * regimes[turn].description_accuracy(turns[turn])
        since = starts - turn * period
        back = since[(since >= 0) & (since < period) & (scores >= goal)]
        # A turn that the stream's end cuts short tells nothing, unless the learner is back by then.
        if len(back) or (turn + 1) * period <= length:
            recoveries.append(back[0] if len(back) else period)
    return {
        "accuracy": float(np.nanmean(scores[len(scores) // 5 :])),
        "recovery": float(np.mean(recoveries)) if recoveries else math.nan,
        "cbc_runs": runs,
    }


def em_trial(
    source: Any,
    *,
    n_x: int,
    k_lim: int = 30,
    T: int = 5_000,
    method: str = "asos",
    radius: float | None = None,
    iterations: int = 20,
    seed: int = 0,
) -> dict[str, float]:
    """Run EM from a subspace start, and score the model on rows that it has not seen.

    Parameters
    ----------
    source : LDS, data or function
        An LDS gives fresh samples, and data are cut as for `oom_trial`. A function takes
        ``radius=`` and gives an LDS, as ``partial(lds.oscillators, 6, 2)`` does.
    n_x, k_lim, method
        As for `lds.fit`. Only ASOS uses ``k_lim``.
    T : int
        How many rows to learn from.
    radius : float, optional
        Passed to ``source``, which must then be a function.
    iterations : int
        How many iterations of EM to run.
    seed : int
        For the samples.

    Returns
    -------
    dict
        ``likelihood`` is the log-likelihood of the held-out rows, given those before them, in nats
        a row. ``seconds`` is the time of an iteration, with its share of ASOS's one pass over the
        data. For ASOS, ``asos_error`` is the relative error of its statistics against exact EM's at
        the start, and ``speedup`` says how many times faster than SS-EM it is. For another method
        these two are NaN.
    """
    train, test, before = series_samples(_system(source, radius), T, seed)
    iterations = whole_number("iterations", iterations, 1)
    start = lds.fit(train, n_x=n_x, structure="free", max_iter=0, progress=False).model
    lag = {"k_lim": k_lim} if method == "asos" else {}
    model, seconds = _timed(train, start, iterations, method=method, **lag)
    error = speedup = math.nan
    if lag:
        errors = error_against_k_lim(train, start, [k_lim])["error"]
        error = float(errors.iloc[0]) if len(errors) else math.nan
        speedup = _timed(train, start, min(iterations, 5), method="steady-state")[1] / seconds
    pairs = zip(test, before, strict=True)
    total = sum(model.log_likelihood(y, given=past if len(past) else None) for y, past in pairs)
    likelihood = total / sum(map(len, test))
    return {"likelihood": likelihood, "asos_error": error, "seconds": seconds, "speedup": speedup}


def online_lds_trial(
    source: Any,
    *,
    n_x: int,
    k_lim: int = 30,
    forgetting: float = 1.0,
    T: int = 5_000,
    radius: float | None = None,
    period: int | None = None,
    seed: int = 0,
) -> dict[str, float]:
    """Run `lds.OnlineLDS` along a stream, and score each row before it learns from it.

    Parameters
    ----------
    source : LDS, data or function
        As for `em_trial`. Data are read in their own order, from a row that the seed picks.
    n_x, k_lim, forgetting
        As for `lds.OnlineLDS`.
    T : int
        How many rows the stream has.
    radius : float, optional
        As for `em_trial`.
    period : int, optional
        Makes the system switch after each ``period`` rows. At a switch A changes its sign, which
        changes the rhythms but not the variances.
    seed : int
        For the stream and the learner's start.

    Returns
    -------
    dict
        ``likelihood`` is the mean log-density of the learner's predictions, in nats a row, after
        the stream's first fifth. ``loss`` says how far that is below the true system's Kalman
        filter, which is told of each switch; it is NaN for data. ``seconds`` is the time of a row.

    Examples
    --------
    >>> from workbench import lds
    >>> few, enough = (online_lds_trial(lds.oscillators(2, 1), n_x=n, T=2_000) for n in (1, 2))
    >>> few["loss"] > 0.1 > enough["loss"]
    True
    """
    T = whole_number("T", T, 10)
    y, scored, true = _stream(_system(source, radius), T, period, seed)
    _load_online_lds()
    learner = lds.OnlineLDS(y.shape[1], n_x=n_x, k_lim=k_lim, forgetting=forgetting, seed=seed)
    began, surprises = compute_time(), []
    for start in range(0, len(y), _ROWS_BETWEEN_CHECKS):
        checkpoint()
        surprises.append(learner.extend(y[start : start + _ROWS_BETWEEN_CHECKS]).surprise)
    seconds = (compute_time() - began) / len(y)
    learned = np.concatenate(surprises)[scored]
    surprise, best = (float(each[T // 5 :].mean()) for each in (learned, true))
    return {"loss": surprise - best, "likelihood": -surprise, "seconds": seconds}


def _stream(source: Any, T: int, period: int | None, seed: int) -> tuple[Floats, Ints, Floats]:
    """The rows, the places of the T that are no pause, and the true filter's surprise at each."""
    if not is_generator(source):
        if period is not None:
            raise ValueError("Only a system can switch. With data, leave period= out.")
        pieces = series_stream(source, T, seed)
        places = np.arange(T) + _PAUSE * np.repeat(range(len(pieces)), list(map(len, pieces)))
        y = np.full((places[-1] + 1, pieces[0].shape[1]), np.nan)
        y[places] = np.concatenate(pieces)
        return y, places, np.full(T, np.nan)
    period = T if period is None else whole_number("period", period, 1)
    systems, starts, rows, surprises = (source, mirrored(source)), range(0, T, period), [], []
    for turn, start in enumerate(starts):
        system = systems[turn % 2]
        rows.append(system.sample(min(period, T - start), seed=seed * len(starts) + turn))
        surprises.append(_surprises(system, rows[-1]))
    return np.concatenate(rows), np.arange(T), np.concatenate(surprises)


def _surprises(system: lds.LDS, y: Floats) -> Floats:
    tracker = system.tracker()
    return np.array([tracker.update(row).surprise for row in y])


@cache
def _load_online_lds() -> None:
    lds.OnlineLDS(1, n_x=2, k_lim=5).extend(lds.oscillators(2, 1).sample(100))


def _system(source: Any, radius: float | None) -> Any:
    if callable(source):
        return source() if radius is None else source(radius=radius)
    if radius is not None:
        raise ValueError(
            "To set the radius, give a function as the source, such as "
            "partial(lds.oscillators, 6, 2)."
        )
    return source


def _timed(y: Any, start: lds.LDS, iterations: int, **method: Any) -> tuple[lds.LDS, float]:
    """The model after so many iterations, and the mean time of one."""
    _load_e_step(method["method"])
    em = stepper(y, init=start, accelerate=False, **method)
    began = compute_time()
    for _ in range(iterations):
        checkpoint()
        em.step()
    return em.model, (compute_time() - began) / iterations


@cache
def _load_e_step(method: Any) -> None:
    y = lds.oscillators(2, 1).sample(500)
    lds.fit(y, n_x=2, structure="free", method=method, max_iter=1, progress=False)
