"""The exercises of lessons 5 to 7. A solution uses nothing but NumPy.

The letters are the lessons': f and F are the filtered mean and covariance, s and L the smoothed.
"""

from typing import Any

import numpy as np
from numpy import ndarray
from numpy.random import Generator

from workbench import reference
from workbench.exercises.exercise import Function, exercise
from workbench.reference import Parameters, Statistics


def _covariance(rng: Generator, n: int) -> ndarray:
    root = rng.standard_normal((n, n + 3))
    return root @ root.T / (n + 3) + np.eye(n) / 10  # never close to singular


def _model(rng: Generator, trial: int) -> Parameters:
    n_x, n_y = [(3, 2), (2, 3), (4, 1), (1, 1)][trial]
    A, C = rng.standard_normal((n_x, n_x)), rng.standard_normal((n_y, n_x))
    A *= 0.9 / np.linalg.norm(A, 2)  # so that no step magnifies an error
    Q, R, cov0 = (_covariance(rng, n) for n in (n_x, n_y, n_x))
    return Parameters(A, C, Q, R, rng.standard_normal(n_x), cov0)


def _belief(rng: Generator, trial: int) -> tuple[Parameters, ndarray, ndarray]:
    model = _model(rng, trial)
    return model, rng.standard_normal(len(model.A)), _covariance(rng, len(model.A))


def _belief_and_row(rng: Generator, trial: int) -> tuple:
    model, f, F = _belief(rng, trial)
    return model, f, F, rng.standard_normal(len(model.C))


def _series(rng: Generator, trial: int) -> tuple[Parameters, ndarray]:
    model = _model(rng, trial)
    return model, rng.standard_normal((20 + trial, len(model.C)))


def _changed(function: Any, name: str, change: Any) -> Any:
    """``function``, as if one of the model's matrices were another."""
    return lambda model, *rest: function(
        model._replace(**{name: change(getattr(model, name))}), *rest
    )


@exercise(
    task=r"Return the mean and the covariance $\Sigma$ of the next state. The matrices are "
    "`model.A`, `model.C`, `model.Q` and `model.R`.",
    hint="A covariance is multiplied from both sides. Independent noise adds its own.",
    inputs=_belief,
    expected=reference.kalman_predict,
    returns=("the mean", "Σ"),
    slips={
        "The noise Q is missing.": _changed(reference.kalman_predict, "Q", np.zeros_like),
        "The transposes are exchanged. Σ is A F Aᵀ + Q.": lambda model, f, F: (
            model.A @ f,
            model.A.T @ F @ model.A + model.Q,
        ),
    },
)
def predict(model: Parameters, f: ndarray, F: ndarray) -> tuple[ndarray, ndarray]:
    return model.A @ f, model.A @ F @ model.A.T + model.Q


@exercise(
    task="Take a whole step of the filter. From $f_{t-1}$, $F_{t-1}$ and the measurement $y_t$, "
    "return $f_t$ and $F_t$.",
    hint=r"Predict first. Then find $S$, $K$ and the innovation, all from the *predicted* mean and "
    r"$\Sigma$.",
    inputs=_belief_and_row,
    expected=reference.kalman_step,
    returns=("f", "F"),
    slips={
        "The prediction is missing. f and F belong to the row before.": reference.kalman_update,
        "The noise Q is missing from Σ.": _changed(reference.kalman_step, "Q", np.zeros_like),
        "The noise R is missing from S.": _changed(reference.kalman_step, "R", np.zeros_like),
    },
    helpers=[predict, reference.kalman_predict],
)
def kalman_step(model: Parameters, f: ndarray, F: ndarray, y: ndarray) -> tuple[ndarray, ndarray]:
    A, C = model.A, model.C
    Sigma = A @ F @ A.T + model.Q
    K = Sigma @ C.T @ np.linalg.inv(C @ Sigma @ C.T + model.R)
    return A @ f + K @ (y - C @ A @ f), Sigma - K @ C @ Sigma


