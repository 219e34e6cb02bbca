"""A continuation's score is that of both stretches, less that of the first."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from workbench import lds

pytestmark = pytest.mark.filterwarnings("ignore:The dates are not in ascending order")

PLANT, DAYS = lds.driven_system(2, 1, 2), pd.date_range("2020-01-01", periods=80)
U = pd.DataFrame(lds.random_inputs(80, 2), DAYS)
Y = pd.DataFrame(np.asarray(PLANT.sample(80, inputs=U.to_numpy())), DAYS)


@pytest.mark.parametrize("absent", [0, 1, 6])
def test_dates_that_are_absent_between_the_stretches_are_a_gap(absent):
    model, blanked = lds.oscillators(2, 1), Y.to_numpy(copy=True)
    blanked[50 : 50 + absent] = np.nan
    expected = model.log_likelihood(blanked) - model.log_likelihood(blanked[:50])
    assert model.log_likelihood(Y[50 + absent :], given=Y[:50]) == pytest.approx(expected)


@pytest.mark.parametrize(("past", "y"), [(Y[:51], Y[50:]), (Y[50:], Y[:50])], ids=["over", "after"])
def test_a_past_that_does_not_come_first_is_refused(past, y):
    with pytest.raises(ValueError, match="given must end before the series begins"):
        lds.oscillators(2, 1).log_likelihood(y, given=past)


@pytest.mark.parametrize(("rows", "inputs"), [(1, -1), (-1, 1), (-1, -1)])
def test_dated_inputs_are_matched_by_their_dates(rows, inputs):
    expected = PLANT.log_likelihood(Y, inputs=U) - PLANT.log_likelihood(Y[:50], inputs=U[:50])
    score = PLANT.log_likelihood(Y[50:][::rows], given=Y[:50][::rows], inputs=U[::inputs])
    assert score == pytest.approx(expected)
    ahead = PLANT.forecast(Y[:77][::rows], 3, inputs=U[::inputs]).mean
    assert_allclose(ahead, PLANT.forecast(Y[:77].to_numpy(), 3, inputs=U.to_numpy()).mean)
    assert_allclose(PLANT.simulate(U[::inputs]), PLANT.simulate(U.to_numpy()))


def test_inputs_of_other_dates_are_refused():
    with pytest.raises(ValueError, match="another index"):
        PLANT.log_likelihood(Y[50:], given=Y[:50], inputs=U.shift(1, freq="D"))
