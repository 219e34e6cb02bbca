"""The Online EC lab."""

import re
from html import unescape

import numpy as np
import pytest

from tests.labs.sessions import executed, opened, plotted, step
from workbench import oom
from workbench.labs.kit import exports
from workbench.labs.kit.frames import to_json
from workbench.labs.kit.inputs import Upload

PAGES = [f"/products/shoes/{i}" for i in range(1, 31)]


def saved(learner):
    return Upload("learner.npz", exports.model_file(learner))


def matrices(html):
    grids = re.findall(r'class="wb-matrix".*?</div><figcaption>(\w+)', html)
    cells = re.findall(r'class="wb-matrix".*?</div>', html)
    numbers = ([float(v.replace("−", "-")) for v in re.findall(r"−?\d+\.\d{4}", c)] for c in cells)
    return dict(zip(grids, numbers, strict=True))


def test_a_saved_learner_goes_on_as_if_it_had_never_stopped(tmp_path, monkeypatch):
    first = step(opened("online-ec", m=3, d=3, forgetting=0.98), 243)
    upload, second = saved(first.run.model), opened("online-ec")
    second.open(upload)
    opening = to_json(second.contents())
    assert [second.settings[key] for key in ("m", "d", "forgetting")] == [3, 3, 0.98]
    assert second.run.result.seen == 250 and "where it stopped" in second.warnings()[0]
    for _ in range(2):
        list(step(second).run.act("back"))
    list(second.run.act("back"))
    assert to_json(second.contents()) == opening
    expected = step(first, 30).run.result.operators
    np.testing.assert_array_equal(step(second, 30).run.result.operators, expected)
    assert second.status() == first.status()
    (tmp_path / upload.name).write_bytes(upload.content)
    monkeypatch.chdir(tmp_path)
    np.testing.assert_array_equal(executed(second.run.code()).operators, expected)


def test_a_saved_learner_reads_other_data_from_their_start():
    learner = oom.OnlineEC("abc", m=2, d=1)
    learner.extend("abc" * 5)
    session = opened("online-ec", ("next.txt", b"aab" * 20))
    session.open(saved(learner))
    learner.extend("aaba")
    np.testing.assert_array_equal(step(session, 4).run.result.operators, learner.operators)
    assert session.run.tables()["Progress"]["symbols read"].tolist() == [16, 17, 18, 19]
    session.change({"m": 1})
    assert "set “Dimension” to 2" in session.warnings()[0] and session.run.result.m == 1


def test_a_saved_learner_without_its_data_is_itself():
    learner = oom.OnlineEC("abcd", m=3, d=1)
    learner.extend("abcd" * 50)
    session = opened("online-ec")
    session.open(saved(learner))
    assert session.settings["source"] == "model" and session.contents()["tape"]
    np.testing.assert_array_equal(session.run.result.operators, learner.operators)


def test_the_tape_and_the_update_show_what_the_learner_did_also_when_cbc_runs():
    session, replaced = opened("online-ec", m=3, forgetting=0.9, gamma=3), 0
    for _ in range(150):
        contents, status = step(session).contents(), session.status()
        groups = re.findall(r'class="wb-(?:past|future)"><div>(.*?)</div>', contents["tape"])
        past, future = ("".join(re.findall(r">(.)</b>", group)) for group in groups)
        assert f"counted “{past}” followed by “{future}”" in status
        learner = session.run.result
        operator = learner.operators[list(map(str, learner.alphabet)).index(future[0])]
        np.testing.assert_allclose(matrices(contents["update"])["new"], operator.ravel(), atol=1e-4)
        assert ("CbC" in status) == ("CbC" in contents["update"])
        assert "−0.0000" not in contents["update"]
        replaced += "CbC" in status
    assert replaced


@pytest.mark.parametrize("alphabet", [PAGES, "abcdefghijklmnopqrstuvwxyz"], ids=["long", "short"])
def test_every_row_and_bar_has_a_label_of_its_own_and_its_whole_name_on_hover(alphabet):
    words = " ".join(np.random.default_rng(0).choice(list(alphabet), 400))
    session = step(opened("online-ec", ("clicks.txt", words.encode()), unit="words"), 100)
    counts, bars = (session.contents()[key] for key in ("counts", "prediction"))
    for axis in "xaxis", "yaxis":
        assert len(set(counts["layout"][axis]["ticktext"])) == len(counts["data"][0]["z"])
    assert len(set(bars["layout"]["xaxis"]["ticktext"])) == 10
    assert set(map(unescape, bars["data"][0]["hovertext"])) <= set(alphabet)


def test_the_tables_hold_the_learners_numbers_by_name():
    tables = step(opened("online-ec", source="typed", text="abc", m=3, d=1), 97).run.tables()
    learner = oom.OnlineEC("abc", m=3, d=1)
    run = learner.extend(("abc" * 34)[:100])
    assert tables["Progress"]["symbol"].tolist()[:4] == list("abca")
    np.testing.assert_array_equal(tables["Progress"]["kappa"], run.kappa)
    counts = tables["Counts"].set_index(["past", "future"])["count"]
    assert round(counts["a", "b"]) == 33 and round(counts["b", "a"]) == 0
    operators = tables["Operators"].set_index(["symbol", "row", "column"])["value"]
    assert operators["b", 1, 3] == learner.operators[1, 0, 2]
    assert tables["Next symbol"].set_index("symbol")["learned"].idxmax() == "b"


