"""Learn an LDS from data."""

import time
from collections.abc import Generator, Iterable, Mapping
from functools import partial
from typing import Any, Literal

from workbench._common.cancelling import at_checkpoints
from workbench._common.generators import drain
from workbench._common.interrupts import handing_back
from workbench._common.limits import MEGABYTE
from workbench._common.progress import Progress, progress_bar
from workbench._common.threads import one_blas_thread
from workbench.lds.em.options import Options, checked
from workbench.lds.em.records import Fit, Iteration
from workbench.lds.em.stepper import Stepper
from workbench.lds.estep.choice import LAG_BYTES, bytes_per_lag
from workbench.lds.estep.own import EStep
from workbench.lds.inference.kalman import SEGMENT_BYTES
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet, as_series
from workbench.lds.selection.strategy import decide
from workbench.lds.selection.training import Trainer
from workbench.lds.start.order import ORDERS
from workbench.lds.start.preparation import prepare
from workbench.lds.start.subspace import window
from workbench.lds.units import COPIED_CELLS, check_shape


def fit(
    y: Any,
    *,
    inputs: Any = None,
    structure: Literal["auto", "free", "structural"] = "auto",
    period: float | Iterable[float] | Literal["auto"] | None = "auto",
    additions: Mapping[str, Any] | Iterable[Any] | Literal["auto"] = "auto",
    n_x: int | Iterable[int] | Literal["auto"] = "auto",
    method: str | EStep = "auto",
    k_lim: int | Literal["auto"] = "auto",
    init: str | LDS = "subspace",
    learn: str | Iterable[str] = "all",
    diagonal: str | Iterable[str] = "auto",
    accelerate: bool | Literal["auto"] = "auto",
    max_iter: int = 500,
    tol: float = 1e-7,
    seed: int = 0,
    progress: Progress = "auto",
) -> Fit:
    """Learn a linear dynamical system: choose a model by its forecasts, and fit it.

    Parameters
    ----------
    y : array, nested list, Series or DataFrame, or a list of arrays or DataFrames
        One series of shape (T,) or (T, N_y), or several. NaN is a missing value. A memory map is
        read in chunks.
    inputs : array or DataFrame, a list of them, or a list of column names, optional
        Known inputs u that drive the system, a row for each row of ``y``, with none missing.
        Names pick columns of ``y`` itself. The model then has B and D.
    structure : {"auto", "free", "structural"}
        A free model learns every matrix, by EM. A structural one is a level, perhaps with a slope
        and a season, and learns a few variances. "auto" tries both, with seasons and other
        additions, and compares their forecasts of held-out rows. It means "free", with no
        additions, if you set ``n_x``, ``method``, ``k_lim``, ``init``, ``learn`` or ``diagonal``.
    period : number, list of numbers, "auto" or None
        The rows in each season to try, such as 12 for months, or (7, 365.25) for days. "auto"
        takes them from the dates in the index, and from the data. None tries no season.
    additions : dict, its pairs, or "auto"
        What is put around the free or structural core. With a dict, nothing is chosen. Its keys:
        "adaptation" makes the seasons follow the clock, and is the share of them that each cycle
        renews; "delay" lists each input's dead time in rows; "slow_modes" is "free", "stable" or
        "unstable"; "derive" leaves out columns that are sums of others; "widen" allows for errors
        that grow; "screen" sets aside outages, rare spikes and a lone step; and with "stride", a
        structural core aims so many rows ahead.
    n_x : int, list of int, or "auto"
        The dimension of the state. "auto" chooses it by BIC, from 1 to 40; a list, among its own.
    method : {"auto", "em", "steady-state", "asos"} or function
        The E-step. "auto" takes ASOS (Martens, 2010) where it can serve, and else an exact one.
        Your own is ``e_step(model, y)``, which returns the `Statistics` of one series. If there
        are inputs, it also gets ``inputs=``.
    k_lim : int or "auto"
        The longest lag that ASOS uses. "auto" follows ρ(H) as it changes.
    init : {"subspace", "random"} or LDS
        The start. An LDS also fixes ``n_x``. One that was fitted keeps its structure.
    learn : "all" or tuple of str
        Which of "A", "B", "C", "D", "Q", "R", "mean0", "cov0" and "offset" to learn. The rest keep
        the start's values. Unless ``init`` is an LDS, a B or D that is left out is zero. A learned
        "cov0" is widened to suit any stretch of the process. It stays as textbook EM leaves it
        only if ``init`` is a model of your own, and you also name a method or what to learn.
    diagonal : tuple of str, or "auto"
        Which of "Q", "R" and "cov0" to keep diagonal. "auto" tries R both ways where the model is
        chosen, or the rows are few for the columns. With ``method``, ``init`` or ``learn`` set,
        it keeps none diagonal.
    accelerate : bool or "auto"
        Safeguarded SQUAREM. "auto" turns it on unless a method is named.
    max_iter : int
        The most iterations. 0 gives the start itself.
    tol : float
        Stop once the log-likelihood gains less than this, in nats a row. 0 runs to ``max_iter``.
    seed : int
        For the random start.
    progress : bool or "auto"
        Show a progress bar; "auto" shows it after two seconds.

    Returns
    -------
    Fit
        ``candidates`` is what was tried, and ``fit(y, **result.settings)`` repeats the winner.

    Raises
    ------
    KeyboardInterrupt
        On Ctrl-C. Its attribute ``fit`` is the best fit so far, or None if there is no start yet.

    Examples
    --------
    >>> from workbench import lds
    >>> y = lds.oscillators(2, 1).sample(2000)
    >>> result = lds.fit(y)
    >>> result.model.n_x, result.converged
    (2, True)
    """
    arguments = locals()
    with one_blas_thread:
        return drain(iterate(**arguments))


