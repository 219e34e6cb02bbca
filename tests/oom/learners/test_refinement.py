from itertools import product

import numpy as np
import pytest

from tests.oom.automata import automaton, excess_score
from workbench import oom
from workbench.oom.core.forward_backward import expect_between_gaps
from workbench.oom.learners.baum_welch import random_start
from workbench.oom.learners.refinement import refine
from workbench.oom.symbols import encode

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("beam", [0.0, 0.45])
def test_the_counts_are_those_of_every_path_that_stays_above_the_beam(beam):
    data = encode([[0, 1, None, 1]], ends=True)
    model = random_start(data, 2, True, np.random.default_rng(3))
    moves, start = model.transition, model.start
    typical = np.linalg.matrix_power(moves.sum(axis=0), 200)[0]
    steps = [moves[0], moves[1], np.outer(moves[:2].sum(axis=(0, 2)), typical), moves[1], moves[2]]
    alpha, kept = start, []
    for step in steps:
        kept.append(alpha / alpha.sum() > beam)
        alpha = (alpha * kept[-1]) @ step
    assert np.all(kept) == (beam == 0)

    counts, starts = np.zeros((3, 2, 2)), np.zeros(2)
    for path in product(range(2), repeat=6):
        chance = start[path[0]] * np.prod(
            [kept[t][path[t]] * steps[t][path[t], path[t + 1]] for t in range(5)]
        )
        starts[path[0]] += chance
        for t, symbol in (0, 0), (1, 1), (3, 1), (4, 2):
            counts[symbol, path[t], path[t + 1]] += chance
        counts[:2, path[2]] += chance * moves[:2, path[2]] / moves[:2, path[2]].sum()

    seen = expect_between_gaps(data, start, moves, beam)
    assert seen.log_likelihood == pytest.approx(np.log(starts.sum()))
    np.testing.assert_allclose(seen.moves, counts / starts.sum())
    np.testing.assert_allclose(seen.starts, starts / starts.sum())


@pytest.mark.parametrize("seed", range(3))
def test_the_default_fit_beats_the_spectral_estimator_on_a_sparse_automaton(seed):
    source = automaton(seed, states=(12, 20), symbols=(4, 8))
    settings = {"ends": True, "alphabet": source.alphabet}
    strings = source.sample(5000)
    spectral, default = (oom.fit(strings, method=m, **settings) for m in ("spectral", "auto"))
    assert default.settings["method"] == "refined"
    assert default.model.operators.min() > 0
    assert excess_score(source, default.model) < 0.8 * excess_score(source, spectral.model)


def test_the_guides_basis_plays_no_part():
    source = oom.random_hmm(3, 4, seed=2)
    data = encode(source.sample(3000))
    guide = source.to_oom()
    moved = guide.change_basis([[2, 0, -1], [-3, 0.5, 0], [2, 0.5, 2]])
    assert refine(data, guide, 5, 0).equivalent(refine(data, moved, 5, 0), tol=1e-6)


def test_a_sequence_that_is_cut_into_batches_gives_the_sources_predictions():
    source = oom.HMM([[0.95, 0.05], [0.1, 0.9]], [[0.8, 0.2, 0.0], [0.0, 0.3, 0.7]], [2 / 3, 1 / 3])
    model = oom.fit(source.sample(50_000), m=2, method="refined").model
    test = source.sample(300, seed=1)
    np.testing.assert_allclose(
        model.predictions(test)[20:], source.predictions(test)[20:], atol=0.03
    )


def test_a_few_symbols_left_over_from_the_batches_do_no_harm():
    source = oom.random_hmm(8, 12)
    x, test = source.sample(8003), source.sample(10_000, seed=1)
    even, odd = (
        source.log_likelihood(test)
        - refine(encode(part), source.to_oom(), 8, 0).log_likelihood(test)
        for part in (x[:8000], x)
    )
    assert odd < 1.25 * even


def test_the_settings_of_a_refined_fit_can_be_asked_for():
    x = oom.random_hmm(8, 12).sample(20_000)
    chosen = oom.fit(x).settings
    assert chosen["method"] == "refined"
    assert oom.fit(x, **chosen).settings == chosen


def test_renaming_the_symbols_changes_no_refined_model_of_finite_strings():
    strings = automaton(2, states=(6, 10), symbols=(5, 6)).sample(1500)
    renamed = [["edcba"[a] for a in string] for string in strings]
    first, second = (oom.fit(x, method="refined", ends=True).model for x in (strings, renamed))
    assert second.log_likelihood(renamed) == pytest.approx(first.log_likelihood(strings), rel=1e-8)


@pytest.mark.parametrize("length", [7900, 8100, 17_000])
def test_the_pieces_of_a_long_sequence_do_not_count_as_starts(length):
    source = oom.HMM([[0.9, 0.1], [0.1, 0.9]], [[1, 0], [0, 1]], [1, 0])
    sequences = [source.sample(length, seed=seed) for seed in range(12)]
    assert oom.fit(sequences, method="refined", m=2, d=1).model.predict()[0] > 0.9
