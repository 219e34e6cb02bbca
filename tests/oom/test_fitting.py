import tracemalloc

import numpy as np
import pandas as pd
import pytest

from workbench import oom
from workbench.oom.arguments import working_bytes
from workbench.oom.counts.counting import count
from workbench.oom.methods import METHODS
from workbench.oom.scoring.holdout import split
from workbench.oom.symbols import encode

pytestmark = pytest.mark.filterwarnings("error")

SOURCE = oom.HMM(
    [[0.1, 0.8, 0.1], [0.1, 0.3, 0.6], [0.7, 0.1, 0.2]],
    [[0.7, 0.1, 0.1, 0.1], [0.05, 0.8, 0.1, 0.05], [0.05, 0.05, 0.4, 0.5]],
    [0.3, 0.4, 0.3],
)
X = SOURCE.sample(600)
OOM_METHODS = ("auto", "ec", "robust", "es", "spectral", "refined")
CLASSES = {"hmm": oom.HMM, "te-hmm": oom.TransitionHMM, "markov": oom.MarkovChain}

every_method = pytest.mark.parametrize("method", [name for name in METHODS if name != "best"])


@every_method
def test_every_method_comes_close_to_the_source(method):
    test = SOURCE.sample(5000, seed=1)
    model = oom.fit(SOURCE.sample(4000), m=3, method=method).model
    assert type(model) is CLASSES.get(method, oom.OOM)
    assert model.description_accuracy(test) > SOURCE.description_accuracy(test) - 0.02