@pytest.mark.parametrize("seed", range(2))
def test_the_running_surprise_stands_out_just_after_the_switch(seed):
    session = step(opened("online-ec", forgetting=0.99, seed=seed), 1095)
    table, source = session.run.tables()["Progress"], oom.switching_hmm()
    learner = oom.OnlineEC(source.alphabet, m=4, d=2, forgetting=0.99, seed=seed)
    np.testing.assert_array_equal(table["surprise"], learner.extend(table["symbol"]).surprise)
    marked = table.loc[table["stands out"], "symbols read"]
    assert 1000 < marked.min() < 1050
    assert plotted(session, "surprise", "surprise")[0].max() == 1100


def test_a_refresh_is_explained_and_a_saved_learner_keeps_the_switch():
    session = step(opened("online-ec", refresh=True), 99)
    assert "A refresh chose" in session.status() and "A refresh" in session.contents()["update"]
    assert executed(session.run.code()).predict() == session.run.result.predict()
    other = opened("online-ec")
    other.open(saved(session.run.model))
    assert other.settings["refresh"] and other.run.result.seen == 104


@pytest.mark.parametrize("seed", range(3))
def test_the_presets_say_what_happens(seed):
    session = opened("online-ec")

    def played(name, *times, **changes):
        """The accuracy that the lab draws at each time, and the number of CbC runs."""
        session.choose_preset(name)
        session.change({"seed": seed, **changes})
        run, learner, runs, accuracies = session.run, session.run.result, 0, []
        for t in times:
            read = learner.extend(run._stream[learner.seen : t])
            runs += read.reconditioned.sum()
            run._surprises[t - len(read.surprise) : t] = read.surprise
            accuracies.append(run._scores._score(learner.model, t)[0])
        return np.array(accuracies), runs

    (before, *after), _ = played("Never forget", 600, 1100, 2000)
    assert before > 0.5 and max(after) < 0
    assert np.median(played("Forget and recover", *range(1400, 2000, 100))[0]) > 0.6
    accuracies, runs = played("Too short a memory", *range(200, 1500, 100))
    assert runs > 20 and np.ptp(accuracies) > 0.2
    early, late = played("The probability clock", 300, 10_000)[0]
    assert early < 0.01 and late > 0.025
    on, off = (played("Refresh P and Q", 3000, 4000, refresh=each)[0] for each in (True, False))
    assert on[0] == pytest.approx(0.28, abs=0.03) and (on > off + 0.05).all()


def test_random_letters_are_never_said_to_be_predictable():
    letters = "".join(np.random.default_rng(0).choice(list("abcdefghijklmnopqrstuvwxyz"), 280))
    session = step(opened("online-ec", ("letters.txt", letters.encode()), m=12, d=1), 280)
    table = session.run.tables()["Progress"]
    assert session.run.finished and table["accuracy"].max() < 0.05
    assert table["accuracy"].iloc[-1] == pytest.approx(
        np.tanh((1 - table["surprise"].mean() / np.log(26)) / 8)
    )


def test_the_gaps_between_sequences_are_not_symbols(tmp_path, monkeypatch):
    file = "words.txt", b"abcab\nbca\ncabbac\n" * 20
    session = opened("online-ec", file, source="own", lines=True, unit="characters", m=2, d=1)
    for count in range(4, 211):
        assert step(session).status().startswith(f"Symbol {count}:")
    list(session.run.act("back"))
    other = opened("online-ec", file, source="own", lines=True, unit="characters")
    other.open(saved(session.run.model))
    assert "after 209 symbols, from where it stopped" in other.warnings()[0]
    assert step(other, 100).status() == step(session, 100).status()
    assert session.status().startswith("Symbol 280, the last")
    table = session.run.tables()["Progress"]
    assert "".join(table["symbol"]) == "abcabbcacabbac" * 20
    assert table["symbols read"].tolist() == list(range(1, 281))
    assert other.run.tables()["Progress"]["accuracy"].iloc[-1] == table["accuracy"].iloc[-1]
    (tmp_path / file[0]).write_bytes(file[1])
    monkeypatch.chdir(tmp_path)
    assert executed(session.run.code()).predict() == session.run.result.predict()
    other.open(saved(session.run.model))
    other.change({"new_data": True})
    assert step(other).status().startswith("Symbol 281:")


def test_a_saved_learner_raises_an_alarm_in_its_first_new_symbols():
    learner = oom.OnlineEC("abc", m=3, d=1)
    learner.extend("abc" * 200)
    session = opened("online-ec", ("today.txt", b"acb" * 10))
    session.open(saved(learner))
    assert step(session, 20).run.tables()["Progress"]["stands out"].any()


def test_the_count_of_negative_predictions_is_shown():
    session = step(opened("online-ec", source="typed", text="aab", m=2), 195)
    count = session.run.result.model.remedies(("aab" * 67)[:200])["negative"]
    hint = session.run.captions()["prediction"]["hint"]
    assert count > 0 and f"at {count} of the last 200 symbols" in hint
