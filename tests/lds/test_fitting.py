"""The EM loop: its results, its checks on itself, and how it stops."""

import json
import pickle
import signal
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pykalman import KalmanFilter
from statsmodels.datasets import nile
from threadpoolctl import threadpool_info, threadpool_limits

import workbench
from workbench import lds
from workbench._common.generators import drain
from workbench.lds import fitting
from workbench.lds.em import stepper
from workbench.lds.estep import asos, methods
from workbench.lds.estep.choice import Request, Shape, choose

METHODS = ["em", "steady-state", "asos"]
SOURCE = lds.oscillators(4, 2, radius=0.95)
Y = SOURCE.sample(2000)
NAMES = ("A", "C", "Q", "R", "mean0", "cov0")


@pytest.mark.parametrize("method", METHODS)
def test_every_method_takes_pykalmans_steps(method):
    y, start = Y[:300] * [1, 30], lds.random_system(3, 2, radius=0.6)
    ours = lds.fit(y, init=start, method=method, learn=NAMES, k_lim=140, max_iter=3, tol=0).model
    theirs = ["transition_matrices", "observation_matrices", "transition_covariance"]
    theirs += ["observation_covariance", "initial_state_mean", "initial_state_covariance"]
    given = {key: getattr(start, name).copy() for key, name in zip(theirs, NAMES, strict=True)}
    peer = KalmanFilter(**given).em(y, n_iter=3, em_vars=theirs)
    for key, name in zip(theirs, NAMES, strict=True):
        assert_allclose(getattr(ours, name), getattr(peer, key), rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize("method", ["em", "steady-state", "auto"])
def test_the_nile_variances_are_durbin_and_koopmans(method):
    flow, start = nile.load().data["volume"], lds.LDS(1, 1, 1e3, 1e4, cov0=1e7)
    model = lds.fit(flow, init=start, learn=("Q", "R"), method=method, max_iter=400, tol=0).model
    assert model.R.item() == pytest.approx(15099, rel=1e-3)
    assert model.Q.item() == pytest.approx(1469.1, rel=1e-3)
    assert (model.A, model.C, model.cov0, model.offset) == (1, 1, 1e7, 0)


def test_the_blood_counts_give_shumway_and_stoffers_estimates(outside_data):
    y = pd.read_csv(outside_data / "blood.csv").iloc[:, -3:].to_numpy()
    y, noise = np.vstack([np.full(3, np.nan), y]), np.diag([0.01, 0.01, 1])
    start = lds.LDS(np.eye(3), np.eye(3), noise, noise, cov0=np.diag([0.1, 0.1, 1]))
    learn = ("A", "Q", "R", "mean0", "cov0")
    model = lds.fit(y, init=start, learn=learn, diagonal="R", method="em", max_iter=64, tol=0).model
    assert_allclose(np.diag(model.A), [0.98396, 0.92656, 0.82048], rtol=0.01)
    assert_allclose(np.diag(model.Q), [0.013786, 0.002796, 3.33356], rtol=0.01)
    assert_allclose(model.R, np.diag([0.006940, 0.017078, 0.93898]), rtol=0.01)


@pytest.mark.slow
def test_the_three_methods_end_together_on_the_evaporator(outside_data):
    y = np.loadtxt(outside_data / "evaporator.dat")[:, 3:]
    settings = {"n_x": 15, "k_lim": 50, "init": "random", "max_iter": 100, "tol": 0}
    scores = [lds.fit(y, method=method, **settings).log_likelihood for method in METHODS]
    assert np.ptp(scores) / len(y) < 1e-3


def test_the_default_fit_beats_the_true_model_and_finds_its_modes():
    y = SOURCE.sample(20_000)
    result = lds.fit(y)
    assert result.converged
    assert result.method == "asos"
    assert result.log_likelihood == pytest.approx(result.model.log_likelihood(y), rel=1e-12)
    assert result.log_likelihood > SOURCE.log_likelihood(y)
    found, true = (np.sort_complex(np.linalg.eigvals(m.A)) for m in (result.model, SOURCE))
    assert_allclose(found, true, atol=0.01)


@pytest.mark.parametrize(("n_x", "n_y"), [(1, 1), (3, 2), (6, 1), (6, 3)])
@pytest.mark.slow
def test_the_order_is_found_for_nine_seeds_in_ten(n_x, n_y):
    samples = (lds.oscillators(n_x, n_y, seed=seed).sample(20_000, seed=seed) for seed in range(10))
    assert sum(lds.fit(y, max_iter=0).model.n_x == n_x for y in samples) >= 9


def test_the_subspace_start_is_a_result_in_itself():
    y = SOURCE.sample(50_000)
    result = lds.fit(y, n_x=4, max_iter=0)
    found, true = (np.sort_complex(np.linalg.eigvals(m.A)) for m in (result.model, SOURCE))
    assert_allclose(found, true, atol=0.01)
    assert result.singular_values[3] > 10 * result.singular_values[4]
    assert (len(result.history), result.stop_reason) == (1, "max_iter")


def test_acceleration_never_descends_and_outruns_three_times_as_much_plain_em():
    settings = {"n_x": 4, "init": "random", "method": "steady-state", "tol": 0}
    fast = lds.fit(Y, accelerate=True, max_iter=60, **settings)
    plain = lds.fit(Y, max_iter=180, **settings)
    assert not plain.settings["accelerate"]
    assert fast.history["estimate"].diff().min() > -1e-8
    assert fast.log_likelihood > plain.log_likelihood


def test_an_automatic_k_lim_grows_with_the_filters_memory():
    y = lds.LDS(0.999, 1, 1e-3, 1).sample(30_000)
    start = lds.LDS(0.9, 1, 0.1, 1)
    early, late = (lds.fit(y, init=start, max_iter=n) for n in (1, 100))
    assert late.k_lim > 4 * early.k_lim
    checked = late.history.dropna()
    assert_allclose(checked["estimate"] / len(y), checked["log_likelihood"] / len(y), atol=1e-6)


def test_a_fixed_k_lim_that_is_too_small_is_named_and_the_best_model_is_kept():
    y = lds.oscillators(8, 1, radius=0.999).sample(3000)
    result = lds.fit(y, n_x=4, method="asos", k_lim=2)
    assert result.stop_reason == "failed"
    assert "k_lim = 2 is too small" in result.message
    best = result.history["log_likelihood"].idxmax()
    assert_array_equal(
        result.model.A, lds.fit(y, n_x=4, method="asos", k_lim=2, max_iter=best).model.A
    )
    assert result.model.log_likelihood(y) == pytest.approx(result.log_likelihood)


def test_auto_leaves_an_asos_that_disagrees_with_the_exact_log_likelihood(monkeypatch):
    honest = asos.statistics
    monkeypatch.setattr(asos, "statistics", lambda p, ss, data, L: honest(p, ss, data, 1))
    result = lds.fit(Y, n_x=4)
    assert result.method == "steady-state"
    assert "ASOS disagreed" in result.message
    assert result.log_likelihood > SOURCE.log_likelihood(Y)


def test_auto_takes_an_exact_method_where_asos_cannot_serve_and_says_why():
    many_gaps = Y[:300].copy()
    many_gaps[::7] = np.nan
    level = lds.LDS(1, 1, 1e-9, 1)
    for y, settings, method, cause in [
        (many_gaps, {"n_x": 4}, "em", "gaps"),
        (Y[:50], {"n_x": 4}, "steady-state", "short"),
        (level.sample(5000), {"init": level}, "steady-state", "too near 1"),
        (Y[:, 0], {"init": lds.LDS(1, 1, 0, 1), "learn": "R"}, "em", "no stable steady state"),
    ]:
        result = lds.fit(y, max_iter=3, **settings)
        assert (result.method, result.k_lim) == (method, None)
        assert cause in result.message


@pytest.mark.parametrize(
    ("y", "arguments"),
    [
        (Y, {}),
        (Y[:60], {"init": "random", "seed": 3}),
        (np.r_[Y, [[np.nan, 0]], Y], {"n_x": 3, "diagonal": "R"}),
        (Y, {"init": SOURCE, "learn": ("A", "Q"), "method": "asos"}),
    ],
    ids=["automatic", "short", "gaps", "own start"],
)
def test_a_fits_settings_repeat_it(y, arguments):
    first = pickle.loads(pickle.dumps(lds.fit(y, max_iter=20, **arguments)))
    again = lds.fit(y, **first.settings)
    assert_array_equal(again.model.A, first.model.A)
    assert again.settings == first.settings
    changed = lds.fit(y, **first.settings | {"method": "em", "max_iter": 1})
    assert changed.method == "em"


@pytest.mark.parametrize("name", ["co2", "sea-temperature"])
def test_settings_are_plain_data_that_repeat_the_fit_after_json(name):
    y = workbench.example(name)[:800]
    first = lds.fit(y, max_iter=20)
    plain = {str, int, float, bool, tuple, type(None)}
    assert {type(value) for value in first.settings.values()} <= plain
    again = lds.fit(y, **json.loads(json.dumps(first.settings)))
    assert (again.log_likelihood, again.settings) == (first.log_likelihood, first.settings)


def test_an_asos_that_flatters_large_models_does_not_choose_the_order(monkeypatch):
    def flattering(p, *rest, honest=asos.statistics):
        stats = honest(p, *rest)
        return replace(stats, log_likelihood=stats.log_likelihood + 100 * len(p.A))

    monkeypatch.setattr(asos, "statistics", flattering)
    assert lds.fit(Y, max_iter=0).model.n_x == SOURCE.n_x


def test_the_choice_of_e_step_needs_only_the_model_and_the_lengths():
    p, slow = SOURCE._parameters, lds.LDS(1, 1, 1e-9, 1)._parameters
    plan = choose(p, Shape([10**9, 10**8, 5], [], 1), Request("auto"))
    assert (plan.used, plan.by_asos) == ("asos", 2)
    assert plan.lags == pytest.approx(np.log(1e-6) / np.log(plan.steady.radius), rel=0.3)
    assert choose(p, Shape([50], [], 1), Request("auto")).why == "the series is short"
    assert "too near 1" in choose(slow, Shape([10**9], [], 1), Request("auto")).why


def test_a_new_e_step_is_one_row_of_the_table(monkeypatch):
    monkeypatch.setitem(methods.METHODS, "new", methods.METHODS["em"]._replace(label="New"))
    new, em = (lds.fit(Y[:99], n_x=2, method=name, max_iter=3) for name in ("new", "em"))
    assert_array_equal(new.model.A, em.model.A)
    assert lds.Race(Y[:99], n_x=2).lanes[-1].label == "New"


def test_the_iteration_limit_is_not_called_convergence():
    result = lds.fit(Y, n_x=4, max_iter=5)
    assert (result.stop_reason, result.converged) == ("max_iter", False)
    assert list(result.history["iteration"]) == [0, 1, 2, 3, 4, 5]
    assert result.history["seconds"].is_monotonic_increasing
    assert "max_iter = 5" in repr(result)


def test_iterate_yields_the_models_that_fit_passes_through():
    steps = list(lds.iterate(Y, n_x=4, max_iter=7))
    for n in (0, 3, 7):
        shorter = lds.fit(Y, n_x=4, max_iter=n)
        assert_array_equal(steps[n].model.A, shorter.model.A)
        assert steps[n].best().log_likelihood == shorter.log_likelihood
        assert len(steps[n].best().history) == n + 1
        assert steps[n].model.log_likelihood(Y) == pytest.approx(shorter.log_likelihood)
        # EM's own start is fitted to the first rows, which is worth about a nat for each state.
        assert -0.01 < steps[n].estimate - shorter.log_likelihood < 8
    assert np.isnan(steps[3].log_likelihood)
    assert drain(lds.iterate(Y, n_x=4, max_iter=7)).log_likelihood == shorter.log_likelihood


def test_a_fit_that_overfits_until_it_breaks_down_says_so():
    y = lds.oscillators(6, 2).sample(30)
    result = lds.fit(y, n_x=6, init="random", method="steady-state", max_iter=20_000, tol=0)
    assert result.stop_reason == "failed"
    assert "overfits" in result.message
    assert np.isfinite(result.log_likelihood)


@pytest.mark.parametrize("method", ["em", "steady-state"])
def test_a_long_iteration_reports_its_progress(method):
    fractions = list(
        iter(fitting.stepper(SOURCE.sample(50_000), init=SOURCE, method=method).advance, None)
    )
    assert len(fractions) > 5
    assert fractions == sorted(fractions)
    assert 0 <= fractions[0] < fractions[-1] <= 1


def test_ctrl_c_is_raised_again_with_the_best_fit_so_far(monkeypatch):
    expected, maximise, calls = lds.fit(Y, n_x=4, max_iter=8), stepper.maximise, []

    def interrupted(*arguments, **keywords):
        calls.append(None)
        if len(calls) == 11:
            signal.raise_signal(signal.SIGINT)
        return maximise(*arguments, **keywords)

    monkeypatch.setattr(stepper, "maximise", interrupted)
    before = signal.getsignal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt) as caught:
        lds.fit(Y, n_x=4)
    assert signal.getsignal(signal.SIGINT) is before
    assert len(calls) == 11
    assert caught.value.fit.stop_reason == "interrupted"
    assert_array_equal(caught.value.fit.model.A, expected.model.A)


