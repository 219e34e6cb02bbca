"""Systems that are driven by inputs."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal
from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother

from workbench import lds, load, save

FREE = lds.random_system(3, 2, radius=0.85)
RNG = np.random.default_rng(0)
B, D = RNG.standard_normal((3, 2)), RNG.standard_normal((2, 2))
NAMED = {"columns": ["level", "heat"], "input_columns": ["valve", "power"]}
PLANT = lds.LDS(FREE.A, FREE.C, FREE.Q, FREE.R, B=B, D=D, mean0=[1, 2, 3], offset=[9, -4], **NAMED)
U = lds.random_inputs(3000, 2, hold=5) + np.array([2, -1])
Y = PLANT.sample(3000, inputs=U)
FRAME = pd.DataFrame(np.c_[Y, U], columns=["level", "heat", "valve", "power"])
SUMS = ("rr", "x1r", "yr", "yy", "first_mean", "first", "last", "log_likelihood")


def statsmodels(y, u):
    peer = KalmanSmoother(2, 3)
    peer.bind(np.ascontiguousarray(y))
    peer["transition"], peer["design"], peer["selection"] = PLANT.A, PLANT.C, np.eye(3)
    peer["state_cov"], peer["obs_cov"] = PLANT.Q, PLANT.R
    peer["state_intercept"], peer["obs_intercept"] = B @ u.T, (u @ D.T + PLANT.offset).T
    peer.initialize_known(PLANT.mean0.copy(), PLANT.cov0.copy())
    peer.tolerance = 0
    return peer.smooth()


def error(ours, expected):
    pairs = ((getattr(ours, name), getattr(expected, name)) for name in SUMS)
    return max(np.abs(a - b).max() / np.abs(b).max() for a, b in pairs)


def test_inference_with_gaps_equals_statsmodels():
    y, u = Y[:300].copy(), U[:300]
    y[20:30] = y[::7, 1] = np.nan
    peer, smoothed = statsmodels(y, u), PLANT.smooth(y, inputs=u)
    assert PLANT.log_likelihood(y, inputs=u) == pytest.approx(peer.llf_obs.sum(), rel=1e-10)
    assert_allclose(PLANT.filter(y, inputs=u).mean, peer.filtered_state.T, atol=1e-9)
    assert_allclose(smoothed.mean, peer.smoothed_state.T, atol=1e-9)
    assert_allclose(smoothed.cov, peer.smoothed_state_cov.transpose(2, 0, 1), atol=1e-9)
    assert_allclose(smoothed.cross, peer.smoothed_state_autocov.transpose(2, 0, 1)[:-1], atol=1e-9)
    expected = peer.smoothed_state.T @ PLANT.C.T + u @ D.T + PLANT.offset
    assert_allclose(PLANT.fitted(y, inputs=u), expected, atol=1e-9)
    assert_allclose(PLANT.fill(y, inputs=u), np.where(np.isnan(y), expected, y), atol=1e-9)
    assert_allclose(PLANT.innovations(y, inputs=u), y - peer.forecasts.T, atol=1e-9)


def test_a_forecast_is_statsmodels_prediction_over_missing_rows():
    peer = statsmodels(np.r_[Y[:100], np.full((12, 2), np.nan)], U[:112])
    forecast = PLANT.forecast(Y[:100], 12, inputs=U[:112])
    assert_allclose(forecast.mean, peer.forecasts.T[100:], atol=1e-9)
    assert_allclose(forecast.cov, peer.forecasts_error_cov.transpose(2, 0, 1)[100:], atol=1e-9)


def test_the_true_model_leaves_white_errors_of_unit_variance_in_its_sample():
    assert PLANT.whiteness(Y, inputs=U).p_value > 0.01
    assert PLANT.innovations(Y, inputs=U, standardised=True).std() == pytest.approx(1, abs=0.03)


def test_the_responses_equal_scipys():
    system = PLANT.to_scipy(dt=0.5)
    assert system.dt == 0.5
    simulated = signal.dlsim(system, U[:50], x0=PLANT.mean0)[1] + PLANT.offset
    assert_allclose(PLANT.simulate(U[:50]), simulated, atol=1e-10)
    assert_allclose(PLANT.impulse_response(20), np.stack(signal.dimpulse(system, n=20)[1], 2))
    assert_allclose(PLANT.step_response(20), np.stack(signal.dstep(system, n=20)[1], 2))
    response = PLANT.frequency_response()
    numerators, denominator = signal.ss2tf(PLANT.A, B, PLANT.C, D, input=1)
    _, expected = signal.freqz(numerators[0], denominator, response.index.to_numpy(), fs=1)
    assert_allclose(response["level", "power"], expected, rtol=1e-8)


@pytest.mark.parametrize("hold", [1, 200], ids=["white", "slow steps"])
@pytest.mark.parametrize("lengths", [(3000,), (900, 1500, 40)])
def test_the_three_e_steps_agree_once_k_lim_is_large(hold, lengths):
    u = [3 + 10 * lds.random_inputs(T, 2, hold=hold, seed=T) for T in lengths]
    y = [lds.driven_system(4, 2, 2).sample(len(each), inputs=each) for each in u]
    steady = lds.e_step(PLANT, y, inputs=u, method="steady-state")
    assert error(lds.e_step(PLANT, y, inputs=u, method="em"), steady) < 1e-10
    assert error(lds.e_step(PLANT, y, inputs=u, method="asos", k_lim=150), steady) < 1e-8
    assert error(lds.e_step(PLANT, y, inputs=u, method="asos", k_lim=3), steady) > 1e-5


def test_few_gaps_give_the_textbook_statistics():
    y = Y.copy()
    y[1000:1010] = y[2000, 0] = np.nan
    assert lds.fit(y, inputs=U, init=PLANT, max_iter=1).method != "em"
    assert error(*(lds.e_step(PLANT, y, inputs=U, method=m) for m in ("auto", "em"))) < 1e-9


@pytest.mark.parametrize("level", [0, 1e4])
def test_the_default_fit_finds_the_order_and_the_responses(level):
    u = (U + level) * [1e-3, 1e3]
    result = lds.fit(Y, inputs=u)
    model = result.model
    assert (model.n_x, result.method) == (3, "asos")
    assert result.log_likelihood == pytest.approx(model.log_likelihood(Y, inputs=u), rel=1e-8)
    assert result.log_likelihood > PLANT.log_likelihood(Y, inputs=U)
    assert_allclose(model.step_response(30) * [1e-3, 1e3], PLANT.step_response(30), atol=0.15)


def test_a_long_delay_behind_white_inputs_is_found():
    u = lds.random_inputs(3000, 1, hold=1)
    y = signal.lfilter([0] * 9 + [1], [1, -0.7], u[:, 0]) + 0.1 * RNG.standard_normal(3000)
    expected = np.r_[np.zeros(9), 0.7 ** np.arange(6)]
    assert_allclose(lds.fit(y, inputs=u).model.impulse_response(15)[:, 0, 0], expected, atol=0.02)


def test_a_tank_that_drifts_is_forecast_as_well_as_by_its_true_model():
    tank = lds.LDS(1, 1, 1e-3, 0.1, B=[[0.1, -1]], mean0=500)
    u = np.c_[5 + lds.random_inputs(2100, 1), np.full(2100, 0.45)]
    y = tank.sample(2100, inputs=u)[:2000]
    ours = lds.fit(y, inputs=u[:2000, 0]).model.forecast(y, 100, inputs=u[:, 0]).mean
    assert_allclose(ours, tank.forecast(y, 100, inputs=u).mean, atol=0.5)


@pytest.mark.parametrize("held", ["B", "D", "offset", "A"])
@pytest.mark.parametrize("init", ["subspace", PLANT], ids=["subspace", "given"])
def test_what_is_left_out_of_learn_is_held(held, init):
    learn = tuple({"A", "B", "C", "D", "Q", "R", "mean0", "cov0", "offset"} - {held})
    start, end = (lds.fit(Y, inputs=U, n_x=3, init=init, learn=learn, max_iter=n) for n in (0, 9))
    assert_array_equal(getattr(end.model, held), getattr(start.model, held))
    if init == "subspace" and held in "BD":
        assert not getattr(end.model, held).any()
    assert end.log_likelihood > start.log_likelihood
    assert end.log_likelihood == pytest.approx(end.model.log_likelihood(Y, inputs=U), rel=1e-9)


def test_frames_are_matched_by_name_and_a_forecast_takes_the_inputs_dates():
    frame = FRAME.set_index(pd.date_range("2024-01-01", periods=3000, freq="h"))
    model = lds.fit(frame, inputs=["valve", "power"], n_x=3, max_iter=2).model
    assert (model.columns, model.input_columns) == (("level", "heat"), ("valve", "power"))
    y, u = frame[["heat", "level"]], frame[["power", "valve"]]
    expected = model.log_likelihood(Y, inputs=U)
    assert model.log_likelihood(y, inputs=u) == pytest.approx(expected)
    assert lds.fit(y, inputs=u, init=model, max_iter=0).log_likelihood == pytest.approx(expected)
    assert_allclose(model.simulate(u), model.simulate(U))
    forecast = model.forecast(y[:-5], 5, inputs=u).mean
    assert forecast.index.equals(frame.index[-5:])
    assert_allclose(forecast[["level", "heat"]], model.forecast(Y[:-5], 5, inputs=U).mean)


def test_the_lanes_of_a_race_with_inputs_keep_together():
    race = lds.Race(Y, inputs=U, n_x=3, k_lims=[100])
    race.advance({lane.label: 4 for lane in race.lanes})
    scores = [lane.scores[-1][2] for lane in race.lanes]
    assert_allclose(scores, race.lanes[0].model.log_likelihood(Y, inputs=U) / 3000, rtol=1e-8)


def test_a_saved_model_keeps_its_inputs_in_version_2():
    save(PLANT, file := io.BytesIO())
    assert np.load(io.BytesIO(file.getvalue()))["version"] == 2
    loaded = load(io.BytesIO(file.getvalue()))
    assert loaded.input_columns == ("valve", "power")
    assert_array_equal(np.r_[loaded.B, loaded.D], np.r_[B, D])


INPUTS = FRAME[["valve", "power"]]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (INPUTS.mask(U[7, 1] == INPUTS), "column 'power' has no value in row .*fill its gaps"),
        (INPUTS[1:], r"column 'power'\) have 2,999 rows, not 3,000. Give a row for each"),
        (INPUTS.assign(stuck=4), "column 'stuck' is always 4.*Drop"),
        (INPUTS.assign(twin=1 - 3 * U[:, 0]), "'twin' repeats what is in column 'valve',.*Drop"),
        ([U, U], "1 series, but inputs for 2"),
        (["flow"], "inputs names the column 'flow'"),
    ],
)
def test_bad_inputs_are_named(inputs, message):
    with pytest.raises(ValueError, match=message):
        lds.fit(Y, inputs=inputs)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: PLANT.filter(Y), r"driven by the inputs \['valve', 'power'\], and got none"),
        (lambda: PLANT.sample(5), "got none"),
        (lambda: lds.fit(Y, init=PLANT), "got none"),
        (lambda: PLANT.smooth(Y, inputs=INPUTS.add_suffix("2")), r"but got \['valve2'"),
        (lambda: PLANT.forecast(Y, 5, inputs=U), "one for each of the 5 steps ahead"),
        (lambda: FREE.filter(Y, inputs=U), "has no inputs"),
        (lambda: FREE.impulse_response(5), "has no inputs"),
        (lambda: lds.LDS(1, 1, 1, 1, B=[[1, 2]], D=1), r"D must have the shape \(N_y, N_u\)"),
    ],
)
def test_a_model_says_which_inputs_it_needs(call, message):
    with pytest.raises(ValueError, match=message):
        call()
