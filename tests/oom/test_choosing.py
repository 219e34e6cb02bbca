import numpy as np
import pytest
from numpy.testing import assert_allclose

import workbench
from tests.oom.test_hidden_states import peer, stacked
from workbench import oom
from workbench._common.generators import drain

pytestmark = pytest.mark.filterwarnings("error")

PAGES = oom.random_hmm(3, ["home", "item", "cart"], seed=1)
VISITS = [["login", *PAGES.sample(3 + k % 9, seed=k)] for k in range(300)]
LEFT_TO_RIGHT = oom.HMM(
    [[0.8, 0.2, 0], [0, 0.7, 0.3], [0, 0, 1]],
    [[0.8, 0.2, 0], [0.1, 0.8, 0.1], [0.1, 0.2, 0.7]],
    [1, 0, 0],
)
RUNS = [LEFT_TO_RIGHT.sample(15, seed=k) for k in range(60)]
GUESS = oom.HMM(
    [[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]],
    [[0.6, 0.4, 0], [0.3, 0.4, 0.3], [0.3, 0.3, 0.4]],
    [1, 0, 0],
)


@pytest.mark.parametrize(
    "settings",
    [{"method": name, "m": 4, "d": 2} for name in ("ec", "es", "robust", "spectral", "refined")]
    + [{"method": "hmm", "m": 4}, {"method": "te-hmm", "m": 3}, {"method": "markov"}, {}],
    ids=lambda settings: settings.get("method", "auto"),
)
def test_every_class_of_model_learns_how_sequences_start(settings):
    model = oom.fit(VISITS, **settings).model
    assert model.predict([])["login"] > 0.95 and model.predict(["login"])["login"] < 0.03


def test_a_chain_that_knows_the_start_is_saved_with_it(tmp_path):
    model = oom.fit(VISITS, method="markov").model
    workbench.save(model, tmp_path / "chain.npz")
    assert workbench.load(tmp_path / "chain.npz").predict([]) == model.predict([])


def test_few_data_give_a_simple_model_that_beats_guessing_and_a_warning():
    words = [list(word) for word in ("abandon", "bananas", "cabanas")]
    with pytest.warns(RuntimeWarning, match=r"data are few \(21 symbols\)"):
        result = oom.fit(words)
    assert result.model.m == 1 and "few" in repr(result)
    assert result.model.log_likelihoods(words).min() > 7 * np.log(1 / 7)


@pytest.mark.parametrize("ends", [False, True])
@pytest.mark.parametrize("words", ["abcdefg gfedcba aabbccd", "jukebox lampoon driving"])
def test_frequencies_that_could_be_chance_never_count_against_a_training_string(words, ends):
    strings = list(map(list, words.split()))
    with pytest.warns(RuntimeWarning, match="few"):
        model = oom.fit(strings, ends=ends).model
    guessing = -(7 + ends) * np.log(len(model.alphabet) + ends)
    assert model.log_likelihoods(strings).min() > guessing - 1e-9
    with pytest.raises(ValueError, match=r"list\(s\) gives its letters"):
        model.log_likelihoods([words.split()])


def test_auto_says_when_a_chain_is_clearly_better_and_best_takes_it():
    # Each symbol is the sum of two earlier ones, which takes an OOM 3⁶ dimensions.
    rng, x = np.random.default_rng(0), [0, 1, 2, 1, 1, 0]
    for noise in rng.random(6000) < 0.02:
        x.append((x[-1] + x[-6] + int(noise)) % 3)
    automatic = oom.fit(x, words="fixed", weighting=0.5, shrinkage=0)
    assert type(automatic.model) is oom.OOM and "Markov chain of order 6" in automatic.advice
    best = oom.fit(x, method="best", m=3, d=[1, 6])
    assert type(best.model) is oom.MarkovChain and best.settings["d"] == 6
    assert {"spectral", "hmm", "markov"} <= set(best.candidates["method"])


def test_on_the_clock_best_is_an_oom_and_auto_has_no_advice():
    x = oom.probability_clock().sample(10_000)
    assert oom.fit(x).advice == ""
    assert type(oom.fit(x, method="best", m=3, max_iter=50).model) is oom.OOM


