"""The numbers that the lessons print, recomputed. Each is also looked for in its lesson."""

import nbformat
import numpy as np
import pytest
from pytest import approx

from workbench import example, experiments, lds, oom, reference
from workbench._hosting import NOTEBOOKS
from workbench.labs.catalogue import LESSONS


def says(lesson, *phrases):
    notebook = nbformat.read(NOTEBOOKS / list(LESSONS)[lesson - 1], as_version=4)
    prose = "\n".join(cell.source for cell in notebook.cells).replace("−", "-")
    assert [phrase for phrase in phrases if phrase not in prose] == []


def walk(R):
    return lds.LDS([[1]], [[1]], [[1]], [[R]], cov0=[[100]])


def test_the_clock_swings_as_its_formula_says():
    t = np.arange(32)
    runs = 0.5**t * (0.75 + 0.25 * (np.cos(t) + np.sin(t)))
    chances = oom.probability_clock().predictions([2] + [1] * 30)[1:, 0]
    assert chances == approx(runs[1:] / runs[:-1])
    says(1, f"between {chances.min():.2f} and {chances.max():.2f}")


def test_the_two_state_hmm_has_the_operators_of_the_answer():
    rows = [[0.9, 0.1], [0.2, 0.8]]
    hmm = oom.HMM(rows, rows, [0.5, 0.5], alphabet="ab")
    matrices = [
        r"{:.2f} & {:.2f} \\ {:.2f} & {:.2f}".format(*t.flat) for t in hmm.to_oom().operators
    ]
    says(1, *matrices, f"= {hmm.probability('ab'):.4f}")


def test_another_start_gives_the_clock_a_negative_probability():
    turn = oom.probability_clock().operators[0]
    says(1, f"P(1111) = {(np.linalg.matrix_power(turn, 4) @ [0.5, 0, 0.5]).sum():.4f}")
    clock = oom.probability_clock()
    broken = oom.OOM(clock.operators, [0.5, 0, 0.5], alphabet=clock.alphabet)
    says(1, f"# {broken.probability([1] * 4, raw=True):.4f}", f"# {broken.negative_word()}")


def test_a_clock_that_turns_by_sixty_degrees_is_an_hmm_of_six_states():
    c, s, w0 = 0.5, np.sqrt(0.75), [0.75, 0, 0.25]
    turn, reset = [[1, 0, 0], [0, c, s], [0, -s, c]], np.outer(w0, [1, 2 - c + s, 2 - c - s])
    clock = oom.OOM(np.array([turn, reset]) / 2, w0)
    chances = clock.predictions([0] * 5)
    moves = [np.roll(np.diag(chances[:, 0]), 1, axis=1), np.outer(chances[:, 1], np.eye(6)[0])]
    assert oom.TransitionHMM(moves, np.eye(6)[0]).to_oom().equivalent(clock)


def test_the_table_of_pasts_and_futures_is_the_stationary_clocks():
    clock = oom.probability_clock()
    words = reference.words(2, 2)
    V, _ = reference.probability_matrices(clock.operators, clock.stationary_state(), words)
    says(2, *(" | ".join(f"{p:.4f}" for p in row) for row in V))


def test_the_least_kappa_and_its_error_are_as_quoted():
    short, long = (experiments.condition_against_error(length=n) for n in (100_000, 1_000_000))
    best, chance = (short[short["choice"] == choice] for choice in ("minimised", "random"))
    kappa, error = best["kappa"].mean(), best["operator_error"].mean()
    later = long.loc[long["choice"] == "minimised", "operator_error"].mean()
    says(2, rf"\approx {kappa:.0f}", f"is {error:.3f}", f"= {later:.3f}")
    assert chance["operator_error"].max() > 10_000 * error
    assert chance["kappa"].min() / kappa == approx(3, abs=0.5)
    assert chance["kappa"].median() / kappa == approx(20, abs=2)


def test_the_searches_stop_where_the_lesson_says():
    toy = oom.toy_objective()
    start, first, *_, last = oom.orthogonal_search(toy, start=(1, 2), half_steps=True)
    *_, descended = oom.gradient_descent(toy, start=(1, 2))
    assert first.point[0] == approx(-18 / 17)
    says(3, f"{start.value:.3f}", *(f"{step.value:.4f}" for step in (first, last, descended)))

    skewed = oom.Objective(1, 1, toy.G, toy.r, toy.u, [3, -3])
    for origin in (-1.5, 1.2), (-4, 1):
        *_, end = oom.orthogonal_search(skewed, start=origin)
        says(3, r"({:.2f},\ {:.2f})".format(*end.point), f"J = {end.value:.2f}")


def test_only_the_learner_that_forgets_recovers():
    runs = experiments.switching(progress=False).query("not raw_time")
    before, after = (
        runs[runs["t"].between(*span)].groupby("forgetting")["accuracy"].mean()
        for span in ((400, 960), (1400, 2000))
    )
    assert after[0.99] == approx(before[0.99], abs=0.06)
    assert after[1.0] < 0


