import io
import re
import threading

import numpy as np
import pandas as pd
import pytest

from tests.labs.sessions import opened, plotted, step
from tests.labs.visitor import Visitor
from workbench import oom
from workbench.labs import SequencesLab, catalogue
from workbench.labs.kit import exports
from workbench.labs.kit.inputs import Inputs, Upload
from workbench.labs.kit.session import Session
from workbench.labs.sequences.history import read_history

PAGES = ("/products/shoes/running/1", "/products/shoes/running/2", "add to cart", "/checkout")
SHOP = oom.random_hmm(3, PAGES, seed=3)
VISITS = [SHOP.sample(25, seed=k) for k in range(40)]


def click_log():
    rows = [
        (f"v{k}", f"e{k}-{t}", page)
        for k, visit in enumerate(VISITS)
        for t, page in enumerate(visit)
    ]
    table = pd.DataFrame(rows, columns=["visitor", "event", "page"])
    return "clicks.csv", table.to_csv(index=False).encode()


def clicks(**settings):
    reading = {"source": "own", "column": "page", "group": "visitor"}
    return opened("sequences", click_log(), d=1, m=3, **reading, **settings)


def new_tab_with(model, name="shop.npz"):
    session = Session(catalogue.blueprint("sequences"), {"methods": "ec", "m": 2, "d": 1}, Inputs())
    session.restart()
    session.open(Upload(name, exports.model_file(model)))
    return session


def ran(session, tmp_path, monkeypatch, *files):
    monkeypatch.chdir(tmp_path)
    for name, content in files:
        (tmp_path / name).write_bytes(content)
    exec(session.run.code(), names := {})
    return names


@pytest.mark.parametrize(
    ("text", "alphabet", "symbols"),
    [
        ("add to cart /checkout", PAGES, ["add to cart", "/checkout"]),
        (' "add to cart",add␣to␣cart, /checkout ', PAGES, ["add to cart"] * 2 + ["/checkout"]),
        ("New York York", ("New", "York", "New York"), ["New York", "York"]),
        ('"New" York', ("New", "York", "New York"), ["New", "York"]),
        ("a b c", ("a b", "b c", "a"), ["a", "b c"]),
        ("well , then", ("well", ",", "then"), ["well", ",", "then"]),
        ("a ␣↵", ("a", " ", "\n"), ["a", " ", " ", "\n"]),
        ("1 2,1", (1, 2), [1, 2, 1]),
        ("10 1", (1, 0, 10), [10, 1]),
        ("", PAGES, []),
    ],
)
def test_a_history_is_read_as_the_symbols_that_were_meant(text, alphabet, symbols):
    assert read_history(text, alphabet) == symbols


def test_a_mistyped_symbol_is_named_with_those_that_it_may_be():
    with pytest.raises(ValueError, match=r"“/check” is not a symbol here. Use: /checkout$"):
        read_history("add to cart /check", PAGES)


def test_long_symbols_stay_distinct_in_the_figures_and_whole_in_hover_text():
    panels = clicks(methods="ec").contents()
    assert len(set(panels["prediction"]["layout"]["xaxis"]["ticktext"])) == 4
    names = [trace["name"] for trace in panels["states"]["data"]]
    assert len(set(names)) == len(names) == 4
    whole = {page.replace(" ", "␣") for page in PAGES}
    for key in "prediction", "states":
        assert {text for trace in panels[key]["data"] for text in trace["hovertext"]} == whole
    assert set(re.sub("<.*?>|…", "", panels["sample"]).split()) <= whole


@pytest.mark.parametrize("online", [False, True])
def test_an_uploaded_model_is_shown_as_it_is_under_its_files_name(online, tmp_path, monkeypatch):
    saved = model = SHOP
    if online:
        saved = oom.OnlineEC(PAGES, m=2, d=1)
        saved.extend(SHOP.sample(500))
        model = saved.model
    session = new_tab_with(saved)
    session.change({"history": "add to cart /checkout"})
    expected = list(model.predict(["add to cart", "/checkout"]).values())
    assert session.contents()["accuracy"] is None and "shop.npz" in session.run.status()
    for _ in "before and after", "the methods have learned from its sample":
        (bars,) = session.contents()["prediction"]["data"]
        assert bars["name"] == "shop.npz" and bars["y"] == pytest.approx(expected)
        names = ran(session, tmp_path, monkeypatch, ("shop.npz", exports.model_file(saved)))
        assert (
            names["model"].predict(PAGES)
            == model.predict(PAGES)
            == session.run.model.predict(PAGES)
        )
        step(session)
    session.change({"show": "ec"})
    assert [t["name"] for t in session.contents()["prediction"]["data"]] == ["learned", "shop.npz"]


