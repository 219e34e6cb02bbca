import runpy

import numpy as np
import pytest
from numpy.testing import assert_allclose

from workbench import oom, plots, reference
from workbench.labs.kit.inputs import Inputs
from workbench.labs.kit.session import Session
from workbench.oom.learners.base import Estimate
from workbench.oom.learners.equation import EquationLearner, solve
from workbench.oom.methods import METHODS, Method

pytestmark = pytest.mark.filterwarnings("error")

SOURCE = oom.HMM(
    [[0.1, 0.8, 0.1], [0.1, 0.3, 0.6], [0.7, 0.1, 0.2]],
    [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]],
    [0.3, 0.4, 0.3],
)
X, TEST = SOURCE.sample(6000), SOURCE.sample(5000, seed=1)
COUNTS = oom.count(X, d=2)
V, W = reference.counting_matrices(X, 3, 2)
P, Q = np.random.default_rng(0).normal(size=(2, 3, 9))
P += (1 - P.sum(axis=0)) / 3


def svd(counts, m):
    U = np.linalg.svd(counts.V)[0]
    return U[:, :m].T, None


def svd_with_q(counts, m):
    U, _, Vt = np.linalg.svd(counts.V)
    return U[:, :m].T, Vt[:m]


def svd_as_a_model(counts, m):
    U, sigma, Vt = np.linalg.svd(counts.V)
    return oom.solve(counts, (U[:, :m] / sigma[:m]).T, Vt[:m])


def test_the_counts_are_the_references_in_the_alphabets_order():
    assert COUNTS.futures == COUNTS.pasts == reference.words(3, 2)
    assert_allclose(COUNTS.V * COUNTS.windows, V)
    assert_allclose(COUNTS.W * COUNTS.windows, W)


@pytest.mark.parametrize("words", ["fixed", "any"])
def test_each_entry_counts_the_words_that_label_it(words):
    text = "".join("xyz"[a] for a in X[:400])
    counts = oom.count(text, d=2, alphabet="zyxw", words=words)
    times = range(2 if words == "fixed" else 0, len(text) - 2)

    def tally(past, rest):
        past, rest = "".join(past), "".join(rest)
        return sum(text[:t].endswith(past) and text.startswith(rest, t) for t in times)

    for middle, matrix in ("", counts.V), *zip("zyxw", counts.W, strict=True):
        expected = [[tally(a, (middle, *b)) for a in counts.pasts] for b in counts.futures]
        assert_allclose(matrix * len(times), expected, atol=1e-9)
    assert_allclose(counts.c @ counts.V, counts.c @ counts.W.sum(axis=0))


def test_the_words_of_finite_strings_stop_at_the_end():
    counts = oom.count([["a", "b"]] * 9, d=3, ends=True)
    assert set(counts.futures) == {("a", "b", oom.END), ("b", oom.END), (oom.END,)}
    assert counts.W.shape == (3, 3, 3) and (oom.END, "a") in counts.pasts


@pytest.mark.parametrize("given", [Q, None])
def test_solve_and_condition_are_the_reports_equations(given):
    used = np.linalg.pinv(P @ V).T if given is None else given
    tau = reference.learning_equation(V, W, P, used)
    assert_allclose(oom.solve(COUNTS, P, given).operators, tau, atol=1e-9)
    kappa = np.linalg.norm(P) * np.linalg.norm(used.T @ np.linalg.inv(P @ V / V.sum() @ used.T))
    assert oom.condition(COUNTS, P, given) == pytest.approx(kappa)


def test_only_the_row_space_of_an_unconstrained_p_matters():
    U, _, Vt = np.linalg.svd(COUNTS.V)
    # With the second P, the mean state sums to 0.
    mean = U[:, :3].T @ COUNTS.V.sum(axis=1)
    turned = np.array([[1, 1, 0], [-1, 0, 1], [0, 0, 0]], float)
    turned[2] = np.cross(mean, [1, 2, 3]) - turned[0] - turned[1]
    first, second = (oom.solve(COUNTS, M @ U[:, :3].T, Vt[:3]) for M in (np.eye(3), turned))
    assert first.equivalent(second)


@pytest.mark.parametrize("learner", [svd, svd_with_q, svd_as_a_model])
def test_a_three_line_learner_gets_its_m_d_and_floor_and_is_close_to_the_source(learner):
    result = oom.fit(X, method=learner)
    assert result.settings["m"] == 3 and result.model.floor > 0
    assert result.candidates["d"].nunique() > 2
    assert set(result.candidates["method"]) == {learner.__name__} and learner.__name__ in repr(
        result
    )
    assert result.model.description_accuracy(TEST) > SOURCE.description_accuracy(TEST) - 0.01
    assert plots.candidates(result).data[0].name == learner.__name__


