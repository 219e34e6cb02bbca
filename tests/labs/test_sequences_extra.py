import numpy as np
import pytest

from workbench import labs, oom
from workbench.oom.methods import METHODS

X = oom.random_hmm(3, 3, seed=4).sample(2000)


def svd(counts, m):
    return np.linalg.svd(counts.V)[0][:, :m].T, None


def played(extra, **settings):
    lab = labs.SequencesLab(data=X, methods="ec", d=2, extra=extra, **settings)
    list(lab._session.run.play())
    return lab


def test_own_learners_run_beside_ours_each_in_one_colour_of_its_own():
    lab = played({"a<b": svd, "second": lambda counts, m: svd(counts, m)}, show="second")
    assert lab.result.model.equivalent(oom.fit(X, method=svd, d=2).model)
    panels = lab._session.contents()
    tones = {each["name"]: each["line"]["color"] for each in panels["accuracy"]["data"]}
    own = [tones["a&lt;b"], tones["second"]]
    assert len({*own} - {method.colour for method in METHODS.values()}) == 2
    (bars,) = panels["seconds"]["data"]
    assert bars["marker"]["color"][1:] == own and min(bars["x"]) > 0
    assert panels["seconds"]["layout"]["yaxis"]["ticktext"] == ["EC", "a&lt;b", "second"]
    assert panels["prediction"]["data"][0]["marker"]["color"] == own[1]


@pytest.mark.parametrize(
    ("learner", "said"),
    [
        (lambda counts, m: {}[m], "KeyError: 1. Raised by the learner, with m = 1"),
        (lambda counts: None, "A learner takes (counts, m)"),
        (lambda counts, m: (counts.V, None), "P must have shape (m, futures) = (1, 9), not (9, 9)"),
        (lambda counts, m: counts.V, "It returns (P, Q)"),
    ],
)
def test_a_learner_that_fails_is_told_what_was_expected_and_the_others_go_on(learner, said):
    lab = played({"mine": learner})
    (warning,) = lab._session.warnings()
    assert warning.startswith("mine: ") and said in warning
    assert lab.result.model.equivalent(oom.fit(X, method="ec", d=2).model)


@pytest.mark.parametrize("learner", [svd, lambda counts, m: svd(counts, m)])
def test_the_shown_code_calls_the_own_learner(learner):
    lab = played({"mine": learner}, show="mine")
    names = {"data": [X], "svd": svd} if learner is svd else {"data": [X], "extra": {"mine": svd}}
    exec(lab.code(), names)
    np.testing.assert_array_equal(names["result"].model.operators, lab.result.model.operators)