def test_an_uploaded_model_is_scored_on_the_users_data_or_the_mismatch_is_said():
    session = clicks()
    session.open(Upload("shop.npz", exports.model_file(SHOP)))
    accuracy = SHOP.description_accuracy(VISITS)
    assert f"Its DA on these data is {accuracy:.4f}" in session.run.status()
    last_fifth = np.random.default_rng(0).permutation(40)[32:]
    held_out = SHOP.description_accuracy([VISITS[k] for k in last_fifth])
    assert plotted(session, "accuracy", "shop.npz")[1] == pytest.approx(held_out)
    session.change({"ends": True})
    assert "“Finite strings” off" in session.warnings()[0]
    session.open(Upload("clock.npz", exports.model_file(oom.probability_clock())))
    assert re.search("clock.npz is not used.*does not know: “/checkout”", session.warnings()[0])
    assert "saved" not in session.inputs.options["show"]


def test_model_shown_lists_only_the_ticked_methods():
    assert list(clicks(methods=("hmm", "ec")).inputs.options["show"]) == ["best", "ec", "hmm"]


def test_the_shown_code_gives_every_curve_that_play_reached(tmp_path, monkeypatch):
    session = clicks(methods=("ec", "spectral"))
    session.change({"m": "auto", "history": "add to cart", "show": "spectral"})
    play = session.run.play()
    while len(session.run.tables()["Candidates"]) < 9 or session.run._turns.pending:
        next(play)
    names = ran(session, tmp_path, monkeypatch, click_log())
    for method, label in ("ec", "EC"), ("spectral", "Spectral"), ("markov", "Markov baseline"):
        found = names["results"][method]
        best = found.candidates["held_out_accuracy"].max() if type(found) is oom.Fit else None
        assert plotted(session, "accuracy", label)[1].max() == (best or found.held_out_accuracy)
    chances = names["model"].predict(["add to cart"])
    assert list(plotted(session, "prediction", "learned")[1]) == list(chances.values())


def test_the_tables_name_methods_and_symbols():
    session = clicks(methods=("ec", "hmm"))
    session.change({"history": "add to cart", "show": "hmm"})
    list(session.run.play())
    files = {title: exports.table_file(table) for title, table in session.run.tables().items()}
    assert not any(re.search(rb"-0\.0\b", content) for content in files.values())
    tables = {title: pd.read_csv(io.BytesIO(content)) for title, content in files.items()}
    assert list(tables["Candidates"].query("chosen")["method"]) == ["EC", "HMM", "Markov"]
    model = session.run.model
    chances = tables["Next symbol"].set_index("next symbol")["probability"].to_dict()
    assert chances == pytest.approx(model.predict(["add to cart"]))
    assert set(tables["States"]["last symbol"]) == set(PAGES)
    surprise = tables["Along the sequence"].query("sequence == 3")["surprise"]
    np.testing.assert_allclose(surprise, model.surprise(VISITS[2]))
    for k, runs in tables["Segments"].groupby("sequence"):
        assert list(np.repeat(runs["state"], runs["length"])) == list(model.decode(VISITS[k - 1]))
        assert runs["first"].iloc[0] == 1 and runs["state"].diff().ne(0).all()


def test_a_symbol_that_a_saved_model_rules_out_is_marked():
    session = opened("sequences", ("word.txt", b"aaab" * 50), methods="markov")
    session.open(Upload("a.npz", exports.model_file(oom.HMM([[1]], [[1, 0]], [1], alphabet="ab"))))
    assert list(plotted(session, "timeline", "probability 0")[0][:2]) == [4, 8]
    assert "Segments" not in session.run.tables()


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"column": "event"}, "nearly every symbol is distinct.*Choose another “Column”"),
        ({"group": "event", "methods": ("ec",)}, "^“Split by” leaves no sequence longer than 1"),
        ({"m": 30, "methods": ("ec",)}, "“Dimension” of . or less, a larger “Word length”"),
    ],
)
def test_a_refusal_names_the_control_to_change(changes, said):
    with pytest.raises(ValueError, match=said) as refusal:
        clicks().change(changes)
    assert "list(" not in str(refusal.value)


