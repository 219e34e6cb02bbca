import pickle
from itertools import product

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM

from tests.oom.brute_force import probability, words
from workbench import oom

CLOCK = oom.probability_clock()
HMM = oom.random_hmm(4, 3, seed=1)
# After "a" this predicts 1.1 and −0.1.
SLIGHTLY_NEGATIVE = [[[0.55, 0.2], [0.55, 0.0]], [[0.0, 0.0], [-0.1, 0.8]]]


def test_word_probabilities_are_products_of_operators():
    for word in words(2, 0, 1, 4):
        labels = [CLOCK.alphabet[a] for a in word]
        assert CLOCK.probability(labels) == pytest.approx(probability(CLOCK, word))


def test_an_hmm_scores_several_sequences_as_hmmlearn_does():
    peer = CategoricalHMM(4)
    peer.startprob_, peer.transmat_, peer.emissionprob_ = HMM.start, HMM.transition, HMM.emission
    data = [HMM.sample(n, seed=n) for n in (300, 1, 40)]
    expected = peer.score(np.concatenate(data)[:, None], [300, 1, 40])
    assert HMM.log_likelihood(data) == pytest.approx(expected, rel=1e-12)
    assert HMM.to_oom().log_likelihood(data) == pytest.approx(expected, rel=1e-12)


def test_a_transition_hmm_sums_over_its_paths():
    moves = np.random.default_rng(0).dirichlet(np.ones(6), 3).reshape(3, 2, 3).transpose(1, 0, 2)
    model, word = oom.TransitionHMM(moves, [0.2, 0.3, 0.5]), [1, 0, 1]
    expected = sum(
        model.start[path[0]] * np.prod(moves[word, path[:-1], path[1:]])
        for path in product(range(3), repeat=4)
    )
    assert model.probability(word) == pytest.approx(expected)


@pytest.mark.parametrize("gap", [None, np.nan])
def test_missing_symbols_are_summed_over(gap):
    expected = sum(HMM.probability([0, a, 2, b, 1]) for a, b in words(3, 2))
    assert HMM.log_likelihood([0, gap, 2, gap, 1]) == pytest.approx(np.log(expected))


def test_prediction_steps_ahead_sums_over_the_symbols_between():
    ahead = [sum(HMM.probability([0, 1, *w, a]) for w in words(3, 2)) for a in range(3)]
    found = list(HMM.predict([0, 1], steps=3).values())
    np.testing.assert_allclose(found, np.divide(ahead, HMM.probability([0, 1])))


def test_states_predictions_and_surprises_tell_one_story():
    model, x = HMM.to_oom(), HMM.sample(20)
    predictions = model.predictions(x)
    np.testing.assert_allclose(predictions, model.states(x) @ HMM.emission)
    np.testing.assert_allclose(model.surprise(x), -np.log(predictions[np.arange(20), x]))
    assert model.surprise(x).sum() == pytest.approx(-np.log(probability(model, x)))


def test_samples_have_the_models_word_frequencies():
    x = np.array(HMM.sample(100_000))
    found = np.bincount(3 * x[:-1] + x[1:], minlength=9) / len(x)
    np.testing.assert_allclose(found, [HMM.probability(w) for w in words(3, 2)], atol=0.006)
    assert HMM.sample(50, seed=3) == HMM.sample(50, seed=3) != HMM.sample(50, seed=4)


def test_description_accuracy_is_zero_for_guessing_and_negative_for_worse():
    assert oom.OOM([[[0.5]], [[0.5]]], [1]).description_accuracy([0, 1]) == pytest.approx(0)
    biased = oom.OOM([[[1 / 8]], [[7 / 8]]], [1])
    assert biased.description_accuracy([0]) == pytest.approx((1 - np.e**0.5) / (1 + np.e**0.5))
    assert biased.description_accuracy([1]) == pytest.approx(1 + np.log2(7 / 8))


