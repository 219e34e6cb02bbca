import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from pykalman import KalmanFilter
from scipy.signal import welch
from statsmodels.stats.diagnostic import acorr_ljungbox
from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother

from workbench.lds.model import LDS
from workbench.lds.observations import as_series
from workbench.lds.sources import oscillators, random_system

R = np.array([[0.5, 0.3], [0.3, 0.4]])
BASE = random_system(3, 2)
MODEL = LDS(BASE.A, BASE.C, BASE.Q, R, mean0=[1, 0, -1], offset=[10, -5], columns=["a", "b"])


def gappy(T=600):
    y = MODEL.sample(T)
    y[0, 0] = y[200:210] = y[300:420, 1] = y[-1, 1] = np.nan
    return y


def statsmodels_smoother(model, y):
    peer = KalmanSmoother(model.n_y, model.n_x, tolerance=0)
    peer.bind(np.ascontiguousarray(y))
    peer["transition"], peer["design"], peer["obs_intercept"] = model.A, model.C, model.offset
    peer["state_cov"], peer["obs_cov"], peer["selection"] = model.Q, model.R, np.eye(model.n_x)
    peer.initialize_known(model.mean0.copy(), model.cov0.copy())
    return peer.smooth()


def close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-8, atol=1e-10)


def test_the_filter_and_smoother_equal_statsmodels_across_gaps():
    y = gappy()
    peer, filtered, smoothed = statsmodels_smoother(MODEL, y), MODEL.filter(y), MODEL.smooth(y)
    close(filtered.mean, peer.filtered_state.T)
    close(filtered.cov, peer.filtered_state_cov.T)
    close(smoothed.mean, peer.smoothed_state.T)
    close(smoothed.cov, peer.smoothed_state_cov.T)
    close(MODEL.fitted(y), peer.smoothed_state.T @ MODEL.C.T + MODEL.offset)
    close(MODEL.innovations(y), peer.forecasts_error.T)
    close(MODEL.log_likelihood(y), peer.llf)
    close(MODEL.aic(y), 2 * 17 - 2 * peer.llf)
    close(MODEL.bic(y), np.log(600) * 17 - 2 * peer.llf)


def test_a_forecast_equals_statsmodels():
    y = gappy()
    peer = statsmodels_smoother(MODEL, np.vstack([y, np.full((5, 2), np.nan)]))
    forecast = MODEL.forecast(y, 5)
    close(forecast.mean, peer.forecasts.T[-5:])
    close(forecast.cov, peer.forecasts_error_cov.T[-5:])


def test_fill_uses_the_noise_that_a_row_shares():
    y = gappy()
    with_noise_as_state = LDS(
        np.pad(MODEL.A, (0, 2)),
        np.hstack([MODEL.C, np.eye(2)]),
        np.pad(MODEL.Q, (0, 2)) + np.pad(R, (3, 0)),
        np.zeros((2, 2)),
        mean0=np.pad(MODEL.mean0, (0, 2)),
        cov0=np.pad(MODEL.cov0, (0, 2)) + np.pad(R, (3, 0)),
        offset=MODEL.offset,
    )
    states = statsmodels_smoother(with_noise_as_state, y).smoothed_state.T
    filled = MODEL.fill(y)
    close(filled, states @ with_noise_as_state.C.T + MODEL.offset)
    assert (filled == y)[~np.isnan(y)].all()


def test_a_vague_prior_leaves_the_smoother_accurate():
    A, C, Q = np.array([[1.0, 1], [0, 1]]), np.eye(1, 2), np.diag([1e-2, 1e-4])
    y = LDS(A, C, Q, 0.01).sample(50)
    # The posterior's precision is block tridiagonal, and has no large entry to cancel.
    steps = np.kron(np.eye(49, 50, 1), np.eye(2)) - np.kron(np.eye(49, 50), A)
    precision = steps.T @ np.kron(np.eye(49), np.linalg.inv(Q)) @ steps
    precision += np.kron(np.eye(50), C.T @ C / 0.01) + np.diag([1e-7] * 2 + [0] * 98)
    cov = np.linalg.inv(precision)
    smoothed = LDS(A, C, Q, 0.01, cov0=1e7 * np.eye(2)).smooth(y)
    np.testing.assert_allclose(smoothed.mean.ravel(), cov @ (y @ C / 0.01).ravel(), atol=1e-6)
    np.testing.assert_allclose(smoothed.cov[0], cov[:2, :2], rtol=1e-4)


