"""A user's files in the symbol labs: how they are read, and what the page says of them."""

from html import unescape

import pytest

from tests.labs.sessions import executed, opened, step
from tests.labs.visitor import Visitor
from workbench import labs, oom
from workbench.labs import catalogue
from workbench.labs.feeds import symbol_feed
from workbench.labs.kit import exports, links
from workbench.labs.kit.inputs import Inputs, Upload
from workbench.labs.kit.wording import for_page

CLICKS = "visitor,page\n" + "ann,home\nann,cart\nbob,help\nbob,home\n" * 20
PEOPLE = "name,Jan,Feb,Mar,age\nann,well,ill,well,31\nbob,ill,?,well,45\n"


def read(text, name="pasted.txt", encoded="utf-8", **settings):
    blueprint = catalogue.blueprint("online-ec")
    inputs = Inputs(Upload(name, text.encode(encoded), name == "pasted.txt"))
    settings = blueprint.defaults | blueprint.parse({"source": "own", **settings})
    return symbol_feed.open_feed(settings, inputs, 0), inputs


@pytest.mark.parametrize("delimiter", "\t,;")
def test_a_pasted_table_is_a_table(delimiter):
    text = "time,page\n" + "".join(f"{t},{page}\n" for t, page in enumerate(["home", "cart"] * 9))
    feed, _ = read(text.replace(",", delimiter))
    assert feed.sequences == [["home", "cart"] * 9]


@pytest.mark.parametrize(
    ("text", "symbols"),
    [
        ("Well, it is late.\nYes, we must go.", list("Well, it is late.\nYes, we must go.")),
        ("3, 1, 2, 1\n", ["3", "1", "2", "1"]),
        ("1 2 1\n2 2 1\n", ["1", "2", "1", "2", "2", "1"]),
    ],
)
def test_pasted_prose_and_lists_are_not_tables(text, symbols):
    assert read(text)[0].sequences == [symbols]


def test_the_controls_set_the_span_the_missing_marks_and_the_encoding():
    text = PEOPLE.replace("ill", "болен")
    feed, _ = read(text, "a.csv", "cp1251", span=("Jan", "Mar"), missing="?", encoding="cp1251")
    assert feed.sequences == [["well", "болен", "well"], ["болен", None, "well"]]


def test_split_by_honours_the_header_setting():
    text = "7,8\n" + "1,5\n1,6\n2,5\n2,5\n"
    feed, inputs = read(text, "a.csv", header="yes", group="7", column="8")
    assert inputs.options["group"] == ["7", "8"] and feed.sequences == [[5, 6], [5, 5]]


def test_the_script_holds_pasted_data():
    session = opened("online-ec", m=2, d=1, group="visitor")
    session.open(Upload("pasted.txt", CLICKS.replace("cart", "кор\\з\"и'на").encode(), pasted=True))
    run = step(session, 50).run
    again = executed(run.code())
    assert again.alphabet == run.result.alphabet and (again.operators == run.result.operators).all()


def test_a_links_choices_serve_the_first_file_and_not_the_next():
    page = Visitor(labs.app("lab=online-ec&source=own&m=2&d=1&column=x&bins=3"))
    numbers = "x,y\n" + "".join(f"{i % 7}.5,{i % 5}.5\n" for i in range(99))
    assert "of 3 kinds" in page.upload("first.csv", numbers.encode())["preview"]
    frame = page.upload("second.csv", ("x\n" + "sun\nrain\n" * 30).encode())
    assert not frame["alert"] and "of 2 kinds" in frame["preview"]
    assert [frame["settings"][key] for key in ("column", "bins", "m")] == ["", 0, 2]


def test_the_page_names_controls_in_errors_and_warnings():
    page = Visitor(labs.app("lab=online-ec&m=2&d=1"))
    alert = page.upload("column=1.csv", CLICKS.encode())["alert"]
    assert "in column=1.csv with “Column”." in alert
    assert "set “Columns of a row” or “One sequence a line”." in alert
    assert (
        "Choose with “Column”." in page.upload("b.csv", b"n,x\n" + b"3,a\n3,b\n" * 9)["notices"][0]
    )
    assert page.set(m=99)["alert"].startswith("“Dimension” must be a whole number")


@pytest.mark.parametrize(
    ("key", "python", "page"),
    [
        ("series", "If so, set group='a=b'.", "If so, set “Split by” to “a=b”."),
        ("series", "Set header=False.", "Set “The first row holds” to “Data”."),
        ("series", "Column 'group=' isn't n_x's", "Column 'group=' isn't “States”'s"),
        ("series", "Use init='subspace'.", "Set “Start” to “Subspace identification”."),
        ("series", "Or set time=False.", "Or set “Time” to “(none)”."),
        ("series", "Or set lines=True.", "Or set lines=True (in Python)."),
        ("em-race", "k_lim = 2 fails. Raise k_lim.", "k_lim = 2 fails. Raise “Longest lag”."),
        ("sequences", "If so, set lines=True.", "If so, tick “One sequence a line”."),
        ("sequences", "Cut with bins=, such as bins=4.", "Cut with “Bins”, such as 4."),
        ("sequences", "set missing=[-200, ']*'].", "set “Missing marks” to “-200, ]*”."),
    ],
)
def test_a_message_is_reworded_outside_its_quotations(key, python, page):
    assert for_page(python, catalogue.blueprint(key).by_key) == page


def test_a_model_that_does_not_fit_the_users_data_is_said_not_to():
    session = opened("online-ec", ("a.csv", CLICKS.encode()), m=2, d=1, column="page")
    session.open(Upload("other.npz", exports.model_file(oom.OnlineEC("xy", m=2, d=1))))
    assert session.settings["source"] == "own"
    assert session.warnings()[0].startswith("other.npz is not used on these data.")


def test_a_link_says_what_it_cannot_carry_to_both_of_its_users():
    page = Visitor(labs.app("lab=online-ec"))
    frame = page.upload("mine.npz", exports.model_file(opened("online-ec").run.model))
    assert frame["leftOut"] == ["mine.npz"]
    assert "cannot carry" in Visitor(labs.app(frame["query"])).frames[-1]["notices"][0]


def test_a_comma_that_may_mark_thousands_is_never_read_in_silence():
    blueprint = catalogue.blueprint("em-race")
    with pytest.raises(ValueError, match="Write 1500 for one"):
        blueprint.parse({"k_lim": "1,500"})
    assert blueprint.parse({"k_lim": "5,20,100"}) == {"k_lim": (5, 20, 100)}
    released = links.from_query(blueprint, "k_lim=1,500")
    assert released.settings == {"k_lim": (1, 500)} and "read as two" in released.notices[0]
    again = links.from_query(
        blueprint, links.to_query(blueprint, blueprint.defaults | released.settings)
    )
    assert again.settings["k_lim"] == (1, 500) and not again.notices


def test_the_html_keeps_the_pages_warnings_settings_and_file():
    session = opened("online-ec", ("b.csv", b"n,x\n" + b"3,a\n3,b\n" * 9), m=2, d=1)
    page = unescape(exports.page_file(session).decode())
    for text in "Choose with “Column”.", "Dimension: 2", "b.csv: 18 symbols", session.status():
        assert text in page
