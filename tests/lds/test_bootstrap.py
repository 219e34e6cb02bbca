import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from workbench import lds

SOURCE = lds.oscillators(2, 1, radius=0.95)
Y = SOURCE.sample(400)
RESULT = lds.fit(Y, n_x=2)


@pytest.fixture(scope="module")
def resampled():
    return lds.bootstrap(RESULT, Y, n=60)


def test_the_refits_scatter_as_the_textbook_says_for_an_autoregression():
    start = lds.LDS(0.6, 1, 1, 1e-4)
    y = start.sample(500)
    models = lds.bootstrap(lds.fit(y, init=start, learn=("A", "Q")), y, n=100).models
    spread = np.std([model.A.item() for model in models])
    assert spread == pytest.approx(np.sqrt((1 - 0.6**2) / 500), rel=0.2)


def test_the_intervals_hold_the_true_mode_and_most_of_the_true_spectrum(resampled):
    ours, true = resampled.modes(dt=0.5).iloc[0], SOURCE.modes(dt=0.5).iloc[0]
    for name in "period", "frequency", "damping", "time_constant":
        assert ours[f"{name}_low"] < true[name] < ours[f"{name}_high"]
    assert ours["period_high"] / ours["period_low"] < 1.2
    low, high = resampled.spectrum(0.95)
    assert ((low < SOURCE.spectrum()) & (SOURCE.spectrum() < high)).mean().item() > 0.8


def test_the_band_widens_around_the_same_forecast(resampled):
    y = pd.DataFrame(Y, pd.date_range("2024-01-01", periods=400))
    plain, wide = RESULT.model.forecast(y, 30), resampled.forecast(y, 30)
    pd.testing.assert_frame_equal(wide.mean, plain.mean)
    (low, high), (plain_low, plain_high) = wide.interval(), plain.interval()
    assert low.index.equals(plain.mean.index)
    assert 1 < ((high - low) / (plain_high - plain_low)).mean().item() < 1.15
    assert_allclose((high - low) / 3.92, np.sqrt(wide.cov[:, 0]), rtol=0.03)


def test_the_result_does_not_depend_on_the_jobs(resampled):
    for two, one in zip(
        lds.bootstrap(RESULT, Y, n=3, jobs=2).models, resampled.models, strict=False
    ):
        assert_array_equal(two.A, one.A)


def test_gaps_inputs_names_and_several_series_are_kept():
    u = lds.random_inputs(400, 1)
    frame = pd.DataFrame(
        np.c_[lds.driven_system(2, 2, 1).sample(400, inputs=u), u], columns=[*"abu"]
    )
    frame.loc[5:9, "b"] = np.nan
    parts = [frame[:150], frame[150:]]
    result = lds.fit(parts, inputs=["u"], n_x=2, max_iter=30)
    model = lds.bootstrap(result, [part[[*"uba"]] for part in parts], inputs=["u"], n=2).models[0]
    assert (model.columns, model.input_columns) == (("a", "b"), ("u",))
    assert_allclose(model.step_response(10), result.model.step_response(10), atol=0.15)


def test_a_structural_fit_keeps_its_structure():
    y = 50 + 0.5 * np.arange(72) + 4 * np.sin(np.arange(72) * np.pi / 6) + Y[:72, 0]
    result = lds.fit(y, structure="structural", period=12)
    resampled = lds.bootstrap(result, y, n=10)
    assert {model.n_x for model in resampled.models} == {result.model.n_x}
    low, high = resampled.forecast(y, 12).interval()
    assert 0.9 < np.mean((high - low) / np.ptp(result.model.forecast(y, 12).interval(), axis=0)) < 2


@pytest.mark.parametrize("bad", [{"n": 1}, {"jobs": 0}, {"seed": -1}, {"result": SOURCE}])
def test_a_bad_argument_is_named(bad):
    with pytest.raises(ValueError, match=r"must be a whole number|what lds\.fit returns"):
        lds.bootstrap(**{"result": RESULT, "y": Y} | bad)