_FILTER: list[Function] = [
    *(predict, reference.kalman_predict),
    *(kalman_step, reference.kalman_step, reference.kalman_update),
]


@exercise(
    task=r"Take a step of the smoother. From $f_t$, $F_t$, $s_{t+1}$ and $\Lambda_{t+1}$ "
    r"(`L_next`), return $s_t$ and $\Lambda_t$.",
    hint=r"You need the prediction of the next state, $A f_t$ and $\Sigma_{t+1}$, once more.",
    inputs=lambda rng, trial: (*_belief(rng, trial), *_belief(rng, trial)[1:]),
    expected=lambda *given: reference.smoother_step(*given)[:2],
    returns=("s", "Λ"),
    slips={
        "The noise Q is missing from Σ.": _changed(
            lambda *given: reference.smoother_step(*given)[:2], "Q", np.zeros_like
        )
    },
    helpers=[predict, reference.kalman_predict],
)
def smoother_step(
    model: Parameters, f: ndarray, F: ndarray, s_next: ndarray, L_next: ndarray
) -> tuple[ndarray, ndarray]:
    Sigma = model.A @ F @ model.A.T + model.Q
    J = F @ model.A.T @ np.linalg.inv(Sigma)
    return f + J @ (s_next - model.A @ f), F + J @ (L_next - Sigma) @ J.T


def _slowness(model: Parameters) -> float:
    """The gain settles as fast as the powers of H shrink."""
    return np.abs(np.linalg.eigvals(reference.steady_state(model).H)).max()


@exercise(
    task="Return the steady gain $K$, to six digits.",
    hint=r"Repeat the filter's formulas for $\Sigma$, $K$ and $F$ a few hundred times. They need "
    "no data.",
    inputs=lambda rng, trial: [_model(rng, trial)],
    expected=lambda model: reference.steady_state(model).K,
    hardness=_slowness,
    slips={
        "That is AK, the gain of the next prediction. Leave the A out.": (
            lambda model: model.A @ reference.steady_state(model).K
        )
    },
    helpers=_FILTER,
)
def steady_gain(model: Parameters) -> ndarray:
    A, C, Sigma = model.A, model.C, model.Q
    for _ in range(500):
        K = Sigma @ C.T @ np.linalg.inv(C @ Sigma @ C.T + model.R)
        Sigma = A @ (Sigma - K @ C @ Sigma) @ A.T + model.Q
    return K


@exercise(
    task="Return $(a, b)_k$. The series `a` and `b` have a row for each time, and $k$ may be 0.",
    hint="It is one matrix product of two slices. Beware that `b[:-0]` is empty.",
    inputs=lambda rng, trial: (rng.random((12, 3)), rng.random((12, 2)), [2, 1, 0, 11][trial]),
    expected=reference.lagged_product,
    slips={
        "The lag is on the wrong series. The later row comes from a.": (
            lambda a, b, k: reference.lagged_product(b, a, k).T
        )
    },
)
def lagged_product(a: ndarray, b: ndarray, k: int) -> ndarray:
    return a[k:].T @ b[: len(b) - k]


@exercise(
    task="Do the M-step: return $A$, $C$, $Q$ and $R$. The expected sums are `stats.xx`, "
    "`stats.yx` and `stats.yy` at lag 0, and `stats.x1x` at lag 1. `stats.first` and `stats.last` "
    "are the first and the last row's part of `xx`, and `stats.rows` is $T$.",
    hint=r"To regress $b$ on $a$, take $M = (b, a)\, (a, a)^{-1}$. The residuals' products sum "
    r"to $(b, b) - M (b, a)^\top$. There are $T$ measurements, but only $T - 1$ moves.",
    inputs=lambda rng, trial: [reference.e_step(*_series(rng, trial))],
    expected=lambda stats: reference.m_step(stats)[:4],
    returns=("A", "C", "Q", "R"),
    slips={
        "The last row has no next state, so for A take it out of xx.": lambda stats: (
            stats.x1x @ np.linalg.inv(stats.xx),
            None,
            None,
            None,
        ),
        "Q is divided by T, but there are only T − 1 moves.": lambda stats: (
            None,
            None,
            reference.m_step(stats).Q * (1 - 1 / stats.rows),
            None,
        ),
    },
)
def m_step(stats: Statistics) -> tuple[ndarray, ndarray, ndarray, ndarray]:
    A = stats.x1x @ np.linalg.inv(stats.xx - stats.last)
    C = stats.yx @ np.linalg.inv(stats.xx)
    Q = (stats.xx - stats.first - A @ stats.x1x.T) / (stats.rows - 1)
    R = (stats.yy - C @ stats.yx.T) / stats.rows
    return A, C, Q, R


