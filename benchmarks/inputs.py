"""Systems with inputs: held-out errors beside ARX and nfoursid's N4SID, and ASOS's speed."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from nfoursid.nfoursid import NFourSID
from scipy.linalg import solve_discrete_are

from benchmarks.harness import Row, outside_data, seconds
from benchmarks.lds import K_LIM, iteration_seconds
from benchmarks.lds_peer import PeerEM, check_agreement
from workbench import lds
from workbench.lds import fitting

# A predictor x' = A x + B u + K e, y = C x + D u + e, and its first state.
Predictor = tuple[np.ndarray, ...]


def _plant(name: str, n_u: int) -> tuple[np.ndarray, np.ndarray]:
    table = np.loadtxt(outside_data() / f"{name}.dat")
    table = (table - table.mean(axis=0)) / table.std(axis=0)
    return np.ascontiguousarray(table[:, n_u:]), np.ascontiguousarray(table[:, :n_u])


def _errors(predictor: Predictor, y: np.ndarray, u: np.ndarray, split: int) -> list[float]:
    """RMSE after ``split``: one step ahead, ten steps ahead, and from the inputs alone."""
    A, B, C, D, K, first = predictor
    tracked, free = np.empty((2, len(y), len(A)))
    x = z = first
    for t in range(len(y)):
        tracked[t], free[t] = x, z
        x, z = A @ x + B @ u[t] + K @ (y[t] - C @ x - D @ u[t]), A @ z + B @ u[t]
    ahead = tracked
    for _ in range(9):
        ahead = np.vstack([first, (ahead @ A.T + u @ B.T)[:-1]])
    return [np.sqrt(np.mean((y - s @ C.T - u @ D.T)[split:] ** 2)) for s in (tracked, ahead, free)]


def _gain(A: np.ndarray, C: np.ndarray, Q: np.ndarray, R: np.ndarray, S: np.ndarray) -> np.ndarray:
    P = solve_discrete_are(A.T, C.T, (Q + Q.T) / 2, (R + R.T) / 2, s=S)
    return (A @ P @ C.T + S) @ np.linalg.inv(C @ P @ C.T + R)


def _arx(y: np.ndarray, u: np.ndarray) -> Predictor:
    """Least squares, with the order of 1 to 20 that AIC prefers. Its state is the stacked past."""
    z, n_y = np.c_[y, u], y.shape[1]

    def fitted(order: int) -> tuple[float, np.ndarray]:
        X = np.hstack([*(z[20 - k : -k] for k in range(1, order + 1)), u[20:]])
        W = np.linalg.lstsq(X, y[20:])[0]
        e = y[20:] - X @ W
        return len(e) * np.linalg.slogdet(e.T @ e)[1] + 2 * W.size, W.T

    W = min(map(fitted, range(1, 21)), key=lambda pair: pair[0])[1]
    n = W.shape[1] - u.shape[1]
    C, D, K = W[:, :n], W[:, n:], np.eye(n, n_y)
    A, B = np.eye(n, k=-z.shape[1]) + K @ C, np.eye(n, u.shape[1], k=-n_y) + K @ D
    return A, B, C, D, K, np.zeros(n)


def _n4sid(y: np.ndarray, u: np.ndarray, n_x: int) -> Predictor:
    frame, n_y = pd.DataFrame(np.c_[y, u]).rename(columns=str), y.shape[1]
    peer = NFourSID(frame, list(frame)[:n_y], list(frame)[n_y:], num_block_rows=20)
    peer.subspace_identification()
    m, noise = peer.system_identification(rank=n_x)
    K = _gain(m.a, m.c, noise[n_y:, n_y:], noise[:n_y, :n_y], noise[n_y:, :n_y])
    return m.a, m.b, m.c, m.d, K, np.zeros(n_x)


def _quality(name: str, n_u: int, split: int, must: float, simulated: float) -> Iterator[Row]:
    y, u = _plant(name, n_u)
    m = lds.fit(y[:split], inputs=u[:split], progress=False).model
    K = _gain(m.A, m.C, m.Q, m.R, np.zeros(m.C.T.shape))
    errors = {"ours": _errors((m.A, m.B, m.C, m.D, K, m.mean0), y - m.offset, u, split)}
    # The peers have no offset, so they get data that are centred on the training rows.
    y0, u0 = y - y[:split].mean(axis=0), u - u[:split].mean(axis=0)
    errors["ARX"] = _errors(_arx(y0[:split], u0[:split]), y0, u0, split)
    errors["N4SID"] = _errors(_n4sid(y0[:split], u0[:split], m.n_x), y0, u0, split)
    one_step = np.sqrt(np.mean(m.innovations(y, inputs=u)[split:] ** 2))
    np.testing.assert_allclose(errors["ours"][0], one_step, rtol=1e-3)
    told = "; ".join(
        f"{who} " + ", ".join(f"{e:.4f}" for e in each) for who, each in errors.items()
    )
    detail = f"N_x = {m.n_x}. One step, ten steps, simulation: {told}"
    yield Row(f"Held-out one-step RMSE, {name}", one_step, must, "", True, detail)
    yield Row(f"The same from the inputs alone, {name}", errors["ours"][2], simulated, "", True)


def _speed() -> Iterator[Row]:
    y, u = _plant("evaporator", 3)
    model = lds.fit(y, inputs=u, n_x=15, init="random", method="asos", max_iter=20).model
    check_agreement(y, model, 1e-3, u, method="asos", k_lim=K_LIM)
    peer, em = PeerEM(y, 15, u), fitting.stepper(y, u, init=model, method="asos", k_lim=K_LIM)
    rounds = [
        (seconds(lambda: peer.step(model), 1), iteration_seconds(em, 50, 3)) for _ in range(5)
    ]
    theirs, ours = np.median(rounds, axis=0)
    detail = f"{1e3 * ours:.3g} ms; statsmodels {theirs:.3g} s"
    yield Row(
        "ASOS iteration with 3 inputs, at the evaporator's size", theirs / ours, 100, detail=detail
    )

    source, u = lds.driven_system(15, 3, 3), lds.random_inputs(10**6, 3)
    y, settings = source.sample(10**6, inputs=u), {"method": "asos", "k_lim": K_LIM}
    steppers = [fitting.stepper(y[:T], u[:T], init=source, **settings) for T in (10**4, 10**6)]
    rounds = [[iteration_seconds(each, 50, 3) for each in steppers] for _ in range(5)]
    short, long = np.median(rounds, axis=0)
    detail = f"{1e6 * long:.0f} µs against {1e6 * short:.0f} µs"
    yield Row("The same at T = 10⁶ over T = 10⁴", long / short, 1.2, "×", True, detail)


def rows() -> Iterator[Row]:
    yield from _quality("evaporator", 3, 3_300, 0.255, 0.46)
    yield from _quality("dryer", 1, 500, 0.0464, 0.15)
    yield from _speed()
