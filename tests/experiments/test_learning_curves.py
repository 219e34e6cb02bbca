import pytest

from workbench import experiments


def _medians(table):
    assert table["error"].isna().all()
    return table.groupby(["method", "m"])["test_accuracy"].median()


def test_at_the_clocks_dimension_ec_beats_both_hmms():
    medians = _medians(experiments.clock())
    assert medians["ec", 3] > max(medians["hmm", 3], medians["te-hmm", 3]) + 0.005


def test_on_the_logistic_system_ec_catches_up_with_the_transition_hmm():
    medians = _medians(experiments.logistic())
    assert medians["ec", 3] < medians["te-hmm", 3]
    assert medians["ec", 20] == pytest.approx(medians["te-hmm", 20], abs=0.03)