def _lags(rng: Generator, trial: int) -> tuple:
    model, y = _series(rng, trial)
    steady, f = reference.steady_state(model), reference.steady_means(model, y).x
    yy = np.array([reference.lagged_product(y, y, k) for k in range(5 - trial)])
    return steady.H, steady.K, reference.lagged_product(f, y, 0), yy, f[-1], y


def _run_up(H: ndarray, K: ndarray, fy: ndarray, yy: ndarray, f_T: ndarray, y: ndarray) -> ndarray:
    steady = reference.SteadyState._make([H] * 8)._replace(K=K)  # Only H and K are read.
    means = reference.Means(y, f_T[None], f_T[None])
    for k in range(1, len(yy)):
        fy = reference.identity_2(steady, means, k, fy, yy[k])
    return fy


@exercise(
    task=r"Run one of ASOS's recursions. With its term for the end, it is "
    r"$(f, y)_k = H \big( (f, y)_{k-1} - f_T\, y_{T-k+1}^\top \big) + K (y, y)_k$. "
    r"Start from `fy`, which is $(f, y)_0$, and return $(f, y)_L$. `yy[k]` is $(y, y)_k$, for $k$ "
    "from 0 to $L$.",
    hint="The formula counts rows from 1, so $y_T$ is `y[-1]` and $y_{T-k+1}$ is `y[-k]`.",
    inputs=_lags,
    expected=_run_up,
    slips={
        "The term for the end of the series is missing.": (
            lambda H, K, fy, yy, f_T, y: _run_up(H, K, fy, yy, 0 * f_T, y)
        ),
        "The row of y is one too early. It is y[-k].": (
            lambda H, K, fy, yy, f_T, y: _run_up(H, K, fy, yy, f_T, y[:-1])
        ),
        "The recursion stops one lag short.": (
            lambda H, K, fy, yy, f_T, y: _run_up(H, K, fy, yy[:-1], f_T, y)
        ),
    },
)
def asos_recursion(
    H: ndarray, K: ndarray, fy: ndarray, yy: ndarray, f_T: ndarray, y: ndarray
) -> ndarray:
    for k in range(1, len(yy)):
        fy = H @ (fy - np.outer(f_T, y[-k])) + K @ yy[k]
    return fy


def _predicted_first(model: Parameters) -> Parameters:
    mean0, cov0 = reference.kalman_predict(model, model.mean0, model.cov0)
    return model._replace(mean0=mean0, cov0=cov0)


_PRIOR = "mean0 and cov0 already describe the first row's state. Do not predict before that row."


