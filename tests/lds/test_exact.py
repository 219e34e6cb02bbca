import numpy as np
import pandas as pd
import pytest
from pykalman import KalmanFilter
from scipy.stats import multivariate_normal
from statsmodels.datasets import nile

from workbench import reference
from workbench._common.generators import drain
from workbench.lds.em.mstep import Indefinite, maximise
from workbench.lds.estep import exact
from workbench.lds.inference import kalman
from workbench.lds.model import LDS
from workbench.lds.parameters import Parameters
from workbench.lds.sources import oscillators, random_system

ALL = frozenset(Parameters._fields)
PYKALMAN = [
    "transition_matrices",
    "observation_matrices",
    "transition_covariance",
    "observation_covariance",
    "initial_state_mean",
    "initial_state_covariance",
]


def general_system(n, m, seed=0):
    rng = np.random.default_rng(seed)
    base = random_system(n, m, seed=seed)
    Q, R, cov0 = (np.atleast_2d(np.cov(rng.normal(size=(k, 3 * k)))) for k in (n, m, n))
    return LDS(base.A, base.C, Q, R, mean0=rng.normal(size=n), cov0=cov0)


def with_gaps(y, share, seed=0):
    y = np.where(np.random.default_rng(seed).random(y.shape) < share, np.nan, y)
    y[3:5] = np.nan
    return y


def em_step(p, y, learn=ALL, diagonal=(), floor=0.0):
    stats = drain(exact.sweep(p, y))
    return maximise(stats, p, learn=frozenset(learn), diagonal=frozenset(diagonal), floor=floor)[0]


def joint_posterior(p, y):
    """Condition one Gaussian over all states and cells: means, second moments, log-likelihood."""
    T, n = len(y), len(p.A)
    powers = [np.linalg.matrix_power(p.A, k) for k in range(T)]
    drive = np.block([[powers[t - s] * (t >= s) for s in range(T)] for t in range(T)])
    noise = np.kron(np.eye(T), p.Q)
    noise[:n, :n] = p.cov0
    lift = np.vstack([np.eye(T * n), np.kron(np.eye(T), p.C)]) @ drive
    mean, cov = lift[:, :n] @ p.mean0, lift @ noise @ lift.T
    cov[T * n :, T * n :] += np.kron(np.eye(T), p.R)
    seen = T * n + np.flatnonzero(~np.isnan(y))
    values, S = y[~np.isnan(y)], cov[np.ix_(seen, seen)]
    total = multivariate_normal(mean[seen], S).logpdf(values)
    gain = np.linalg.solve(S, cov[seen]).T
    mean = mean + gain @ (values - mean[seen])
    return mean, cov - gain @ cov[seen] + np.outer(mean, mean), total


def hard_system(case):
    p = general_system(3, 2)._parameters
    one_source = np.outer([1.0, 0.5, -0.3], [1.0, 0.5, -0.3])
    moving_average = {"A": np.eye(3, k=1), "C": np.eye(1, 3), "R": np.zeros((1, 1))}
    return {
        "general": p,
        "no state noise": p._replace(Q=0 * p.Q),
        "no observation noise": p._replace(R=0 * p.R),
        "known start": p._replace(Q=one_source, cov0=0 * p.cov0),
        "moving average": p._replace(Q=one_source, D=p.D[:1], **moving_average),
    }[case]


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize(
    "case", ["general", "no state noise", "no observation noise", "known start", "moving average"]
)
def test_statistics_equal_those_of_the_joint_gaussian(case, gaps):
    p = hard_system(case)
    y = LDS(**p._asdict()).sample(60)
    y = with_gaps(y, 0.2) if gaps else y
    (T, m), n = y.shape, len(p.A)
    mean, second, total = joint_posterior(p, y)
    x, cells = np.arange(T * n).reshape(T, n), T * n + np.arange(T * m).reshape(T, m)

    def moment(a, b):
        return second[a[:, :, None], b[:, None, :]].sum(axis=0)

    expected = {
        "xx": moment(x, x),
        "x1x": moment(x[1:], x[:-1]),
        "yx": moment(cells, x),
        "yy": moment(cells, cells),
        "first_mean": mean[:n],
        "first": moment(x[:1], x[:1]),
        "last": moment(x[-1:], x[-1:]),
        "log_likelihood": total,
    }
    stats = drain(exact.sweep(p, y))
    for name, value in expected.items():
        np.testing.assert_allclose(getattr(stats, name), value, rtol=1e-8, atol=1e-8, err_msg=name)
    assert kalman.log_likelihood(p, y) == pytest.approx(total, rel=1e-10)


@pytest.mark.parametrize("gaps", [False, True])
def test_the_filter_and_the_smoother_are_the_references(gaps):
    model = general_system(3, 2)
    y = with_gaps(model.sample(200), 0.2) if gaps else model.sample(200)
    for ours, theirs in (
        (model.filter, reference.kalman_filter),
        (model.smooth, reference.kalman_smoother),
    ):
        states, (mean, cov, *_) = ours(y), theirs(model, y)
        np.testing.assert_allclose(states.mean, mean, atol=1e-9)
        np.testing.assert_allclose(states.cov, cov, atol=1e-9)
    np.testing.assert_allclose(model.smooth(y).cross, theirs(model, y)[2], atol=1e-9)
    assert model.log_likelihood(y) == pytest.approx(reference.log_likelihood(model, y), rel=1e-10)


