"""What is particular to each lab."""

import re

import numpy as np
import pytest
from scipy.signal import welch

from tests.labs.sessions import opened, plotted, step
from workbench import oom
from workbench.labs.kit import exports
from workbench.labs.kit.frames import to_json
from workbench.labs.kit.inputs import Upload
from workbench.lds.inference.periodogram import periodogram
from workbench.plots.thinning import peaks


@pytest.mark.parametrize("symbols", [1, 196, 900])
def test_going_back_shows_exactly_what_was_shown_before(symbols):
    session = opened("online-ec", forgetting=0.95)
    list(session.run.act(str(symbols - 1)))
    before = to_json(session.contents()), session.run.status()
    step(session, 2)
    for _ in range(2):
        list(session.run.act("back"))
    assert (to_json(session.contents()), session.run.status()) == before


def test_the_printed_update_ends_in_the_learners_operator():
    session = step(opened("online-ec", m=3), 30)
    printed = re.findall(r"−?\d\.\d{4}", session.contents()["update"])
    new = np.array([float(each.replace("−", "-")) for each in printed[:9]]).reshape(3, 3)
    assert np.abs(session.run.result.operators - new).max(axis=(1, 2)).min() < 1e-4


def test_the_true_distribution_is_the_sources_own():
    session = step(opened("online-ec", source="clock", m=3), 20)
    clock = oom.probability_clock()
    truth = clock.predict(clock.sample(20_000)[:25])
    np.testing.assert_allclose(plotted(session, "prediction", "true")[1], list(truth.values()))


def test_a_model_of_the_other_family_is_sent_to_its_lab():
    content = exports.model_file(oom.probability_clock())
    with pytest.raises(ValueError, match="Sequences lab"):
        opened("series").open(Upload("clock.npz", content))


def test_only_orthogonal_search_reaches_the_global_minimum_from_the_reports_start():
    run = opened("orthogonal-search").run
    list(run.play())
    assert run.result["os"][-1].value == pytest.approx(-6.763616, abs=1e-4)
    assert run.result["gd"][-1].value == pytest.approx(-5.546726, abs=1e-3)
    assert re.search("OS stopped in the global.*descent stopped short", run.status())


def test_a_k_lim_that_is_too_small_is_explained():
    session = step(opened("em-race", T=2000, n_y=1, radius=0.995, k_lim=(2, 200)), 60)
    (warning,) = session.run.warnings()
    assert warning.startswith("ASOS 2:") and "k_lim" in warning


@pytest.mark.parametrize("panel", ["error", "cost"])
def test_the_race_measures_on_demand(panel):
    session = step(opened("em-race"), 5)
    assert isinstance(session.contents()[panel], str)
    list(session.run.act(panel))
    assert (plotted(session, panel, "ASOS")[1] > 0).sum() >= 3


def test_a_typed_history_changes_the_prediction_and_leaves_the_run_going():
    session = opened("sequences", source="typed", text="abcd", methods="spectral", m=4, d=1)
    run = session.run
    session.change({"history": "ab"})
    assert session.run is run and plotted(session, "prediction", "learned")[1].argmax() == 2
    session.change({"history": "a<"})
    assert "“&lt;” is not a symbol" in session.contents()["prediction"]


def test_the_series_labs_test_never_sees_its_held_out_rows():
    rows = np.random.default_rng(0).normal(size=500)
    fits = []
    for shift in 0, 100:
        text = "\n".join(map(str, np.append(rows[:-50], rows[-50:] + shift)))
        session = opened("series", ("y.txt", text.encode()), tail=50, n_x=1, tab="forecast")
        list(session.run.play())
        fits.append((session.run.result.log_likelihood, plotted(session, "forecast", "forecast")))
    assert fits[0][0] != fits[1][0]
    np.testing.assert_array_equal(fits[0][1], fits[1][1])


def test_thinning_keeps_a_lone_peak_and_trough():
    values = np.random.default_rng(0).normal(size=750_001)
    values[[123_457, 600_011, 5]] = 50, -50, np.nan
    kept = peaks(values)
    assert len(kept) <= 802 and {0, 123_457, 600_011, 750_000} <= set(kept)


def test_the_datas_spectrum_is_welchs():
    values = np.random.default_rng(0).normal(size=8192).cumsum()
    frequencies, power = welch(values - values.mean(), nperseg=512, detrend=False)
    measured = periodogram(values)
    np.testing.assert_allclose(measured.index, frequencies[1:])
    np.testing.assert_allclose(measured.iloc[:-1], power[1:-1])
