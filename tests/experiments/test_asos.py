import numpy as np
import pytest

from workbench import experiments
from workbench.lds import random_system


def test_there_is_a_race_for_each_of_the_slides_data_sets():
    table = experiments.races(seconds=0)
    assert table["error"].isna().all()
    assert table.groupby(["data", "label"])["iteration"].max().min() == 1
    starts = table.query("iteration == 0").groupby("data")["log_likelihood"]
    assert list(starts.size()) == [4, 4, 4]
    assert list(starts.nunique()) == [1, 1, 1]


def test_a_race_takes_your_own_data():
    y = random_system(2, 2).sample(500)
    table = experiments.races(y, n_x=2, k_lims=[30], seconds=0.1)
    assert set(table["label"]) == {"EM", "SS-EM", "ASOS, k_lim = 30"}
    assert set(table["T"]) == {500}
    with pytest.raises(ValueError, match="Give n_x"):
        experiments.races(y)


def test_the_error_falls_to_rounding_as_k_lim_grows():
    errors = experiments.error_against_k_lim().groupby("radius")["relative_error"]
    assert errors.first().min() > 1e-4
    assert errors.last().max() < 1e-10


def test_the_update_is_consistent_on_data_from_the_model():
    table = experiments.error_against_length().query("source == 'the model'")
    for _, rows in table.groupby("k_lim"):
        slope = np.polyfit(np.log(rows["T"]), np.log(rows["relative_error"]), 1)[0]
        assert slope == pytest.approx(-0.5, abs=0.2)