def preset(name, seed, **changes):
    blueprint = catalogue.blueprint("sequences")
    (settings,) = (each.settings for each in blueprint.presets if each.name == name)
    session = Session(blueprint, {**settings, "seed": seed, **changes}, Inputs())
    list(session.run.play())
    return session


@pytest.mark.parametrize("seed", range(3))
def test_the_presets_say_what_happens(seed):
    session = preset("Too little data", seed)
    for label in "EC", "TE-HMM":
        (m, test), train = (plotted(session, "accuracy", label + s) for s in ("", ", training"))
        assert m[test.argmax()] <= 6 and test[-1] < min(test.max(), train[1][-1])

    session = preset("No HMM is the clock", seed, methods="ec")
    sigma = session.run.tables()["Singular values"]["singular value"]
    assert sigma[2] > 2 * sigma[3] < 4 * sigma[5]
    truth = plotted(session, "accuracy", "true model")[1][0]
    assert plotted(session, "accuracy", "EC")[1][2] > 0.8 * truth

    m, test = plotted(preset("Chaos in ten symbols", seed, methods="ec"), "accuracy", "EC")
    assert test[m >= 14] == pytest.approx(0.69, abs=0.01) and test[m <= 7].max() < 0.65


def test_a_press_of_step_leaves_a_long_candidate_at_work_and_the_next_collects_it():
    allowed = threading.Event()

    def slow(counts, m):
        assert m < 4 or allowed.wait(60)
        return np.linalg.svd(counts.V)[0][:, :m].T, None

    run = SequencesLab(source="random", length=2000, methods=[], d=2, extra={"slow": slow})
    run = run._session.run
    for _ in range(2):
        list(run.press_step())
        assert "into its next candidate" in run.status()
    allowed.set()
    list(run.step())
    assert run.tables()["Candidates"]["m"].tolist() == [1, 2, 3, 4]


def played(session):
    list(session.run.play())
    return session


def test_the_lab_opens_where_an_oom_beats_the_hmm_and_the_chain():
    session = Session(catalogue.blueprint("sequences"), {"m": 3}, Inputs())
    best = played(session).run.tables()["Candidates"].groupby("method")["held-out DA"].max()
    assert best[["EC", "Spectral"]].max() > best[["HMM", "Markov"]].max()


@pytest.mark.parametrize("method", ["hmm", "te-hmm"])
def test_each_hidden_states_symbols_are_shown_and_downloaded(method):
    session = played(clicks(methods=method))
    model, table = session.run.model, session.run.tables()["Emissions"]
    expected = model.emission if method == "hmm" else model.transition.sum(axis=2).T
    np.testing.assert_allclose(table["probability"], expected.ravel())
    assert table["symbol"].tolist() == [*model.alphabet] * 3
    assert re.findall(r"\d+\.\d%", session.contents()["emissions"]) == [
        f"{p:.1%}" for p in expected.ravel()
    ]


def test_an_oom_has_its_negative_predictions_counted_and_says_that_bands_need_an_hmm():
    session = played(opened("sequences", source="logistic", methods="ec", m=8))
    x = oom.logistic_map().sample(2000)
    count, captions = session.run.model.remedies(x)["negative"], session.run.captions()
    assert count > 100 and f"at {count:,} of the first 2,000" in captions["prediction"]["hint"]
    assert "need an HMM: tick one" in captions["timeline"]["hint"]
    assert session.contents()["emissions"] is None


def test_a_da_has_that_of_the_frequencies_beside_it():
    session = played(opened("sequences", source="typed", text="aaab", methods="ec"))
    expected = 1 + 0.75 * np.log2(0.75) + 0.25 * np.log2(0.25)
    assert f"frequencies alone give {expected:.4f} and {expected:.4f}" in session.status()
    session.open(Upload("mine.npz", exports.model_file(session.run.model)))
    assert "mine.npz" in session.status() and f"alone give {expected:.4f}." in session.status()


def test_a_table_that_is_gone_is_refused_and_the_run_goes_on():
    lab = SequencesLab(source="clock", methods=("ec", "spectral"), d=3)
    visitor = Visitor(lab.widget)
    visitor.post("play")
    frame = visitor.send("download", what="csv", table="Segments")
    assert frame["finished"] and "no longer has the table “Segments”" in frame["alert"]


def test_the_true_model_is_scored_on_the_same_symbols_as_the_learners():
    source = oom.switching_hmm()
    nats = source.surprise(source.sample(2000))[1600:].mean()
    level = plotted(opened("sequences", source="switching"), "accuracy", "true model")[1]
    assert level[0] == pytest.approx(1 - nats / np.log(3))
