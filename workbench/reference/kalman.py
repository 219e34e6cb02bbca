"""The Kalman filter and the Rauch-Tung-Striebel smoother, which give Martens' x_t^k and V_{t,s}^k.

The slides name these recursions but do not print them. x is a state's mean and V its covariance.
A series y has shape (T, N_y), with NaN in a missing cell.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.linalg import inv, pinv, slogdet


class Parameters(NamedTuple):
    """x_{t+1} = A x_t + N(0, Q) and y_t = C x_t + N(0, R) (Martens, "The Linear Dynamical System").

    An ``lds.LDS`` serves as well. This model has no offset, so give it ``y - model.offset``.

    Parameters
    ----------
    A : (N_x, N_x) ndarray
    C : (N_y, N_x) ndarray
    Q : (N_x, N_x) ndarray
    R : (N_y, N_y) ndarray
    mean0 : (N_x,) ndarray
    cov0 : (N_x, N_x) ndarray
        x₁ ~ N(mean0, cov0), before y₁ is seen.
    """

    A: ndarray
    C: ndarray
    Q: ndarray
    R: ndarray
    mean0: ndarray
    cov0: ndarray


def kalman_predict(model: Parameters, x: ndarray, V: ndarray) -> tuple[ndarray, ndarray]:
    """Move one step ahead: x_{t+1}^t = A x_t^t and V_{t+1}^t = A V_t^t Aᵀ + Q.

    Parameters
    ----------
    model : Parameters
    x : (N_x,) ndarray
    V : (N_x, N_x) ndarray

    Returns
    -------
    x, V : ndarray
    """
    return model.A @ x, model.A @ V @ model.A.T + model.Q


def _innovation(
    model: Parameters, x: ndarray, V: ndarray, row: ndarray
) -> tuple[ndarray, ndarray, ndarray]:
    """For the cells that are present: the rows of C, e = y_t − Cx, and e's covariance S."""
    seen = ~np.isnan(row)
    C, R = model.C[seen], model.R[np.ix_(seen, seen)]
    return C, row[seen] - C @ x, C @ V @ C.T + R


def kalman_update(
    model: Parameters, x: ndarray, V: ndarray, row: ndarray
) -> tuple[ndarray, ndarray]:
    """Take y_t in: x + K(y_t − Cx) and V − KCV, with the gain K = VCᵀ(CVCᵀ + R)⁻¹.

    Parameters
    ----------
    model : Parameters
    x : (N_x,) ndarray
    V : (N_x, N_x) ndarray
        The prediction of this row's state.
    row : (N_y,) ndarray
        y_t.

    Returns
    -------
    x, V : ndarray
    """
    C, e, S = _innovation(model, x, V, row)
    K = V @ C.T @ inv(S)
    V = V - K @ C @ V
    return x + K @ e, (V + V.T) / 2  # rounding would make V ever less symmetric


def kalman_step(model: Parameters, x: ndarray, V: ndarray, row: ndarray) -> tuple[ndarray, ndarray]:
    """Go from x_{t−1}^{t−1} to x_t^t: `kalman_predict`, and then `kalman_update`.

    Parameters
    ----------
    model : Parameters
    x : (N_x,) ndarray
    V : (N_x, N_x) ndarray
        The filtered state of the row before.
    row : (N_y,) ndarray
        y_t.

    Returns
    -------
    x, V : ndarray
    """
    return kalman_update(model, *kalman_predict(model, x, V), row)


def kalman_filter(model: Parameters, y: ndarray) -> tuple[ndarray, ndarray]:
    """Estimate each state from the rows so far: x_t^t and V_{t,t}^t.

    Parameters
    ----------
    model : Parameters
    y : (T, N_y) ndarray

    Returns
    -------
    mean : (T, N_x) ndarray
    cov : (T, N_x, N_x) ndarray

    Examples
    --------
    For a level that never moves, the filter averages the rows and the prior's 0:

    >>> one = np.eye(1)
    >>> level = Parameters(A=one, C=one, Q=0 * one, R=one, mean0=np.zeros(1), cov0=one)
    >>> kalman_filter(level, np.array([[2.0], [4.0], [6.0]]))[0].ravel()
    array([1., 2., 3.])
    """
    if np.shape(y)[1:] != (len(model.C),):
        raise ValueError(f"y must have shape (T, {len(model.C)}), not {np.shape(y)}.")
    states = [kalman_update(model, model.mean0, model.cov0, y[0])]
    for row in y[1:]:
        states.append(kalman_step(model, *states[-1], row))
    return np.array([x for x, _ in states]), np.array([V for _, V in states])


def log_likelihood(model: Parameters, y: ndarray) -> float:
    """ln p(y) = Σ ln N(y_t; C x_t^{t−1}, C V_t^{t−1} Cᵀ + R), which EM raises.

    Parameters
    ----------
    model : Parameters
    y : (T, N_y) ndarray

    Returns
    -------
    float
    """
    x, V, total = model.mean0, model.cov0, 0.0
    for row in y:
        _, e, S = _innovation(model, x, V, row)
        total -= (slogdet(2 * np.pi * S).logabsdet + e @ inv(S) @ e) / 2
        x, V = kalman_predict(model, *kalman_update(model, x, V, row))
    return float(total)


def smoother_step(
    model: Parameters, x: ndarray, V: ndarray, x_next: ndarray, V_next: ndarray
) -> tuple[ndarray, ndarray, ndarray]:
    """Correct a filtered state by the smoothed one after it, with J = V_t^t Aᵀ (V_{t+1}^t)⁻¹.

    Parameters
    ----------
    model : Parameters
    x, V : ndarray
        The filtered mean and covariance at t.
    x_next, V_next : ndarray
        The smoothed mean and covariance at t + 1.

    Returns
    -------
    x, V : ndarray
        The smoothed mean and covariance at t.
    cross : (N_x, N_x) ndarray
        The lag-one covariance V_{t+1,t}^T = V_{t+1}^T Jᵀ.
    """
    x_predicted, V_predicted = kalman_predict(model, x, V)
    J = V @ model.A.T @ pinv(V_predicted)
    return x + J @ (x_next - x_predicted), V + J @ (V_next - V_predicted) @ J.T, V_next @ J.T


def kalman_smoother(model: Parameters, y: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """Estimate each state from all the rows: x_t^T, V_{t,t}^T and V_{t+1,t}^T.

    Parameters
    ----------
    model : Parameters
    y : (T, N_y) ndarray

    Returns
    -------
    mean : (T, N_x) ndarray
    cov : (T, N_x, N_x) ndarray
    cross : (T − 1, N_x, N_x) ndarray
        ``cross[t]`` is Cov[x_{t+1}, x_t].
    """
    x, V = kalman_filter(model, y)
    cross = np.empty_like(V[1:])
    for t in reversed(range(len(y) - 1)):
        x[t], V[t], cross[t] = smoother_step(model, x[t], V[t], x[t + 1], V[t + 1])
    return x, V, cross
