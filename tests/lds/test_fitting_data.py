"""Fitting data as users have them."""

import pickle
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from workbench import lds
from workbench.lds import fitting
from workbench.lds import units as standardise

pytestmark = pytest.mark.filterwarnings("error")

SOURCE = lds.oscillators(4, 3, radius=0.95)
Y = SOURCE.sample(2000)


@pytest.mark.parametrize("method", ["steady-state", "asos", "auto"])
def test_series_of_unequal_length_give_textbook_ems_model(method):
    series = [Y[:1200], Y[1200:1900], Y[1900:1990], Y[1990:1991]]
    settings = {"n_x": 4, "max_iter": 10, "accelerate": False}
    ours, textbook = (lds.fit(series, method=m, **settings) for m in (method, "em"))
    assert ours.method == method.replace("auto", "asos")
    for name in ("A", "C", "Q", "R", "mean0", "cov0"):
        assert_allclose(getattr(ours.model, name), getattr(textbook.model, name), atol=1e-6)


def test_rows_that_each_miss_a_cell_are_still_used():
    y = Y[:900].copy()
    y[np.arange(900), np.random.default_rng(0).integers(3, size=900)] = np.nan
    result = lds.fit(y, n_x=4, max_iter=40)
    assert result.log_likelihood == pytest.approx(result.model.log_likelihood(y))
    assert result.log_likelihood > SOURCE.log_likelihood(y)


@pytest.mark.parametrize("method", ["steady-state", "asos"])
def test_a_named_method_that_cannot_serve_gaps_says_so(method):
    with pytest.raises(ValueError, match="missing values"):
        lds.fit(np.r_[Y, [[np.nan, 0, 0]]], method=method)


@pytest.mark.parametrize("n_x", ["auto", 8])
def test_reordering_and_rescaling_the_columns_changes_no_forecast(n_x):
    scale, order = np.array([1e-3, 1.0, 1e3]), [2, 0, 1]
    other = ((Y + 100) * scale)[:, order]
    expected = lds.fit(Y, n_x=n_x).model.forecast(Y, 20).mean
    forecast = lds.fit(other, n_x=n_x).model.forecast(other, 20).mean
    assert_allclose(forecast / scale[order] - 100, expected[:, order], atol=1e-6)


def test_a_given_model_in_tiny_units_is_not_held_by_the_floor():
    y = lds.LDS(0.9, 1, 1, 1).sample(500)
    fits = [
        lds.fit(u * y, init=lds.LDS(0.5, 1, u**2, u**2, cov0=u**2), learn=("A", "Q"), max_iter=9)
        for u in (1, 1e-8)
    ]
    assert fits[1].model.Q.item() == pytest.approx(1e-16 * fits[0].model.Q.item(), rel=1e-9, abs=0)


def test_what_is_not_learned_stays_exactly_and_what_is_diagonal_stays_diagonal():
    model = lds.fit(Y + 1, init=SOURCE, learn=("A", "Q", "R"), diagonal=("Q", "R")).model
    for name in ("C", "mean0", "cov0", "offset"):
        assert_array_equal(getattr(model, name), getattr(SOURCE, name))
    for S in (model.Q, model.R):
        assert_array_equal(S, np.diag(np.diag(S)))
    assert not np.allclose(model.A, SOURCE.A)


def test_the_offset_follows_a_huge_shift_of_the_data_and_names_are_kept():
    frame = pd.DataFrame(Y + 1e9, columns=["a", "b", "c"])
    result = pickle.loads(pickle.dumps(lds.fit(frame, n_x=2, max_iter=1)))
    unshifted = lds.fit(Y, n_x=2, max_iter=1).model.offset
    assert_allclose(result.model.offset - 1e9, unshifted, atol=1e-6)
    assert result.model.columns == ("a", "b", "c")


def test_a_trend_is_continued():
    y = 0.05 * np.arange(2000) + np.random.default_rng(0).standard_normal(2000)
    forecast = lds.fit(y, n_x=2).model.forecast(y, 100).mean
    assert forecast[-1, 0] == pytest.approx(0.05 * 2099, abs=1.0)


@pytest.mark.parametrize("n_x", ["auto", 2])
def test_noiseless_ramps_give_finite_forecasts_that_differ_by_their_offset(n_x):
    ramps = np.arange(1.0, 9), np.arange(51.0, 59)
    fits = [lds.fit(y, n_x=n_x) for y in ramps]
    low, high = (fit.model.forecast(y, 3).mean for fit, y in zip(fits, ramps, strict=True))
    assert_allclose(high - low, 50, atol=1e-6)
    assert "floor" in fits[0].message


