"""The eight recursions and two equations of ASOS (Martens, "The complete list"), in its order.

x is the filtered mean (the slides' x*), and s the smoothed one (their x^T). Arrays count from 0,
so the slides' a_{1+k} is ``a[k]`` and their a_{T−k} is ``a[-1 - k]``. The text of the slides has
lost some transposes; they are restored here.
"""

from numpy import ndarray, outer

from workbench.reference.steady import Means, SteadyState


def identity_1(steady: SteadyState, means: Means, k: int, yx_next: ndarray, yy: ndarray) -> ndarray:
    """(y,x)_k = (y,x)_{k+1} Hᵀ + ((y,y)_k − y_{1+k} y₁ᵀ) Kᵀ + y_{1+k} x₁ᵀ.

    Recursion 1 of Martens' "complete list", with x for his x* and s for his x^T.

    Parameters
    ----------
    steady : SteadyState
    means : Means
    k : int
        The lag, at least 0.
    yx_next, yy : ndarray
        (y,x)_{k+1} and (y,y)_k.

    Returns
    -------
    ndarray
        (y,x)_k.
    """
    H, K = steady.H, steady.K
    y, x, _ = means
    return yx_next @ H.T + (yy - outer(y[k], y[0])) @ K.T + outer(y[k], x[0])


def identity_2(
    steady: SteadyState, means: Means, k: int, xy_previous: ndarray, yy: ndarray
) -> ndarray:
    """(x,y)_k = H ((x,y)_{k−1} − x_T y_{T−k+1}ᵀ) + K (y,y)_k.

    Recursion 2 of Martens' "complete list", with x for his x* and s for his x^T.

    Parameters
    ----------
    steady : SteadyState
    means : Means
    k : int
        The lag, at least 1.
    xy_previous, yy : ndarray
        (x,y)_{k−1} and (y,y)_k.

    Returns
    -------
    ndarray
        (x,y)_k.
    """
    H, K = steady.H, steady.K
    y, x, _ = means
    return H @ (xy_previous - outer(x[-1], y[-k])) + K @ yy


def identity_3(steady: SteadyState, means: Means, k: int, xx_next: ndarray, xy: ndarray) -> ndarray:
    """(x,x)_k = (x,x)_{k+1} Hᵀ + ((x,y)_k − x_{1+k} y₁ᵀ) Kᵀ + x_{1+k} x₁ᵀ.

    Recursion 3 of Martens' "complete list", with x for his x* and s for his x^T.

    Parameters
    ----------
    steady : SteadyState
    means : Means
    k : int
        The lag, at least 0.
    xx_next, xy : ndarray
        (x,x)_{k+1} and (x,y)_k.

    Returns
    -------
    ndarray
        (x,x)_k.
    """
    H, K = steady.H, steady.K
    y, x, _ = means
    return xx_next @ H.T + (xy - outer(x[k], y[0])) @ K.T + outer(x[k], x[0])


def identity_4(
    steady: SteadyState, means: Means, k: int, xx_previous: ndarray, yx: ndarray
) -> ndarray:
    """(x,x)_k = H ((x,x)_{k−1} − x_T x_{T−k+1}ᵀ) + K (y,x)_k.

    Recursion 4 of Martens' "complete list", with x for his x* and s for his x^T.

    Parameters
    ----------
    steady : SteadyState
    means : Means
    k : int
        The lag, at least 1.
    xx_previous, yx : ndarray
        (x,x)_{k−1} and (y,x)_k.

    Returns
    -------
    ndarray
        (x,x)_k.
    """
    H, K = steady.H, steady.K
    _, x, _ = means
    return H @ (xx_previous - outer(x[-1], x[-k])) + K @ yx


def identity_5(steady: SteadyState, means: Means, k: int, sy_next: ndarray, xy: ndarray) -> ndarray:
    """(s,y)_k = J (s,y)_{k+1} + P ((x,y)_k − x_T y_{T−k}ᵀ) + s_T y_{T−k}ᵀ.

    Recursion 5 of Martens' "complete list", with x for his x* and s for his x^T.

    Parameters
    ----------
    steady : SteadyState
    means : Means
    k : int
        The lag, at least 0.
    sy_next, xy : ndarray
        (s,y)_{k+1} and (x,y)_k.

    Returns
    -------
    ndarray
        (s,y)_k.
    """
    J, P = steady.J, steady.P
    y, x, s = means
    return J @ sy_next + P @ (xy - outer(x[-1], y[-1 - k])) + outer(s[-1], y[-1 - k])


