"""The grid of matrices, used by the keyboard."""

import json
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

import workbench
from tests.lab_page import LabPage, visit
from workbench import oom

pytestmark = pytest.mark.slow

SYSTEM = {
    "kind": "lds",
    "A": [[0.9, 0], [0, 0.5]],
    "C": [[1, 1]],
    "Q": [[1, 0], [0, 1]],
    "R": [[1]],
}


def test_a_links_model_is_edited_marked_mended_and_handed_on(page, voila):
    query = urlencode({"lab": "tracking", "T": 200, "matrices": json.dumps(SYSTEM)})
    lab = visit(page, f"{voila}app.ipynb?{query}")
    page.locator(".wb-matrices summary").press("Enter")
    page.get_by_label("Q, row 1, column 1").focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.type("2")
    page.keyboard.press("Enter")
    lab.settle()
    marked = page.locator('.wb-block [aria-invalid="true"]')
    assert [box.input_value() for box in marked.all()] == ["2", "2"]
    assert "is a covariance" in lab.text("conditions")
    page.keyboard.press("ArrowLeft")
    page.keyboard.type("1/4")
    page.keyboard.press("Enter")
    lab.settle()
    assert not marked.count() and lab.text("alert") == ""
    with page.context.expect_page() as opened:
        page.locator(".wb-onward").get_by_role("link", name="EM race").click()
    race = LabPage(opened.value)
    race.settle()
    race.press("Show code")
    assert "Q=[[1.0, 0.25], [0.25, 1.0]]" in race.text("code")
    assert not lab.errors + race.errors


def test_a_process_from_the_board_is_typed_in_learned_sent_and_saved(page, voila, tmp_path):
    workbench.save(oom.golden_mean(), mine := tmp_path / "mine.npz")
    lab = visit(page, f"{voila}app.ipynb?lab=process")
    page.locator(".wb input[type=file]").set_input_files(mine)
    expect(page.locator(".wb-matrices summary")).to_contain_text("2 states and 2 symbols")
    page.locator(".wb-matrices summary").click()
    lab.press("Write as an OOM")
    for name, text in (
        ("Symbols", "H T"),
        ("τ H, row s₁, column s₀", "-1/4"),
        ("τ T, row s₀, column s₀", "5/4"),
    ):
        page.get_by_label(name, exact=True).fill(text)
        page.keyboard.press("Enter")
        lab.settle()
    assert "“H” has the probability −0.167" in lab.text("notices")
    saved = workbench.load(lab.download("Model (.npz)", tmp_path))
    assert saved.operators.tolist() == [[[0, 0], [-0.25, 0]], [[1.25, 1], [0, 0]]]
    opened = visit(page, lab.link())
    assert "no process" in opened.text("notices")
    page.get_by_role("tab", name="Learn it").click()
    opened.settle()
    assert opened.text("alert") == "" and not opened.errors