def test_500_iterations_on_73_channels_stay_finite():
    y = lds.random_system(5, 73).sample(1000)
    result = lds.fit(y, n_x=10, tol=0)
    assert len(result.history) == 501
    assert np.isfinite(result.history["estimate"]).all()


def test_a_repeated_column_gives_a_sound_model():
    y = np.c_[Y, 2 * Y[:, 0]]
    result = lds.fit(y, max_iter=50)
    forecast = result.model.forecast(y, 5).mean
    assert "column 3, which is derived" in result.message
    assert_allclose(forecast[:, 3], 2 * forecast[:, 0], atol=1e-4)
    assert_allclose(forecast[:, :3], SOURCE.forecast(Y, 5).mean, atol=0.3)


@pytest.mark.parametrize("value", [0.1, np.nan, np.inf])
def test_a_constant_empty_or_infinite_column_is_named(value):
    with pytest.raises(ValueError, match="column 'stuck'"):
        lds.fit(pd.DataFrame({"fine": Y[:, 0], "stuck": value}))


def test_two_rows_are_too_few():
    with pytest.raises(ValueError, match="too few rows"):
        lds.fit([1.0, 2.0])


def test_a_memory_map_is_read_in_chunks_and_gives_the_same_fit(tmp_path, monkeypatch):
    y = (1000 * lds.oscillators(2, 1).sample(6_000_000)).astype(np.int16)
    expected = lds.fit(y, n_x=2, max_iter=2)
    np.save(tmp_path / "long.npy", y)
    monkeypatch.setattr(standardise, "COPIED_CELLS", 0)
    tracemalloc.start()
    try:
        result = lds.fit(np.load(tmp_path / "long.npy", mmap_mode="r"), n_x=2, max_iter=2)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * y.size
    assert peak < fitting.working_bytes(len(y), 1, 2)
    assert_allclose(result.model.A, expected.model.A, atol=1e-12)


def test_gaps_near_the_ends_of_a_growing_series_leave_the_start_sound():
    y = np.exp(np.arange(60)[:, None] / 6) + 1e-3 * Y[:60, :2]
    y[[1, 2, 55, 56, 57], 0] = y[[2, 3, 56, 57], 1] = np.nan
    start = lds.fit(y, n_x=1, max_iter=0).model
    assert start.A.item() == pytest.approx(np.exp(1 / 6), abs=0.05)


def test_the_steady_state_smoother_keeps_its_precision_when_two_channels_coincide():
    y, model = Y[:50, [0, 0]], lds.LDS(0.5, [[0.77], [0.77]], 1.8, 3e-9 * np.eye(2), cov0=1e-9)
    fits = [lds.fit(y, init=model, method=m, max_iter=5, tol=0) for m in ("steady-state", "em")]
    assert_allclose(fits[0].history["estimate"], fits[1].history["estimate"], rtol=1e-5)


@pytest.mark.parametrize("rows", [slice(None, None, -1), np.r_[:50, 49:100]], ids=["back", "twice"])
def test_descending_or_uneven_times_get_one_warning_at_the_users_line(rows):
    y = pd.DataFrame(Y[:100], pd.date_range("2024-01-01", periods=100)).iloc[rows]
    for call in (
        (lambda: lds.fit(y, n_x=1)),
        (lambda: SOURCE.filter(y)),
        lambda: SOURCE.forecast(y, 2),
    ):
        with pytest.warns(UserWarning, match="groupby|sort_index|asfreq") as caught:
            call()
        assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("rows", [np.arange(60)[::-1], np.random.default_rng(0).permutation(60)])
def test_dated_rows_in_any_order_give_the_results_of_the_sorted_ones(rows):
    warnings.filterwarnings("ignore", "The dates are not in ascending order")
    plant, u = lds.driven_system(2, 1, 1), lds.random_inputs(63, 1)
    y = pd.DataFrame(plant.sample(60, inputs=u[:60]), pd.date_range("2024-01-01", periods=60))
    mixed, theirs = y.iloc[rows], np.vstack([u[rows], u[60:]])
    ahead = plant.forecast(mixed, 3, inputs=theirs).mean
    pd.testing.assert_frame_equal(ahead, plant.forecast(y, 3, inputs=u).mean, check_freq=False)
    assert ahead.index[0] == pd.Timestamp("2024-03-01")
    fits = [lds.fit(a, inputs=b[:60], n_x=1, max_iter=3) for a, b in ((mixed, theirs), (y, u))]
    assert fits[0].log_likelihood == fits[1].log_likelihood
    later = plant.log_likelihood(y[:39:-1], given=y[:40], inputs=np.vstack([u[:40], u[59:39:-1]]))
    assert later == pytest.approx(plant.log_likelihood(y[40:], given=y[:40], inputs=u[:60]))
