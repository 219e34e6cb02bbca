from collections import Counter

import numpy as np
import pytest

from workbench import oom, reference
from workbench.oom.counts.counting import NoModel, count
from workbench.oom.counts.svd import leading
from workbench.oom.symbols import encode

SOURCE = oom.random_hmm(3, 3)


def _windows(sequences, width):
    found = (tuple(s[t : t + width]) for s in sequences for t in range(len(s) - width + 1))
    return [window for window in found if None not in window]


def _entries(matrix):
    return np.sort(matrix[matrix > 1e-15])


def _W(counts):
    futures, pasts = counts.V.shape
    size = max(futures, pasts)
    return counts.project(np.eye(size, futures), np.eye(pasts, size))[:, :futures, :pasts]


def test_counts_are_those_of_the_windows_that_cross_no_join_or_gap():
    data = [SOURCE.sample(n, seed=n) for n in (200, 3, 0, 90)]
    data[0][50] = None
    counts = count(encode(data, alphabet=range(3)), 2)
    V, W = map(sum, zip(*(reference.counting_matrices(s, 3, 2) for s in data), strict=True))
    assert counts.windows == V.sum()
    for ours, expected in zip([counts.V, *_W(counts)], [V, *W], strict=True):
        np.testing.assert_allclose(_entries(ours) * V.sum(), _entries(expected))


@pytest.mark.parametrize("most", [None, 12])
@pytest.mark.parametrize("ends", [False, True])
def test_v_and_the_sum_of_the_w_have_equal_column_sums(most, ends):
    counts = count(encode([SOURCE.sample(n, seed=n) for n in range(20)], ends=ends), 3, most)
    np.testing.assert_allclose(counts.c @ counts.V, counts.c @ _W(counts).sum(axis=0))


def test_words_of_any_length_are_the_most_frequent_ones():
    x = SOURCE.sample(500)
    tree = count(encode(x), 4, 15).tree
    spelled = [()]
    for parent, symbol in zip(tree.parent[1:], tree.symbol[1:], strict=True):
        spelled.append((*spelled[parent], symbol))
    often = Counter(word for length in range(1, 5) for word in _windows([x], length))
    assert sorted(often[word] for word in spelled[1:]) == sorted(often.values())[-14:]


def test_only_words_that_occur_are_stored():
    assert max(count(encode(oom.logistic_map().sample(5000)), 4).V.shape) < 150


def test_sequences_shorter_than_a_window_are_refused():
    with pytest.raises(NoModel, match="7 symbols in a row"):
        count(encode([[0, 1] * 3] * 10), 3)


def test_the_truncated_svd_of_a_large_matrix_matches_lapacks():
    rng = np.random.default_rng(0)
    A = (rng.standard_normal((400, 60)) * 0.8 ** np.arange(60)) @ rng.standard_normal((60, 300))
    np.testing.assert_allclose(leading(A, 10)[1], np.linalg.svd(A)[1][:10], rtol=1e-8)