def test_the_smoother_equals_pykalmans():
    y = BASE.sample(100)
    peer = KalmanFilter(BASE.A, BASE.C, BASE.Q, BASE.R, initial_state_covariance=BASE.cov0)
    mean, cov = peer.smooth(y)
    close(BASE.smooth(y).mean, mean)
    close(BASE.smooth(y).cov, cov)


def test_scales_that_differ_by_a_trillion_change_nothing():
    y, d, s = gappy(), np.array([1e6, 1e-6]), np.array([1e-6, 1, 1e6])
    scaled = LDS(
        MODEL.A * s[:, None] / s,
        MODEL.C * d[:, None] / s,
        MODEL.Q * np.outer(s, s),
        R * np.outer(d, d),
        mean0=MODEL.mean0 * s,
        cov0=MODEL.cov0 * np.outer(s, s),
        offset=MODEL.offset * d,
    )
    close(scaled.fill(y * d) / d, MODEL.fill(y))
    close(scaled.smooth(y * d).cov / np.outer(s, s), MODEL.smooth(y).cov)
    close(scaled.whiteness(y * d).p_value, MODEL.whiteness(y).p_value)
    close(scaled.spectrum() / d**2, MODEL.spectrum())


def test_a_channel_that_copies_another_adds_nothing_unless_it_disagrees():
    one, two = LDS(0.9, 1, 1, 0.5), LDS(0.9, [1, 1], 1, np.full((2, 2), 0.5))
    y = one.sample(50)
    close(two.smooth(y.repeat(2, axis=1)).mean, one.smooth(y).mean)
    close(two.log_likelihood(y.repeat(2, axis=1)), one.log_likelihood(y))
    assert two.log_likelihood(np.hstack([y, y + 1])) == -np.inf


def test_a_noiseless_ramp_is_continued():
    ramp = LDS([[1, 1], [0, 1]], [1, 0], np.zeros((2, 2)), 0, cov0=[[3.3, 0.1], [0.1, 0.7]])
    y = 0.3 + 0.7 * np.arange(203)
    close(ramp.forecast(y[:200], 3).mean[:, 0], y[200:])
    close(ramp.fitted(y)[:, 0], y)
    assert np.isfinite(ramp.log_likelihood(y))


def test_forecast_intervals_cover_95_percent():
    inside = []
    for y in MODEL.sample(40_000).reshape(1000, 40, 2):
        low, high = MODEL.forecast(y[:35], 5).interval(0.95)
        inside.append((low < y[35:]) & (y[35:] < high))
    coverage = np.mean(inside, axis=(0, 2))
    assert coverage.min() > 0.93
    assert coverage.max() < 0.97


def test_whiteness_is_the_ljung_box_test_for_one_channel():
    model = random_system(2, 1)
    y = model.sample(5000)
    peer = acorr_ljungbox(model.innovations(y, standardised=True)[:, 0], lags=[20])
    assert model.whiteness(y).p_value == pytest.approx(peer["lb_pvalue"].item(), abs=0.02)


def test_whiteness_rejects_the_right_model_rarely_and_a_wrong_one_surely():
    ys = [MODEL.sample(300, seed=seed) for seed in range(300)]
    for seed, y in enumerate(ys):
        y[np.random.default_rng(seed).random(y.shape) < 0.15] = np.nan
    assert 0.02 < np.mean([MODEL.whiteness(y).p_value < 0.05 for y in ys]) < 0.09
    assert LDS(0 * BASE.A, BASE.C, BASE.Q, R, offset=MODEL.offset).whiteness(ys).p_value < 1e-9


def test_the_spectrum_is_that_of_a_long_sample():
    frequencies, density = welch(MODEL.sample(400_000) - MODEL.offset, axis=0, detrend=False)
    np.testing.assert_allclose(MODEL.spectrum(frequencies[1:-1]), density[1:-1], rtol=0.1)


def test_modes_recover_a_damped_oscillator():
    omega, zeta = 0.5, 0.1
    pole = np.exp(omega * (-zeta + 1j * np.sqrt(1 - zeta**2)))
    A = [[pole.real, -pole.imag, 0], [pole.imag, pole.real, 0], [0, 0, 0]]
    modes = LDS(A, [1, 0, 1], np.eye(3), 1).modes()
    close(modes["damping"], [zeta, 1])
    close(modes["period"], [2 * np.pi / omega / np.sqrt(1 - zeta**2), np.inf])


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2020-01-31", periods=13, freq="ME", name="month"),
        pd.DatetimeIndex(list(pd.date_range("2020-03-20", periods=13, tz="Europe/Berlin"))),
        pd.date_range("2020", periods=14, freq="h").delete(4),
        pd.period_range("2020Q1", periods=13, freq="Q"),
        pd.to_timedelta(np.arange(13) * 20, unit="ms"),
        pd.Index(np.arange(13) * 0.25),
        pd.RangeIndex(1900, 1965, 5),
    ],
)
@pytest.mark.filterwarnings("ignore:The times are unevenly spaced")
def test_a_forecast_continues_the_index(index):
    frame = pd.DataFrame(MODEL.sample(10), index[:10], ["a", "b"])
    low, _ = MODEL.forecast(frame, 3).interval(0.5)
    assert list(low.index) == list(index[10:])
    assert (low.index.name, list(low.columns)) == (index.name, ["a", "b"])


