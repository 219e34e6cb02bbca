"""A trial's measures, against the learners run by hand and against what the sources imply."""

import math
from functools import partial

import numpy as np
import pandas as pd
import pytest

import workbench
from workbench import experiments, lds, oom
from workbench.experiments.samples import series_samples, symbol_samples


@pytest.mark.parametrize("seed", range(4))
def test_real_data_are_cut_into_stretches_that_do_not_overlap(seed):
    frames = [pd.DataFrame({"y": np.arange(a, b, dtype=float)}) for a, b in ((0, 60), (100, 140))]
    train, test, before = series_samples(frames, 80, seed)
    for past, piece in zip(before, test, strict=True):
        assert piece[0, 0] == past[-1, 0] + 1 if len(past) else piece[0, 0] in (0, 100)
    assert all((np.diff(piece[:, 0]) == 1).all() for piece in train + test)
    assert len(np.vstack(test)) == 20
    assert sorted(np.vstack(train + test)[:, 0]) == [*range(60), *range(100, 140)]
    train, test, alphabet = symbol_samples(list(range(50)), 10, seed)
    together = np.concatenate(train + test)
    assert (len(together), len(alphabet), set(np.diff(together) % 50)) == (20, 50, {1})


def test_more_than_the_data_hold_is_refused():
    with pytest.raises(ValueError, match="only 80 to learn from"):
        experiments.oom_trial("ab" * 50, m=2, d=1, length=81)


def test_an_oom_of_the_right_size_is_as_accurate_as_its_source():
    clock = oom.probability_clock()
    right, small = (experiments.oom_trial(clock, m=m, d=3, length=30_000) for m in (3, 1))
    truth = clock.description_accuracy(symbol_samples(clock, 1, 0)[1])
    assert small["accuracy"] + 0.02 < right["accuracy"] == pytest.approx(truth, abs=0.002)
    assert right["kappa"] > small["kappa"] >= 1
    assert math.isnan(experiments.oom_trial(clock, m=3, d=3, method="spectral")["kappa"])


def test_only_a_learner_that_forgets_recovers_from_a_switch():
    trial = partial(experiments.online_ec_trial, m=4, d=2, length=2_000)
    forgets, keeps = (trial(oom.switching_hmm(), forgetting=beta) for beta in (0.99, 1))
    assert forgets["recovery"] < 500 < keeps["recovery"] <= 1_000
    assert forgets["accuracy"] > keeps["accuracy"]
    clock = oom.probability_clock()
    steady = trial(clock, gamma=1, forgetting=0.95)
    learner = oom.OnlineEC(clock.alphabet, m=4, d=2, gamma=1, forgetting=0.95)
    assert steady["cbc_runs"] == learner.extend(clock.sample(2_000)).reconditioned.sum() > 0
    assert math.isnan(steady["recovery"])


def test_asos_with_a_long_lag_learns_what_em_learns():
    source = partial(lds.oscillators, 2, 1)
    trial = partial(experiments.em_trial, source, n_x=2, T=2_000, radius=0.9, iterations=3)
    short, long, exact = trial(k_lim=2), trial(k_lim=100), trial(method="em")
    assert long["asos_error"] < 1e-9 < short["asos_error"] and math.isnan(exact["asos_error"])
    truth = source(radius=0.9)
    [test] = series_samples(truth, 1, 0)[1]
    assert long["likelihood"] == pytest.approx(exact["likelihood"], abs=1e-6)
    assert exact["likelihood"] == pytest.approx(truth.log_likelihood(test) / len(test), abs=0.02)
    with pytest.raises(ValueError, match="give a function"):
        experiments.em_trial(truth, n_x=2, radius=0.9)


def test_the_online_lds_loses_against_the_true_filter_what_the_batch_likelihood_says():
    source = lds.oscillators(2, 1)
    y = source.sample(1_000, seed=3)
    learned = lds.OnlineLDS(1, n_x=2, k_lim=30, seed=3).extend(y).surprise[200:].mean()
    true = (source.log_likelihood(y[:200]) - source.log_likelihood(y)) / 800
    trial = experiments.online_lds_trial(source, n_x=2, T=1_000, seed=3)
    assert (trial["likelihood"], trial["loss"]) == pytest.approx((-learned, learned - true))
    assert np.isnan(experiments.online_lds_trial(y, n_x=2, T=300)["loss"])


def test_on_a_system_that_switches_the_online_lds_must_forget():
    source = lds.LDS(0.95, 1, 0.1, 0.1)
    never, soon = (
        experiments.online_lds_trial(source, n_x=1, T=2_000, period=1_000, forgetting=beta)["loss"]
        for beta in (1, 0.995)
    )
    assert 0 < soon < never


@pytest.mark.parametrize("seed", range(3))
def test_a_rising_meter_is_scored_near_its_truth_wherever_the_seed_cuts_it(seed):
    y = np.cumsum(1 + np.random.default_rng(0).normal(size=2500))
    true = -0.5 * np.log(2 * np.pi * np.e)
    offline = experiments.em_trial(y, n_x=2, T=2000, method="auto", seed=seed)
    online = experiments.online_lds_trial(y, n_x=2, T=2000, seed=seed)
    assert [offline["likelihood"], online["likelihood"]] == pytest.approx([true, true], abs=0.12)


def test_the_jump_from_one_series_of_a_stream_to_the_next_is_not_scored_as_a_step():
    source = lds.LDS(0.99, 1, 1, 1e-4, cov0=50)
    trials = [source.sample(100, seed=seed) for seed in range(30)]
    alone = source.log_likelihood(trials) / 3000
    assert experiments.online_lds_trial(trials, n_x=1, T=3000)["likelihood"] > alone - 0.1


def test_one_state_is_the_worst_on_the_held_out_rows_of_a_ride():
    trial = partial(experiments.em_trial, workbench.example("cycling"), T=2500, method="auto")
    assert trial(n_x=1)["likelihood"] < trial(n_x=4)["likelihood"] - 1
