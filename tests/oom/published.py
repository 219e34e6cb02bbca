"""Published problems, and how a model is scored on each. The benchmarks use these too."""

import re

import numpy as np
from scipy.special import rel_entr

from workbench import oom

# Each PAutomaC problem's best possible score, and the share by which ours may exceed it.
PAUTOMAC = {1: (29.898, 0.012), 3: (49.956, 0.006), 24: (38.729, 0.0005), 39: (10.002, 0.0005)}

# The report's source, m, the number and length of test sequences, and the least median DA.
REPORT = {
    "clock": (oom.probability_clock(), 3, 40, 300, 0.026),
    "logistic": (oom.logistic_map(), 20, 20, 500, 0.67),
}

STANDARD = {
    "Even": oom.even_process(),
    "RRXOR": oom.rrxor(),
    "golden mean": oom.golden_mean(),
    "Mess3": oom.mess3(),
}


def _strings(path):
    header, *lines = path.read_text().splitlines()
    return [list(map(int, line.split()[1:])) for line in lines], int(header.split()[1])


def pautomac_score(true, found):
    """The perplexity of the test strings' ``found`` probabilities under their ``true`` ones."""
    return np.exp(-(true / true.sum()) @ np.log(found / found.sum()))


def pautomac_excess(data, problem):
    """The share by which the default fit's score exceeds the best possible."""
    folder = data / "pautomac"
    training, size = _strings(folder / f"{problem}.pautomac.train")
    testing, _ = _strings(folder / f"{problem}.pautomac.test")
    true = np.loadtxt(folder / f"{problem}.pautomac_solution.txt", skiprows=1)
    model = oom.fit(training, ends=True, alphabet=range(size), progress=False).model
    found = np.array([model.probability(string) for string in testing])
    return pautomac_score(true, found) / PAUTOMAC[problem][0] - 1


def english(data):
    """The first 100,000 letters and spaces, and the rest."""
    text = re.sub("[^a-z]+", " ", (data / "alice29.txt").read_text("latin-1").lower())
    return text[:100_000], text[100_000:]


def median_divergence(source, method, seeds=7):
    """Bits a symbol from the truth: the median over fits to 2,000 symbols."""
    test = source.sample(10_000, seed=100)
    fits = (oom.fit(source.sample(2000, seed=seed), method=method) for seed in range(seeds))
    nats = [rel_entr(source.predictions(test), fit.model.predictions(test)) for fit in fits]
    return np.median(np.sum(nats, axis=2).mean(axis=1)) / np.log(2)


def median_accuracy(name, minimizer="direct"):
    """EC's median test DA, over seven training sequences of 5,000 symbols."""
    source, m, tests, length, _ = REPORT[name]
    testing = [source.sample(length, seed=100 + i) for i in range(tests)]
    fits = (
        oom.fit(source.sample(5000, seed=seed), m=m, d=4, method="ec", minimizer=minimizer)
        for seed in range(7)
    )
    return np.median([fit.model.description_accuracy(testing) for fit in fits])
