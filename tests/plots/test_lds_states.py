"""An LDS's states along a series, over the true ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from workbench import lds, plots, reference

TRUE = lds.oscillators(2, 2)
Y, X = TRUE.sample(2_000, states=True)


def curves(figure, name):
    return np.column_stack([trace.y for trace in figure.data if trace.name == name])


def test_alone_the_states_are_the_textbook_smoothers_along_the_datas_dates():
    days = pd.date_range("2020-01-01", periods=50)
    figure = plots.states(TRUE, pd.DataFrame(Y[:50], days))
    assert_allclose(curves(figure, "smoothed"), reference.kalman_smoother(TRUE, Y[:50])[0], 1e-6)
    assert list(pd.DatetimeIndex(figure.data[1].x)) == list(days)
    assert [figure.layout[axis].title.text for axis in ("yaxis", "yaxis2")] == ["x₁", "x₂"]


def test_a_model_in_another_basis_is_laid_over_the_true_models_states():
    scaled = replace(TRUE, C=-TRUE.C / 5, Q=25 * TRUE.Q, cov0=25 * TRUE.cov0)
    figure = plots.states(scaled, Y, truth=TRUE)
    assert_allclose(curves(figure, "true"), reference.kalman_smoother(TRUE, Y)[0][:300], 1e-6)
    assert_allclose(curves(figure, "smoothed"), curves(figure, "true"), atol=1e-8)


def test_a_learned_model_of_another_size_follows_the_sampled_states():
    figure = plots.states(lds.fit(Y, n_x=3, max_iter=10, progress=False).model, Y, truth=X)
    assert_allclose(curves(figure, "true"), X[:300])
    assert np.mean((curves(figure, "smoothed") - X[:300]) ** 2) < 0.1 * X.var()


def test_a_driven_model_takes_its_inputs():
    model, u = lds.driven_system(2, 2, 1), lds.random_inputs(200, 1)
    y, x = model.sample(200, inputs=u, states=True)
    found = curves(plots.states(model, y, truth=x, inputs=u), "smoothed")
    assert np.mean((found - x) ** 2) < 0.05 * x.var()


def test_true_states_of_other_rows_are_refused():
    with pytest.raises(ValueError, match="each of 2,000 rows"):
        plots.states(TRUE, Y, truth=X[:-1])
