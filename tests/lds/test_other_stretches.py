"""A fitted model serves data that it has not seen, and knows how much it learned."""

import io
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import solve_discrete_lyapunov

import workbench
from workbench import lds

SYSTEM = lds.oscillators(4, 2)
Y = SYSTEM.sample(3000, seed=1)


def lost_to_the_start(model, y, cut, **inputs):
    """In nats: the later rows as a continuation, less the same rows alone."""
    alone = {name: u[cut:] for name, u in inputs.items()}
    continued = model.log_likelihood(y[cut:], given=y[:cut], **inputs)
    return continued - model.log_likelihood(y[cut:], **alone)


def test_the_last_fifth_of_the_sea_scores_about_as_its_continuation_does():
    y = workbench.example("sea-temperature")
    cut = 4 * len(y) // 5
    result = lds.fit(y[:cut], n_x=4)
    assert abs(lost_to_the_start(result.model, y, cut)) < 15
    assert result.log_likelihood == pytest.approx(result.model.log_likelihood(y[:cut]), abs=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "em", "max_iter": 30},
        {"init": "random"},
        {"init": lds.random_system(4, 2)},
        {"learn": ("A", "C", "Q", "R", "cov0")},
        {"diagonal": ("R", "cov0")},
    ],
)
def test_a_fit_scores_short_stretches_about_as_well_as_the_truth(options):
    model = lds.fit(Y[:2000], n_x=4, **options).model
    stretches = list(Y[2000:].reshape(-1, 5, 2))
    assert (SYSTEM.log_likelihood(stretches) - model.log_likelihood(stretches)) / 200 < 0.7


def test_a_forecast_from_three_rows_is_that_of_the_stationary_start():
    model = lds.fit(Y[:2000], n_x=4).model
    settled = replace(model, mean0=None, cov0=solve_discrete_lyapunov(model.A, model.Q))
    ours, right = (each.forecast(Y[2500:2503], 10) for each in (model, settled))
    assert_allclose(ours.mean, right.mean, atol=0.05)
    assert_allclose(ours.cov, right.cov, atol=0.05)


def test_the_models_of_an_iteration_and_of_a_race_serve_another_stretch():
    *_, step = lds.iterate(Y[:2000], n_x=4, max_iter=20)
    race = lds.Race(Y[:2000], n_x=4, init="subspace")
    race.advance({"EM": 20})
    for model in step.model, race.lanes[0].model:
        assert lost_to_the_start(model, Y, 2000) < 12


@pytest.mark.parametrize("options", [{"n_x": 2}, {"structure": "structural"}])
@pytest.mark.parametrize("slope", [0.0, 1.0, 1000.0])
def test_a_meter_is_scored_far_beyond_the_fitted_rows(options, slope):
    rng = np.random.default_rng(0)
    y = np.cumsum(slope + rng.normal(size=3000)) + rng.normal(size=3000)
    assert lost_to_the_start(lds.fit(y[:1000], **options).model, y, 2900) < 40


def test_a_plant_is_scored_on_another_stretch_and_simulated_from_its_first_row():
    u = lds.random_inputs(3000, 2)
    plant = replace(lds.driven_system(2, 2, 2), mean0=[5, -5])
    y = plant.sample(3000, inputs=u)
    model = lds.fit(y[:2000], inputs=u[:2000], n_x=2).model
    assert lost_to_the_start(model, y, 2000, inputs=u) < 12
    assert_allclose(model.simulate(u[:20]), plant.simulate(u[:20]), atol=0.5)


def test_samples_of_a_fitted_tone_are_about_as_loud_as_it_was():
    y = 5 * np.sin(np.arange(1000) / 3) + np.random.default_rng(0).normal(size=1000)
    model = lds.fit(y, n_x=2).model
    power = np.mean([model.sample(100, seed=seed).var() for seed in range(100)])
    assert power == pytest.approx(y.var(), rel=0.3)


def test_many_series_show_how_a_series_starts():
    source = replace(lds.LDS(0.9, 1, 1, 0.1), mean0=20, cov0=4)
    model = lds.fit([source.sample(30, seed=seed) for seed in range(200)], n_x=1).model
    first = model.forecast([np.nan], 1)
    assert first.mean.item() == pytest.approx(18, abs=0.5)
    assert first.cov.item() == pytest.approx(0.81 * 4 + 1.1, rel=0.3)