def test_cbc_runs_where_the_lesson_says_and_at_its_thresholds():
    source = oom.switching_hmm()
    run = oom.OnlineEC(source.alphabet, m=4, d=3, forgetting=0.99).extend(source.sample(2000))
    early, first, second = np.flatnonzero(run.kappa_before > run.threshold) + 1
    assert early < 20
    in_the_lab = oom.OnlineEC(source.alphabet, m=4, d=2).threshold
    says(4, f"{first:,} and {second:,}", f"is {run.threshold[0]:,.0f}", f"at {in_the_lab:.0f}")


@pytest.mark.parametrize(("R", "Sigma", "K"), [(20, 5, 0.2), (9900, 100, 0.01)])
def test_the_random_walks_filters_settle_and_forget_as_quoted(R, Sigma, K):
    impulse = np.zeros(5000)
    impulse[2500] = 1
    filtered = walk(R).filter(impulse)
    assert filtered.cov[-1, 0, 0] + 1 == approx(Sigma)
    weights = filtered.mean[2500:, 0]
    assert weights[0] == approx(K)
    says(5, rf"\Sigma = {Sigma}", f"takes {np.argmax(weights < 0.01 * K)}")
    says(6, f"{np.argmax(weights < 1e-6 * K):,}")


def test_the_variances_in_the_gap_are_as_quoted():
    y = np.zeros(150)
    y[80:105] = np.nan
    filtered, smoothed = walk(20).filter(y).cov[:, 0, 0], walk(20).smooth(y).cov[:, 0, 0]
    assert smoothed[40] == approx(20 / 9, rel=1e-4)
    says(5, f"lead to {filtered.max():.0f}", f"= {smoothed.max():.1f}$")


def test_the_noise_reaches_the_clocks_third_singular_value_in_a_short_sample():
    clock = oom.probability_clock()
    long, short = (
        next(oom.iterate(clock.sample(n), method="ec", m=3, d=4)).singular_values
        for n in (200_000, 2_000)
    )
    assert long[2] > 4 * long[3]
    assert short[3] / long[3] == approx(10, rel=0.4)
    assert short[2] < 1.5 * short[3]


def test_the_model_of_the_sea_finds_the_day():
    past = example("sea-temperature").iloc[: 3_000 - 144]
    periods = lds.fit(past, n_x=6, progress=False).model.modes()["period"]
    assert (periods - 48).abs().min() < 1


def ran(lesson, *beginnings):
    """The variables left by the lesson's code cells that begin so."""
    notebook, scope = nbformat.read(NOTEBOOKS / list(LESSONS)[lesson - 1], as_version=4), {}
    exec("import numpy as np, pandas as pd; from workbench import lds, plots", scope)
    for beginning in beginnings:
        (cell,) = (cell for cell in notebook.cells if cell.source.startswith(beginning))
        exec(cell.source, scope)
    return scope


def test_the_season_and_the_heaters_effect_are_found():
    found = ran(7, "months =", "parts =", "room =", "models =")
    season = found["parts"]["season"]
    rush = season.index.month > 10
    assert season[rush].mean() - season[~rush].mean() == approx(8, abs=1)
    assert found["rise"]["learned"] == approx(found["rise"]["true"], abs=0.5)


def test_the_hmm_finds_the_loaded_die_and_beats_the_markov_chain():
    found = ran(8, "import", "right =")
    assert found["right"].mean() > 0.85
    best = {
        method: oom.fit(found["throws"], method=method, **size)
        .candidates["held_out_accuracy"]
        .max()
        for method, size in (("hmm", {"m": 2}), ("markov", {}))
    }
    assert best["hmm"] > best["markov"]


def test_the_filter_that_is_told_the_true_noise_errs_least():
    errors = ran(9, "import")["errors"]
    assert min(errors, key=errors.get) == approx(20)


def test_on_the_constitution_the_oom_wants_more_dimensions_and_the_markov_chain_wins():
    text = example("constitution")
    train, test = text[:40_000], text[40_000:]
    spectral = oom.fit(train, method="spectral", m=[5, 10, 20, 40, 80, 160], progress=False)
    markov = oom.fit(train, method="markov", d=4, progress=False)
    assert spectral.settings["m"] == 160
    assert markov.model.description_accuracy(test) > spectral.model.description_accuracy(test) > 0.5


def test_the_scalar_step_of_asos_is_the_references():
    model = lds.LDS(A=0.8, C=1, Q=0.68, R=1)
    steady, no_ends = reference.steady_state(model), reference.Means(*np.zeros((3, 9, 1)))
    steps = reference.asos_steps(model, steady, no_ends, [np.array([[2.9]]), np.array([[1.5]])])
    *table, X = (step.value.item() for step in list(steps)[:6])
    lines = [(0.8, 0), (0.32, 0.75), (0.128, 1.75), (0.128, 1.75), (0.0512, 1.45), (0.3456, 0.725)]
    assert [*table, X] == approx([slope * X + constant for slope, constant in lines])
    says(6, *(rf"{slope}\, X + {constant}" for slope, constant in lines[1:]), f"X = {X:.3f}")
    says(6, f"$K = {steady.K.item():.3g}$ and $H = {steady.H.item():.3g}$")
