"""The online LDS learner."""

import io
import pickle
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import workbench
from workbench import lds

TRUTH, OTHER = lds.oscillators(4, 2), lds.oscillators(4, 2, seed=1)
Y = TRUTH.sample(3000)


def learner(**options):
    return lds.OnlineLDS(2, **{"n_x": 4, "forgetting": 0.998} | options)


def loss(surprise, model, y, last=1000):
    """Nats a row above the true filter's, over the last rows of y."""
    true = model.log_likelihood(y[:-last]) - model.log_likelihood(y)
    return (surprise[-last:].sum() - true) / last


def gappy(y):
    return np.where(np.random.default_rng(0).random(y.shape) < 0.1, np.nan, y)


def test_it_follows_a_change_only_if_it_forgets():
    after = OTHER.sample(4000, seed=1)
    forgetful, stubborn = (learner(forgetting=beta) for beta in (0.998, 1))
    assert loss(forgetful.extend(np.vstack([Y, after])).surprise, OTHER, after) < 0.03
    assert loss(stubborn.extend(np.vstack([Y, after])).surprise, OTHER, after) > 0.1
    periods = [np.sort(each.modes().period) for each in (forgetful.model, OTHER)]
    assert_allclose(*periods, rtol=0.05)


def test_the_lagged_covariances_are_those_of_the_weighted_rows():
    online, y = learner(forgetting=0.99, k_lim=6), Y[:500] * [3, 0.01] + [1e4, -5]
    online.extend(y)
    y = y[: online._window.rows]
    weights = 0.99 ** np.arange(len(y))[::-1]
    z = (y - weights @ y / weights.sum()) * np.sqrt(weights)[:, None]
    expected = [z[k:].T @ z[: len(z) - k] / weights.sum() for k in range(7)]
    assert_allclose(online.lagged_covariances, expected, rtol=1e-7)


def test_chunks_steps_files_and_pickles_all_give_the_same_numbers():
    y = gappy(Y[:700])
    y[400, 0] = 1e4
    whole, parts, got = learner(), learner(), []
    expected = whole.extend(y)
    for a, b in pairwise([0, 0, 1, 7, 130, 131, 400, 401, 650]):
        got += list(parts.extend(y[a:b]).surprise)
        workbench.save(parts, file := io.BytesIO())
        parts = pickle.loads(pickle.dumps(workbench.load(io.BytesIO(file.getvalue()))))
    for t in range(650, 700):
        assert_allclose(parts.predict(), expected.prediction[t])
        got.append(parts.step(y[t]).surprise)
    assert_array_equal(got, expected.surprise)
    assert_array_equal(parts.model.A, whole.model.A)


def test_units_change_only_the_units():
    scale, shift = np.array([1e6, 1e-7]), np.array([1e9, -1e-3])
    plain, scaled = learner().extend(Y), learner().extend(Y * scale + shift)
    assert_allclose(
        ((scaled.prediction - shift) / scale)[-500:], plain.prediction[-500:], atol=0.01
    )
    assert np.mean((scaled.surprise - plain.surprise)[-500:]) == pytest.approx(
        np.log(0.1), abs=1e-3
    )


def test_it_learns_through_missing_cells():
    y = gappy(Y)
    assert loss(learner().extend(y).surprise, TRUTH, y) < 0.04


def test_an_outlier_is_surprising_and_does_no_harm():
    y = Y.copy()
    y[1990, 1] = 1e12
    run = learner().extend(y)
    assert np.flatnonzero(run.outlier[100:]).tolist() == [1890]
    assert run.surprise[1990] > 1e6
    assert loss(run.surprise, TRUTH, Y) < 0.03


@pytest.mark.parametrize(("stretch", "before"), [(0.0, 0), (7.0, 500), (np.nan, 500)])
def test_it_recovers_from_a_constant_or_empty_stretch(stretch, before):
    online = learner(forgetting=0.99)
    run = online.extend(np.vstack([Y[:before], np.full((3000, 2), stretch), Y[:1500]]))
    assert np.isfinite(run.surprise).all() and np.isfinite(run.prediction).all()
    assert loss(run.surprise, TRUTH, Y[:1500], last=500) < 0.15


def test_its_memory_does_not_grow():
    online, sizes = learner(), []
    for _ in range(2):
        online.extend(Y[:1000])
        sizes.append(len(pickle.dumps(online)))
    assert sizes[1] <= sizes[0] + 16