def iterate(
    y: Any,
    *,
    inputs: Any = None,
    structure: Literal["auto", "free", "structural"] = "auto",
    period: float | Iterable[float] | Literal["auto"] | None = "auto",
    additions: Mapping[str, Any] | Iterable[Any] | Literal["auto"] = "auto",
    n_x: int | Iterable[int] | Literal["auto"] = "auto",
    method: str | EStep = "auto",
    k_lim: int | Literal["auto"] = "auto",
    init: str | LDS = "subspace",
    learn: str | Iterable[str] = "all",
    diagonal: str | Iterable[str] = "auto",
    accelerate: bool | Literal["auto"] = "auto",
    max_iter: int = 500,
    tol: float = 1e-7,
    seed: int = 0,
    progress: Progress = False,
) -> Generator[Iteration, None, Fit]:
    """`fit`, an iteration at a time.

    Parameters
    ----------
    y, inputs, structure, period, additions, n_x, method, k_lim, init, learn, diagonal, accelerate
        As for `fit`. The model is chosen before the first iteration.
    max_iter, tol, seed, progress
        As for `fit`, but with no progress bar by default.

    Yields
    ------
    Iteration
        The start, as iteration 0, and then each iteration. The generator returns the `Fit`.
    """
    options = checked(**locals())
    if (
        inputs is None
        and not (isinstance(learn, str) and learn == "all")
        and options.learn & {"B", "D"}
    ):
        raise ValueError("learn names B or D, but there are no inputs. Give inputs=, or drop them.")
    # The E-steps of the steady state cannot pass a gap.
    stepwise = options.method in ("asos", "steady-state")
    check_shape(series := as_series(y, inputs, stepwise=stepwise))
    if max(map(len, series.arrays)) < 3:
        raise ValueError("There are too few rows to learn from. Give a series of 3 rows or more.")
    return _run(series if stepwise else series.regular(), options, progress)


def _run(y: SeriesSet, options: Options, progress: Progress) -> Generator[Iteration, None, Fit]:
    trainer: Trainer | None = None
    with (
        handing_back("fit", lambda: trainer and trainer.fit()),
        progress_bar(progress, "Fitting an LDS", options.max_iter) as bar,
    ):
        began, redraw = time.perf_counter(), partial(bar.update, 0)
        with at_checkpoints(redraw):
            trainer = Trainer(y, decide(y, options), began)
        while not trainer.loop.stop_reason:
            with at_checkpoints(redraw):
                record = trainer.iterate()
            bar.update(min(record.iteration, 1))
            yield record
        return trainer.fit()


def with_defaults(**arguments: Any) -> Options:
    """The checked options of a fit that is given only these arguments."""
    return checked(**(fit.__kwdefaults__ or {}) | arguments)


def stepper(y: Any, inputs: Any = None, **arguments: Any) -> Stepper:
    """A bare stepper at the start that `fit` would take with these arguments. It never stops."""
    return prepare(as_series(y, inputs, stepwise=True), with_defaults(**arguments))[0]


def working_bytes(
    rows: int, n_y: int, n_x: int | str, k_lim: int | str = "auto", n_u: int = 0
) -> int:
    """A generous estimate of the memory that a fit needs, beyond the data themselves."""
    more = n_u and n_u + 1
    n, n_y = (ORDERS[-1] if isinstance(n_x, str) else n_x) + more, n_y + more
    per_lag = bytes_per_lag(n_y, n)
    lags = min(LAG_BYTES, per_lag * rows // 2) if isinstance(k_lim, str) else per_lag * k_lim
    copy = 8 * min(rows * n_y, COPIED_CELLS)
    smoother = min(2 * SEGMENT_BYTES, 8 * rows * (n + n_y) ** 2)
    subspace = 8 * 24 * (window(n, n_y, rows, rows) * n_y) ** 2
    return copy + max(lags, smoother, subspace) + 8 * 200 * n * n + 40 * MEGABYTE