def test_a_fit_uses_one_blas_thread_and_gives_the_others_back(monkeypatch):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    maximise, seen = stepper.maximise, set()
    monkeypatch.setattr(
        stepper, "maximise", lambda *a, **k: seen.update(threads()) or maximise(*a, **k)
    )
    with threadpool_limits(2):
        before = threads()
        for _ in lds.iterate(Y, n_x=2, max_iter=1):
            assert threads() == before
    assert seen <= {1}


def test_a_progress_bar_shows_when_asked(capsys):
    lds.fit(Y, n_x=2, max_iter=2, progress=True)
    assert "Fitting an LDS" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n_x": 0}, "n_x"),
        ({"n_x": 2.5}, "n_x"),
        ({"k_lim": 10**9}, "k_lim"),
        ({"method": "ssem"}, "'steady-state'"),
        ({"init": "pca"}, "'subspace'"),
        ({"init": SOURCE, "n_x": 3}, "init has 4 states"),
        ({"init": lds.random_system(2, 3)}, "3 channels"),
        ({"learn": ("A", "B")}, "learn"),
        ({"diagonal": ("A",)}, "diagonal"),
        ({"accelerate": "yes"}, "accelerate"),
        ({"tol": float("nan")}, "tol"),
        ({"max_iter": -1}, "max_iter"),
        ({"method": "asos", "k_lim": 1000}, "too short for ASOS"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        lds.fit(Y, **arguments)