@pytest.mark.parametrize("method", ["ec", "markov"])
def test_d_takes_a_list(method):
    result = oom.fit(PAGES.sample(2000), method=method, m=2, d=[1, 3])
    assert set(result.candidates["d"]) == {1, 3}


def test_a_column_is_one_sequence():
    x = np.array(oom.probability_clock().sample(500))
    first, second = (oom.fit(each, m=2, d=2).model for each in (x, x[:, None]))
    assert first.log_likelihood(x) == second.log_likelihood(x[:, None])


@pytest.mark.parametrize("method", ["hmm", "te-hmm"])
def test_the_default_start_finds_slow_regimes(method):
    source = oom.HMM(
        [[0.999, 0.001], [0.001, 0.999]], [[0.3, 0.3, 0.2, 0.2], [0.2, 0.2, 0.3, 0.3]], [1, 0]
    )
    x = source.sample(12_000, seed=1)
    model = oom.fit(x, method=method, m=2, max_iter=60).model
    assert model.log_likelihood(x) > source.log_likelihood(x) - 2
    agreement = np.mean(model.decode(x) == source.decode(x))
    assert max(agreement, 1 - agreement) > 0.9


def test_the_genomes_two_regimes_are_found(outside_data):
    genome = workbench.read_symbols(outside_data / "lambda_virus.fa")
    model = oom.fit(genome, method="hmm", m=2, progress=False).model
    assert model.log_likelihood(genome) > -66_680 and np.diag(model.transition).min() > 0.999


def test_from_the_users_start_the_iterations_are_hmmlearns():
    result = oom.fit(RUNS, method="hmm", init=GUESS, max_iter=4, floor=0)
    theirs = peer(GUESS, n_iter=4, tol=-np.inf).fit(*stacked(RUNS))
    assert_allclose(result.model.transition, theirs.transmat_, atol=1e-10)
    assert_allclose(result.model.emission, theirs.emissionprob_, atol=1e-10)
    assert result.converged is False and "raise max_iter" in repr(result)


@pytest.mark.parametrize("method", ["hmm", "te-hmm"])
def test_the_zeros_of_the_users_start_stay_and_the_settings_repeat_the_fit(method):
    moves = GUESS.emission.T[:, :, None] * GUESS.transition
    init = GUESS if method == "hmm" else oom.TransitionHMM(moves, GUESS.start)
    result = oom.fit(RUNS, method=method, init=init)
    for name in {"transition", "emission", "start"} & vars(init).keys():
        assert ((getattr(result.model, name) == 0) == (getattr(init, name) == 0)).all()
    assert result.converged is True
    assert result.model.log_likelihood(RUNS) > LEFT_TO_RIGHT.log_likelihood(RUNS)
    assert (oom.fit(RUNS, **result.settings).model.transition == result.model.transition).all()


def test_restarts_sets_the_number_of_random_starts(monkeypatch):
    from workbench.oom.learners import baum_welch

    drawn, draw = [], baum_welch.random_start
    monkeypatch.setattr(baum_welch, "random_start", lambda *a: drawn.append(1) or draw(*a))
    result = oom.fit(RUNS, method="hmm", m=2, restarts=7, max_iter=5)
    assert len(drawn) == 7 == result.settings["restarts"]


@pytest.mark.parametrize(
    ("data", "settings", "cause"),
    [
        (RUNS, {"method": "ec"}, "for method='hmm'"),
        (RUNS, {"m": 2}, "has 3 states"),
        (RUNS, {"alphabet": "abc"}, "sets alphabet"),
        (RUNS, {"max_iter": 0}, "max_iter"),
        ([[2, 0]] * 60, {}, "probability 0"),
    ],
)
def test_a_start_that_cannot_work_is_refused(data, settings, cause):
    with pytest.raises(ValueError, match=cause):
        oom.fit(data, **{"method": "hmm", "init": GUESS} | settings)


@pytest.mark.parametrize("n", [99, 100])
def test_the_even_process_is_found_on_both_sides_of_few_data(n):
    source = oom.even_process()
    test = source.sample(2000, seed=9)
    fits = (drain(oom.iterate(source.sample(n, seed=seed))) for seed in range(3))
    # The symbols' frequencies alone give 0.08, and the process itself 0.33.
    assert np.median([fit.model.description_accuracy(test) for fit in fits]) > 0.25
