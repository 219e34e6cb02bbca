"""EM on statsmodels' Kalman smoother, the fastest peer, and the data that both sides are given."""

import numpy as np
import pandas as pd
import soundfile
from statsmodels.tsa.statespace import kalman_smoother

from benchmarks.harness import outside_data
from workbench.lds import LDS

_NEEDED = (
    kalman_smoother.SMOOTHER_STATE
    | kalman_smoother.SMOOTHER_STATE_COV
    | kalman_smoother.SMOOTHER_STATE_AUTOCOV
)


def outside_series(name: str) -> np.ndarray:
    """ "evaporator", "motion" or "sound", standardised, from the folder WORKBENCH_DATA."""
    folder = outside_data()
    if name == "evaporator":
        y = np.loadtxt(folder / "evaporator.dat")[:, 3:]
    elif name == "motion":
        y = pd.read_csv(folder / "mocap.csv").drop(columns="take").to_numpy()
    else:
        y = soundfile.read(folder / "noisex_m109.wav", frames=750_000, always_2d=True)[0]
    return np.ascontiguousarray((y - y.mean(axis=0)) / y.std(axis=0))


class PeerEM:
    """The smoother is bound to the data once, and computes only what the M-step reads."""

    def __init__(self, y: np.ndarray, n_x: int) -> None:
        self._y = y
        self._smoother = kalman_smoother.KalmanSmoother(y.shape[1], n_x, smoother_output=_NEEDED)
        self._smoother.bind(y)
        self._smoother["selection"] = np.eye(n_x)

    def step(self, model: LDS) -> LDS:
        smoother, y = self._smoother, self._y
        smoother["transition"], smoother["design"] = model.A, model.C
        smoother["state_cov"], smoother["obs_cov"] = model.Q, model.R
        smoother.initialize_known(model.mean0.copy(), model.cov0.copy())
        result = smoother.smooth()
        s, V = result.smoothed_state, result.smoothed_state_cov
        xx = s @ s.T + V.sum(axis=2)
        x1x = s[:, 1:] @ s[:, :-1].T + result.smoothed_state_autocov[:, :, :-1].sum(axis=2)
        first, last = (np.outer(s[:, t], s[:, t]) + V[:, :, t] for t in (0, -1))
        A = np.linalg.solve(xx - last, x1x.T).T
        sy = s @ y
        C = np.linalg.solve(xx, sy).T
        Q = (xx - first - A @ x1x.T) / (len(y) - 1)
        R = (y.T @ y - C @ sy) / len(y)
        Q, R, cov0 = ((S + S.T) / 2 for S in (Q, R, V[:, :, 0]))
        return LDS(A, C, Q, R, mean0=s[:, 0], cov0=cov0)