@exercise(
    task="Write a whole smoother for a series `y`. The first state has the mean `model.mean0` and "
    r"the covariance `model.cov0`. Return three arrays: the $T$ means $s_t$, the "
    r"$T$ covariances $\Lambda_t$, and the $T - 1$ covariances of $x_{t+1}$ with $x_t$, which are "
    r"$\Lambda_{t+1} J_t^\top$.",
    hint="Filter forward, and keep every $f_t$ and $F_t$. The first row needs no prediction. Then "
    "go backward from the last row, where the filter is already right.",
    inputs=_series,
    expected=reference.kalman_smoother,
    returns=("the array of means", "the array of covariances", "the array of lag-one covariances"),
    slips={
        _PRIOR: lambda model, y: reference.kalman_smoother(_predicted_first(model), y),
        "These are the filter's means. The backward pass has not changed them.": (
            lambda model, y: (reference.kalman_filter(model, y)[0], None, None)
        ),
    },
    helpers=[*_FILTER, smoother_step, reference.smoother_step],
)
def smoother(model: Parameters, y: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    A, C, T, n = model.A, model.C, len(y), len(model.A)
    s, L, cross = np.zeros((T, n)), np.zeros((T, n, n)), np.zeros((T - 1, n, n))
    mean, Sigma = model.mean0, model.cov0
    for t in range(T):  # s and L first hold the filter's f and F
        K = Sigma @ C.T @ np.linalg.inv(C @ Sigma @ C.T + model.R)
        s[t], F = mean + K @ (y[t] - C @ mean), Sigma - K @ C @ Sigma
        L[t] = (F + F.T) / 2  # or rounding errors grow over a long series
        mean, Sigma = A @ s[t], A @ L[t] @ A.T + model.Q
    for t in reversed(range(T - 1)):
        Sigma = A @ L[t] @ A.T + model.Q
        J = L[t] @ A.T @ np.linalg.inv(Sigma)
        s[t] += J @ (s[t + 1] - A @ s[t])
        L[t] += J @ (L[t + 1] - Sigma) @ J.T
        cross[t] = L[t + 1] @ J.T
    return s, L, cross


def _forecast(model: Parameters, f: ndarray, F: ndarray, steps: int) -> tuple[ndarray, ndarray]:
    for _ in range(steps):
        f, F = reference.kalman_predict(model, f, F)
    return model.C @ f, model.C @ F @ model.C.T + model.R


@exercise(
    task="From the last row's filtered mean `f` and covariance `F`, return the mean and the "
    "covariance of the *measurement* that comes `steps` rows later.",
    hint="Predict `steps` times with no correction. Then pass the state through $C$.",
    inputs=lambda rng, trial: (*_belief(rng, trial), [3, 1, 10, 2][trial]),
    expected=_forecast,
    returns=("the mean", "the covariance"),
    slips={
        "The measurement's own noise R is missing.": _changed(_forecast, "R", np.zeros_like),
        "That is one row too early.": lambda model, f, F, steps: _forecast(model, f, F, steps - 1),
    },
    helpers=[predict, reference.kalman_predict],
)
def forecast(model: Parameters, f: ndarray, F: ndarray, steps: int) -> tuple[ndarray, ndarray]:
    for _ in range(steps):
        f, F = model.A @ f, model.A @ F @ model.A.T + model.Q
    return model.C @ f, model.C @ F @ model.C.T + model.R


@exercise(
    task=r"Return the log-likelihood of a series. Each row adds "
    r"$-\frac12 \big( \ln \det (2 \pi S_t) + e_t^\top S_t^{-1} e_t \big)$. The first state has the "
    "mean `model.mean0` and the covariance `model.cov0`.",
    hint="Run the filter of lesson 5, which has the innovation $e_t$ and its covariance $S_t$.",
    inputs=_series,
    expected=reference.log_likelihood,
    slips={
        _PRIOR: lambda model, y: reference.log_likelihood(_predicted_first(model), y),
        "The factor 2π is missing.": (
            lambda model, y: reference.log_likelihood(model, y) + y.size * np.log(2 * np.pi) / 2
        ),
    },
    helpers=_FILTER,
)
def log_likelihood(model: Parameters, y: ndarray) -> float:
    A, C = model.A, model.C
    mean, Sigma, total = model.mean0, model.cov0, 0.0
    for row in y:
        e, S = row - C @ mean, C @ Sigma @ C.T + model.R
        total -= (np.log(np.linalg.det(2 * np.pi * S)) + e @ np.linalg.solve(S, e)) / 2
        K = Sigma @ C.T @ np.linalg.inv(S)
        mean, Sigma = A @ (mean + K @ e), A @ (Sigma - K @ C @ Sigma) @ A.T + model.Q
    return total
