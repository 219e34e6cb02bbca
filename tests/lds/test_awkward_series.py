"""Series on which a fit can go wrong in silence."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from workbench import lds

NOISY = lds.oscillators(2, 1).sample(2000)[:, 0]


def test_an_outlier_is_named_by_its_row_and_date():
    y = pd.Series(NOISY.copy(), pd.date_range("2020-01-01", periods=2000), name="flow")
    y.iloc[[700, 1500]] = 1e6, -900
    result = lds.fit(y, n_x=2, max_iter=20)
    assert result.outliers["row"].tolist() == [700, 1500]
    assert "1e+06 in column 'flow', row 700 (2021-12-01" in result.message


@pytest.mark.parametrize("row", [0, 30, 59])
def test_an_outlier_in_a_short_trend_is_found_wherever_it_is(row):
    y = 5 * np.arange(60) + NOISY[:60]
    y[row] += 1e4
    assert lds.fit(y, n_x=1, max_iter=5).outliers["row"].tolist() == [row]


def test_steps_seasonal_peaks_heavy_tails_and_driven_spikes_are_no_outliers():
    t, pulse = np.arange(2000), np.eye(2000)[900]
    heavy = NOISY + np.random.default_rng(0).standard_t(5, 2000)
    for y in NOISY, NOISY + 500 * (t > 900), NOISY + 100 * (t % 12 == 0), heavy:
        assert "Outliers" not in lds.fit(y, n_x=2, max_iter=2).message
    assert lds.fit(NOISY + 1e3 * pulse, inputs=pulse, n_x=2, max_iter=5).outliers.empty


def test_modes_come_in_the_datas_units_of_time():
    angle, dt = 2 * np.pi * 5 * 0.01, 0.01
    A = np.exp(-dt / 2) * np.array(
        [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    )
    model = lds.LDS(A, [[1, 0]], np.eye(2), 1)
    for step in dt, pd.Timedelta(milliseconds=10):
        assert_allclose(model.modes(step)[["frequency", "period", "time_constant"]], [[5, 0.2, 2]])
    assert lds.LDS(1, 1, 1, 1).modes()["time_constant"].item() == np.inf


def test_a_list_of_orders_is_searched_to_its_end():
    y = lds.oscillators(6, 2).sample(3000)
    assert lds.fit(y, n_x=[9, 1, 6, 2], max_iter=0).model.n_x == 6


@pytest.mark.parametrize("seed", [0, 2])
def test_a_steep_trend_does_not_hide_its_noise(seed):
    Q = 0.01 * np.array([[1 / 3, 0.5], [0.5, 1]])
    source = lds.LDS([[1, 1], [0, 1]], [[1, 0]], Q, 1, mean0=[0, 250])
    y = source.sample(3600, seed=seed)
    result = lds.fit(y, n_x=2)
    assert result.model.R.item() == pytest.approx(1, abs=0.07)
    assert result.history["log_likelihood"].max() > source.log_likelihood(y)
    assert "free of noise" not in result.message


@pytest.mark.parametrize("empty", [9_000, 11_000])
def test_a_meter_that_begins_late_shows_its_noise(empty):
    y = 1000.0 * np.arange(16_000) + np.random.default_rng(0).normal(size=16_000)
    y[:empty] = np.nan
    model = lds.fit(
        y,
        init=lds.LDS([[1, 1], [0, 1]], [[1, 0]], np.eye(2), 9, cov0=1e6 * np.eye(2)),
        learn=("Q", "R"),
        max_iter=10,
    ).model
    assert model.R.item() < 2


def test_the_offset_of_trials_that_start_far_from_it_is_learned():
    source = lds.LDS(0.9, 1, 0.01, 0.05, mean0=10, cov0=0.1)
    y = [source.sample(30, seed=seed) for seed in range(100)]
    for start in {"init": source}, {"n_x": 1}:
        result = lds.fit(y, **start)
        assert result.log_likelihood > source.log_likelihood(y)
        assert result.model.offset.item() == pytest.approx(0, abs=0.1)
    unmoved = lds.fit(y, init=source, max_iter=0).model
    for name in "A", "C", "Q", "R", "mean0", "cov0", "offset":
        assert_allclose(getattr(unmoved, name), getattr(source, name), atol=1e-13)


@pytest.mark.parametrize(("cov0", "noise"), [(1e7, 1), (1e12, 1), (1e12, 1e-6), (1e20, 1)])
def test_a_vague_prior_gives_the_posterior_of_the_whole_path(cov0, noise):
    A, Q, T = np.array([[1, 1, 0], [0, 1, 0], [0, 0, -1.0]]), noise * np.diag([0.1, 0.01, 0.2]), 25
    C, y = np.array([[1.0, 0, 1]]), 100 + np.arange(T) + NOISY[:T]
    y[1] = np.nan
    # In information form the prior is a tiny term, so nothing cancels.
    steps = np.kron(np.eye(T - 1, T, 1), np.eye(3)) - np.kron(np.eye(T - 1, T), A)
    seen = np.kron(np.eye(T)[~np.isnan(y)], C)
    information = steps.T @ np.kron(np.eye(T - 1), np.linalg.inv(Q)) @ steps + seen.T @ seen / noise
    information[:3, :3] += np.eye(3) / cov0
    V = np.linalg.inv(information)
    smoothed, t = lds.LDS(A, C, Q, noise, cov0=cov0 * np.eye(3)).smooth(y), np.arange(T)
    assert_allclose(smoothed.mean.ravel(), V @ seen.T @ y[~np.isnan(y)] / noise, atol=1e-5)
    assert_allclose(smoothed.cov, V.reshape(T, 3, T, 3)[t, :, t], atol=1e-6 * noise)
    assert_allclose(smoothed.cross, V.reshape(T, 3, T, 3)[t[1:], :, t[:-1]], atol=1e-6 * noise)


def test_textbook_em_under_a_vague_prior_learns_what_it_does_under_a_wide_one():
    y, trend = np.arange(60) + NOISY[:60], ([[1, 1], [0, 1]], [[1, 0]], 0.1 * np.eye(2), 1)
    wide, vague = (
        lds.fit(
            y, init=lds.LDS(*trend, cov0=c * np.eye(2)), learn=("Q", "R"), method="em", max_iter=5
        )
        for c in (1e6, 1e12)
    )
    assert_allclose(vague.model.Q, wide.model.Q, atol=1e-3)


@pytest.mark.parametrize("shape", [(3, 20_000), (3, 500), (1, 20), (12, 100)])
def test_a_series_on_its_side_is_refused_with_the_remedy(shape):
    y = np.random.default_rng(0).standard_normal(shape)
    for call in lds.fit, lds.iterate, lambda y: lds.Race(y, n_x=2):
        with pytest.raises(ValueError, match=r"give y\.T"):
            call(y)
    with pytest.raises(ValueError, match=r"give y\.T"):
        lds.random_system(2, shape[0]).filter(y)


def test_too_many_channels_are_refused():
    with pytest.raises(ValueError, match="limit is 1,000 columns"):
        lds.fit(np.zeros((1500, 1001)))


@pytest.mark.parametrize("n_u", [0, 2])
def test_a_wide_series_starts_near_the_truth(n_u):
    u = lds.random_inputs(3000, n_u, hold=3) if n_u else None
    source = lds.driven_system(4, 130, n_u) if n_u else lds.oscillators(4, 130)
    y = source.sample(3000, inputs=u)
    start = lds.fit(y, inputs=u, n_x=4, max_iter=0).model
    assert_allclose(*(np.sort_complex(np.linalg.eigvals(m.A)) for m in (start, source)), atol=0.05)
    assert lds.fit(y, inputs=u, init=start, max_iter=3).log_likelihood > source.log_likelihood(
        y, inputs=u
    )


def test_results_too_large_for_memory_are_refused_in_words():
    model = lds.driven_system(2, 1, 1)
    for call in (
        lambda: lds.oscillators(2, 1).forecast(NOISY, 10**9),
        lambda: lds.oscillators(2, 1).sample(10**10),
        lambda: model.step_response(10**12),
        lambda: lds.random_inputs(10**10, 1),
    ):
        with pytest.raises(ValueError, match=r"would take about [\d,]+ GB.*at most"):
            call()


@pytest.mark.parametrize("rows", [99_999, 100_000])
@pytest.mark.parametrize("pole", [0.5, 0.999])
def test_a_cooling_curve_settles_at_its_level_however_long_it_is(rows, pole):
    y = lds.LDS(pole, 1, 1, 1, mean0=5000, cov0=0, offset=50).sample(rows)
    standard_error = np.sqrt((1 + (1 - pole) ** -2) / rows)
    assert lds.fit(y, n_x=1).model.offset.item() == pytest.approx(50, abs=3 * standard_error)


@pytest.mark.parametrize(
    ("columns", "rows"), [(30, 300), pytest.param(40, 35, marks=pytest.mark.slow)]
)
def test_many_noisy_columns_are_not_called_free_of_noise(columns, rows):
    y = lds.oscillators(4, columns).sample(rows)
    message = lds.fit(y, n_x=4, diagonal=()).message
    assert "at its floor" in message and "free of noise" not in message


def wide(rows, columns, correlation=0.0):
    """A system whose noise is shared by neighbouring columns, and 100 rows more than asked for."""
    source = lds.random_system(2, columns)
    apart = np.abs(np.subtract.outer(range(columns), range(columns)))
    source = lds.LDS(source.A, source.C, source.Q, 0.5 * correlation**apart)
    return source, source.sample(rows + 100)


@pytest.mark.parametrize(
    ("rows", "columns", "correlation", "diagonal"),
    [(120, 80, 0, ("R",)), (99, 20, 0.9, ("R",)), (100, 20, 0, ("R",)), (100, 20, 0.9, ())],
)
def test_a_named_size_predicts_many_columns_from_few_rows(rows, columns, correlation, diagonal):
    source, y = wide(rows, columns, correlation)
    result = lds.fit(y[:rows], n_x=2)
    ours, true = (model.innovations(y)[rows:].std() for model in (result.model, source))
    assert result.settings["diagonal"] == diagonal and ours < 1.15 * true


@pytest.mark.parametrize(("rows", "diagonal"), [(149, ("R",)), (151, ())])
def test_a_named_size_keeps_a_full_r_once_that_costs_little(rows, diagonal):
    assert lds.fit(wide(rows, 6)[1][:rows], n_x=2, max_iter=0).settings["diagonal"] == diagonal


@pytest.mark.parametrize("named", [{"method": "em"}, {"init": "random"}, {"diagonal": ()}])
def test_other_named_options_keep_r_full(named):
    assert (
        np.count_nonzero(lds.fit(wide(60, 20)[1][:60], n_x=2, max_iter=3, **named).model.R) == 400
    )


def test_a_full_r_that_too_few_rows_have_made_singular_is_reported():
    message = lds.fit(wide(60, 50)[1][:60], n_x=2, diagonal=(), max_iter=100).message
    assert "predictions may be far off" in message and "diagonal R" in message
