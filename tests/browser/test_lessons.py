"""The lessons as a reader sees them, with no network."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.lab_page import LabPage
from workbench._hosting import NOTEBOOKS
from workbench.labs.catalogue import LESSONS

pytestmark = pytest.mark.slow

FIRST, SECOND, THIRD, FOURTH = list(LESSONS)[:4]


def test_under_voila_a_lesson_has_figures_maths_chosen_code_and_folded_answers(page, voila):
    page.goto(voila + FIRST, timeout=300_000)
    LabPage(page).settle()
    expect(page.locator(".jp-RenderedPlotly .cartesianlayer")).to_have_count(3)
    expect(page.locator("mjx-container").first).to_be_visible()
    expect(page.locator("mjx-merror")).to_have_count(0)
    expect(page.locator(".lesson-code").first).to_contain_text("clock.sample(20_000)")
    assert "import pandas" not in page.locator("#rendered_cells").inner_text()
    assert page.locator(".jp-MarkdownCell").first.bounding_box()["width"] < 800
    assert page.locator(".wb").first.bounding_box()["width"] > 1200

    answer = page.get_by_text("This is the price of allowing negative entries")
    expect(answer).to_be_hidden()
    page.get_by_text("Answer", exact=True).nth(1).click()
    expect(answer).to_be_visible()

    expect(page.get_by_text("w = tau[a] @ w").first).to_be_visible()
    expect(page.get_by_text("open the lesson in JupyterLab")).to_have_count(3)
    hint = page.get_by_text("It is an eigenvector")
    expect(hint).to_be_hidden()
    page.get_by_text("Hint", exact=True).last.click()
    expect(hint).to_be_visible()

    page.set_viewport_size({"width": 390, "height": 800})
    overhangs = "formulas => formulas.map(each => each.scrollWidth - each.clientWidth)"
    assert max(page.locator('mjx-container[display="true"]').evaluate_all(overhangs)) <= 1

    page.get_by_role("link", name=LESSONS[SECOND]).click(timeout=300_000)
    expect(page.locator("h1").first).to_contain_text(LESSONS[SECOND], timeout=300_000)


def test_in_jupyterlab_a_lesson_draws_its_figures_and_links_to_the_next(page, jupyterlab):
    for name in THIRD, FOURTH:
        shutil.copy(NOTEBOOKS / name, jupyterlab.folder)
    page.set_viewport_size({"width": 1280, "height": 9000})
    page.goto(f"{jupyterlab.url}lab/workspaces/lesson/tree/{THIRD}?token={jupyterlab.token}")
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'",
        timeout=300_000,
    )
    page.evaluate("() => { jupyterapp.commands.execute('notebook:run-all-cells'); }")
    LabPage(page).settle()
    expect(page.locator(".jp-RenderedPlotly .cartesianlayer")).to_have_count(2, timeout=60_000)
    expect(page.get_by_text("It returns nothing yet")).to_have_count(3, timeout=60_000)

    page.get_by_role("link", name=LESSONS[FOURTH]).click()
    page.wait_for_function(f"jupyterapp.shell.currentWidget.title.label == '{FOURTH}'")
