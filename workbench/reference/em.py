"""The E-step and the M-step (Martens, "Learning via E.M."), for one series with no missing cell."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray, outer
from numpy.linalg import inv

from workbench.reference.kalman import Parameters, kalman_smoother


class Statistics(NamedTuple):
    """The slides' M-statistics: all that the M-step needs to know about the data.

    Parameters
    ----------
    xx : (N_x, N_x) ndarray
        Σ E[x_t x_tᵀ].
    x1x : (N_x, N_x) ndarray
        Σ E[x_{t+1} x_tᵀ].
    yx : (N_y, N_x) ndarray
        Σ y_t E[x_t]ᵀ.
    yy : (N_y, N_y) ndarray
        Σ y_t y_tᵀ.
    first_mean : (N_x,) ndarray
        E[x₁].
    first, last : (N_x, N_x) ndarray
        E[x₁ x₁ᵀ] and E[x_T x_Tᵀ].
    rows : int
        T.
    """

    xx: ndarray
    x1x: ndarray
    yx: ndarray
    yy: ndarray
    first_mean: ndarray
    first: ndarray
    last: ndarray
    rows: int


def lagged_product(a: ndarray, b: ndarray, k: int) -> ndarray:
    """(a, b)_k = Σ_t a_{t+k} b_tᵀ, the slides' second-order statistic of time-lag k.

    Parameters
    ----------
    a, b : (T, ·) ndarray
    k : int
        At least 0.

    Returns
    -------
    ndarray
        Zeros if k ≥ T.
    """
    return a[k:].T @ b[: max(len(b) - k, 0)]


def m_statistics(y: ndarray, mean: ndarray, cov: ndarray, cross: ndarray) -> Statistics:
    """Sum a smoother's output over time, as in Σ E[x_{t+1} x_tᵀ] = (x^T, x^T)₁ + Σ V_{t+1,t}^T.

    Parameters
    ----------
    y : (T, N_y) ndarray
    mean, cov, cross : ndarray
        As `kalman_smoother` returns them.

    Returns
    -------
    Statistics
    """
    if np.isnan(y).any():
        raise ValueError("y has missing cells, which the slides' E-step does not cover.")
    return Statistics(
        xx=lagged_product(mean, mean, 0) + cov.sum(axis=0),
        x1x=lagged_product(mean, mean, 1) + cross.sum(axis=0),
        yx=lagged_product(y, mean, 0),
        yy=lagged_product(y, y, 0),
        first_mean=mean[0],
        first=outer(mean[0], mean[0]) + cov[0],
        last=outer(mean[-1], mean[-1]) + cov[-1],
        rows=len(y),
    )


def e_step(model: Parameters, y: ndarray) -> Statistics:
    """The textbook E-step: `m_statistics` of `kalman_smoother`. It costs O(N_x³ T).

    Parameters
    ----------
    model : Parameters
    y : (T, N_y) ndarray

    Returns
    -------
    Statistics
    """
    return m_statistics(y, *kalman_smoother(model, y))


def m_step(statistics: Statistics) -> Parameters:
    """Maximise Q_n(θ): regress x_{t+1} on x_t for A and Q, and y_t on x_t for C and R.

    Parameters
    ----------
    statistics : Statistics
        Of at least two rows.

    Returns
    -------
    Parameters

    Examples
    --------
    An iteration of EM raises the log-likelihood:

    >>> from workbench import lds, reference
    >>> y, model = lds.oscillators(2, 1).sample(100), lds.random_system(2, 1)
    >>> better = reference.m_step(reference.e_step(model, y))
    >>> reference.log_likelihood(better, y) > reference.log_likelihood(model, y)
    True
    """
    s, T = statistics, statistics.rows
    A = s.x1x @ inv(s.xx - s.last)
    Q = (s.xx - s.first - A @ s.x1x.T) / (T - 1)
    C = s.yx @ inv(s.xx)
    R = (s.yy - C @ s.yx.T) / T
    cov0 = s.first - outer(s.first_mean, s.first_mean)
    return Parameters(A, C, (Q + Q.T) / 2, (R + R.T) / 2, s.first_mean, cov0)
