"""The System lab's numbers, against the definitions and the reference."""

import html
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import solve_discrete_are

from tests.labs.sessions import opened, plotted, step
from tests.labs.visitor import Visitor
from workbench import labs, lds, reference
from workbench.labs.system import poles
from workbench.lds.inference.season import Season

SIX = "0.88±0.42i, 0.1±0.96i, 0.95, -0.5"


def eigenvalues(A):
    return np.sort_complex(np.linalg.eigvals(A))


def terms(formula):
    """Each matrix of a formula, after its caption."""
    found = re.findall(r"repeat\((\d),auto\)\">(.*?)</div><figcaption>(.*?)</fig", formula)
    return [
        (re.sub("<.*?>", "", caption), np.array(cells, float).reshape(-1, int(width)))
        for width, text, caption in found
        for cells in [re.findall("<span>(.*?)</span>", text.replace("−", "-"))]
    ]


@pytest.mark.parametrize("typed", ["0.5±0.25i, −0.5", "0.5 +- 0.25j,-.5", [0.5 - 0.25j, -0.5]])
def test_the_system_has_the_typed_poles(typed):
    session = opened("system", poles=typed)
    assert session.settings["poles"] == "0.5±0.25i, -0.5"
    assert_allclose(eigenvalues(session.run.model.A), [-0.5, 0.5 - 0.25j, 0.5 + 0.25j])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"poles": SIX + ", 0"}, "1 to 6 states"),
        ({"poles": ""}, "1 to 6 states"),
        ({"poles": "nan"}, "a list such as"),
        ({"poles": "0.8±0.61i"}, "Move it inside the unit circle"),
        ({"k_lim": 99, "T": 100}, "Lower k_lim"),
    ],
)
def test_a_system_that_cannot_be_shown_is_refused_with_the_cause(settings, cause):
    with pytest.raises(ValueError, match=cause):
        opened("system", **settings)


def test_a_dragged_pole_takes_its_conjugate_along_and_stays_in_the_circle():
    lab = labs.SystemLab(poles="0.2, 0.5±0.5i")
    page = Visitor(lab.widget)
    for handle, x, y, expected in [
        (2, -0.3, -0.4, "0.2, -0.3±0.4i"),
        (1, 0.6, 0, "0.2, 0.6±0.01i"),
        (1, 0, 7, "0.2, 0±0.995i"),
        (0, -3, 0.5, "-0.995, 0±0.995i"),
    ]:
        frame = page.send("drag", handle=handle, x=x, y=y, first=True)
        assert frame["settings"]["poles"] == expected
        assert {"poles", "path", "states", "spectrum", "covariances"} <= frame["panels"].keys()


@pytest.mark.parametrize("seed", range(4))
def test_moving_a_pole_of_any_matrix_leaves_the_others(seed):
    A = lds.random_system(5, 1, seed=seed).A
    for number, pole in enumerate(before := poles.of(A)):
        after = [*before[:number], 0.1 + 0.2j * bool(pole.imag), *before[number + 1 :]]
        expected = np.sort_complex([z for _, z in poles.with_conjugates(after)])
        assert_allclose(eigenvalues(poles.moved(A, number, after[number])), expected, atol=1e-9)


def test_one_drag_keeps_hold_of_its_pole_as_it_passes_another():
    lab = labs.SystemLab(source=lds.LDS([[0.5, 0.3], [0.1, 0.3]], [[1, 0]], np.eye(2), 1))
    page, handle = Visitor(lab.widget), int(np.argmin(np.real(poles.of(lab.result.A))))
    for x in 0.3, 0.6, 0.9, -0.4:
        page.send("drag", handle=handle, x=x, y=0, first=x == 0.3)
        assert_allclose(eigenvalues(lab.result.A), sorted([0.6, x]), atol=1e-5)


def test_a_fitted_models_offset_and_names_are_kept_and_a_season_is_refused():
    model = lds.LDS(0.5, [[1], [2]], 1, np.eye(2), offset=[100, -100], columns=["a", "b"])
    session = opened("system", matrices=model, channel="b", k_lim=20, T=3_000)
    assert plotted(session, "path", "observed y")[1].mean() == pytest.approx(-100, abs=2)
    assert plotted(session, "covariances", "data")[1][0] == pytest.approx(4 / 0.75 + 1, rel=0.1)
    last = session.run.tables()["Steps of ASOS"].iloc[-1]
    assert last["ASOS"] == pytest.approx(last["exact"]) and last["ASOS"] < 3_000
    with pytest.raises(ValueError, match="a season"):
        opened(
            "system", matrices=replace(model, season=Season((4,), (np.eye(4, 2),), (0,), 0, None))
        )


def test_the_buttons_add_poles_up_to_six_states_and_remove_all_but_one():
    session = opened("system")

    def press(label):
        found = re.search(f'data-send="([^"]*)">{label}', session.contents()["modes"])
        if found:
            session.change(json.loads(html.unescape(found[1]))[0]["changes"])
        return session.run.model.n_x

    assert [press(label) for label in ["Add a pair", "Add a real"] * 3] == [4, 5, 5, 6, 6, 6]
    assert len(set(eigenvalues(session.run.model.A))) == 6
    assert [press("Remove") for _ in range(4)] == [4, 2, 1, 1]