def test_columns_are_matched_by_name():
    frame = pd.DataFrame(gappy(), columns=["a", "b"])
    pd.testing.assert_frame_equal(MODEL.fill(frame[["b", "a"]]), MODEL.fill(frame)[["b", "a"]])
    with pytest.raises(ValueError, match="has the columns"):
        MODEL.fill(frame.rename(columns={"b": "c"}))


def test_several_series_give_a_list_or_a_total():
    ys = [MODEL.sample(30), MODEL.sample(1, seed=1)]
    assert [len(states.mean) for states in MODEL.smooth(ys)] == [30, 1]
    close(MODEL.log_likelihood(ys), sum(map(MODEL.log_likelihood, ys)))


def test_a_memory_map_is_read_in_pieces(tmp_path):
    model = oscillators(2, 1)
    y = (1000 * model.sample(3_000_000)).astype(np.int16)
    np.save(tmp_path / "y.npy", y)
    expected = model.log_likelihood(y)
    tracemalloc.start()
    total = model.log_likelihood(np.load(tmp_path / "y.npy", mmap_mode="r"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == expected
    assert peak < y.nbytes


def test_a_model_stays_immutable_after_pickling():
    model = pickle.loads(pickle.dumps(MODEL))
    with pytest.raises(AttributeError):
        model.A = model.Q
    with pytest.raises(ValueError, match="read-only"):
        model.A[0, 0] = 1
    close(model.sample(5), MODEL.sample(9)[:5])


@pytest.mark.parametrize("source", [random_system, oscillators])
@pytest.mark.parametrize("n_x", [1, 4, 5])
def test_sources_have_the_radius_and_variance_that_they_promise(source, n_x):
    model = source(n_x, 2, radius=0.8)
    assert np.abs(np.linalg.eigvals(model.A)).max() == pytest.approx(0.8)
    assert model.sample(50_000).var(axis=0) == pytest.approx([1.1, 1.1], rel=0.05)


@pytest.mark.parametrize(
    ("y", "shapes"),
    [
        ([1, 2, None], [(3, 1)]),
        ([[1, 2], [3, 4], [5, 6]], [(3, 2)]),
        (pd.Series([1, None], dtype="Int64"), [(2, 1)]),
        (np.ma.masked_less([1, 2], 2), [(2, 1)]),
        ([np.ones(3), np.ones(4)], [(3, 1), (4, 1)]),
    ],
)
def test_every_form_of_series_is_understood(y, shapes):
    assert [array.shape for array in as_series(y).arrays] == shapes


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: as_series(pd.DataFrame({"a": [1], "b": [np.inf]})), "infinity in column 'b'"),
        (lambda: as_series(pd.DataFrame({"a": [1], "b": ["x"]})), "numbers in column 'b'"),
        (lambda: as_series(pd.DataFrame({"t": pd.to_datetime(["2020"])})), "times in column 't'"),
        (lambda: as_series([[1, 2], [3]]), "different lengths"),
        (lambda: as_series([np.ones((3, 2)), np.ones(3)]), "same columns"),
        (lambda: as_series(np.ones((2, 2, 2))), "list of arrays"),
        (lambda: as_series([1j]), "complex"),
        (lambda: as_series("y.csv"), "read_series"),
        (lambda: as_series([]), "empty"),
        (lambda: LDS(np.ones((2, 3)), 1, 1, 1), "A must have the shape"),
        (lambda: LDS(1, 1, -1, 1), "negative eigenvalue"),
        (lambda: LDS(1, 1, 1, np.nan), "R holds NaN"),
        (lambda: MODEL.smooth(np.ones(5)), "has 2 columns"),
        (lambda: MODEL.forecast(np.ones((5, 2)), 1).interval(95), "between 0 and 1"),
        (lambda: LDS(2, 1, 1, 1).forecast([1.0], 5000), "overflows"),
        (lambda: oscillators(2, 1, radius=1), "radius"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
