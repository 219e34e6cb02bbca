"""Rates, hidden states and alignment, against known values."""

from itertools import product

import numpy as np
import pytest

from workbench import oom

BITS = np.log(2)


def coin(p, alphabet="HT"):
    return oom.OOM([[[p]], [[1 - p]]], [1], alphabet=alphabet)


@pytest.mark.parametrize(
    ("process", "bits", "rounding"),
    [
        (oom.golden_mean(), 2 / 3, 0),
        (oom.even_process(), 2 / 3, 0),
        (oom.rrxor(), 2 / 3, 1e-4),
        (oom.mess3(), 1.145, 1e-3),
        (oom.probability_clock(), 0.9685, 1e-4),
    ],
)
def test_entropy_rates_are_the_known_ones(process, bits, rounding):
    rate = process.entropy_rate()
    assert abs(float(rate) / BITS - bits) < 3 * rate.standard_error / BITS + rounding < 0.004


def test_the_standard_error_is_the_spread_over_seeds():
    rates = [oom.mess3().entropy_rate(n=6400, seed=seed) for seed in range(60)]
    stated = np.mean([each.standard_error for each in rates])
    assert np.std([each.value for each in rates]) == pytest.approx(stated, rel=0.25)


def test_the_standard_error_covers_a_process_whose_start_decides_its_rate():
    either = oom.HMM(np.eye(2), [[0.5, 0.5], [1, 0]], [0.5, 0.5])
    rate = either.entropy_rate(n=32_000)
    assert abs(rate.value - BITS / 2) < 3 * rate.standard_error


def test_the_divergence_of_two_golden_means_is_the_formulas():
    p, q = 0.5, 0.2
    exact = (p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))) / (1 + p)
    rate = oom.divergence(oom.golden_mean(p), oom.golden_mean(q))
    assert abs(rate.value - exact) < 3 * rate.standard_error < 1e-3


def test_divergence_matches_symbols_by_name_and_is_infinite_for_what_is_ruled_out():
    assert float(oom.divergence(coin(0.9), coin(0.1, "TH"))) == pytest.approx(0, abs=1e-12)
    assert float(oom.divergence(oom.even_process(), oom.golden_mean())) == np.inf
    disguised = oom.golden_mean().to_oom().change_basis([[1.7, -0.4], [-0.7, 1.4]])
    assert float(oom.divergence(disguised, oom.golden_mean())) < 1e-12
    with pytest.raises(ValueError, match="does not know the true process's symbol 'T'"):
        oom.divergence(coin(0.5), coin(0.5, "HX"))


@pytest.mark.parametrize("angle", [0.3, 1.0, 1.4, 2.0])
def test_the_clock_at_any_angle_gives_a_run_of_ones_its_known_probability(angle):
    for t in range(8):
        known = 2.0**-t * (0.75 + (np.cos(t * angle) + np.sin(t * angle)) / 4)
        assert oom.probability_clock(angle).probability([1] * t, raw=True) == pytest.approx(known)


def test_the_clock_stops_being_a_process_between_1_4_and_1_45():
    words = [oom.probability_clock(angle=angle).negative_word() for angle in (1.4, 1.45, 2)]
    assert words == [None, [1, 1, 1, 2], [1, 1, 2]]


@pytest.mark.parametrize("model", [oom.mess3(0.15, 0.6), oom.random_hmm(3, "ABC"), oom.rrxor()])
def test_hidden_states_and_symbols_occur_together_as_the_matrices_say(model):
    data, states = model.sample(100_000, seed=1, states=True)
    assert data == model.sample(100_000, seed=1)
    moves = model.to_oom().operators.transpose(0, 2, 1)
    counts = np.zeros_like(moves)
    np.add.at(counts, ([model.alphabet.index(a) for a in data[:-1]], states[:-1], states[1:]), 1)
    np.testing.assert_allclose(counts / counts.sum(axis=(0, 2), keepdims=True), moves, atol=0.012)
    assert not counts[moves == 0].any()