def test_the_memory_is_that_of_scipys_riccati_solution():
    run = opened("system", poles=SIX).run
    A, C, Q, R = (getattr(run.model, name) for name in "ACQR")
    Sigma = solve_discrete_are(A.T, C.T, Q, R)
    H = A - Sigma @ C.T @ C @ A / (C @ Sigma @ C.T + R)
    assert f"ρ(H) = {np.abs(eigenvalues(H)).max():.3f}" in run.status()


def test_the_k_lim_that_is_needed_makes_asos_exact_and_is_near_the_lessons():
    run = opened("system", poles="1", q=1, r=20).run
    needed = int(re.search(r"k_lim = (\d+)", run.status())[1])
    assert 0.8**needed <= 1e-6 < 0.8 ** (needed - 4)


def test_the_models_covariances_and_spectrum_are_those_of_an_autoregression_in_noise():
    session = opened("system", poles="0.8", q=0.36, r=0.5, T=30_000)
    lags, true = plotted(session, "covariances", "model")
    assert_allclose(true, 0.8**lags + 0.5 * (lags == 0))
    assert_allclose(plotted(session, "covariances", "data")[1], true, atol=0.06)
    f, power = plotted(session, "spectrum", "model")
    assert_allclose(power, 2 * (0.36 / np.abs(np.exp(2j * np.pi * f) - 0.8) ** 2 + 0.5))


def test_step_moves_the_sample_on_by_a_row():
    session = step(opened("system"), 5)
    y, x = session.run.model.sample(500, states=True)
    assert_allclose(plotted(session, "path", "observed y")[1], y[5:85, 0])
    assert_allclose(np.ravel(plotted(session, "states", "now")), x[84])


@pytest.mark.parametrize("wrong", [False, True])
def test_the_walk_is_the_references_beside_the_textbook_smoothers_sums(wrong):
    run = opened("system", poles=SIX, tab="asos", wrong=wrong, k_lim=3, T=100).run
    list(run.play())
    exec(run.code(), shown := {})
    table = run.tables()["Steps of ASOS"]
    assert_allclose(table["ASOS"], np.concatenate([s.value.ravel() for s in shown["steps"]]), 1e-7)
    model, y = run.model, shown["y"]
    p = reference.Parameters(model.A, model.C, model.Q, model.R, model.mean0, shown["steady"].Sigma)
    means = {"y": y, "x": reference.kalman_filter(p, y)[0], "s": reference.kalman_smoother(p, y)[0]}
    exact = [means[s.name[0]][s.k :].T @ means[s.name[1]][: 100 - s.k] for s in shown["steps"]]
    assert_allclose(table["exact"], np.concatenate([each.ravel() for each in exact]), 1e-7)


def test_the_error_of_one_state_dies_by_h_at_each_lag():
    session = step(opened("system", tab="asos", poles="0.8", q=0.68, r=1, k_lim=4), 10)
    down, back = (plotted(session, "walk", name) for name in ("(y, f)", "(f, y)"))
    assert [*down[0], *back[0]] == [5, 4, 3, 2, 1, 0, 0, 1, 2, 3, 4]
    assert_allclose([*down[1], *back[1][1:]], down[1][0] * 0.4 ** np.arange(10), 1e-6)
    assert "0.40 of the last" in session.run.status()


def test_in_every_formula_the_ends_are_those_of_the_identity_with_no_sums():
    session = opened("system", tab="asos", k_lim=2, T=100)
    exec(session.run.code(), shown := {})
    steady, means = shown["steady"], shown["means"]
    for each in reference.asos_steps(session.run.model, steady, means, shown["yy"]):
        left, *right, exact, error = terms(session.contents()["formula"])
        assert_allclose(left[1], each.value, atol=0.006)
        assert_allclose(left[1] - exact[1], error[1], atol=0.02, rtol=0.01)
        if each.rule.startswith("identity"):
            sums = [0 * values for caption, values in right if caption.startswith("(")]
            ends = getattr(reference, each.rule.replace(" ", "_"))(steady, means, each.k, *sums)
            assert right[-1][0] == "ends"
            assert_allclose(right[-1][1], ends, atol=0.006)
        step(session)
    assert session.run.finished


def test_the_guess_improves_like_the_root_of_t_only_if_the_model_is_right():
    session = opened("system", tab="asos")
    right, wrong = (
        np.polyfit(*np.log(plotted(session, "consistency", name)), 1)[0]
        for name in ("right model", "wrong model")
    )
    assert right == pytest.approx(-0.5, abs=0.1) and wrong == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize("typed", ["0", "1", "1, 1", "0.5, 0.5", "0±1i"])
def test_both_tabs_are_drawn_for_poles_at_the_edge_of_what_is_allowed(typed):
    session = opened("system", poles=typed, tab="asos", k_lim=2)
    list(session.run.act("end"))
    contents = session.contents(every_tab=True)
    assert isinstance(contents["spectrum"], dict)
    assert isinstance(contents["walk"], dict) == ("no steady state" not in session.status())
    assert isinstance(contents["walk"], dict) == (typed != "1, 1")
