"""How good the default models are, on published problems."""

import re

import numpy as np
import pytest

from workbench import oom


def _strings(path):
    header, *lines = path.read_text().splitlines()
    return [list(map(int, line.split()[1:])) for line in lines], int(header.split()[1])


@pytest.mark.parametrize(
    ("problem", "best", "margin"),
    [(1, 29.898, 0.012), (3, 49.956, 0.006), (24, 38.729, 0.0005), (39, 10.002, 0.0005)],
)
def test_pautomac_scores_are_near_the_best_possible(outside_data, problem, best, margin):
    folder = outside_data / "pautomac"
    training, size = _strings(folder / f"{problem}.pautomac.train")
    testing, _ = _strings(folder / f"{problem}.pautomac.test")
    true = np.loadtxt(folder / f"{problem}.pautomac_solution.txt", skiprows=1)
    model = oom.fit(training, ends=True, alphabet=range(size)).model
    found = np.array([model.probability(string) for string in testing])
    assert np.exp(-(true / true.sum()) @ np.log(found / found.sum())) <= best * (1 + margin)


@pytest.mark.parametrize(("m", "bits"), [("auto", 2.3), (20, 3.0)])
def test_english_takes_few_bits_a_symbol(outside_data, m, bits):
    text = re.sub("[^a-z]+", " ", (outside_data / "alice29.txt").read_text("latin-1").lower())
    model = oom.fit(text[:100_000], m=m).model
    assert -model.log_likelihood(text[100_000:]) / np.log(2) <= bits * len(text[100_000:])


@pytest.mark.parametrize("minimizer", ["direct", "cbc"])
@pytest.mark.parametrize(
    ("source", "m", "tests", "length", "least"),
    [(oom.probability_clock(), 3, 40, 300, 0.026), (oom.logistic_map(), 20, 20, 500, 0.67)],
    ids=["clock", "logistic"],
)
def test_ec_learns_the_reports_sources(source, m, tests, length, least, minimizer):
    testing = [source.sample(length, seed=100 + i) for i in range(tests)]
    fits = (
        oom.fit(source.sample(5000, seed=seed), m=m, d=4, method="ec", minimizer=minimizer)
        for seed in range(7)
    )
    assert np.median([fit.model.description_accuracy(testing) for fit in fits]) >= least
