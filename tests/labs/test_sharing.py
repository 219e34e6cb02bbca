import io

import numpy as np
import pandas as pd
import pytest

import workbench
from tests.labs.sessions import SMALL, executed, opened, plotted, step
from workbench.labs import catalogue
from workbench.labs.kit import exports, links
from workbench.labs.kit.inputs import Inputs, Upload
from workbench.labs.kit.session import Session

NUMBERS = {
    "process": lambda model: model.sample(300),
    "online-ec": lambda learner: learner.operators,
    "orthogonal-search": lambda paths: [each.value for each in paths["os"] + paths["gd"]],
    "em-race": lambda race: race.history["log_likelihood"],
    "sequences": lambda found: found.model.sample(300),
    "system": lambda model: model.sample(20),
    "tracking": lambda reader: reader.predict(),
    "series": lambda fit: fit.model.A,
}
HOSTILE = ["<img src=x onerror=alert(1)>", "$x$", "=1+1", 'it\'s "so"']


def assert_same(key, first, second):
    np.testing.assert_array_equal(NUMBERS[key](first), NUMBERS[key](second))


@pytest.mark.parametrize("key", SMALL)
def test_the_shown_code_gives_the_labs_numbers(key):
    run = step(opened(key), 3).run
    assert_same(key, executed(run.code()), run.result)


@pytest.mark.parametrize("key", ["orthogonal-search", "sequences", "series", "tracking"])
def test_the_shown_code_gives_the_numbers_of_a_finished_run(key):
    run = opened(key).run
    list(run.play())
    assert run.finished
    assert_same(key, executed(run.code()), run.result)


@pytest.mark.parametrize("key", ["online-ec", "sequences", "em-race", "series", "tracking"])
def test_the_shown_code_reads_an_upload_whatever_its_names(key, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 3)), columns=HOSTILE[:3])
    table[HOSTILE[3]] = np.repeat(["a", "b"], 200)
    name = "it's <b>.csv"
    table.to_csv(tmp_path / name, index=False)
    monkeypatch.chdir(tmp_path)
    symbols = key in ("online-ec", "sequences")
    choice = {"column": "=1+1", "bins": 3} if symbols else {"columns": HOSTILE[:2]}
    session = opened(key, (name, (tmp_path / name).read_bytes()), group=HOSTILE[3], **choice)
    run = step(session, 2).run
    assert_same(key, executed(run.code()), run.result)
    assert "<img" not in session.inputs.preview and "<b>" not in session.inputs.preview


@pytest.mark.parametrize("key", SMALL)
def test_a_link_gives_the_same_numbers_step_for_step(key):
    first = opened(key, **({"d1": -0.37} if key == "orthogonal-search" else {"seed": 7}))
    link = links.from_query(first.blueprint, links.to_query(first.blueprint, first.settings))
    second = Session(first.blueprint, link.settings, Inputs())
    assert not link.notices
    for _ in range(3):
        assert_same(key, step(first).run.result, step(second).run.result)


def test_a_bad_value_in_a_link_falls_back_with_a_notice_and_a_token_is_dropped():
    blueprint = catalogue.blueprint("online-ec")
    link = links.from_query(blueprint, "m=99&d=3&forgetting=nan&token=secret&hide=m,token")
    assert link.settings == {"d": 3} and link.hidden == ("m",)
    assert len(link.notices) == 2 and "m must be" in link.notices[0]
    assert "secret" not in links.to_query(blueprint, blueprint.defaults | link.settings)


@pytest.mark.parametrize("key", SMALL)
def test_the_csv_holds_every_figures_numbers(key):
    session = step(opened(key), 2)
    contents = session.contents()
    table = pd.read_csv(io.BytesIO(exports.numbers_file(session.blueprint, contents)))
    for panel in session.blueprint.panels:
        if isinstance(contents[panel.key], dict):
            trace = next(t for t in contents[panel.key]["data"][::-1] if len(t["x"]))
            rows = table[table["figure"] == panel.title]
            assert np.isclose(pd.to_numeric(rows["x"], errors="coerce"), trace["x"][-1]).any()


def test_symbols_stay_text_in_the_exported_page_and_csv():
    words = " ".join(np.random.default_rng(0).choice(["</script><img>", "$x$", "=1+1"], 600))
    session = step(opened("sequences", ("words.txt", words.encode()), unit="words"), 2)
    contents = session.contents()
    page = exports.page_file(session).decode()
    assert "</script><img>" not in page and "&lt;/script&gt;&lt;img&gt;" in page
    cells = pd.read_csv(io.BytesIO(exports.numbers_file(session.blueprint, contents)), dtype=str)
    texts = set(cells.stack().dropna())
    assert "'=1+1" in texts and "=1+1" not in texts and "$x$" in texts


@pytest.mark.parametrize("key", ["online-ec", "sequences", "em-race", "series", "tracking"])
def test_a_downloaded_model_loads_and_can_be_uploaded_again(key):
    session = step(opened(key), 2)
    content = exports.model_file(session.run.model)
    assert type(workbench.load(io.BytesIO(content))) is type(session.run.model)
    session.open(Upload("saved.npz", content))
    session.change({"source": "model"})
    assert "workbench.load('saved.npz')" in step(session).run.code()


def test_a_pinned_run_stays_beneath_the_next():
    session = step(opened("online-ec"), 40)
    before = plotted(session, "accuracy", "learned")
    session.pin_run()
    session.change({"forgetting": 0.99})
    np.testing.assert_array_equal(plotted(session, "accuracy", "pinned: β = 1.0"), before)
