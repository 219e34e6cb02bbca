import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import signal

from workbench import lds, oom, plots
from workbench.plots import theme

MODEL = lds.oscillators(4, 2)
Y = MODEL.sample(400)
TIMES = pd.date_range("2020-01-01", periods=400, freq="h", tz="UTC", name="time")
FRAME = pd.DataFrame(Y, TIMES, ["<b>$x$", "y"])
CLOCK = oom.probability_clock()


def traces(figure):
    return {trace.name: trace for trace in figure.data}


@pytest.fixture(scope="module")
def fit():
    return lds.fit(FRAME, n_x=4, max_iter=5)


@pytest.fixture(scope="module")
def race():
    race = lds.Race(Y, n_x=2, k_lims=(20, "auto"))
    for _ in range(3):
        list(race.step())
    return race


def test_the_theme_loads_without_plotly_or_the_models():
    code = "import sys, workbench.plots.theme; print({'plotly', 'numba'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_no_submodule_hides_a_public_function():
    assert all(callable(getattr(plots, name)) for name in plots.__all__)


def test_candidates_shows_each_methods_best_accuracy_at_each_size():
    symbols = CLOCK.sample(3_000)
    fits = [oom.fit(symbols, method=method, m=[2, 3]) for method in ("ec", "spectral")]
    drawn = traces(plots.candidates(*fits))
    for label, each in zip(("EC", "Spectral"), fits, strict=True):
        assert list(drawn[label].x) == [2, 3]
        assert max(drawn[label].y) == each.candidates["held_out_accuracy"].max()


def test_convergence_reaches_the_best_value_of_the_fits_history(fit):
    first, second = plots.convergence(fit, fit).data
    assert max(first.y) == fit.history["log_likelihood"].max()
    assert first.line.dash != second.line.dash


def test_singular_values_marks_as_many_as_the_model_keeps(fit):
    candidate = next(oom.iterate(CLOCK.sample(3_000), method="ec", m=3, d=3))
    for result, size in (fit, 4), (candidate, 3):
        assert plots.singular_values(result).data[0].y == approx(result.singular_values[:size])


def test_a_race_and_its_history_give_a_curve_a_lane(race):
    for given in race, race.history:
        drawn = traces(plots.race_curves(given, against="iteration"))
        assert list(drawn) == ["EM", "SS-EM", "ASOS 20", "ASOS auto"]
        assert drawn["EM"].y[-1] == approx(race.lanes[0].model.log_likelihood(Y) / len(Y))
        assert drawn["EM"].line.color == theme.colour("em")


def test_the_rows_of_several_races_are_refused(race):
    with pytest.raises(ValueError, match="several races"):
        plots.race_curves(pd.concat([race.history] * 2))


def test_the_smoothed_band_of_a_random_walk_has_the_steady_width():
    walk = lds.LDS([[1]], [[1]], [[1]], [[20]])
    band = traces(plots.smoothed(walk, walk.sample(200), band=True))["95% band"]
    low, high = band.y[band.x == 100]
    assert high - low == approx(2 * 1.96 * np.sqrt(20 / 9), rel=1e-4)


def test_a_long_series_is_thinned_with_its_peak_kept():
    y = MODEL.sample(50_000)
    y[31_234, 0] = 99
    data = traces(plots.smoothed(MODEL, y))["data"]
    assert len(data.x) < 1_500
    assert data.x[np.argmax(data.y)] == 31_234


def test_a_forecast_continues_the_times_and_lies_over_what_followed(fit):
    past, later = FRAME[:380], FRAME[380:]
    drawn = traces(plots.forecast(fit.model, past, 20, actual=later.iloc[:, ::-1], channel="y"))
    assert pd.to_datetime(drawn["forecast"].x, utc=True).equals(later.index)
    assert drawn["forecast"].y == approx(fit.model.forecast(past, 20).mean["y"].to_numpy())
    assert drawn["data"].y[-20:] == approx(Y[380:, 1])


def test_a_spectrum_is_welchs_and_follows_the_columns_name(fit):
    drawn = traces(plots.spectrum(fit.model, FRAME.iloc[:, ::-1], channel="y"))
    welch = signal.welch(Y[:, 1] - Y[:, 1].mean(), nperseg=100, detrend=False)[1]
    assert drawn["data"].y[:-1] == approx(welch[1:-1])
    assert drawn["model"].y == approx(fit.model.spectrum(drawn["model"].x)["y"].to_numpy())


def test_residuals_shows_the_chosen_channels_autocorrelation():
    bars = plots.residuals(MODEL, Y, channel=1).data[0]
    assert bars.y == approx(MODEL.whiteness(Y).autocorrelation[:, 1])


def test_a_columns_name_stays_text(fit):
    assert plots.smoothed(fit.model, FRAME).layout.yaxis.title.text == "&lt;b&gt;&#36;x&#36;"


def test_the_clocks_states_keep_their_distances():
    (ones,) = plots.states(CLOCK, [1] * 12).data
    steps = np.linalg.norm(np.diff(CLOCK.states([1] * 12)[1:], axis=0), axis=1)
    assert np.hypot(np.diff(ones.x), np.diff(ones.y)) == approx(steps)


def test_an_hmms_states_are_drawn_across_a_missing_symbol():
    figure = plots.states(oom.random_hmm(3, "ab"), ["a", None, "b", "a"])
    assert sum(len(trace.x) for trace in figure.data) == 4


def test_the_map_holds_both_paths_from_a_far_start():
    figure = plots.search_paths(oom.toy_objective(), start=(20, 2))
    path = traces(figure)["Orthogonal search"]
    assert (path.x[-1], path.y[-1]) == approx((-4.118716, 0.534645), abs=1e-3)
    assert figure.layout.xaxis.range[1] > 20


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda fit: plots.candidates(), "one or more"),
        (lambda fit: plots.candidates(fit), "not this lds.Fit"),
        (lambda fit: plots.convergence(fit.model), "lds.fit"),
        (lambda fit: plots.singular_values(CLOCK), "oom.iterate"),
        (lambda fit: plots.race_curves(FRAME), "history"),
        (lambda fit: plots.smoothed(fit, FRAME), r"\.model"),
        (lambda fit: plots.smoothed(MODEL, [Y, Y]), "one series"),
        (lambda fit: plots.spectrum(MODEL, FRAME, channel="z"), "channel must be one of"),
        (lambda fit: plots.residuals(MODEL, Y, channel=2), "from 0 to 1"),
        (lambda fit: plots.states(CLOCK, []), "empty"),
        (lambda fit: plots.states(fit, [1]), "an OOM, an HMM or an LDS"),
        (lambda fit: plots.search_paths(oom.toy_objective(), start=(0, -1)), "ridge"),
    ],
)
def test_bad_input_is_refused_with_its_cause(fit, draw, message):
    with pytest.raises(ValueError, match=message):
        draw(fit)
