"""ASOS: the M-statistics from the data's lagged products up to lag L (Martens, "ASOS").

The slides give the identities and three approximations. They leave the solver to the paper, so
the order in which the identities are used here is a reconstruction.
"""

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


def asos_filter(
    model: Parameters, steady: SteadyState, means: Means, yy: list[ndarray]
) -> tuple[list[ndarray], list[ndarray]]:
    """The filter's products, if (y,x)_{L+1} ≈ CA((x,x)_L − x_T x_{T−L}ᵀ): the first approximation.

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
    L, x = len(yy) - 1, means.x

    def given(X: ndarray) -> tuple[list[ndarray], ndarray]:
        yx = beyond = model.C @ model.A @ (X - outer(x[-1], x[-1 - L]))
        for k in range(L, -1, -1):
            yx = identity_1(steady, means, k, yx, yy[k])
        xy = [yx.T]
        for k in range(1, L + 1):
            xy.append(identity_2(steady, means, k, xy[-1], yy[k]))
        return xy, identity_9(steady, means, L, X, xy[L], beyond)

    X = fixed_point(lambda X: given(X)[1], len(model.A))
    xy, xx = given(X)[0], [X]
    for k in range(L - 1, -1, -1):
        xx.insert(0, identity_3(steady, means, k, xx[0], xy[k]))
    return xy, xx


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
    L = len(xx) - 1
    sy, sx = xy[L], [xx[L]]
    for k in range(L - 1, -1, -1):
        sy = identity_5(steady, means, k, sy, xy[k])
        sx.insert(0, identity_6(steady, means, k, sx[0], xx[k]))
    ss = fixed_point(lambda X: identity_10(steady, means, 0, X, sx[0].T, sx[1]), len(steady.J))
    return ss, identity_7(steady, means, 1, ss, sx[1]), sy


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