def identity_6(steady: SteadyState, means: Means, k: int, sx_next: ndarray, xx: ndarray) -> ndarray:
    """(s,x)_k = J (s,x)_{k+1} + P ((x,x)_k − x_T x_{T−k}ᵀ) + s_T x_{T−k}ᵀ.

    Recursion 6 of Martens' "complete list", with x for his x* and s for his x^T.

    Parameters
    ----------
    steady : SteadyState
    means : Means
    k : int
        The lag, at least 0.
    sx_next, xx : ndarray
        (s,x)_{k+1} and (x,x)_k.

    Returns
    -------
    ndarray
        (s,x)_k.
    """
    J, P = steady.J, steady.P
    _, x, s = means
    return J @ sx_next + P @ (xx - outer(x[-1], x[-1 - k])) + outer(s[-1], x[-1 - k])


def identity_7(
    steady: SteadyState, means: Means, k: int, ss_previous: ndarray, sx: ndarray
) -> ndarray:
    """(s,s)_k = ((s,s)_{k−1} − s_k s₁ᵀ) Jᵀ + (s,x)_k Pᵀ.

    Recursion 7 of Martens' "complete list", with x for his x* and s for his x^T.

    Parameters
    ----------
    steady : SteadyState
    means : Means
    k : int
        The lag, at least 1.
    ss_previous, sx : ndarray
        (s,s)_{k−1} and (s,x)_k.

    Returns
    -------
    ndarray
        (s,s)_k.
    """
    J, P = steady.J, steady.P
    _, _, s = means
    return (ss_previous - outer(s[k - 1], s[0])) @ J.T + sx @ P.T


def identity_8(steady: SteadyState, means: Means, k: int, ss_next: ndarray, xs: ndarray) -> ndarray:
    """(s,s)_k = J (s,s)_{k+1} + P ((x,s)_k − x_T s_{T−k}ᵀ) + s_T s_{T−k}ᵀ.

    Recursion 8 of Martens' "complete list", with x for his x* and s for his x^T.

    Parameters
    ----------
    steady : SteadyState
    means : Means
    k : int
        The lag, at least 0.
    ss_next, xs : ndarray
        (s,s)_{k+1} and (x,s)_k.

    Returns
    -------
    ndarray
        (s,s)_k.
    """
    J, P = steady.J, steady.P
    _, x, s = means
    return J @ ss_next + P @ (xs - outer(x[-1], s[-1 - k])) + outer(s[-1], s[-1 - k])


def identity_9(
    steady: SteadyState, means: Means, k: int, xx: ndarray, xy: ndarray, yx_next: ndarray
) -> ndarray:
    """(x,x)_k = H (x,x)_k Hᵀ + ((x,y)_k − x_{1+k} y₁ᵀ) Kᵀ − H x_T x_{T−k}ᵀ Hᵀ
    + K (y,x)_{k+1} Hᵀ + x_{1+k} x₁ᵀ.

    Equation 9 of Martens' "complete list", with x for his x* and s for his x^T.

    Parameters
    ----------
    steady : SteadyState
    means : Means
    k : int
        The lag, at least 0.
    xx, xy, yx_next : ndarray
        (x,x)_k, (x,y)_k and (y,x)_{k+1}.

    Returns
    -------
    ndarray
        The right side, which equals (x,x)_k.
    """
    H, K = steady.H, steady.K
    y, x, _ = means
    return (
        H @ xx @ H.T
        + (xy - outer(x[k], y[0])) @ K.T
        - H @ outer(x[-1], x[-1 - k]) @ H.T
        + K @ yx_next @ H.T
        + outer(x[k], x[0])
    )


def identity_10(
    steady: SteadyState, means: Means, k: int, ss: ndarray, xs: ndarray, sx_next: ndarray
) -> ndarray:
    """(s,s)_k = J (s,s)_k Jᵀ + P ((x,s)_k − x_T s_{T−k}ᵀ) − J s_{k+1} s₁ᵀ Jᵀ
    + J (s,x)_{k+1} Pᵀ + s_T s_{T−k}ᵀ.

    Equation 10 of Martens' "complete list", with x for his x* and s for his x^T.

    Parameters
    ----------
    steady : SteadyState
    means : Means
    k : int
        The lag, at least 0.
    ss, xs, sx_next : ndarray
        (s,s)_k, (x,s)_k and (s,x)_{k+1}.

    Returns
    -------
    ndarray
        The right side, which equals (s,s)_k.
    """
    J, P = steady.J, steady.P
    _, x, s = means
    return (
        J @ ss @ J.T
        + P @ (xs - outer(x[-1], s[-1 - k]))
        - J @ outer(s[k], s[0]) @ J.T
        + J @ sx_next @ P.T
        + outer(s[-1], s[-1 - k])
    )
