import numpy as np
import pytest

from workbench import oom
from workbench.oom.scoring.tracking import predictive_accuracy, source_accuracy

SOURCE = oom.switching_hmm(switch=30)
TESTS = [SOURCE.sample(60, seed=seed) for seed in range(5)]


def accuracy(model, first, t, stop):
    """From the ratio of two word probabilities."""
    ratios = [model.probability(s[first:stop]) / model.probability(s[first:t]) for s in TESTS]
    x = 1 + np.mean(np.log(ratios)) / ((stop - t) * np.log(3))
    return x if x >= 0 else (1 - np.exp(-x / 4)) / (1 + np.exp(-x / 4))


@pytest.mark.parametrize(
    ("first", "t", "stop"), [(0, 0, 20), (0, 7, 27), (5, 25, 45), (30, 50, 60)]
)
def test_predictive_accuracy_scores_the_horizon_given_the_warm_up(first, t, stop):
    model = oom.OOM(SOURCE.before.to_oom().operators, np.full(4, 0.25), alphabet=(1, 2, 3))
    assert predictive_accuracy(model, TESTS, t) == pytest.approx(accuracy(model, first, t, stop))


def test_the_sources_accuracy_is_given_the_whole_past_at_every_time():
    expected = [accuracy(SOURCE, 0, t, min(t + 20, 60)) for t in range(60)]
    assert source_accuracy(SOURCE, TESTS) == pytest.approx(expected)


def test_a_source_without_predictions_has_no_accuracy():
    source = oom.logistic_map()
    assert source_accuracy(source, [source.sample(30)]) is None


def test_a_time_past_the_tests_and_a_flat_list_are_refused():
    with pytest.raises(ValueError, match="longer"):
        predictive_accuracy(SOURCE.before, TESTS, 60)
    with pytest.raises(ValueError, match="list of lists"):
        predictive_accuracy(SOURCE.before, TESTS[0], 0)