def test_the_e_step_and_the_m_step_are_the_references():
    y, p = general_system(3, 2).sample(80), general_system(3, 2, seed=1)._parameters
    ours, theirs = drain(exact.sweep(p, y)), reference.e_step(p, y)
    for found, expected in (ours, theirs), (em_step(p, y), reference.m_step(theirs)):
        for name, value in expected._asdict().items():
            np.testing.assert_allclose(getattr(found, name), value, atol=1e-9, err_msg=name)


@pytest.mark.parametrize("learn", [ALL, {"Q", "R", "cov0"}, {"A", "R", "mean0"}])
def test_em_steps_equal_pykalmans(learn):
    y = general_system(3, 2).sample(80)
    p = general_system(3, 2, seed=1)._parameters
    peer = KalmanFilter(**dict(zip(PYKALMAN, p[:6], strict=True)))
    names = [theirs for ours, theirs in zip(p._fields[:6], PYKALMAN, strict=True) if ours in learn]
    peer.em(y, n_iter=5, em_vars=names)
    for _ in range(5):
        p = em_step(p, y, learn)
    for ours, theirs in zip(p[:6], PYKALMAN, strict=True):
        np.testing.assert_allclose(ours, getattr(peer, theirs), rtol=1e-8, atol=1e-10)


def test_checkpoints_and_blocks_change_nothing(monkeypatch):
    model = general_system(4, 2)
    y = with_gaps(model.sample(500), 0.01)
    whole, fitted = drain(exact.sweep(model._parameters, y)), model.fitted(y)
    monkeypatch.setattr(kalman, "_BLOCK_OPERATIONS", 300_000)
    monkeypatch.setattr(kalman, "SEGMENT_BYTES", 10_000)
    done = list(exact.sweep(model._parameters, y))
    assert len(done) > 150
    assert done == sorted(done)
    assert done[-1] == 1
    for name, value in list(vars(drain(exact.sweep(model._parameters, y))).items())[:10]:
        np.testing.assert_allclose(value, getattr(whole, name), rtol=1e-11)
    np.testing.assert_allclose(model.fitted(y), fitted, atol=1e-11)


def test_freezing_the_gain_keeps_the_log_likelihood_exact():
    model = oscillators(6, 2, radius=0.999)
    y = model.sample(20_000)
    y[5000:5050] = y[9000:15_000, 0] = np.nan
    p = model._parameters
    assert sum(len(block.covs) for block in kalman.filter_blocks(p, y)) < 10_000
    unfrozen = drain(exact.sweep(p, y)).log_likelihood
    assert kalman.log_likelihood(p, y) == pytest.approx(unfrozen, rel=1e-12)


@pytest.mark.parametrize("diagonal", [(), ("Q", "R")])
def test_em_climbs_with_missing_cells_and_several_series(diagonal):
    source = general_system(2, 3)
    ys = [with_gaps(source.sample(T, seed=T), 0.3, seed=T) for T in (120, 40, 1)]
    p, totals = random_system(2, 3, seed=5)._parameters, []
    for _ in range(60):
        a, b, c = (drain(exact.sweep(p, y)) for y in ys)
        totals.append((a + b + c).log_likelihood)
        p, _ = maximise(a + b + c, p, learn=ALL, diagonal=frozenset(diagonal), floor=0.0)
    assert np.diff(totals).min() > 0
    assert (p.R[0, 1] == 0) == bool(diagonal)
    np.testing.assert_allclose((a + b - b).xx, a.xx)


def test_the_nile_variances_are_durbin_and_koopmans():
    y = nile.load_pandas().data[["volume"]].to_numpy()
    p = LDS(1, 1, 1e3, 1e4, cov0=1e7)._parameters
    for _ in range(400):
        p = em_step(p, y, {"Q", "R"})
    assert (p.R.item(), p.Q.item()) == pytest.approx((15099, 1469.1), rel=1e-3)


def test_the_blood_estimates_are_shumway_and_stoffers(outside_data):
    y = pd.read_csv(outside_data / "blood.csv").to_numpy()[:, -3:]
    y = np.vstack([np.full(3, np.nan), y])
    noise = np.diag([0.01, 0.01, 1])
    p = LDS(np.eye(3), np.eye(3), noise, noise, cov0=np.diag([0.1, 0.1, 1]))._parameters
    for _ in range(64):
        p = em_step(p, y, ALL - {"C"}, {"R"})
    assert np.diag(p.A) == pytest.approx([0.98396, 0.92656, 0.82048], rel=0.01)
    assert np.diag(p.Q) == pytest.approx([0.013786, 0.002796, 3.33356], rel=0.01)
    assert np.diag(p.R) == pytest.approx([0.006940, 0.017078, 0.93898], rel=0.01)


def test_the_floor_holds_up_the_noise_of_a_duplicated_channel():
    y = random_system(2, 1).sample(200).repeat(2, axis=1)
    p = random_system(2, 2)._parameters
    for _ in range(60):
        p, bound = maximise(
            drain(exact.sweep(p, y)), p, learn=ALL, diagonal=frozenset(), floor=1e-6
        )
    assert bound
    assert np.linalg.eigvalsh(p.R)[0] == pytest.approx(1e-6)


@pytest.mark.parametrize(
    ("name", "factor"), [("x1r", 3.0), ("yr", 3.0), ("rr", -1.0), ("yy", np.nan), ("rr", np.nan)]
)
def test_impossible_moments_are_refused(name, factor):
    model = oscillators(2, 2)
    stats = drain(exact.sweep(model._parameters, model.sample(200)))
    broken = type(stats)(**vars(stats) | {name: factor * getattr(stats, name)})
    with pytest.raises(Indefinite):
        maximise(broken, model._parameters, learn=ALL, diagonal=frozenset(), floor=1e-9)
