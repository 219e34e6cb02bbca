"""The Online EC lab."""

import re
from html import unescape

import numpy as np
import pytest

from tests.labs.sessions import executed, opened, step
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