def test_a_model_of_strings_scores_and_samples_their_ends():
    model = oom.OOM([[[0.5]], [[0.3]], [[0.2]]], [1], alphabet="ab", ends=True)
    assert model.log_likelihood([["a", "b"], []]) == pytest.approx(np.log(0.5 * 0.3 * 0.2**2))
    assert model.predict("a")[oom.END] == pytest.approx(0.2)
    assert np.mean([len(s) for s in model.sample(5000)]) == pytest.approx(4, abs=0.2)


def test_a_negative_probability_is_floored_and_reported():
    model = oom.OOM(SLIGHTLY_NEGATIVE, [1, 0], alphabet="ab", floor=0.01)
    assert model.predict() == pytest.approx({"a": 1.1 / 1.11, "b": 0.01 / 1.11})
    assert model.remedies("b")["floored"] == 1


def test_a_state_that_cannot_be_normalised_restarts():
    model = oom.OOM([[[0, 1], [0, 0]], [[0, 0], [1, 0]]], [1, 0], alphabet="ab", floor=0.01)
    assert model.remedies("babb")["restarted"] == 1
    assert model.predict("babba")["b"] == pytest.approx(1 / 1.01)


def test_a_change_of_basis_and_spare_dimensions_change_no_probability():
    rng = np.random.default_rng(0)
    padded = np.zeros((2, 5, 5))
    padded[:, :3, :3], padded[:, 3:, 3:] = CLOCK.operators, 0.25
    large = oom.OOM(padded, [*CLOCK.w0, 0, 0], alphabet=CLOCK.alphabet)
    mixed = large.change_basis(rng.dirichlet(np.ones(5), 5).T)
    least = mixed.minimal()
    assert least.m == 3
    for word in words(2, 5):
        assert probability(least, word) == pytest.approx(probability(CLOCK, word))
    assert least.equivalent(CLOCK) and mixed.equivalent(CLOCK)


def test_states_that_no_word_tells_apart_are_merged():
    twins = oom.HMM([[0.9, 0.1], [0.4, 0.6]], [[0.3, 0.7], [0.3, 0.7]], [1, 0])
    np.testing.assert_allclose(twins.to_oom().minimal().operators.ravel(), [0.3, 0.7])


def test_equivalence_ignores_the_alphabets_order_but_not_the_start():
    assert CLOCK.equivalent(oom.OOM(CLOCK.operators[::-1], CLOCK.w0, alphabet=(2, 1)))
    nudged = np.add(CLOCK.w0, [1e-6, -1e-6, 0])
    assert not CLOCK.equivalent(oom.OOM(CLOCK.operators, nudged, alphabet=(1, 2)))


def test_models_are_immutable_and_survive_pickling():
    copy = pickle.loads(pickle.dumps(CLOCK))
    assert copy.predict([1, 1]) == CLOCK.predict([1, 1])
    with pytest.raises(AttributeError):
        copy.w0 = None
    with pytest.raises(ValueError, match="read-only"):
        copy.w0[0] = 1


def test_a_summary_shows_labels_as_text():
    model = oom.random_hmm(2, ["<b>", "x"])
    assert "states 2" in repr(model)
    assert "<b>" not in model._repr_html_()


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: oom.OOM(CLOCK.operators, [1, 0]), "shape"),
        (lambda: oom.OOM(2 * CLOCK.operators, CLOCK.w0), "sum to 1"),
        (lambda: oom.OOM(CLOCK.operators, [np.nan, 0, 1]), "finite"),
        (lambda: oom.OOM(CLOCK.operators, CLOCK.w0, alphabet="abc"), "3 symbols"),
        (lambda: oom.OOM(CLOCK.operators, CLOCK.w0, alphabet="aa"), "repeats"),
        (lambda: oom.HMM([[1]], [[1.5, -0.5]], [1]), "probabilities"),
        (lambda: CLOCK.change_basis(np.full((3, 3), 1 / 3)), "singular"),
        (lambda: CLOCK.description_accuracy([]), "no symbols"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(build, cause):
    with pytest.raises(ValueError, match=cause):
        build()
