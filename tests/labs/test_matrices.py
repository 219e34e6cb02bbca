"""A model made on the page: its conditions, its link, and the labs that it goes to."""

import json
from urllib.parse import urlencode

import numpy as np
import pytest

from tests.labs.sessions import SMALL, opened
from tests.labs.visitor import Visitor
from workbench import labs, lds, oom
from workbench.labs import catalogue
from workbench.labs.kit import exports, grid, links
from workbench.labs.kit.drafts import MOST, Draft
from workbench.labs.kit.inputs import Inputs, Upload
from workbench.labs.kit.session import Session

SYSTEM = lds.LDS([[0.9, 0.2], [0, 0.5]], [[1, 0]], np.eye(2), 0.1, offset=3, columns=["level"])
MODELS = [oom.mess3(), oom.probability_clock(), oom.random_hmm(2, "ab"), SYSTEM]
ONWARD = [(model, query) for model in MODELS[1:] for _, query in grid.view(Draft.of(model))["labs"]]


def changed(model, **fields):
    return json.dumps(json.loads(Draft.of(model).text) | fields)


def marked(text):
    blocks = grid.view(Draft.parse(text))["blocks"]
    return {(b["key"], *at): told for b in blocks for at, told in b["cells"] if told}


@pytest.mark.parametrize("model", MODELS)
def test_a_models_text_and_its_code_both_give_the_same_model(model):
    draft = Draft.parse(Draft.of(model).text)
    for built in draft.model(), eval(draft.code(), {"oom": oom, "lds": lds}):
        assert type(built) is type(model)
        np.testing.assert_array_equal(built.sample(50), model.sample(50))


@pytest.mark.parametrize(("model", "query"), ONWARD, ids=[query for _, query in ONWARD])
def test_a_link_makes_its_model_the_source_of_each_lab_of_its_family(model, query):
    key, text = query.split("&")[0].removeprefix("lab="), Draft.of(model).text
    blueprint = catalogue.blueprint(key)
    link = links.from_query(blueprint, f"{query}&{urlencode({'matrices': text})}")
    small = {name: value for name, value in SMALL.get(key, {}).items() if name != "source"}
    session = Session(blueprint, small | link.settings, Inputs())
    assert f"source = {Draft.of(model).code()}" in session.run.code()
    assert not link.notices and not links.left_out(session.settings, session.inputs)
    again = links.from_query(blueprint, links.to_query(blueprint, session.settings))
    assert (again.settings["source"], again.settings["matrices"]) == ("model", text)


def test_a_cell_of_explore_carries_the_model_on():
    lab = labs.ExploreLab(matrices=oom.mess3(), m_values=[2], d_values=[1], seeds=1, length=300)
    ((query,),) = lab._session.contents()["map"]["layout"]["links"]
    carried = links.from_query(catalogue.blueprint("sequences"), query).settings
    assert carried["matrices"] == lab.settings["matrices"]


def test_only_the_entries_that_break_a_condition_are_marked():
    hmm = MODELS[2]
    assert not marked(changed(hmm))
    found = marked(
        changed(hmm, transition=[[0.5, 0.5], [0.5, 0.6]], emission=[[1, 0], [1.5, -0.5]])
    )
    assert found.keys() == {("transition", 1, 0), ("transition", 1, 1), ("emission", 1, 1)}
    assert "sum to 1, not to 1.1" in found["transition", 1, 0]
    assert "negative" in found["emission", 1, 1]
    operators = MODELS[1].operators.copy()
    operators[0, 0, 2] += 0.25
    found = marked(changed(MODELS[1], operators=operators.tolist()))
    assert found.keys() == {("operators", a, i, 2) for a in range(2) for i in range(3)}
    assert marked(changed(SYSTEM, Q=[[1, 2], [2, 1]])).keys() == {("Q", 0, 1), ("Q", 1, 0)}
    assert marked(changed(SYSTEM, Q=[[1, 0], [0, -1]])).keys() == {("Q", 1, 1)}
    assert not marked(changed(SYSTEM, Q=[[1, 1], [1, 1]]))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("edit", [{"states": 1}, {"states": MOST}, {"channels": 4}])
def test_a_resized_model_keeps_its_conditions(model, edit):
    draft = Draft.parse(grid.MATRICES.parse(changed(model, edit=edit)))
    assert draft.size("s" if "states" in edit else "o") in edit.values()
    assert len(draft.model().sample(5)) == 5


@pytest.mark.parametrize("model", [MODELS[0], MODELS[2]])
def test_an_hmm_written_as_an_oom_and_back_is_the_same_process(model):
    as_oom = Draft.of(model).switched()
    assert as_oom.model().equivalent(model.to_oom())
    assert as_oom.switched().model().to_oom().equivalent(model.to_oom())


def test_the_largest_model_fits_in_a_link():
    moves = np.random.default_rng(0).dirichlet(np.full(MOST**2, 0.05), MOST)
    model = oom.TransitionHMM(moves.reshape(MOST, MOST, MOST).swapaxes(0, 1), np.eye(MOST)[0])
    assert Draft.parse(Draft.of(model).text).size("o") == MOST


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (Draft.of(SYSTEM).text[:-9], "cut short"),
        ("[" * 15_000, "cannot be read"),
        (" " * 16_001, "limit of 16,000"),
        (changed(SYSTEM, kind=["lds"]), "kind must be one of"),
        (changed(SYSTEM, A=np.eye(MOST + 1).tolist()), "1 to 8 states"),
        (changed(SYSTEM, A=[[1, 2], [3]]), "“A” is not a full array"),
        (changed(SYSTEM, R=[[float("nan")]]), "“R” is not a full array"),
        (changed(SYSTEM, C=[[1, 2, 3]]), "“C” does not fit"),
        (changed(MODELS[0], alphabet=["a", "a", "b"]), "a name of its own"),
        (changed(MODELS[0], alphabet=[["a"], "c", "b"]), "a name of its own"),
    ],
    ids=lambda each: each[:20],
)
def test_a_bad_model_in_a_link_is_left_out_with_the_reason(text, told):
    link = links.from_query(catalogue.blueprint("series"), urlencode({"matrices": text}))
    assert not link.settings and told in link.notices[0]


def test_the_page_shows_a_broken_model_marked_and_runs_once_it_is_mended():
    broken = changed(MODELS[2], start=[1, 1])
    visitor = Visitor(labs.app(urlencode({"lab": "online-ec", "matrices": broken})))
    frame = visitor.rest()
    assert not frame["current"] and "The start must sum to 1, not to 2." in frame["alert"]
    assert frame["grid"]["conditions"] == ["The start must sum to 1, not to 2."]
    frame = visitor.set(matrices=changed(MODELS[2], start=[1, 1], edit="rescale"))
    assert frame["current"] and json.loads(frame["settings"]["matrices"])["start"] == [0.5, 0.5]


def test_an_uploaded_model_takes_the_place_of_a_links():
    session = opened("online-ec", matrices=oom.mess3())
    session.open(Upload("clock.npz", exports.model_file(oom.probability_clock())))
    assert session.run.result.alphabet == (1, 2) and not session.settings["matrices"]


@pytest.mark.parametrize("key", ["tracking", "em-race", "series"])
def test_a_system_whose_sample_blows_up_is_refused_with_the_cause(key):
    with pytest.raises(ValueError, match="eigenvalue of size 5"):
        opened(key, matrices=lds.LDS(5, 1, 1, 1))
    assert opened(key, matrices=lds.LDS(1.001, 1, 1, 1)).current
