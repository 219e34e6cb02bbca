import hashlib
from itertools import pairwise

import numpy as np
import pytest

from workbench import lds, oom
from workbench.exercises import own_data, true_model

CLASS = [f"s{number:02}" for number in range(1, 41)]


@pytest.mark.parametrize(
    ("kind", "digest"), [("symbols", "2ee82581092b"), ("series", "196517f7cc63")]
)
def test_a_students_data_never_change_and_are_nobody_elses(kind, digest):
    def fingerprint(student, **seed):
        text = str(np.asarray(own_data(kind, student=student, **seed)).tolist())
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    assert fingerprint("s01") == fingerprint(" S01 ") == digest
    assert fingerprint("Zo\u00eb") == fingerprint("Zoe\u0308")
    assert len({digest, fingerprint("s10"), fingerprint("s01", seed=1)}) == 3


def test_the_data_come_from_the_true_model():
    letters, hmm = own_data("symbols", student="s01"), true_model("symbols", student="s01")
    pairs, visits = list(pairwise(letters)), np.linalg.matrix_power(hmm.transition, 200)[0]
    found = np.array([[pairs.count((a, b)) for b in hmm.alphabet] for a in hmm.alphabet])
    expected = (hmm.emission.T * visits) @ hmm.transition @ hmm.emission
    assert found / len(pairs) == pytest.approx(expected, abs=0.01)
    y, model = own_data("series", student="s01"), true_model("series", student="s01")
    # The state has the covariance I.
    assert y.T @ y / len(y) == pytest.approx(model.C @ model.C.T + model.R, abs=0.2)
    assert y[1:].T @ y[:-1] / len(y) == pytest.approx(model.C @ model.A @ model.C.T, abs=0.2)


@pytest.mark.slow
def test_a_whole_class_finds_the_true_size_and_scores_alike():
    accuracies, likelihoods = [], []
    for student in CLASS:
        letters, y = (own_data(kind, student=student) for kind in ("symbols", "series"))
        symbols, series = oom.fit(letters, method="ec", progress=False), lds.fit(y, progress=False)
        assert symbols.settings["m"] == len(series.model.A) == 4
        accuracies.append(symbols.model.description_accuracy(letters))
        likelihoods.append(series.model.log_likelihood(y) / len(y))
    assert np.ptp(accuracies) < 0.04
    assert np.ptp(likelihoods) < 0.1


@pytest.mark.parametrize(("kind", "student"), [("text", "s01"), ("series", " "), ("series", None)])
def test_an_unknown_kind_or_no_name_is_refused(kind, student):
    with pytest.raises(ValueError, match="must be"):
        own_data(kind, student=student)


@pytest.mark.parametrize("student", ["your name", " Your Name", "your_name"])
def test_the_lessons_placeholder_gives_no_data(student):
    with pytest.raises(ValueError, match="by your own name"):
        own_data("symbols", student=student)
