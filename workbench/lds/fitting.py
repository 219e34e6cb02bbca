"""Learn an LDS from data."""

import time
from collections.abc import Generator, Iterable
from typing import Any, Literal

from workbench._common.generators import drain
from workbench._common.limits import MEGABYTE
from workbench._common.progress import Progress, progress_bar
from workbench._common.threads import one_blas_thread
from workbench.lds.em.loop import Loop
from workbench.lds.em.options import Options, checked
from workbench.lds.em.records import Fit, Iteration
from workbench.lds.em.stepper import Stepper
from workbench.lds.estep.expectation import LAG_BYTES, bytes_per_lag
from workbench.lds.inference.kalman import SEGMENT_BYTES
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet, as_series
from workbench.lds.start.preparation import ORDERS, prepare
from workbench.lds.start.subspace import window
from workbench.lds.units import COPIED_CELLS


def fit(
    y: Any,
    *,
    n_x: int | Literal["auto"] = "auto",
    method: str = "auto",
    k_lim: int | Literal["auto"] = "auto",
    init: str | LDS = "subspace",
    learn: str | Iterable[str] = "all",
    diagonal: str | Iterable[str] = (),
    accelerate: bool | Literal["auto"] = "auto",
    max_iter: int = 500,
    tol: float = 1e-7,
    seed: int = 0,
    progress: Progress = "auto",
) -> Fit:
    """Learn a linear dynamical system by EM.

    Parameters
    ----------
    y : array, nested list, Series or DataFrame, or a list of arrays or DataFrames
        One series of shape (T,) or (T, N_y), or several. NaN is a missing value. A memory map is
        read in chunks.
    n_x : int or "auto"
        The dimension of the state. "auto" chooses it by BIC, from 1 to 40.
    method : {"auto", "em", "steady-state", "asos"}
        The E-step. "auto" takes ASOS (Martens, 2010) where it can serve, and else an exact one.
    k_lim : int or "auto"
        The longest lag that ASOS uses. "auto" follows ρ(H) as it changes.
    init : {"subspace", "random"} or LDS
        The start. An LDS also fixes ``n_x``.
    learn : "all" or tuple of str
        Which of "A", "C", "Q", "R", "mean0", "cov0" and "offset" to learn. The rest keep the
        start's values. A learned offset is the column means.
    diagonal : tuple of str
        Which of "Q", "R" and "cov0" to keep diagonal.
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

    Raises
    ------
    KeyboardInterrupt
        On Ctrl-C. Its attribute ``fit`` is the best fit so far, or None if there is no start yet.
    """
    steps = iterate(
        y,
        n_x=n_x,
        method=method,
        k_lim=k_lim,
        init=init,
        learn=learn,
        diagonal=diagonal,
        accelerate=accelerate,
        max_iter=max_iter,
        tol=tol,
        seed=seed,
        progress=progress,
    )
    try:
        with one_blas_thread:
            return drain(steps)
    except KeyboardInterrupt as interrupt:
        # It may have struck between two steps, outside the generator that holds the fit.
        if not hasattr(interrupt, "fit"):
            steps.throw(interrupt)
        raise


def iterate(
    y: Any,
    *,
    n_x: int | Literal["auto"] = "auto",
    method: str = "auto",
    k_lim: int | Literal["auto"] = "auto",
    init: str | LDS = "subspace",
    learn: str | Iterable[str] = "all",
    diagonal: str | Iterable[str] = (),
    accelerate: bool | Literal["auto"] = "auto",
    max_iter: int = 500,
    tol: float = 1e-7,
    seed: int = 0,
    progress: Progress = False,
) -> Generator[Iteration, None, Fit]:
    """`fit`, an iteration at a time.

    Yields
    ------
    Iteration
        The start, as iteration 0, and then each iteration. The generator returns the `Fit`.
    """
    options = checked(
        n_x=n_x,
        method=method,
        k_lim=k_lim,
        init=init,
        learn=learn,
        diagonal=diagonal,
        accelerate=accelerate,
        max_iter=max_iter,
        tol=tol,
        seed=seed,
    )
    return _run(as_series(y), options, progress)


def _run(y: SeriesSet, options: Options, progress: Progress) -> Generator[Iteration, None, Fit]:
    loop = None
    try:
        with progress_bar(progress, "Fitting an LDS", options.max_iter) as bar:
            began = time.perf_counter()
            start = prepare(y, options, lambda: bar.update(0))
            loop = Loop(start, options, time.perf_counter() - began)
            return (yield from loop.run(bar.update))
    except KeyboardInterrupt as interrupt:
        vars(interrupt)["fit"] = loop.so_far() if loop else None
        if loop:
            interrupt.add_note("The best fit so far is this exception's .fit: sys.last_value.fit")
        raise


def stepper(y: Any, **arguments: Any) -> Stepper:
    """A bare stepper at the start that `fit` would take with these arguments. It never stops."""
    return prepare(y, checked(**arguments)).stepper


def working_bytes(rows: int, n_y: int, n_x: int | str, k_lim: int | str = "auto") -> int:
    """A generous estimate of the memory that a fit needs, beyond the data themselves."""
    n = ORDERS[-1] if isinstance(n_x, str) else n_x
    per_lag = bytes_per_lag(n_y, n)
    lags = min(LAG_BYTES, per_lag * rows // 2) if isinstance(k_lim, str) else per_lag * k_lim
    copy = 8 * min(rows * n_y, COPIED_CELLS)
    smoother = min(2 * SEGMENT_BYTES, 8 * rows * (n + n_y) ** 2)
    subspace = 8 * 24 * (window(n, n_y, rows, rows) * n_y) ** 2
    return copy + max(lags, smoother, subspace) + 8 * 200 * n * n + 40 * MEGABYTE