@pytest.mark.parametrize("seed", range(4))
@every_method
def test_predictions_and_the_operators_columns_sum_to_one(method, seed):
    rng = np.random.default_rng(seed)
    source = oom.random_hmm(int(rng.integers(2, 6)), int(rng.integers(3, 6)), seed=seed)
    data = [source.sample(n, seed=n) for n in rng.integers(0, 80, 10).tolist()]
    settings = {"ends": seed % 2, "words": ("fixed", "any")[seed // 2], "alphabet": source.alphabet}
    model = oom.fit(data, m=4, d=2, method=method, **settings).model
    predictions = model.predictions(rng.choice(source.alphabet, 200))
    assert predictions.min() > 0
    np.testing.assert_allclose(predictions.sum(axis=1), 1)
    if method in OOM_METHODS:
        np.testing.assert_allclose(model.operators.sum(axis=(0, 1)), 1)


@every_method
def test_renaming_the_symbols_changes_nothing(method):
    names = ["z", ("a", 1), 70, 2.5]
    m = 2 if "hmm" in method else "auto"
    plain, renamed = (oom.fit(x, m=m, method=method) for x in (X, [names[a] for a in X]))
    assert renamed.settings == plain.settings
    expected = {names[a]: p for a, p in plain.model.predict(X[:9]).items()}
    assert renamed.model.predict([names[a] for a in X[:9]]) == pytest.approx(expected)


@pytest.mark.parametrize("container", [list, tuple, np.array, pd.Series, pd.Categorical])
def test_labels_with_gaps_come_in_any_container(container):
    model = oom.fit(container([(1, 5, 6, 900)[a] for a in X]), m=3, d=2).model
    assert model.alphabet == (1, 5, 6, 900)
    np.testing.assert_allclose(model.operators, oom.fit(X, m=3, d=2).model.operators)


def test_a_string_is_a_sequence_but_a_string_in_a_list_is_a_label():
    assert oom.fit("abc" * 40).model.alphabet == ("a", "b", "c")
    assert oom.fit(["up", "down"] * 60).model.alphabet == ("down", "up")


@every_method
def test_nothing_is_learned_across_a_join_or_a_gap(method):
    runs = [[symbol] * n for n in range(5, 25) for symbol in "ab"]
    gapped = [symbol for run in runs for symbol in (*run, None)]
    # The baselines sum over a gap, and so rightly learn that the symbol can change there.
    for data in [runs] if method in CLASSES else [runs, gapped]:
        model = oom.fit(data, m=2, d=1, method=method, floor=1e-6).model
        assert model.predict("aa")["b"] < 2e-3


@every_method
def test_finite_strings_get_their_frequencies_the_empty_one_included(method):
    strings = [[], ["a"], ["a", "b"], ["a", "b"]] * 100
    model = oom.fit(strings, m=3, method=method, ends=True).model
    found = [model.probability(string) for string in ("", "a", "ab")]
    np.testing.assert_allclose(found, [0.25, 0.25, 0.5], atol=0.02)


def test_many_sequences_teach_how_a_sequence_starts():
    clock = oom.probability_clock()
    model = oom.fit([clock.sample(20, seed=seed) for seed in range(3000)], m=3).model
    np.testing.assert_allclose(model.predictions([1, 1]), clock.predictions([1, 1]), atol=0.03)


def test_nan_in_an_array_is_a_missing_symbol():
    x = np.array(SOURCE.sample(5000), float)
    x[np.random.default_rng(1).random(5000) < 0.1] = np.nan
    model = oom.fit(x).model
    assert model.alphabet == (0, 1, 2, 3)
    assert model.description_accuracy(x) == pytest.approx(SOURCE.description_accuracy(x), abs=0.02)


@every_method
def test_an_unseen_symbol_is_named_unless_it_was_declared(method):
    with pytest.raises(ValueError, match=r"'new'.*alphabet="):
        oom.fit(X, m=2, method=method).model.log_likelihood([0, "new"])
    model = oom.fit(X, m=2, method=method, alphabet=[0, 1, 2, 3, "new"]).model
    assert np.isfinite(model.log_likelihood(["new", 0, "new", "new", 1]))


@every_method
def test_constant_data_give_a_certain_model(method):
    result = oom.fit("a" * 100, method=method)
    assert result.settings["m"] == 1
    assert result.model.predict("aa") == {"a": 1.0}


@pytest.mark.parametrize("method", OOM_METHODS)
def test_m_above_the_rank_is_skipped_or_explained(method):
    with pytest.raises(ValueError, match="rank 3"):
        oom.fit("abc" * 50, m=8, method=method)
    assert oom.fit("abc" * 50, m=[2, 3, 8], method=method).settings["m"] == 3


@pytest.mark.parametrize("method", ["auto", "ec", "es"])
@pytest.mark.slow
def test_the_automatic_m_is_the_clocks(method):
    assert oom.fit(oom.probability_clock().sample(30_000), method=method).settings["m"] == 3


def test_the_automatic_order_is_the_sources():
    rng = np.random.default_rng(0)
    x = [0, 1]
    for flip in rng.random(3000) < 0.1:
        x.append(x[-1] ^ x[-2] ^ int(flip))
    assert oom.fit(x, method="markov").settings["d"] == 2


def test_the_rule_keeps_all_but_a_thousandth_of_the_squared_singular_values():
    sigma = np.linalg.svd(count(split(encode(X), 0)[0], 2).V)[1]
    m = oom.fit(X, m="rule", d=2, method="ec").settings["m"]
    assert np.sum(sigma[: m - 1] ** 2) < 0.999 * np.sum(sigma**2) <= np.sum(sigma[:m] ** 2)


@pytest.mark.parametrize("minimizer", ["direct", "cbc", "pseudo-inverse"])
def test_iterate_yields_the_candidates_of_fit_with_their_scores(minimizer):
    settings = {"m": [2, 3, 4], "d": 2, "method": "ec", "minimizer": minimizer}
    candidates, result = list(oom.iterate(X, **settings)), oom.fit(X, **settings)
    assert [c.m for c in candidates] == list(result.candidates["m"]) == [2, 3, 4]
    assert result.settings == candidates[result.candidates["chosen"].argmax()].settings
    for c in candidates:
        assert c.train_accuracy == pytest.approx(c.model.description_accuracy(X[:480]))
        assert c.held_out_accuracy == pytest.approx(c.model.description_accuracy(X[480:]))
        assert len(c.singular_values) > c.m
        assert c.kappas[-1] == c.kappas.min() >= np.sum(1 / c.singular_values[: c.m])


def test_a_fit_says_what_it_chose():
    result = oom.fit(X)
    for text in repr(result), result._repr_html_():
        assert result.settings["method"] in text
        assert "held-out DA" in text


def test_progress_shows_only_when_asked_or_slow(capsys):
    oom.fit(X, m=2, d=1, progress=False)
    assert capsys.readouterr().err == ""
    oom.fit(X, m=2, d=1, progress=True)
    assert "Candidates" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("m", "d", "method"),
    [
        ("auto", "auto", "auto"),
        (40, 4, "spectral"),
        (10, 1, "auto"),
        (60, 2, "refined"),
        ("auto", "auto", "markov"),
        ("auto", 7, "markov"),
    ],
)
@pytest.mark.slow
def test_the_memory_estimate_covers_the_peak(m, d, method):
    x = oom.random_hmm(8, 12).sample(8000)
    oom.fit(X, m=2, method=method)
    tracemalloc.start()
    try:
        oom.fit(x, m=m, d=d, method=method, progress=False)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < working_bytes(len(x), 12, m, d, method)


@pytest.mark.parametrize(
    ("data", "settings", "cause"),
    [
        ([], {}, "no symbols"),
        ([None] * 50, {}, "no symbols"),
        ("abab", {}, "too few"),
        (np.linspace(0, 1, 300), {}, "Nearly every label is distinct"),
        (np.linspace(0, 1, 9000), {}, "distinct symbols"),
        (np.zeros((30, 4)), {}, "list of lists"),
        (X, {"ends": True}, "list of lists"),
        ([[0], [1]] * 20, {}, "symbols in a row"),
        (X[:20], {"d": 12}, "smaller d"),
        (X, {"alphabet": [0, 1]}, "not in the alphabet"),
        (X, {"m": 0}, "whole number"),
        (X, {"m": []}, "no sizes"),
        (X, {"m": "best"}, "'auto' or 'rule'"),
        (X, {"m": "rule", "method": "hmm"}, "for OOMs"),
        (X, {"m": 1000, "alphabet": range(500)}, "GB"),
        (X, {"d": 1.5}, "whole number"),
        (X, {"floor": -1}, "floor must"),
        (X, {"method": "svd"}, "one of"),
        (X, {"weighting": 2}, "weighting, unless 'auto', must be a number from 0 to 1"),
        (X, {"rounds": 6}, "rounds"),
        (X, {"smoothing": 0}, "smoothing"),
        (X, {"guide": {"method": "ec"}}, "for method='refined'"),
        (X, {"method": "refined", "guide": {"method": "markov"}}, "learns an OOM"),
    ],
)
def test_what_cannot_work_is_refused_with_the_cause(data, settings, cause):
    with pytest.raises(ValueError, match=cause):
        oom.fit(data, **settings)
