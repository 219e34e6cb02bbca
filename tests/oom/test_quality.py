"""How good the default models are, on published problems."""

import numpy as np
import pytest

from tests.oom.published import (
    PAUTOMAC,
    REPORT,
    STANDARD,
    english,
    median_accuracy,
    median_divergence,
    pautomac_excess,
)
from workbench import oom


@pytest.mark.parametrize("problem", PAUTOMAC)
@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize("name", STANDARD)
def test_the_default_and_best_are_near_baum_welch_on_the_standard_processes(name):
    theirs = median_divergence(STANDARD[name], "te-hmm", 5)
    for method in "auto", "best":
        assert median_divergence(STANDARD[name], method, 5) < 3 * theirs


def test_the_default_learns_the_zeros_of_the_even_process_and_its_settings_repeat_that():
    x = oom.even_process().sample(2000, seed=1)
    result = oom.fit(x)
    assert result.settings["sparse"] and result.model.predict([0, 1, 1, 1])[0] < 1e-4
    assert oom.fit(x, **result.settings).model.equivalent(result.model)
    assert oom.fit(x, **result.settings | {"sparse": False}).model.predict([0, 1, 1, 1])[0] > 1e-3
