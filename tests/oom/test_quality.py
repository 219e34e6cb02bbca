"""How good the default models are, on published problems."""

import numpy as np
import pytest

from tests.oom.published import PAUTOMAC, REPORT, english, median_accuracy, pautomac_excess
from workbench import oom


@pytest.mark.parametrize("problem", PAUTOMAC)
def test_pautomac_scores_are_near_the_best_possible(outside_data, problem):
    assert pautomac_excess(outside_data, problem) <= PAUTOMAC[problem][1]


@pytest.mark.parametrize(("m", "bits"), [("auto", 2.3), (20, 3.0)])
def test_english_takes_few_bits_a_symbol(outside_data, m, bits):
    training, testing = english(outside_data)
    model = oom.fit(training, m=m).model
    assert -model.log_likelihood(testing) / np.log(2) <= bits * len(testing)


@pytest.mark.parametrize("minimizer", ["direct", "cbc"])
@pytest.mark.parametrize("name", REPORT)
def test_ec_learns_the_reports_sources(name, minimizer):
    assert median_accuracy(name, minimizer) >= REPORT[name][-1]
