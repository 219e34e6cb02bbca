import io
import os
from dataclasses import astuple
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import multivariate_normal

from tests.data.uploads import upload, written
from workbench import lds, load, oom, save

VERSION_1 = Path(__file__).with_name("version1")
SYMBOLS = oom.random_hmm(3, 3).sample(1_500)


def again(thing):
    return load(written(lambda file: save(thing, file), "model.npz"))


def altered(**changes):
    with np.load(VERSION_1 / "hmm.npz") as saved:
        arrays = {name: value for name, value in {**saved, **changes}.items() if value is not None}
    return written(lambda file: np.savez(file, **arrays), "model.npz")


@pytest.mark.parametrize("method", ["spectral", "hmm", "te-hmm", "markov"])
@pytest.mark.parametrize("ends", [False, True])
def test_a_saved_fit_loads_as_its_model_to_the_last_bit(method, ends):
    data = [list(SYMBOLS[start : start + 10]) for start in range(0, 500, 10)]
    fit = oom.fit(data, method=method, ends=ends, **({} if method == "markov" else {"m": 2}))
    loaded = again(fit)
    assert (type(loaded), repr(loaded)) == (type(fit.model), repr(fit.model))
    assert loaded.log_likelihood(data) == fit.model.log_likelihood(data)


def test_an_lds_keeps_its_arrays_and_its_columns(tmp_path):
    y = pd.DataFrame(np.random.default_rng(0).normal(5, 2, (200, 2)), columns=["<b>", "κ"])
    fit = lds.fit(y, n_x=2, max_iter=3)
    save(fit, tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert loaded.columns == ("<b>", "κ")
    for name in "A", "C", "Q", "R", "mean0", "cov0", "offset":
        assert_array_equal(getattr(loaded, name), getattr(fit.model, name))


@pytest.mark.parametrize("stop", [0, 3, 700])
def test_a_loaded_learner_goes_on_as_if_it_had_never_stopped(stop):
    whole, broken = (oom.OnlineEC(range(3), m=3, d=2, forgetting=0.995, gamma=3) for _ in "12")
    expected = whole.extend(SYMBOLS).kappa[stop:]
    broken.extend(SYMBOLS[:stop])
    resumed = again(broken)
    assert_array_equal(resumed.extend(SYMBOLS[stop:]).kappa, expected)
    assert_array_equal(resumed.operators, whole.operators)


def test_labels_keep_their_values_and_types():
    plain = ["1", "", "a\0", 2, 2**70, 0.1, 3.0, -np.inf, True, b"\xff\0", ("a", (1, None))]
    plain += [frozenset("ab"), date(2024, 1, 5), pd.Timestamp("2024-02"), pd.Interval(0, 0.5)]
    labels = [*plain, (np.int8(7), np.float32(0.5), np.str_("s"), np.False_, np.bytes_(b"b"))]
    model = oom.HMM([[1]], np.full((1, len(labels)), 1 / len(labels)), [1], alphabet=labels)
    loaded = again(model).alphabet
    assert loaded == tuple(labels)
    assert list(map(type, loaded[:-1])) == list(map(type, plain))


@pytest.mark.parametrize(
    ("name", "cls", "sequence", "probability"),
    [
        ("oom", oom.OOM, "ab", 0.35 * (0.9 * 0.3 + 0.1 * 0.9) + 0.05 * (0.2 * 0.3 + 0.8 * 0.9)),
        ("hmm", oom.HMM, [("b", 1)], 0.5 * 0.3 + 0.5 * 0.9),
        ("te-hmm", oom.TransitionHMM, [[b"x", 2.5]], 0.5 * 0.3 * 0.2),
        ("markov", oom.MarkovChain, [0, 1, 0], 0.5 * 0.9 * 0.6),
    ],
)
def test_version_1_symbol_models_still_load(name, cls, sequence, probability):
    model = load(VERSION_1 / f"{name}.npz")
    assert type(model) is cls
    assert model.log_likelihood(sequence) == pytest.approx(np.log(probability))


def test_a_version_1_lds_still_loads():
    model = load(VERSION_1 / "lds.npz")
    expected = multivariate_normal([14, 28], [[3, 4], [4, 11]]).logpdf([13, 30])
    assert model.columns == ("=1+1", "κ")
    assert model.log_likelihood([[13, 30]]) == pytest.approx(expected)


def test_a_version_1_learner_still_goes_on_from_the_middle_of_its_window():
    learner = load(VERSION_1 / "online-ec.npz")
    assert (learner.seen, learner.forgetting) == (601, 0.999)
    assert astuple(learner.step("a").event) == (("a", "a"), "b", ("b", "a"), ("a", "a"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 4}, "newer workbench.*version 4.*Upgrade"),
        ({"kind": "tensor-train"}, "newer workbench.*tensor-train"),
        ({"format": None}, "not a model saved by the workbench"),
        ({"emission": None}, "damaged.*lacks the array 'emission'"),
        ({"start": [0.9, 0.9]}, "damaged.*sum to 1"),
        ({"details": "{"}, "damaged"),
        ({"start": np.array([print], object)}, "pickled"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(changes, message):
    with pytest.raises(ValueError, match=message):
        load(altered(**changes))


def test_a_cut_or_corrupted_file_is_called_damaged():
    content = (VERSION_1 / "hmm.npz").read_bytes()
    flipped = content.replace(np.float64(0.9).tobytes(), np.nextafter(0.9, 1).tobytes(), 1)
    for spoilt in content[:10], content[:-30], flipped:
        with pytest.raises(ValueError, match=r"model\.npz is damaged"):
            load(upload(spoilt, "model.npz"))


def test_an_interrupted_save_leaves_the_older_file_and_nothing_else(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    path = tmp_path / "model.npz"
    path.write_bytes(b"older")
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save(oom.probability_clock(), path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"older")


def test_what_cannot_be_saved_is_refused():
    with pytest.raises(ValueError, match="cannot save a str"):
        save("model.npz", oom.probability_clock())
    with pytest.raises(ValueError, match="cannot be saved"):
        save(oom.HMM([[1]], [[1]], [1], alphabet=[object()]), io.BytesIO())
