import re

import numpy as np
import pytest

from workbench import exercises, lds, oom, reference
from workbench.exercises import check, solution
from workbench.exercises.exercise import EXERCISES

# A student's slip in each solution's text, and the words in which the verdict names it.
SLIPS = {
    "word_probability": ("in word:", "in word[::-1]:", "wrong order"),
    "next_symbol": ("w = w / w.sum()", "pass", "not rescaled"),
    "stationary_state": ("return w / w.sum()", "return abs(w)", "times the right result"),
    "count_v": ("V[future, past]", "V[past, future]", "transposed"),
    "count_w": ("t + 1 : t + 1 + d", "t : t + d", "one symbol too early"),
    "learning_equation": ("@ np.linalg.inv", "/ ", "entry by entry"),
    "kappa": ("Q.T @ np", "np", "Qᵀ is missing"),
    "objective": ("(2 * y**2)", "y**2", "factor ½"),
    "step_across": ("free + along", "free + 0 * along", "moved along r"),
    "step_along": ("roots.imag == 0", "(roots.imag == 0) & (roots.real > 0)", "own side"),
    "forget": ("V[k, j] += 1", "V[k, j] += beta", "faded too"),
    "online_update": (") / beta", ")", "divided by β"),
    "svd_learner": ("U[:, :m].T", "U[:m]", "rows of U"),
    "surprises": ("-np.log", "np.log", "sign is wrong"),
    "predict": (" + model.Q", "", "Q is missing"),
    "kalman_step": (" + model.R", "", "R is missing"),
    "smoother_step": (" + model.Q", "", "Q is missing"),
    "steady_gain": ("return K", "return A @ K", "Leave the A out"),
    "lagged_product": ("len(b) - k", "-k", "k = 0. It passed the 2 before"),
    "m_step": (" - stats.last", "", "last row"),
    "asos_recursion": ("y[-k]", "y[-k - 1]", "one too early"),
    "smoother": ("L[t + 1] @ J.T", "J @ L[t + 1]", "transposed"),
    "forecast": (" + model.R", "", "R is missing"),
    "log_likelihood": ("2 * np.pi * S", "S", "2π is missing"),
}


def typed(name, old="", new=""):
    """The function that a student gets by typing the solution on show."""
    source, scope = repr(solution(name)), {"np": np}
    assert old in source
    exec(source.replace(old, new), scope)
    return scope[name]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", exercises.names())
def test_the_solution_passes_and_an_empty_answer_and_a_typical_slip_fail(name):
    assert check(name, solution(name))
    assert check(name, typed(name))
    empty = check(name, lambda *given: None)
    assert not empty
    assert "returns nothing yet" in repr(empty)
    *slip, words = SLIPS[name]
    verdict = check(name, typed(name, *slip))
    assert not verdict
    assert words in repr(verdict)
    assert exercises.hint(name) in exercises.task(name)


@pytest.mark.parametrize("name", exercises.names())
def test_every_known_slip_is_named_and_no_other(name):
    known = EXERCISES[name]
    for message, slip in known.slips.items():

        def answer(*given, slip=slip):
            if len(known.returns) == 1:
                return slip(*given)
            pairs = zip(slip(*given), known.solution(*given), strict=True)
            return [right if wrong is None else wrong for wrong, right in pairs]

        assert set(check(name, answer).reasons) & set(known.slips) == {message}


@pytest.mark.parametrize("name", exercises.names())
def test_nonsense_fails_without_an_error(name):
    results = [0, True, "text", [], {}, np.nan, 1j, [[1], [1, 2]], (None, None), np.zeros((3, 3))]
    for result in results:
        verdict = check(name, lambda *given, result=result: result)
        assert verdict.passed is False
        assert verdict.reasons


def test_the_verdict_says_what_kind_of_mistake_it_is():
    def broken(model, f, F):
        return model.C @ model.C, F

    right = solution("predict")
    for answer, words in [
        (broken, "raised ValueError.*The line is: return model.C @ model.C, F"),
        (lambda f, F: f, "must take the arguments model, f, F"),
        (np.ones(3), "not a function"),
        (None, "not a function"),
        (lambda *given: right(*given)[0], "must return 2 values: the mean, Σ"),
        (lambda *given: right(*given)[::-1], "wrong order"),
        (lambda *given: (right(*given)[0][:, None], right(*given)[1]), "axis of length 1"),
        (lambda model, f, F: (f * np.nan, F), "The mean holds NaN"),
        (lambda model, f, F: (model.A @ f, F), r"Σ has \S+ at \[\d, \d\], but should have"),
    ]:
        assert re.search(words, repr(check("predict", answer)), re.DOTALL)


def test_an_answer_may_change_its_arguments_and_return_lists():
    def forget(V, j, k, beta):
        V *= beta
        V[k, j] += 1
        return V.tolist()

    assert check("forget", forget)


def test_any_basis_of_the_leading_singular_vectors_is_a_right_learner():
    def learner(counts, m):
        U, sigma, Rt = np.linalg.svd(counts.V)
        return -(U * sigma).T[:m][::-1], Rt[:m]

    assert check("svd_learner", learner)
    assert "P has shape (9, 3)" in repr(check("svd_learner", typed("svd_learner", "].T", "]")))


def test_an_errors_text_stays_text_on_the_page():
    def answer(*given):
        raise ValueError("<script>")

    assert "<script>" not in check("kappa", answer)._repr_html_()


def test_under_voila_an_empty_answer_says_how_to_open_jupyterlab(monkeypatch):
    verdict = check("kappa", lambda V, P, Q: ...)
    assert "JupyterLab" not in verdict._repr_html_()
    monkeypatch.setenv("SERVER_SOFTWARE", "voila/0.5")
    assert "workbench lessons" in verdict._repr_html_()


def test_an_unknown_name_is_refused_with_the_known_ones():
    with pytest.raises(ValueError, match="count_v"):
        check("count", len)


def test_the_code_on_show_is_the_references_without_its_docstring():
    assert exercises.code(reference.learning_equation).splitlines()[1:-1] == [
        "def learning_equation(V, W, P, Q):",
        "    return (P @ W @ Q.T) @ inv(P @ V @ Q.T)",
    ]


def test_the_two_final_solutions_learn_as_well_as_the_workbench():
    symbols = oom.probability_clock().sample(20_000)
    mine, ours = (
        oom.fit(symbols, method=method, m=3, d=3).model.description_accuracy(symbols)
        for method in (solution("svd_learner"), "ec")
    )
    assert mine == pytest.approx(ours, abs=0.002)

    def e_step(model, y):
        return lds.Statistics.from_states(y, *solution("smoother")(model, y - model.offset))

    y = lds.oscillators(2, 2).sample(200) + 50
    mine, ours = (lds.fit(y, n_x=2, method=m, max_iter=3).log_likelihood for m in (e_step, "em"))
    assert mine == pytest.approx(ours)
