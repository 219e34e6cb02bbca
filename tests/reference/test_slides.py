"""The slides' algorithms, against statsmodels, pykalman, scipy and the definitions."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pykalman import KalmanFilter
from scipy.linalg import solve_discrete_are
from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother

from workbench import lds, reference

SOURCE = lds.oscillators(4, 2, radius=0.95)
R = np.array([[1.0, 0.4], [0.4, 0.7]])
MODEL = reference.Parameters(SOURCE.A, SOURCE.C, SOURCE.Q, R, np.arange(4.0), 3 * np.eye(4))
# Off centre, so that the model is wrong for it and ASOS's approximations matter.
Y = SOURCE.sample(500) + 0.3


def by_statsmodels(model, y):
    matrices = {"transition": model.A, "design": model.C, "state_cov": model.Q, "obs_cov": model.R}
    peer = KalmanSmoother(2, 4, selection=np.eye(4), tolerance=0, **matrices)
    peer.bind(y.copy())
    peer.initialize_known(model.mean0, model.cov0)
    return peer.smooth()


def error(ours, expected):
    return max(np.abs(a - b).max() / np.abs(b).max() for a, b in zip(ours, expected, strict=True))


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("Q", [MODEL.Q, np.diag([1.0, 0, 0, 0])], ids=["full Q", "singular Q"])
def test_the_filter_and_the_smoother_are_statsmodels(gaps, Q):
    model, y = MODEL._replace(Q=Q), Y[:40].copy()
    if gaps:
        y[3:5] = y[[0, 9, 39], 1] = np.nan
    peer = by_statsmodels(model, y)
    theirs = [peer.filtered_state, peer.filtered_state_cov]
    theirs += [peer.smoothed_state, peer.smoothed_state_cov, peer.smoothed_state_autocov[..., :-1]]
    ours = *reference.kalman_filter(model, y), *reference.kalman_smoother(model, y)
    for found, expected in zip(ours, theirs, strict=True):
        assert_allclose(found, np.moveaxis(expected, -1, 0), atol=1e-8)
    assert reference.log_likelihood(model, y) == pytest.approx(peer.llf_obs.sum())


def test_em_steps_are_pykalmans():
    names = ["transition_matrices", "observation_matrices", "transition_covariance"]
    names += ["observation_covariance", "initial_state_mean", "initial_state_covariance"]
    peer = KalmanFilter(**dict(zip(names, MODEL, strict=True))).em(Y[:80], n_iter=3, em_vars=names)
    model = MODEL
    for _ in range(3):
        model = reference.m_step(reference.e_step(model, Y[:80]))
    assert error(model, [getattr(peer, name) for name in names]) < 1e-9


@pytest.mark.parametrize("step", [reference.e_step, reference.steady_e_step])
def test_an_e_step_refuses_missing_cells(step):
    with pytest.raises(ValueError, match="missing cells"):
        step(MODEL, np.where(Y > 1, np.nan, Y))


def test_the_steady_state_is_scipys_and_that_of_the_middle_of_a_long_series():
    steady, peer = reference.steady_state(MODEL), by_statsmodels(MODEL, Y)
    assert_allclose(steady.Sigma, solve_discrete_are(MODEL.A.T, MODEL.C.T, MODEL.Q, R), atol=1e-11)
    for ours, theirs in [
        (MODEL.A @ steady.K, peer.kalman_gain),
        (steady.F, peer.filtered_state_cov),
        (steady.Lambda0, peer.smoothed_state_cov),
        (steady.Lambda1, peer.smoothed_state_autocov),
    ]:
        assert_allclose(ours, theirs[..., 250], atol=1e-10)
    assert_allclose(
        reference.steady_means(MODEL, Y).s[200:], peer.smoothed_state.T[200:], atol=1e-9
    )
    assert steady.radius == pytest.approx(np.abs(np.linalg.eigvals(steady.J)).max())


def test_an_unobserved_growing_mode_has_no_steady_state():
    with pytest.raises(ValueError, match="does not settle"):
        reference.steady_state(MODEL._replace(A=2 * MODEL.A, C=0 * MODEL.C))


LEFT_SIDES = ["yx", "xy", "xx", "xx", "sy", "sx", "ss", "ss", "xx", "ss"]


@pytest.mark.parametrize(("number", "left"), list(enumerate(LEFT_SIDES, 1)))
def test_the_ten_identities_hold(number, left):
    identity = getattr(reference, f"identity_{number}")
    steady, means = reference.steady_state(MODEL), reference.steady_means(MODEL, Y[:60])
    reads = list(inspect.signature(identity).parameters)[3:]

    def product(name, k):
        a, b = getattr(means, name[0]), getattr(means, name[1])
        k += {"": 0, "_next": 1, "_previous": -1}[name[2:]]
        return sum(np.outer(a[t + k], b[t]) for t in range(60 - k))

    for k in (1, 2, 9) if number in (2, 4, 7) else (0, 1, 2, 9):
        right = identity(steady, means, k, *(product(name, k) for name in reads))
        assert_allclose(right, product(left, k), atol=1e-10)


def test_the_error_of_asos_falls_at_the_rate_of_the_filters_memory():
    lags, expected = np.arange(10, 70, 6), reference.steady_e_step(MODEL, Y)
    errors = [error(reference.asos_e_step(MODEL, Y, L), expected) for L in lags]
    radius = reference.steady_state(MODEL).radius
    rate, bound = (np.polyfit(lags, np.log(e), 1)[0] for e in (errors, lags**2 * radius**lags))
    assert np.log(radius) < rate < bound < 0


def test_exact_edges_make_asos_the_textbook_e_step():
    asos, expected = reference.asos_e_step(MODEL, Y, 200), reference.e_step(MODEL, Y)
    assert error(asos, expected) > 1e-3
    assert error(reference.exact_edges(MODEL, Y, asos, 200), expected) < 1e-10


def test_the_error_of_the_guess_is_multiplied_by_h_at_each_lag_down_and_back():
    L, steady, means = 6, reference.steady_state(MODEL), reference.steady_means(MODEL, Y)
    yy = [reference.lagged_product(Y, Y, k) for k in range(L + 1)]
    errors = {
        (name, k): value - reference.lagged_product(*(getattr(means, a) for a in name), k)
        for name, k, value, _ in reference.asos_steps(MODEL, steady, means, yy)
    }
    guess = errors["yx", L + 1]
    assert np.abs(guess).max() > 1
    for k in range(L + 1):
        down, back = (np.linalg.matrix_power(steady.H, L + 1 + way * k) for way in (-1, 1))
        assert_allclose(errors["yx", k], guess @ down.T, atol=1e-9)
        assert_allclose(errors["xy", k], back @ guess.T, atol=1e-9)


def test_the_exact_sum_less_the_guess_is_that_of_the_innovations_with_earlier_means():
    L, x = 4, reference.steady_means(MODEL, Y).x
    guess = reference.asos_guess(MODEL, x, L, reference.lagged_product(x, x, L))
    dropped = sum(
        np.outer(Y[t] - MODEL.C @ MODEL.A @ x[t - 1], x[t - L - 1]) for t in range(L + 1, len(Y))
    )
    assert_allclose(reference.lagged_product(Y, x, L + 1) - guess, dropped, atol=1e-9)
