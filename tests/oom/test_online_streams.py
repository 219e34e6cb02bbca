"""Online EC as a stream's user meets it: surprises, refreshing, new symbols and Ctrl-C."""

import io
import re
import signal
import sys
from copy import deepcopy

import numpy as np
import pytest
from numpy.testing import assert_allclose

import workbench
from tests.oom.test_online import CLOCK, SWITCHING, DenseCounts, assert_same_state
from workbench import oom
from workbench.oom import OnlineEC


def test_a_surprise_is_that_of_the_prediction_made_before_the_symbol():
    learner = OnlineEC(SWITCHING.alphabet, m=4, d=2, forgetting=0.98, refresh=True)
    for symbol in SWITCHING.sample(1300):
        chances = learner.predict()
        assert sum(chances.values()) == pytest.approx(1) and min(chances.values()) > 0
        assert learner.step(symbol).surprise == pytest.approx(-np.log(chances[symbol]))
    assert learner.step(None).surprise == 0


def test_predictions_follow_the_models_own_and_approach_the_sources():
    source = oom.random_hmm(3, 4, seed=1)
    symbols, learner = source.sample(30_000), OnlineEC(range(4), m=3, d=2, refresh=True)
    surprise = learner.extend(symbols).surprise
    assert learner.predict() == pytest.approx(learner.model.predict(symbols[-200:]), abs=2e-3)
    true = source.surprise(symbols)[-10_000:].mean()
    assert surprise[-10_000:].mean() == pytest.approx(true, abs=0.005)


@pytest.mark.parametrize(("m", "d"), [(10, 1), (8, 2)])
def test_refreshing_comes_within_a_tenth_of_a_bit_of_offline_ec(m, d):
    text = re.sub("[^a-z]+", " ", workbench.example("constitution").lower())
    seen, unseen, alphabet = text[:35_000], text[35_000:], sorted(set(text))
    learners = [OnlineEC(alphabet, m=m, d=d, refresh=refresh) for refresh in (False, True)]
    runs = [learner.extend(seen) for learner in learners]
    plain, refreshed, offline = (
        each.model.surprise(unseen).mean() / np.log(2)
        for each in (*learners, oom.fit(seen, m=m, d=d, method="ec", alphabet=alphabet))
    )
    assert refreshed < offline + 0.1 < plain
    gaps = np.diff(np.flatnonzero(runs[1].refreshed))
    assert not runs[0].refreshed.any() and (np.diff(gaps) >= 0).all() and len(gaps) < 20


def test_with_forgetting_refreshes_keep_coming_and_leave_the_learning_equation_solved():
    learner = OnlineEC(CLOCK.alphabet, m=3, d=3, forgetting=0.9975, refresh=True)
    dense, symbols = DenseCounts(learner), CLOCK.sample(3000)
    run = learner.extend(symbols)
    for symbol in symbols:
        dense.add(symbol)
    assert_allclose(learner.operators, dense.state(learner).tau, atol=1e-8)
    assert_allclose(np.diff(np.flatnonzero(run.refreshed))[-3:], 200, atol=2)


@pytest.mark.parametrize(("m", "d", "forgetting"), [(1, 1, 1), (4, 2, 0.9), (5, 5, 0.99)])
def test_refreshing_survives_constant_and_periodic_stretches(m, d, forgetting):
    learner = OnlineEC(range(3), m=m, d=d, forgetting=forgetting, refresh=True)
    run = learner.extend([0] * 700 + [None] + oom.random_hmm(3, 3).sample(200) + [1, 2] * 500)
    assert np.isfinite(run.surprise).all() and np.isfinite(learner.operators).all()
    assert run.surprise[600:700].mean() < 0.05
    assert m == 1 or run.surprise[-50:].mean() < 0.15


def test_an_undeclared_symbol_changes_nothing_and_the_error_names_the_catch_all():
    learner = OnlineEC("ab", m=2, d=1)
    learner.extend("abba")
    before = deepcopy(learner)
    for read, symbols in (learner.extend, "ababx"), (learner.step, "x"):
        with pytest.raises(ValueError, match=r"'x' is not in the alphabet.*\*known, 'other'"):
            read(symbols)
    assert_same_state(learner, before)


def test_ctrl_c_during_cbc_leaves_the_state_of_the_symbols_seen(monkeypatch):
    symbols = SWITCHING.sample(2000)
    learner, calm = (OnlineEC(SWITCHING.alphabet, m=4, d=3, forgetting=0.99) for _ in range(2))
    solve = OnlineEC._solve
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(
            OnlineEC, "_solve", lambda *a: (signal.raise_signal(signal.SIGINT), solve(*a))
        )
        learner.extend(symbols)
    assert 0 < learner.seen < len(symbols)
    calm.extend(symbols[: learner.seen])
    assert_same_state(learner, calm)


def test_summaries_print_on_a_windows_code_page(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    learner, fit = OnlineEC("αé", m=2, d=1), oom.fit("αéé" * 50, method="ec", d=2)
    print(learner, learner.step("é"), fit, fit.model, fit.model.tracker(), flush=True)
    assert "('é', '\\u03b1')" in sys.stdout.buffer.getvalue().decode("cp1252")
    assert repr(learner).isascii()


def test_alarms_are_the_same_fed_at_once_or_saved_after_every_day(tmp_path):
    source = oom.switching_hmm()
    x = source.sample(1200)
    x[::97] = [None] * len(x[::97])
    whole = oom.OnlineEC(source.alphabet, m=4, d=2).extend(x).alarm
    assert 1000 <= np.flatnonzero(whole)[0] < 1050
    learner, daily = oom.OnlineEC(source.alphabet, m=4, d=2), []
    for day in range(0, 1200, 24):
        daily += [learner.step(x[day]).alarm, *learner.extend(x[day + 1 : day + 24]).alarm]
        workbench.save(learner, tmp_path / "learner.npz")
        learner = workbench.load(tmp_path / "learner.npz")
    assert daily == whole.tolist()
