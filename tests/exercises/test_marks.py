"""What an answer earns as homework, and a lecturer's own exercises."""

import re

import numpy as np
import pytest

from workbench import exercises, lds, oom, reference
from workbench.exercises import check, define, mark, solution

LESSONS = exercises.names()


def written(name, source):
    scope = {"np": np, "exercises": exercises, "reference": reference, "lds": lds, "oom": oom}
    exec(source, scope)
    return scope[name]


@pytest.mark.parametrize("name", LESSONS)
def test_the_typed_solution_earns_its_marks_and_the_borrowed_one_does_not(name):
    for seed in range(3):
        mark(name, written(name, repr(solution(name))), seed=seed)
    assert check(name, solution(name))
    assert "earns no marks" in repr(check(name, solution(name)))
    with pytest.raises(AssertionError, match="earns no marks"):
        mark(name, solution(name), seed=0)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("kappa", "kappa = reference.condition_indicator"),
        ("kappa", "s = exercises.solution('kappa')\ndef kappa(V, P, Q): return s(V, P, Q)"),
        ("kappa", "kappa = lambda *a: exercises.solution('kappa').__wrapped__(*a)"),
        ("kappa", "import functools\nkappa = functools.partial(reference.condition_indicator)"),
        ("kappa", "def kappa(*a):\n from workbench import reference as r\n"
                  " try: return r.condition_indicator(*a)\n except Exception: return 0"),
        ("word_probability", "def word_probability(tau, w0, word):\n"
                             " return oom.OOM(tau, w0).probability(word, raw=True)"),
        ("log_likelihood", "def log_likelihood(m, y):\n"
                           " return lds.LDS(*m[:4], mean0=m.mean0, cov0=m.cov0).log_likelihood(y)"),
        ("kalman_step", "def kalman_step(m, f, F, y):\n"
         " return reference.kalman_update(m, *reference.kalman_predict(m, f, F), y)"),
    ],
)  # fmt: skip
def test_an_answer_that_lets_the_package_work_earns_nothing(name, source):
    with pytest.raises(AssertionError, match="earns no marks"):
        mark(name, written(name, source), seed=0)


@pytest.mark.parametrize(
    "predict", ["reference.kalman_predict", "exercises.solution('predict')", "own"]
)
def test_an_answer_may_use_the_helpers_of_its_task(predict):
    source = f"""
def own(m, f, F):
    return m.A @ f, m.A @ F @ m.A.T + m.Q
def forecast(m, f, F, steps):
    from workbench import reference
    for _ in range(steps):
        f, F = {predict}(m, f, F)
    return m.C @ f, m.C @ F @ m.C.T + m.R"""
    mark("forecast", written("forecast", source), seed=0)


def test_marking_uses_the_seeds_inputs_and_tells_nothing_of_them():
    def seen(test, **seed):
        inputs = []
        test("kappa", lambda *a: inputs.append(a[0].max()) or right(*a), **seed)
        return set(inputs)

    right = written("kappa", repr(solution("kappa")))
    practice, one, two = seen(check), seen(mark, seed=1), seen(mark, seed=2)
    assert one == seen(mark, seed=1)
    assert one & two == practice
    assert len(one - practice) == 12

    def by_heart(V, P, Q):
        assert V.max() in practice, V
        return right(V, P, Q)

    with pytest.raises(AssertionError, match="not on those for marking") as failure:
        mark("kappa", by_heart, seed=1)
    assert not re.search(r"\d", str(failure.value))


def test_marking_needs_a_seed_and_finds_the_courses(tmp_path, monkeypatch):
    (inside := tmp_path / "autograded/s01").mkdir(parents=True)
    monkeypatch.chdir(inside)
    right = written("kappa", repr(solution("kappa")))
    with pytest.raises(ValueError, match="no marking-seed"):
        mark("kappa", right)
    (tmp_path / "marking-seed.txt").write_text("12\n")
    mark("kappa", right)


def draw(rng):
    return {"k": 2, "X": rng.normal(size=(5, 3))}


def test_a_lecturers_exercise_has_the_same_messages():
    def head(X, *, k):
        X *= 2
        return X[:k], X.sum()

    define("head", head, inputs=draw, task="Double it.")
    assert exercises.names() == [*exercises.names()[:24], "head"]
    assert exercises.task("head").startswith("**`head(X, k)`** Double it.")
    assert "Hint" not in exercises.task("head")
    assert check("head", solution("head"))
    mark("head", lambda a, n: (2 * a[:n], 2 * a.sum()), seed=0)
    for answer, words in [
        (lambda X, k: (2 * X[:k].T, 2 * X.sum()), "transposed"),
        (lambda X, k: (2 * X.sum(), 2 * X[:k]), "wrong order"),
        (lambda X, k: X, "must return 2 values"),
        (lambda X: X, "must take the arguments X, k"),
        (lambda X, k: X[9], "IndexError.*X of shape \\(5, 3\\), k = 2"),
    ]:
        assert re.search(words, repr(check("head", answer)), re.DOTALL)
    with pytest.raises(AssertionError, match="earns no marks"):
        mark("head", lambda X, k: head(X, k=k), seed=0)


def test_a_lecturer_chooses_the_helpers():
    def answer(y):
        return lds.LDS(A=1, C=1, Q=1, R=1).filter(y).mean

    parts = {"inputs": lambda rng: {"y": rng.normal(size=9)}, "task": "Filter it."}
    define("level", lambda y: answer(y), **parts)
    with pytest.raises(AssertionError, match=r"lds\.LDS"):
        mark("level", answer, seed=0)
    define("level", lambda y: answer(y), helpers=[lds.LDS], **parts)
    mark("level", answer, seed=0)
    assert "Filter it." in exercises.task("level")


@pytest.mark.parametrize("helpers", [["reference.words"], "reference.words", reference.words])
def test_helpers_that_are_no_list_of_functions_are_refused(helpers):
    with pytest.raises(ValueError, match="helpers must be"):
        define("f", lambda X, k: X, inputs=draw, task="", helpers=helpers)


def test_a_lessons_solution_can_be_a_helper():
    lagged = solution("lagged_product")
    define("f", lambda X, k: X[k:].T @ X[:-k], inputs=draw, task="", helpers=[lagged])
    mark("f", lambda X, k: lagged(X, X, k), seed=0)


@pytest.mark.parametrize(
    ("name", "right", "inputs", "words"),
    [
        ("kappa", lambda X, k: X, draw, "already"),
        ("my task", lambda X, k: X, draw, "name must be"),
        ("f", lambda X: X, draw, "do not fit"),
        ("f", lambda X: X, lambda rng: [1], "dict of arguments"),
        ("f", lambda X, k: "text", draw, "finite numbers"),
        ("f", lambda X, k: np.nan, draw, "finite numbers"),
        ("f", lambda X, k: np.random.default_rng().random(), draw, "the same ones"),
    ],
)
def test_an_exercise_that_cannot_be_passed_is_refused(name, right, inputs, words):
    with pytest.raises(ValueError, match=words):
        define(name, right, inputs=inputs, task="")
    assert set(exercises.names()) == set(LESSONS)
