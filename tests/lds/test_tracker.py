"""The Kalman filter one row at a time, against the textbook filter and the batch results."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from workbench import lds


def driven():
    base, rng = lds.driven_system(3, 2, 2), np.random.default_rng(0)
    arrays = base.A, base.C, base.Q, base.R
    return lds.LDS(*arrays, B=base.B, D=rng.normal(size=(2, 2)), offset=[100.0, -3.0])


def test_each_step_is_the_textbook_filter_with_inputs_and_missing_cells():
    m, u = driven(), lds.random_inputs(40, 2, hold=3)
    y = m.sample(40, inputs=u)
    y[5, 0] = y[9] = np.nan
    tracker, x, P = m.tracker(), m.mean0, m.cov0
    for row, drive in zip(y, u, strict=True):
        expected, S, seen = m.C @ x + m.D @ drive + m.offset, m.C @ P @ m.C.T + m.R, ~np.isnan(row)
        assert_allclose(tracker.predict(inputs=drive), expected)
        step = tracker.update(row, inputs=drive)
        K = P @ m.C[seen].T @ np.linalg.inv(S[np.ix_(seen, seen)])
        x, P = x + K @ (row - expected)[seen], P - K @ m.C[seen] @ P
        assert_allclose(step.prediction, expected)
        assert_allclose(step.prediction_cov, S)
        assert_allclose(step.gain[:, seen], K, atol=1e-12)
        assert not step.gain[:, ~seen].any()
        assert_allclose(step.mean, x, atol=1e-10)
        assert_allclose(step.cov, P, atol=1e-12)
        if seen.any():
            density = multivariate_normal(expected[seen], S[np.ix_(seen, seen)])
            assert step.surprise == pytest.approx(-density.logpdf(row[seen]))
        x, P = m.A @ x + m.B @ drive, m.A @ P @ m.A.T + m.Q


def test_the_steps_add_up_to_the_batch_results_and_survive_a_pickle():
    model = lds.oscillators(4, 2)
    y = model.sample(300)
    y[100:110] = np.nan
    tracker = model.tracker()
    steps = [tracker.update(row) for row in y[:150]]
    tracker = pickle.loads(pickle.dumps(tracker))
    steps += [tracker.update(row) for row in y[150:]]
    assert_allclose([step.mean for step in steps], model.filter(y).mean, atol=1e-10)
    assert_allclose([step.cov for step in steps], model.filter(y).cov, atol=1e-10)
    assert sum(step.surprise for step in steps) == pytest.approx(-model.log_likelihood(y))


def test_named_cells_are_matched_to_the_models_columns():
    base = lds.oscillators(2, 2)
    model = lds.LDS(base.A, base.C, base.Q, base.R, columns=["a", "b"])
    named, plain = model.tracker(), model.tracker()
    for row in model.sample(3).tolist():
        one, other = named.update({"b": row[1], "a": row[0]}), plain.update(row)
        assert one.surprise == other.surprise
        assert one.prediction[["a", "b"]].tolist() == other.prediction.tolist()
    with pytest.raises(ValueError, match="'b'"):
        named.update(pd.Series({"a": 1.0, "c": 2.0}))


@pytest.mark.parametrize(
    ("row", "inputs", "cause"),
    [
        ([1.0], [0, 0], "2 values"),
        ([1.0, np.inf], [0, 0], "infinity"),
        (["a", "b"], [0, 0], "only numbers"),
        ([1.0, 2.0], None, "input"),
        ([1.0, 2.0], [0, np.nan], "known in every row"),
    ],
)
def test_a_refused_row_changes_nothing(row, inputs, cause):
    tracker, fresh = driven().tracker(), driven().tracker()
    with pytest.raises(ValueError, match=cause):
        tracker.update(row, inputs=inputs)
    after = [each.update([99, 0], inputs=[1, 1]).surprise for each in (tracker, fresh)]
    assert after[0] == after[1]
    assert tracker.seen == 1
