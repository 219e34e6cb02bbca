"""EM on statsmodels' Kalman smoother, the fastest peer, and the data that both sides are given."""

from typing import Any

import numpy as np
import pandas as pd
import soundfile
from statsmodels.tsa.statespace import kalman_smoother

from benchmarks.harness import outside_data
from workbench.lds import LDS, fitting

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


def check_agreement(
    y: np.ndarray, model: LDS, tolerance: float, u: np.ndarray | None = None, **method: Any
) -> None:
    """Check that our iteration and the peer's are the same, with the offset held at zero."""
    names = ("A", "C", "Q", "R", "mean0", "cov0", *"BD" * bool(model.n_u))
    model = LDS(**{name: getattr(model, name) for name in names})
    ours = fitting.stepper(y, u, init=model, learn=names, **method)
    ours.step()
    theirs = PeerEM(y, model.n_x, u).step(model)
    for name in (name for name in names if name.isupper()):
        np.testing.assert_allclose(getattr(ours.model, name), getattr(theirs, name), atol=tolerance)


class PeerEM:
    """The smoother is bound to the data once, and computes only what the M-step reads."""

    def __init__(self, y: np.ndarray, n_x: int, u: np.ndarray | None = None) -> None:
        self._y, self._u = y, np.empty((len(y), 0)) if u is None else u
        self._smoother = kalman_smoother.KalmanSmoother(y.shape[1], n_x, smoother_output=_NEEDED)
        self._smoother.bind(y)
        self._smoother["selection"] = np.eye(n_x)

    def step(self, model: LDS) -> LDS:
        """One iteration. The offset is taken as zero."""
        smoother, y, u, n = self._smoother, self._y, self._u, model.n_x
        smoother["transition"], smoother["design"] = model.A, model.C
        smoother["state_cov"], smoother["obs_cov"] = model.Q, model.R
        if model.n_u:
            smoother["state_intercept"], smoother["obs_intercept"] = model.B @ u.T, model.D @ u.T
        smoother.initialize_known(model.mean0.copy(), model.cov0.copy())
        result = smoother.smooth()
        s, V = result.smoothed_state, result.smoothed_state_cov
        r = np.vstack([s, u.T])
        rr, x1r, last = r @ r.T, s[:, 1:] @ r[:, :-1].T, np.outer(r[:, -1], r[:, -1])
        rr[:n, :n] += V.sum(axis=2)
        x1r[:, :n] += result.smoothed_state_autocov[:, :, :-1].sum(axis=2)
        last[:n, :n] += V[:, :, -1]
        first, ry = np.outer(s[:, 0], s[:, 0]) + V[:, :, 0], r @ y
        AB, CD = np.linalg.solve(rr - last, x1r.T).T, np.linalg.solve(rr, ry).T
        Q = (rr[:n, :n] - first - AB @ x1r.T) / (len(y) - 1)
        R = (y.T @ y - CD @ ry) / len(y)
        Q, R, cov0 = ((S + S.T) / 2 for S in (Q, R, V[:, :, 0]))
        return LDS(AB[:, :n], CD[:, :n], Q, R, mean0=s[:, 0], cov0=cov0, B=AB[:, n:], D=CD[:, n:])
