"""The steady state, and the E-step that uses it (Martens, "Steady-state").

x is the filtered mean (the slides' x*), and s the smoothed one (their x^T).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.linalg import inv, norm

from workbench.reference.em import Statistics, e_step, m_statistics
from workbench.reference.kalman import Parameters, kalman_predict, kalman_update

_MOST_STEPS = 100_000


class SteadyState(NamedTuple):
    """The limits of the filter's and the smoother's matrices, far from both ends of a series.

    Parameters
    ----------
    Sigma, F : (N_x, N_x) ndarray
        The predicted and the filtered covariance.
    K : (N_x, N_y) ndarray
        The filter's gain.
    J : (N_x, N_x) ndarray
        The smoother's gain.
    H, P : (N_x, N_x) ndarray
        A − KCA and I − JA.
    Lambda0, Lambda1 : (N_x, N_x) ndarray
        The smoothed covariance, and the lag-one covariance.
    """

    Sigma: ndarray
    F: ndarray
    K: ndarray
    J: ndarray
    H: ndarray
    P: ndarray
    Lambda0: ndarray
    Lambda1: ndarray

    @property
    def radius(self) -> float:
        """ρ(H) = ρ(J), the slides' λ. ASOS's error is at most a constant times L² λ^(L−1)."""
        return float(np.abs(np.linalg.eigvals(self.H)).max())


class Means(NamedTuple):
    """A series with its steady-state means, which are what ASOS's identities are about.

    Parameters
    ----------
    y : (T, N_y) ndarray
    x, s : (T, N_x) ndarray
        The filtered and the smoothed means.
    """

    y: ndarray
    x: ndarray
    s: ndarray


def fixed_point(affine: Callable[[ndarray], ndarray], n: int) -> ndarray:
    """Solve X = affine(X) for an n × n matrix X, as a linear system in its n² entries."""
    constant = affine(np.zeros((n, n))).ravel()
    columns = [affine(unit.reshape(n, n)).ravel() - constant for unit in np.eye(n * n)]
    return np.linalg.solve(np.eye(n * n) - np.transpose(columns), constant).reshape(n, n)


def riccati(model: Parameters) -> ndarray:
    """Solve Σ = A(Σ − KCΣ)Aᵀ + Q by running the filter until its covariance settles.

    Parameters
    ----------
    model : Parameters

    Returns
    -------
    Sigma : (N_x, N_x) ndarray
    """
    # The covariances do not depend on the data, so zeros will do.
    x, row, Sigma = np.zeros(len(model.A)), np.zeros(len(model.C)), np.eye(len(model.A))
    for _ in range(_MOST_STEPS):
        before, (_, Sigma) = Sigma, kalman_predict(model, *kalman_update(model, x, Sigma, row))
        if not np.abs(Sigma).max() < 1e100:
            break
        if norm(Sigma - before) <= 1e-14 * norm(Sigma):
            return Sigma
    raise ValueError(
        f"The filter's covariance does not settle within {_MOST_STEPS:,} rows. A mode that does "
        "not decay is unobserved, or has next to no noise."
    )


def steady_state(model: Parameters) -> SteadyState:
    """The limits V_{t,t}^T, V_{t,t−1}^T, J_t, K_t → Λ₀, Λ₁, J, K, and H and P.

    Parameters
    ----------
    model : Parameters

    Returns
    -------
    SteadyState
    """
    A, C, Sigma = model.A, model.C, riccati(model)
    K = Sigma @ C.T @ inv(C @ Sigma @ C.T + model.R)
    F = Sigma - K @ C @ Sigma
    J = F @ A.T @ inv(Sigma)
    Lambda0 = fixed_point(lambda X: F + J @ (X - Sigma) @ J.T, len(A))
    H, P = A - K @ C @ A, np.eye(len(A)) - J @ A
    return SteadyState(Sigma, F, K, J, H, P, Lambda0, Lambda0 @ J.T)


def steady_means(model: Parameters, y: ndarray) -> Means:
    """Filter by x_t = H x_{t−1} + K y_t, and smooth by s_t = J s_{t+1} + P x_t.

    Parameters
    ----------
    model : Parameters
    y : (T, N_y) ndarray

    Returns
    -------
    Means
    """
    if np.isnan(y).any():
        raise ValueError("y has missing cells, around which the filter is not steady.")
    _, _, K, J, H, P, _, _ = steady_state(model)
    x = [model.mean0 + K @ (y[0] - model.C @ model.mean0)]
    for row in y[1:]:
        x.append(H @ x[-1] + K @ row)
    s = [x[-1]]
    for filtered in x[-2::-1]:
        s.append(J @ s[-1] + P @ filtered)
    return Means(y, np.array(x), np.array(s[::-1]))


def steady_e_step(model: Parameters, y: ndarray) -> Statistics:
    """The E-step of SS-EM, with the steady matrices at every row. See `exact_edges`.

    Parameters
    ----------
    model : Parameters
    y : (T, N_y) ndarray

    Returns
    -------
    Statistics
    """
    steady, T = steady_state(model), len(y)
    cov, cross = np.tile(steady.Lambda0, (T, 1, 1)), np.tile(steady.Lambda1, (T - 1, 1, 1))
    return m_statistics(y, steady_means(model, y).s, cov, cross)


def exact_edges(model: Parameters, y: ndarray, statistics: Statistics, i: int) -> Statistics:
    """Correct for the first and last i rows, where the filter and smoother are not steady.

    The first i rows are taken as a series of their own, and the steady statistics of that series
    are exchanged for the exact ones. Its end corrects the covariances at the end of y too, where
    the means are already exact.

    Parameters
    ----------
    model : Parameters
    y : (T, N_y) ndarray
    statistics : Statistics
        From `steady_e_step` or `asos_e_step`.
    i : int
        Enough rows for the filter to forget its start.

    Returns
    -------
    Statistics
    """
    exact, steady, limits = e_step(model, y[:i]), steady_e_step(model, y[:i]), steady_state(model)
    return statistics._replace(
        xx=statistics.xx + exact.xx - steady.xx,
        x1x=statistics.x1x + exact.x1x - steady.x1x,
        yx=statistics.yx + exact.yx - steady.yx,
        first_mean=exact.first_mean,
        first=exact.first,
        last=statistics.last - limits.Lambda0 + limits.F,
    )
