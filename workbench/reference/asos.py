"""ASOS: the M-statistics from the data's lagged products up to lag L (Martens, "ASOS").

The slides give the identities and three approximations. They leave the solver to the paper, so
the order in which the identities are used here is a reconstruction.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from numpy import ndarray, outer

from workbench.reference.em import Statistics, lagged_product
from workbench.reference.identities import (
    identity_1,
    identity_2,
    identity_3,
    identity_5,
    identity_6,
    identity_7,
    identity_9,
    identity_10,
)
from workbench.reference.kalman import Parameters
from workbench.reference.steady import (
    Means,
    SteadyState,
    fixed_point,
    steady_means,
    steady_state,
)


class AsosStep(NamedTuple):
    """One sum, as ASOS finds it.

    Parameters
    ----------
    name : str
        The two series in it: "yx" is (y,x)_k, and "ss" is (s,s)_k.
    k : int
        The lag.
    value : ndarray
    rule : str
        Where it comes from: "guess", "transpose", or "identity 1" to "identity 10".
    """

    name: str
    k: int
    value: ndarray
    rule: str


def asos_guess(model: Parameters, x: ndarray, L: int, xx: ndarray) -> ndarray:
    """(y,x)_{L+1} ≈ CA((x,x)_L − x_T x_{T−L}ᵀ): the first approximation.

    It drops the products of the innovations with earlier means. If the model is right, those
    average to zero.

    Parameters
    ----------
    model : Parameters
    x : (T, N_x) ndarray
        The filtered means.
    L : int
    xx : ndarray
        (x,x)_L.

    Returns
    -------
    ndarray
    """
    return model.C @ model.A @ (xx - outer(x[-1], x[-1 - L]))


def asos_steps(
    model: Parameters, steady: SteadyState, means: Means, yy: list[ndarray]
) -> Iterator[AsosStep]:
    """All of ASOS's sums, one lag at a time: those of `asos_filter`, then of `asos_smoother`.

    Parameters
    ----------
    model, steady, means, yy
        As for `asos_filter`.

    Yields
    ------
    AsosStep

    Examples
    --------
    >>> from workbench import lds, reference
    >>> model = lds.LDS(A=0.9, C=1, Q=1, R=1)
    >>> y = model.sample(100)
    >>> yy = [reference.lagged_product(y, y, k) for k in range(2)]
    >>> steady, means = reference.steady_state(model), reference.steady_means(model, y)
    >>> [f"{step.name}{step.k}" for step in reference.asos_steps(model, steady, means, yy)][:6]
    ['yx2', 'yx1', 'yx0', 'xy0', 'xy1', 'xx1']
    """
    steps = list(_filter_steps(model, steady, means, yy))
    yield from steps
    yield from _smoother_steps(steady, means, _by_lag(steps, "xy"), _by_lag(steps, "xx"))


def _filter_steps(
    model: Parameters, steady: SteadyState, means: Means, yy: list[ndarray]
) -> Iterator[AsosStep]:
    L = len(yy) - 1

    def down_and_back(X: ndarray) -> Iterator[AsosStep]:
        yx = beyond = asos_guess(model, means.x, L, X)
        yield AsosStep("yx", L + 1, yx, "guess")
        for k in range(L, -1, -1):
            yx = identity_1(steady, means, k, yx, yy[k])
            yield AsosStep("yx", k, yx, "identity 1")
        xy = yx.T
        yield AsosStep("xy", 0, xy, "transpose")
        for k in range(1, L + 1):
            xy = identity_2(steady, means, k, xy, yy[k])
            yield AsosStep("xy", k, xy, "identity 2")
        yield AsosStep("xx", L, identity_9(steady, means, L, X, xy, beyond), "identity 9")

    X = fixed_point(lambda X: list(down_and_back(X))[-1].value, len(model.A))
    steps = list(down_and_back(X))
    yield from steps
    xy, xx = _by_lag(steps, "xy"), X
    for k in range(L - 1, -1, -1):
        xx = identity_3(steady, means, k, xx, xy[k])
        yield AsosStep("xx", k, xx, "identity 3")


def _smoother_steps(
    steady: SteadyState, means: Means, xy: list[ndarray], xx: list[ndarray]
) -> Iterator[AsosStep]:
    L = len(xx) - 1
    sy, sx = xy[L], {L: xx[L]}
    yield AsosStep("sy", L, sy, "guess")
    for k in range(L - 1, -1, -1):
        sy = identity_5(steady, means, k, sy, xy[k])
        yield AsosStep("sy", k, sy, "identity 5")
    yield AsosStep("sx", L, sx[L], "guess")
    for k in range(L - 1, -1, -1):
        sx[k] = identity_6(steady, means, k, sx[k + 1], xx[k])
        yield AsosStep("sx", k, sx[k], "identity 6")
    ss = fixed_point(lambda X: identity_10(steady, means, 0, X, sx[0].T, sx[1]), len(steady.J))
    yield AsosStep("ss", 0, ss, "identity 10")
    yield AsosStep("ss", 1, identity_7(steady, means, 1, ss, sx[1]), "identity 7")


def _by_lag(steps: Iterable[AsosStep], name: str) -> list[ndarray]:
    return [step.value for step in sorted(steps, key=lambda step: step.k) if step.name == name]


def asos_filter(
    model: Parameters, steady: SteadyState, means: Means, yy: list[ndarray]
) -> tuple[list[ndarray], list[ndarray]]:
    """The filter's products, from `asos_guess`.

    Given X = (x,x)_L, identities 1 and 2 yield every (x,y)_k. Identity 9 must then give X back,
    which fixes X. Identity 3 yields the other (x,x)_k.

    Parameters
    ----------
    model : Parameters
    steady : SteadyState
    means : Means
        Only its first and last L + 1 rows are read.
    yy : list of ndarray
        (y,y)_k for k = 0, …, L.

    Returns
    -------
    xy, xx : list of ndarray
        (x,y)_k and (x,x)_k for k = 0, …, L.
    """
    steps = list(_filter_steps(model, steady, means, yy))
    return _by_lag(steps, "xy"), _by_lag(steps, "xx")


def asos_smoother(
    steady: SteadyState, means: Means, xy: list[ndarray], xx: list[ndarray]
) -> tuple[ndarray, ndarray, ndarray]:
    """The smoother's products, if (s,x)_L ≈ (x,x)_L and (s,y)_L ≈ (x,y)_L: the other two.

    Identities 5 and 6 run down to lag 0. There identity 10 fixes (s,s)₀, and 7 gives (s,s)₁.

    Parameters
    ----------
    steady : SteadyState
    means : Means
        Only its first and last L + 1 rows are read.
    xy, xx : list of ndarray
        From `asos_filter`.

    Returns
    -------
    ss_0, ss_1, sy_0 : ndarray
        (s,s)₀, (s,s)₁ and (s,y)₀.
    """
    steps = list(_smoother_steps(steady, means, xy, xx))
    ss_0, ss_1 = _by_lag(steps, "ss")
    return ss_0, ss_1, _by_lag(steps, "sy")[0]


def asos_e_step(model: Parameters, y: ndarray, k_lim: int) -> Statistics:
    """The E-step of ASOS-EM. It tends to `steady_e_step` as k_lim grows. See `exact_edges`.

    To stay short, this smooths all of y for the few means at its ends, and forms (y,y)_k anew.
    A fast ASOS smooths only the ends, and forms (y,y)_k once for all iterations.

    Parameters
    ----------
    model : Parameters
    y : (T, N_y) ndarray
    k_lim : int
        The slides' L, from 1 to T − 1.

    Returns
    -------
    Statistics

    Examples
    --------
    >>> import numpy as np
    >>> from workbench import lds, reference
    >>> model = lds.oscillators(2, 1, radius=0.8)
    >>> y = model.sample(500)
    >>> np.allclose(reference.asos_e_step(model, y, 60).xx, reference.steady_e_step(model, y).xx)
    True
    """
    T = len(y)
    if not 1 <= k_lim < T:
        raise ValueError(f"k_lim must be from 1 to T − 1 = {T - 1}, not {k_lim}.")
    steady, means = steady_state(model), steady_means(model, y)
    yy = [lagged_product(y, y, k) for k in range(k_lim + 1)]
    ss_0, ss_1, sy_0 = asos_smoother(steady, means, *asos_filter(model, steady, means, yy))
    s = means.s
    return Statistics(
        xx=ss_0 + T * steady.Lambda0,
        x1x=ss_1 + (T - 1) * steady.Lambda1,
        yx=sy_0.T,
        yy=yy[0],
        first_mean=s[0],
        first=outer(s[0], s[0]) + steady.Lambda0,
        last=outer(s[-1], s[-1]) + steady.Lambda0,
        rows=T,
    )
