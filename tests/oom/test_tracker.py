import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose

from workbench import oom

SOURCE = oom.random_hmm(4, [1, 2, 3], seed=1)
X = SOURCE.sample(300)
STRINGS = [SOURCE.sample(n % 7, seed=n) for n in range(80)]
STREAM = [
    None if t % 11 in (3, 4) else 1 + int(a) for t, a in enumerate(np.arange(200) ** 2 % 7 % 3)
]
MODELS = {
    "an OOM that restarts": lambda: oom.fit(X[:150], method="robust", m=12, d=3).model,
    "hmm": lambda: SOURCE,
    "te-hmm": lambda: oom.fit(X, method="te-hmm", m=2).model,
    "markov": lambda: oom.fit([X[:99], X[99:]] * 9, method="markov", d=3).model,
    "switching": lambda: oom.switching_hmm(50),
    "strings": lambda: oom.fit(STRINGS, method="ec", m=3, d=2, ends=True).model,
    "a chain of strings": lambda: oom.fit(STRINGS, method="markov", d=2, ends=True).model,
}


@pytest.mark.parametrize("name", MODELS)
def test_a_tracker_gives_the_batch_results(name):
    model = MODELS[name]()
    assert "restarts" not in name or model.remedies(STREAM)["restarted"] > 5
    tracker = model.tracker()
    steps = [tracker.update(symbol) for symbol in STREAM]
    found = [list(each.values()) for each in (*(s.prediction for s in steps), tracker.predict())]
    assert_allclose(found, model.predictions(STREAM), atol=1e-12)
    assert_allclose([step.surprise for step in steps], model.surprise(STREAM), atol=1e-10)


def test_after_the_end_of_a_string_another_starts():
    model = MODELS["strings"]()
    tracker = model.tracker()
    total = sum(tracker.update(a).surprise for string in STRINGS for a in (*string, oom.END))
    assert total == pytest.approx(-model.log_likelihood(STRINGS))


def test_an_unknown_symbol_changes_nothing_and_a_copy_goes_its_own_way():
    tracker = SOURCE.tracker()
    tracker.update(2)
    with pytest.raises(ValueError, match="not in the alphabet"):
        tracker.update("x")
    copy.copy(tracker).update(3)
    assert tracker.seen == 1 and tracker.predict() == pytest.approx(SOURCE.predict([2]))