def test_sizes_above_the_rank_are_not_held_against_a_learner():
    assert oom.fit("abc" * 50, method=svd_as_a_model).settings["m"] == 3
    with pytest.raises(ValueError, match="rank 3"):
        oom.fit("abc" * 50, m=4, method=svd)


def test_a_learner_may_return_any_model():
    def bigrams(counts, m):
        rows = np.vstack([counts.V.sum(axis=1), (counts.V / counts.V.sum(axis=0)).T])
        return oom.MarkovChain([[-1], [0], [1], [2]], rows, alphabet=counts.alphabet)

    model = oom.fit(X, d=1, method=bigrams).model
    after_0 = np.array(X[1:])[np.array(X[:-1]) == 0]
    assert model.predict([0])[1] == pytest.approx(np.mean(after_0 == 1), abs=1e-3)


def test_a_learner_is_never_mistaken_for_a_built_in_method():
    def spectral(counts, m):
        return svd(counts, m)

    assert next(oom.iterate(X, method=spectral)).method == "own spectral"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (None, r"returned None.*returns \(P, Q\)"),
        (P, r"one array, of shape \(3, 9\).*returns \(P, Q\)"),
        ((P, Q, Q), "3 items"),
        ((P.T, None), r"P must have shape \(m, futures\) = \(3, 9\), not \(9, 3\)"),
        ((P[:, :8], None), r"P must have shape \(m, futures\) = \(m, 9\), not \(3, 8\)"),
        ((P, Q.T), r"Q must have shape \(m, pasts\) = \(3, 9\), not \(9, 3\)"),
        ((P * np.nan, None), "P holds NaN"),
        ((P, Q * 1j), "Q holds complex"),
        ((P[[0, 1, 1]], None), "PVQᵀ is singular"),
        ((P, Q[[0, 1, 1]]), "invertible 3 × 3"),
        (oom.probability_clock(), "Give it counts.alphabet"),
    ],
)
def test_a_wrong_answer_is_told_what_was_expected(answer, expected):
    with pytest.raises(ValueError, match=expected):
        oom.fit(X, m=3, d=2, method=lambda counts, m: answer)


@pytest.mark.parametrize("function", [oom.solve, oom.condition])
def test_solve_and_condition_refuse_what_has_no_answer(function):
    for arguments, cause in (
        ((COUNTS.V, P), "result of oom.count"),
        ((COUNTS, np.ones((10, 9))), "singular"),
        ((COUNTS, 0 * P), "singular"),
    ):
        with pytest.raises(ValueError, match=cause):
            function(*arguments)


def test_a_learners_own_error_comes_through_with_the_settings_that_led_to_it():
    with pytest.raises(AttributeError, match="with m = 1, d = 1"):
        oom.fit(X, method=lambda counts, m: counts.H)


def test_arrays_that_are_too_large_are_refused_but_solve_needs_none():
    counts = oom.count(np.random.default_rng(0).integers(0, 10, 40_000), d=4)
    for name in "VW":
        with pytest.raises(ValueError, match=rf"{name} would take [\d,]+ MB.*smaller d"):
            getattr(counts, name)
    model = oom.solve(counts, np.ones((1, len(counts.futures))))
    assert model.predict()[0] == pytest.approx(0.1, abs=0.01)


def test_a_new_row_reaches_the_fit_the_figures_the_lab_and_the_messages(monkeypatch):
    class PlainSVD(EquationLearner):
        def learn(self, m):
            L, _, R = self.triplets(m)
            return Estimate(solve(self.counts, L.T, R.T))

    monkeypatch.setitem(METHODS, "svd", Method("SVD", "#123456", "The plain SVD", PlainSVD))
    result = oom.fit(X, method="svd", d=2)
    assert result.model.equivalent(oom.fit(X, method=svd_with_q, d=2).model)
    (trace,) = plots.candidates(result).data
    assert (trace.name, trace.line.color) == ("SVD", "#123456")
    with pytest.raises(ValueError, match="'best', 'svd', not 'sdv'"):
        oom.fit(X, method="sdv")

    blueprint = runpy.run_path(oom.__path__[0] + "/../labs/sequences/lab.py")["BLUEPRINT"]
    assert blueprint.by_key["methods"].options["svd"] == "The plain SVD"
    session = Session(blueprint, {"source": "clock", "methods": "svd", "d": 2}, Inputs())
    assert "Shown: SVD" in session.run.status()
    assert session.contents()["seconds"]["data"][0]["marker"]["color"] == ["#123456"]