def test_pandas_in_gives_pandas_out_and_names_are_matched():
    frame = pd.DataFrame(Y[:60], pd.date_range("2020", periods=60), ["a", "b"])
    named, plain = learner(), learner()
    named.extend(frame[:30])
    workbench.save(named, file := io.BytesIO())
    named = workbench.load(io.BytesIO(file.getvalue()))
    run = named.extend(frame[30:][["b", "a"]])
    assert run.surprise.index.equals(frame.index[30:])
    assert_array_equal(run.prediction[["a", "b"]], plain.extend(Y[:60]).prediction[30:])
    assert named.model.columns == ("a", "b")


@pytest.mark.parametrize("rows", [[[1.0, 2.0], [1.0, np.inf]], [[1.0, 2.0], [1.0, 1e200]], [[1.0]]])
def test_refused_rows_change_nothing(rows):
    online = learner()
    with pytest.raises(ValueError):
        online.extend(rows)
    assert online.seen == 0


def test_a_damaged_file_is_refused():
    workbench.save(learner(), file := io.BytesIO())
    arrays = dict(np.load(io.BytesIO(file.getvalue())))
    np.savez(file := io.BytesIO(), **arrays | {"products": arrays["products"][1:]})
    with pytest.raises(ValueError, match="products"):
        workbench.load(io.BytesIO(file.getvalue()))


def test_a_blocks_length_does_not_delay_the_answer_to_a_change():
    online = learner()
    online.extend(Y)
    before = online.model.A
    online.extend(10 * Y[:41])
    assert not np.array_equal(online.model.A, before)


def test_its_tracker_goes_on_from_its_state_and_leaves_it_alone():
    online = learner()
    online.extend(Y[:300] * 50 + 7)
    step, expected = online.tracker().update([1.0, 2.0]), online.step([1.0, 2.0])
    assert_allclose(step.prediction, expected.prediction)
    assert step.surprise == pytest.approx(expected.surprise)
    assert online.seen == 301


def test_forgotten_rows_leave_no_subnormal_numbers_to_slow_it():
    learner = lds.OnlineLDS(2, n_x=2, forgetting=0.9)
    for rows in np.split(lds.oscillators(2, 2).sample(15_000), 30):
        learner.extend(rows)
        kept = np.abs(learner._window.ends)
        assert kept[kept > 0].min() > np.finfo(float).tiny


@pytest.mark.parametrize("forgetting", [1, 0.998])
@pytest.mark.parametrize("rows", [[0], [1], [2], [1, 4, 5, 7, 20], range(1000, 1008)])
def test_glitches_at_the_start_or_in_a_run_leave_no_lasting_harm(rows, forgetting):
    y = Y.copy()
    y[list(rows), 0] = 9999
    assert loss(learner(forgetting=forgetting).extend(y).surprise, TRUTH, Y) < 0.04


@pytest.mark.parametrize("rows", [[101], range(100, 108), range(100, 140)])
def test_a_glitch_in_a_column_that_begins_late_leaves_no_lasting_harm(rows):
    y = Y.copy()
    y[:100, 0], y[list(rows), 0] = np.nan, 9999
    assert loss(learner(forgetting=1).extend(y).surprise, TRUTH, Y) < 0.04


@pytest.mark.parametrize(("rows", "gain"), [(6, 0), (10, 0), (11, 0), (500, 0), (8, 5), (80, 5)])
def test_a_wild_run_that_opens_a_column_leaves_no_lasting_harm(rows, gain):
    y = Y.copy()
    y[:rows, 0] = -999 + gain * y[:rows, 0]
    assert loss(learner(forgetting=1).extend(y).surprise, TRUTH, Y) < 0.04


def test_a_later_change_of_level_is_not_taken_for_an_opening_run():
    y = Y[:1000].round()
    y[500:, 0] += 100
    online = learner(forgetting=1)
    online.extend(y)
    assert online.lagged_covariances[0, 0, 0] == pytest.approx(y[:, 0].var(), rel=0.05)


def test_pulses_that_keep_coming_are_learned_from():
    y = Y.copy()
    y[np.arange(len(y)) % 100 >= 95, 0] += 100
    online = learner(forgetting=1)
    online.extend(y)
    # Two rows of each five are still set aside as outliers.
    assert online.lagged_covariances[0, 0, 0] > 0.6 * y[:, 0].var()


def test_a_learner_that_is_saved_each_day_raises_the_alarms_of_one_that_never_stopped():
    y = gappy(Y[:720])
    y[1, 0], y[603] = 9999, Y[603] + 8
    whole, online, days = learner().extend(y), learner(), []
    for day in np.split(y, 30):
        days += list(online.extend(day).alarm)
        workbench.save(online, file := io.BytesIO())
        online = pickle.loads(pickle.dumps(workbench.load(io.BytesIO(file.getvalue()))))
    assert_array_equal(days, whole.alarm)
    assert np.flatnonzero(days)[0] == 603
    assert not online.step(Y[720]).alarm and online.step(Y[721] + 8).alarm
