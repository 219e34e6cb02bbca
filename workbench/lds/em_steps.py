"""The two halves of an EM iteration, to call by hand."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from workbench._common.arrays import for_kernel
from workbench._common.generators import drain
from workbench.lds.em.mstep import Indefinite, maximise
from workbench.lds.estep.statistics import Statistics
from workbench.lds.estep.steady import Breakdown
from workbench.lds.fitting import stepper, with_defaults
from workbench.lds.model import LDS
from workbench.lds.parameters import Parameters, without_constant
from workbench.lds.units import moves_origin


def e_step(
    model: LDS,
    y: Any,
    *,
    inputs: Any = None,
    method: str = "em",
    k_lim: int | Literal["auto"] = "auto",
) -> Statistics:
    """The E-step: the expected products of states and observations, given the model.

    Parameters
    ----------
    model : LDS
    y, inputs
        As for `fit`.
    method : {"em", "steady-state", "asos", "auto"}
        The first two are exact. ASOS nears them as ``k_lim`` grows.
    k_lim : int or "auto"
        The longest lag that ASOS uses.

    Returns
    -------
    Statistics
        In the data's units.

    Examples
    --------
    >>> from workbench import lds
    >>> y = lds.oscillators(2, 1).sample(500)
    >>> model = lds.random_system(2, 1)
    >>> better = lds.m_step(lds.e_step(model, y))
    >>> better.log_likelihood(y) > model.log_likelihood(y)
    True
    """
    if not isinstance(model, LDS):
        raise ValueError(f"e_step takes an LDS and then the series, not {type(model).__name__}.")
    em = stepper(y, inputs, init=model, learn="offset", method=method, k_lim=k_lim)
    data = em.units.data
    try:
        stats = drain(em.expectation.sweep(em.parameters))
    except Breakdown as error:
        raise ValueError(f"{method!r} cannot serve this model: {error}. Use 'em'.") from None
    M = np.diag(np.r_[em.units.scale_of_states(model.n_x), data.input_scale, 1.0])
    return replace(
        stats._mapped(M, data.scale, 0.0),
        log_likelihood=stats.log_likelihood + data.log_jacobian,
        centre=data.offset,
        names=data.source.names,
    )


def m_step(
    statistics: Statistics,
    *,
    model: LDS | None = None,
    learn: str | Iterable[str] = "all",
    diagonal: str | Iterable[str] = (),
) -> LDS:
    """The M-step: the model that best explains the statistics, by two linear regressions.

    Parameters
    ----------
    statistics : Statistics
        From `e_step` or `Statistics.from_states`.
    model : LDS, optional
        Gives the values of whatever is not learned.
    learn, diagonal
        As for `fit`.

    Returns
    -------
    LDS
    """
    if not isinstance(statistics, Statistics):
        raise ValueError(f"m_step takes lds.Statistics, not {type(statistics).__name__}.")
    options = with_defaults(learn=learn, diagonal=diagonal)
    (m, size), n = statistics.yr.shape, len(statistics.first)
    if model is None:
        if not (isinstance(learn, str) and learn == "all"):
            raise ValueError("What is not learned keeps its value, so m_step needs model= too.")
        B = np.zeros((n, size - n - 1))
        model = LDS(np.zeros((n, n)), np.zeros((m, n)), np.eye(n), np.eye(m), B=B)
    if (sizes := (model.n_x, model.n_y, model.n_u)) != (n, m, size - n - 1):
        raise ValueError(f"The model has N_x, N_y, N_u = {sizes}, and the statistics do not.")
    p = model._parameters
    p = p._replace(B=np.c_[p.B, np.zeros(n)], D=np.c_[p.D, model.offset - statistics.centre])
    names = options.learn | ({"drift"} if moves_origin(options.learn, model.n_u) else set())
    try:
        old, limits = Parameters(*map(for_kernel, p)), {"diagonal": options.diagonal}
        p, _ = maximise(statistics, old, learn=names, floor=0.0, constant=True, **limits)
    except Indefinite as error:
        raise ValueError(f"{error} Check the E-step, or give ASOS a larger k_lim.") from None
    p, shift, _ = without_constant(p)
    offset = statistics.centre + shift if "offset" in names else model.offset
    columns, inputs = statistics.names
    return LDS(**p._asdict(), offset=offset, columns=columns, input_columns=inputs)