def test_each_finite_strings_states_begin_at_the_start():
    model = oom.HMM([[0, 1], [1, 0]], [[0.4, 0.4, 0.2], [0.3, 0.3, 0.4]], [0, 1], ends=True)
    strings, paths = model.sample(200, states=True)
    for string, path in zip(strings, paths, strict=True):
        assert path.tolist() == [(t + 1) % 2 for t in range(len(string))]


@pytest.mark.parametrize("true", [oom.probability_clock(), oom.mess3().to_oom()])
def test_aligning_undoes_a_change_of_basis_and_of_the_symbols_order(true):
    other = true.change_basis([[2, -1, 0.5], [0, 1, 1], [-1, 1, -0.5]])
    other = oom.OOM(other.operators[::-1], other.w0, alphabet=true.alphabet[::-1])
    np.testing.assert_allclose(other.aligned(true).operators, true.operators, atol=1e-8)


@pytest.mark.parametrize("true", [oom.mess3(), oom.rrxor()])
def test_a_learned_oom_once_aligned_reads_as_the_true_matrices(true):
    learned = oom.fit(true.sample(30_000), method="spectral", m=true.m, d=4).model
    aligned = learned.aligned(true)
    assert aligned.equivalent(learned, tol=1e-6)
    np.testing.assert_allclose(aligned.operators, true.to_oom().operators, atol=0.05)


def test_aligning_an_hmm_undoes_a_shuffle_of_its_states():
    true, order = oom.random_hmm(4, "ab", seed=2), [2, 0, 3, 1]
    arrays = true.transition[order][:, order], true.emission[order, ::-1], true.start[order]
    found = oom.HMM(*arrays, alphabet="ba").aligned(true)
    assert (found.transition == true.transition).all() and (found.emission == true.emission).all()
    true, order = oom.rrxor(), [3, 0, 4, 1, 2]
    shuffled = oom.TransitionHMM(true.transition[:, order][:, :, order], true.start[order])
    assert (shuffled.aligned(true).transition == true.transition).all()


def test_models_that_cannot_be_aligned_are_refused_with_the_cause():
    with pytest.raises(ValueError, match=r"\(2, 2\) here and \(5, 2\)"):
        oom.golden_mean().aligned(oom.rrxor())
    idle = oom.HMM(np.eye(2), np.full((2, 2), 0.5), [0.5, 0.5])
    with pytest.raises(ValueError, match="minimal"):
        idle.to_oom().aligned(oom.golden_mean())


@pytest.mark.parametrize("ends", [False, True])
def test_a_markov_chain_and_its_oom_give_every_word_the_same_probability(ends):
    data = [oom.even_process().sample(3 + seed % 9, seed=seed) for seed in range(200)]
    chain = oom.fit(data, method="markov", d=3, ends=ends).model
    model = chain.to_oom()
    for word in (list(each) for n in range(7) for each in product((0, 1), repeat=n)):
        assert model.probability(word) == pytest.approx(chain.probability(word))


@pytest.mark.parametrize("as_oom", [False, True])
def test_a_start_that_is_slowly_left_plays_no_part_in_the_rates(as_oom):
    leaky = oom.HMM([[0.9999, 0.0001], [0, 1]], [[0.5, 0.5], [0.99, 0.01]], [1, 0])
    leaky, fair = leaky.to_oom() if as_oom else leaky, oom.HMM([[1]], [[0.5, 0.5]], [1])
    entropy = -0.99 * np.log(0.99) - 0.01 * np.log(0.01)
    assert float(leaky.entropy_rate()) == pytest.approx(entropy)
    assert float(oom.divergence(leaky, fair)) == pytest.approx(np.log(2) - entropy)
    assert float(oom.divergence(leaky, leaky)) < 1e-9
    assert float(oom.divergence(fair, leaky)) < 2e-4  # It pays only for the leak.