def test_the_samples_of_a_bootstrap_start_as_hot_as_the_curve():
    y = lds.LDS(0.99, 1, 1, 1, mean0=1000, cov0=0).sample(500)
    poles = [model.A.item() for model in lds.bootstrap(lds.fit(y, n_x=1), y, n=12).models]
    # The standard error of a regression on the curve is 1 / √Σx².
    assert 0.5 < np.std(poles) * np.linalg.norm(y) < 2


def test_given_is_the_chain_rule_whatever_the_order_of_the_columns():
    u = lds.random_inputs(60, 2)
    model = replace(lds.driven_system(3, 2, 2), columns=["a", "b"], input_columns=["v", "w"])
    y = model.sample(60, inputs=u)
    y[38:42, 0] = np.nan
    right = model.log_likelihood(y, inputs=u) - model.log_likelihood(y[:40], inputs=u[:40])
    frame = pd.DataFrame(np.c_[y, u], columns=list("abvw"))
    assert_allclose(
        [
            model.log_likelihood(y[40:], given=y[:40], inputs=u),
            model.log_likelihood([y[40:]] * 2, given=[y[:40]] * 2, inputs=[u, u]) / 2,
            model.log_likelihood(frame[40:], given=frame[list("wbav")][:40], inputs=["w", "v"]),
            model.after(y[:40], inputs=u[:40]).log_likelihood(y[40:], inputs=u[40:]),
        ],
        right,
    )
    with pytest.raises(ValueError, match="20 rows, not 60"):
        model.log_likelihood(y[40:], given=y[:40], inputs=u[40:])


@pytest.mark.parametrize("options", [{"n_x": 1}, {"structure": "structural"}])
def test_a_bootstrap_matches_the_inputs_by_name(options):
    rng = np.random.default_rng(0)
    u = pd.DataFrame(rng.normal(size=(200, 3)), columns=list("abc"))
    y = u @ [5.0, -2.0, 0.0] + rng.normal(size=200).cumsum() * 0.1 + rng.normal(size=200) * 0.1
    for model in lds.bootstrap(
        lds.fit(y, inputs=u, **options), y, inputs=u[list("bca")], n=2
    ).models:
        assert model.input_columns == ("a", "b", "c")
        assert_allclose(model.D[0], [5, -2, 0], atol=0.1)


def charged(model, y):
    return round(model.aic(y) / 2 + model.log_likelihood(y))


def test_the_criteria_prefer_a_true_diagonal_noise_also_after_saving():
    y = lds.oscillators(2, 6).sample(1000)
    full, diagonal = (lds.fit(y, n_x=2, diagonal=names).model for names in ((), "R"))
    workbench.save(diagonal, file := io.BytesIO())
    for model in (
        diagonal,
        pickle.loads(pickle.dumps(diagonal)),
        workbench.load(io.BytesIO(file.getvalue())),
    ):
        assert charged(full, y) - charged(model, y) == 15
        assert model.aic(y) < full.aic(y) and model.bic(y) < full.bic(y)


def test_the_count_is_that_of_the_textbook_models():
    y = Y[:300, 0]
    level = lds.fit(y, init=lds.LDS(1, 1, 1, 1, cov0=1e7), learn=("Q", "R")).model
    assert charged(level, y) == 2
    assert charged(lds.fit(y, n_x=2).model, y) == 6  # ARMA(2, 2), with its mean and variance
    co2 = workbench.example("co2")
    assert charged(lds.fit(co2).model, co2) <= 9


@pytest.mark.slow
def test_the_p_value_of_whiteness_is_uniform_on_fitted_and_on_new_rows():
    source, fitted, new = lds.LDS(0.8, 1, 1, 1), [], []
    for seed in range(100):
        y = source.sample(2200, seed=seed)
        model = lds.fit(y[:2000], n_x=1).model
        fitted.append(model.whiteness(y[:2000], 5).p_value)
        new.append(model.whiteness(y[2000:], 5).p_value)
    assert_allclose([np.mean(fitted), np.mean(new)], 0.5, atol=0.09)


def test_a_mask_and_too_many_inputs_are_refused():
    with pytest.raises(ValueError, match="mask"):
        lds.fit(Y, learn={"A": np.eye(4, dtype=bool)})
    with pytest.raises(ValueError, match="201 inputs, and the limit is 200"):
        lds.fit(Y, inputs=np.zeros((len(Y), 201)))
