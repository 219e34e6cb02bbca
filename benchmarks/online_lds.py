"""The online LDS learner on a system that changes, and the tracker against filterpy."""

import pickle
import time
from collections.abc import Iterator
from functools import partial

import numpy as np
from filterpy.kalman import KalmanFilter

from benchmarks.harness import Row, seconds
from workbench import lds

_HALF, _SCORED, _BETA, _SEEDS = 5_000, 2_000, 0.998, 20
_ORDERS = 4, 8, 12


def _learner() -> lds.OnlineLDS:
    return lds.OnlineLDS(2, n_x=4, forgetting=_BETA)


def least_squares(y: np.ndarray, order: int) -> float:
    """The last rows' total surprise under an autoregression by recursive least squares."""
    size = order * y.shape[1]
    W, P = np.zeros((y.shape[1], size)), 100 * np.eye(size)
    S, weight, total = np.eye(y.shape[1]), 1.0, 0.0
    for t in range(order, len(y)):
        past = y[t - order : t].ravel()
        error, towards = y[t] - W @ past, P @ past
        if t >= len(y) - _SCORED:
            cov = S / weight
            total += (
                error @ np.linalg.solve(cov, error) + np.linalg.slogdet(2 * np.pi * cov)[1]
            ) / 2
        share = 1 / (_BETA + past @ towards)
        W += share * np.outer(error, towards)
        P = (P - share * np.outer(towards, towards)) / _BETA
        S, weight = _BETA * S + np.outer(error, error), _BETA * weight + 1
    return total


def _following() -> Iterator[Row]:
    losses = []
    for seed in range(_SEEDS):
        before, after = (lds.oscillators(4, 2, seed=each) for each in (seed, seed + _SEEDS))
        late = after.sample(_HALF, seed=seed + _SEEDS)
        y = np.vstack([before.sample(_HALF, seed=seed), late])
        true = after.log_likelihood(late[:-_SCORED]) - after.log_likelihood(late)
        ours = _learner().extend(y).surprise[-_SCORED:].sum()
        losses.append((np.array([ours, *map(partial(least_squares, y), _ORDERS)]) - true) / _SCORED)
    ours, *theirs = np.median(losses, axis=0)
    work, unit = "OnlineLDS's loss against the true filter, after a change", "nats a row"
    yield Row(work, ours, 0.015, unit, True, f"the worst seed: {np.max(losses, axis=0)[0]:.4f}")
    each = ", ".join(f"AR({order}) {loss:.4f}" for order, loss in zip(_ORDERS, theirs, strict=True))
    yield Row(
        "The same, against recursive least squares", ours, round(min(theirs), 4), unit, True, each
    )
    speed = len(y) / seconds(lambda: _learner().extend(y))
    yield Row("OnlineLDS.extend there", speed, 20_000, "rows a second", detail="the aim is 100,000")


def _endurance() -> Iterator[Row]:
    y = lds.oscillators(4, 2).sample(1_000_000)
    y[300_000:320_000], y[500_000, 0], y[600_000:601_000, 1] = 3.0, 1e9, np.nan
    learner, parts, faults = _learner(), np.split(y, 10), 0
    saved = [pickle.dumps(learner)]
    for part in parts:
        run = learner.extend(part)
        saved.append(pickle.dumps(learner))
        faults += int(np.sum(~np.isfinite(run.surprise)) + np.sum(~np.isfinite(run.prediction)))
    early, late = len(saved[1]), len(saved[-1])
    detail = f"with a constant stretch, an outlier and a gap; {early:,} bytes, then {late:,}"
    yield Row(
        "OnlineLDS's results that are not finite, in a million rows", faults, 0, "", True, detail
    )

    def replay(k: int) -> float:
        began = time.process_time()
        pickle.loads(saved[k]).extend(parts[k])
        return time.process_time() - began

    # In turns, so that a slow spell of the machine falls on both.
    ratio = float(np.median([replay(9) / replay(0) for _ in range(5)]))
    yield Row("Its time for the last 100,000 rows, against the first", ratio, 1.25, at_most=True)


def _tracking(n_x: int, n_y: int) -> Row:
    model = lds.oscillators(n_x, n_y)
    y = model.sample(3_000)

    def ours() -> np.ndarray:
        tracker = model.tracker()
        for row in y:
            step = tracker.update(row)
        return step.mean

    def theirs() -> np.ndarray:
        peer = KalmanFilter(n_x, n_y)
        peer.F, peer.H, peer.Q, peer.R, peer.P = model.A, model.C, model.Q, model.R, model.cov0
        for row in y:
            peer.predict()
            peer.update(row)
        return peer.x[:, 0]

    np.testing.assert_allclose(ours(), theirs(), atol=1e-9)
    own, other = (1e6 * seconds(each) / len(y) for each in (ours, theirs))
    work = f"LDS.tracker().update (N_x = {n_x}, N_y = {n_y}) against filterpy's predict and update"
    return Row(work, other / own, 1, detail=f"{own:.1f} µs a row, against {other:.1f} µs")


def rows() -> Iterator[Row]:
    yield from (_tracking(*sizes) for sizes in ((1, 1), (4, 2), (20, 10)))
    yield from _following()
    yield from _endurance()
