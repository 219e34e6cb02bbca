import _thread
import itertools
import signal
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from workbench import oom
from workbench._common import limits
from workbench._common.background import interruptibly
from workbench._common.cancelling import Cancelled, cancellable
from workbench.oom.methods import METHODS

pytestmark = pytest.mark.filterwarnings("error")

SOURCE = oom.random_hmm(3, 3, seed=4)
X = SOURCE.sample(900)
STRINGS = [SOURCE.sample(n % 9, seed=n) for n in range(120)]


def svd(counts, m):
    return np.linalg.svd(counts.V)[0][:, :m].T, None


def assert_same_model(first, second):
    assert type(first) is type(second)
    for name, value in first.__getstate__().items():
        assert_array_equal(getattr(second, name), value)


@pytest.mark.parametrize(
    ("data", "given"),
    [(X, {}), (STRINGS, {"ends": True, "seed": 5, "alphabet": [2, 1, 0, 7], "minimizer": "cbc"})],
    ids=["defaults", "strings"],
)
@pytest.mark.parametrize("method", [*METHODS, svd])
def test_a_fits_settings_repeat_it(method, data, given):
    sizes = {"m": [2, 3]} if method in ("hmm", "te-hmm", "best") else {}
    result = oom.fit(data, method=method, **given, **sizes)
    again = oom.fit(data, **result.settings)
    assert_same_model(result.model, again.model)
    assert again.settings == result.settings and len(again.candidates) <= 2


def test_every_candidates_settings_repeat_it():
    candidates = {each.method: each for each in oom.iterate(X)}
    assert set(candidates) == {"spectral", "ec", "es", "refined"}
    for candidate in candidates.values():
        *_, again = oom.iterate(X, **candidate.settings)
        assert_same_model(candidate.model, again.model)


def test_a_chain_with_more_contexts_than_any_dimension_repeats():
    x = np.random.default_rng(0).integers(0, 12, 5000)
    result = oom.fit(x, method="markov", d=3)
    assert result.settings["m"] > 1000
    assert_same_model(result.model, oom.fit(x, **result.settings).model)


def test_any_oom_can_guide_a_refinement():
    guide = oom.fit(X, method=svd, m=2, d=2).settings
    result = oom.fit(X, method="refined", m=4, guide=guide)
    assert list(result.candidates["method"]) == ["svd", "refined"] and result.model.m == 4
    assert_same_model(result.model, oom.fit(X, **result.settings).model)


@pytest.mark.parametrize("last", [1, 4])
def test_ctrl_c_hands_back_the_best_candidate_so_far(last):
    def interrupted(counts, m):
        if m == last:
            signal.raise_signal(signal.SIGINT)
        return svd(counts, m)

    with pytest.raises(KeyboardInterrupt) as caught:
        oom.fit(X, method=interrupted, d=2)
    found = caught.value.fit
    if last == 1:
        assert found is None
        return
    tried = list(oom.iterate(X, method=svd, d=2, m=[1, 2, 3]))
    assert list(found.candidates["m"]) == [1, 2, 3] and "interrupted" in repr(found)
    assert found.settings["m"] == oom.fit(X, method=svd, d=2, m=[1, 2, 3]).settings["m"]
    assert_same_model(found.model, tried[found.settings["m"] - 1].model)


def test_a_failed_refit_is_said():
    def fussy(counts, m):
        return (svd(counts, m)[0] * (counts.windows < 800), None)

    with pytest.warns(RuntimeWarning, match="all the data failed.*singular.*training part only"):
        result = oom.fit(X, method=fussy, m=2, d=2)
    assert "training part" in result.message and "training part" in repr(result)
    assert_same_model(result.model, next(oom.iterate(X, method=svd, m=2, d=2)).model)
    assert oom.fit(X, method=svd, m=2, d=2).message == ""


@pytest.mark.parametrize("method", ["hmm", "refined"])
def test_outdated_work_ends_inside_a_candidate(method):
    symbols, asked = oom.random_hmm(3, 4).sample(2000), itertools.count()
    candidates = oom.iterate(symbols, method=method, m=3, d=2)
    if method == "refined":
        next(candidates), next(candidates)
    with cancellable(lambda: next(asked) == 10), pytest.raises(Cancelled):
        next(candidates)


def test_ctrl_c_is_heard_while_a_long_pass_runs():
    ended = threading.Event()

    def kernel():
        _thread.interrupt_main()
        ended.wait(60)

    with pytest.raises(KeyboardInterrupt):
        interruptibly(100_000 * 300**2, kernel)
    ended.set()


def test_a_sample_that_is_too_large_is_refused(monkeypatch):
    for source in oom.probability_clock(), oom.logistic_map(), oom.switching_hmm():
        with pytest.raises(ValueError, match="would take about 400 GB of memory"):
            source.sample(10**10)
    monkeypatch.setattr(limits, "RESULT_BYTES", 40_000)
    with pytest.raises(ValueError, match="500 strings hold over 1,000 symbols"):
        oom.HMM([[1]], [[0.9, 0.1]], [1], ends=True).sample(500)
