import pickle
from collections import Counter

import numpy as np
import pytest

from tests.oom.brute_force import words
from workbench import oom
from workbench.oom.learners.chain import smoothed_chain
from workbench.oom.symbols import encode

TRAINING = oom.random_hmm(3, 3).sample(120)
CHAIN = smoothed_chain(encode(TRAINING), 3, 2.0)


def _witten_bell(context):
    shorter = _witten_bell(context[1:]) if context else np.full(3, 1 / 3)
    k = len(context)
    seen = Counter(a for t, a in enumerate(TRAINING) if t >= k and TRAINING[t - k : t] == context)
    weight = 2.0 * max(len(seen), 1)
    return (np.array([seen[a] for a in range(3)]) + weight * shorter) / (seen.total() + weight)


def test_predictions_are_witten_bells_in_seen_and_unseen_contexts():
    x = np.random.default_rng(0).integers(3, size=80).tolist()
    expected = [_witten_bell(x[max(t - 3, 0) : t]) for t in range(81)]
    np.testing.assert_allclose(CHAIN.predictions(x), expected)


def test_missing_symbols_are_summed_over():
    expected = sum(CHAIN.probability([0, a, b, 2, c, 1]) for a, b, c in words(3, 3))
    assert CHAIN.probability([0, None, None, 2, None, 1]) == pytest.approx(expected)


def test_samples_have_the_chains_word_frequencies():
    found = Counter(tuple(CHAIN.sample(2, seed=seed)) for seed in range(3000))
    for word in words(3, 2):
        assert found[word] / 3000 == pytest.approx(CHAIN.probability(word), abs=0.03)


def test_a_chain_of_strings_knows_where_they_start_and_end():
    chain = smoothed_chain(encode([list("aab"), []] * 50, ends=True), 2, 1e-6)
    assert chain.probability("aab") == pytest.approx(0.5)
    assert chain.probability("") == pytest.approx(0.5)
    assert {"".join(string) for string in chain.sample(30)} == {"aab", ""}


def test_a_chain_is_rebuilt_from_its_attributes_or_a_pickle():
    rebuilt = oom.MarkovChain(CHAIN.contexts, CHAIN.probabilities, alphabet=CHAIN.alphabet)
    for copy in rebuilt, pickle.loads(pickle.dumps(CHAIN)):
        assert copy.log_likelihood(TRAINING) == CHAIN.log_likelihood(TRAINING)


@pytest.mark.parametrize(
    "contexts",
    [[[0], [1]], [[-1], [-1]], [[-1, -1], [0, 1]], [[-1, -1], [-1, 1]], [[-1], [3]], [[-1], [0.5]]],
)
def test_contexts_that_form_no_tree_are_refused(contexts):
    with pytest.raises(ValueError, match="contexts must"):
        oom.MarkovChain(contexts, np.full((2, 2), 0.5))
