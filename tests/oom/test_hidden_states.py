from itertools import product

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from numpy.testing import assert_allclose, assert_array_equal

from workbench import oom
from workbench._common import limits

SOURCE = oom.random_hmm(4, 5, seed=2)
SEQUENCES = [SOURCE.sample(n, seed=n) for n in (300, 1, 40)]


def peer(model, **options):
    theirs = CategoricalHMM(model.m, n_features=len(model.alphabet), init_params="", **options)
    theirs.startprob_, theirs.transmat_ = model.start.copy(), model.transition.copy()
    theirs.emissionprob_ = model.emission.copy()
    return theirs


def stacked(sequences):
    return np.concatenate(sequences)[:, None], list(map(len, sequences))


@pytest.mark.parametrize("transitions_emit", [False, True])
def test_paths_and_posteriors_equal_hmmlearns(transitions_emit):
    moves = SOURCE.emission.T[:, :, None] * SOURCE.transition
    model = oom.TransitionHMM(moves, SOURCE.start) if transitions_emit else SOURCE
    theirs, given = peer(SOURCE), stacked(SEQUENCES)
    assert_array_equal(np.concatenate(model.decode(SEQUENCES)), theirs.predict(*given))
    assert_allclose(np.concatenate(model.posteriors(SEQUENCES)), theirs.predict_proba(*given))
    column = given[0]
    assert_array_equal(model.decode(column), theirs.predict(column))


@pytest.mark.parametrize("m", [1, 2, 11, 12, 20])
@pytest.mark.parametrize("ties", [False, True])
def test_few_states_or_many_the_path_is_hmmlearns_even_among_equals(m, ties):
    model = oom.random_hmm(m, 3, seed=m)
    if ties:
        model = oom.HMM(np.full((m, m), 1 / m), model.emission[np.arange(m) // 2], model.start)
    column = np.array(model.sample(500))[:, None]
    assert_array_equal(model.decode(column), peer(model).predict(column))


@pytest.mark.parametrize("stranger", [-1, 5])
def test_a_number_just_outside_an_alphabet_that_counts_from_0_is_refused(stranger):
    with pytest.raises(ValueError, match=f"The symbol {stranger} is not in the alphabet"):
        SOURCE.decode(np.array([0, stranger, 4]))


@pytest.mark.parametrize("ends", [False, True])
def test_with_missing_symbols_they_equal_a_sum_over_all_paths(ends):
    moves = np.random.default_rng(1).random((2 + ends, 3, 3)) ** 4
    moves /= moves.sum(axis=(0, 2), keepdims=True)
    model = oom.TransitionHMM(moves, [0.2, 0.5, 0.3], alphabet="ab", ends=ends)
    word = ["a", None, "b", "b", None]
    steps = [{"a": moves[0], "b": moves[1], None: moves[0] + moves[1]}[a] for a in word]
    steps += [moves[-1]] * ends
    joint = np.zeros((3,) * (len(steps) + 1))
    for path in product(range(3), repeat=joint.ndim):
        joint[path] = model.start[path[0]] * np.prod(
            [M[path[t : t + 2]] for t, M in enumerate(steps)]
        )
    joint = joint.sum(axis=-1) / joint.sum()
    assert tuple(model.decode(word)) == np.unravel_index(joint.argmax(), joint.shape)[:5]
    marginals = [np.moveaxis(joint, t, 0).reshape(3, -1).sum(axis=1) for t in range(5)]
    assert_allclose(model.posteriors(word), marginals)


@pytest.mark.parametrize("name", ["decode", "posteriors"])
def test_an_empty_sequence_has_no_states_and_an_impossible_one_is_named(name):
    infer = getattr(oom.HMM(np.eye(2), np.eye(2), [1, 0]), name)
    assert [len(each) for each in infer([[], [0, 0]])] == [0, 2] and len(infer([])) == 0
    with pytest.raises(ValueError, match="sequence 1 probability 0"):
        infer([[0], [0, 1, 0]])


def test_scores_and_criteria_equal_hmmlearns():
    theirs, given = peer(SOURCE), stacked(SEQUENCES)
    each = [theirs.score(np.array(x)[:, None]) for x in SEQUENCES]
    assert_allclose(SOURCE.log_likelihoods([[], *SEQUENCES]), [0, *each])
    assert SOURCE.aic(SEQUENCES) == pytest.approx(theirs.aic(*given))
    assert SOURCE.bic(SEQUENCES) == pytest.approx(theirs.bic(*given))


@pytest.mark.parametrize(
    ("settings", "parameters"),
    [
        ({"method": "markov", "d": 2}, 3**2 * 2),
        ({"method": "te-hmm", "m": 2}, 2 * (3 * 2 - 1) + 1),
        ({"method": "ec", "m": 2, "d": 1}, 3 * 4 - 2 + 1 - 2),
    ],
)
def test_each_class_counts_its_free_parameters(settings, parameters):
    x = np.random.default_rng(0).integers(0, 3, 300)
    model = oom.fit(x, **settings).model
    assert model.aic(x) == pytest.approx(2 * parameters - 2 * model.log_likelihood(x))


@pytest.mark.parametrize("dtype", ["i8", "u1", ">i4"])
def test_arrays_of_whole_numbers_are_read_as_their_lists_are(dtype):
    model = oom.random_hmm(3, [7, 2, 40], seed=2)
    lists = [model.sample(n, seed=n) for n in (30, 1, 12)]
    arrays = [np.array(each, dtype) for each in lists]
    assert model.decode(arrays[0][:, None]).tolist() == model.decode(lists[0]).tolist()
    for mixed in arrays, [arrays[0], *lists[1:]]:
        assert model.log_likelihoods(mixed).tolist() == model.log_likelihoods(lists).tolist()
    assert oom.fit(arrays * 9, method="markov", d=1).model.alphabet == (2, 7, 40)
    with pytest.raises(ValueError, match="The symbol 3 is not in the alphabet"):
        model.decode(np.array([7, 3], dtype))


@pytest.mark.parametrize(
    "call",
    [
        SOURCE.posteriors,
        SOURCE.decode,
        SOURCE.predictions,
        SOURCE.to_oom().states,
        oom.MarkovChain([[-1]], [[0.2] * 5]).predictions,
        lambda x: oom.fit(x, method="hmm", m=4, max_iter=2),
    ],
)
def test_a_table_past_the_memory_limit_is_refused_and_a_smaller_one_is_not(call, monkeypatch):
    x = SOURCE.sample(1000)
    monkeypatch.setattr(limits, "RESULT_BYTES", 20_000)
    with pytest.raises(ValueError, match=r"the limit is .* GB\. Cut them into parts") as refusal:
        call(x)
    call(x[: int(str(refusal.value).split()[-1].rstrip("."))])
