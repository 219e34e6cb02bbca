"""The System lab's poles, moved by the pointer and the keyboard, and its model in other labs."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import workbench
from tests.lab_page import LabPage, visit
from workbench import lds

pytestmark = pytest.mark.slow

FOLLOWING = "poles", "path", "states", "spectrum", "covariances"


def centre(locator):
    box = locator.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def saved_poles(lab, folder):
    lab.settle()
    model = workbench.load(lab.download("Model (.npz)", folder))
    lab.press("Close")
    return np.sort_complex(np.linalg.eigvals(model.A))


def test_the_figures_follow_a_pole_while_it_is_held(page, voila, tmp_path):
    lab = visit(page, f"{voila}app.ipynb?lab=system&poles=0.5i")
    upper, lower = map(centre, page.locator(".wb-handles button").all())
    origin, unit = (upper + lower) / 2, lower[1] - upper[1]
    page.mouse.move(*upper)
    page.mouse.down()
    for x, y in (0.6, 0.6), (-0.7, 0.4):
        before, told = lab.figures(), lab.text("status")
        page.mouse.move(*(origin + unit * np.array([x, -y])), steps=4)
        lab.settle()
        expect(page.locator("[data-sketch]")).to_have_count(0)
        after = lab.figures()
        assert [key for key in FOLLOWING if after[key] == before[key]] == []
        assert lab.text("status") != told
    page.mouse.up()
    assert saved_poles(lab, tmp_path) == pytest.approx([-0.7 - 0.4j, -0.7 + 0.4j], abs=0.02)
    assert re.search(r"poles=-0\.[67]", page.url) and not lab.errors


def test_the_figures_follow_a_noise_while_its_slider_is_held(page, voila):
    lab = visit(page, f"{voila}app.ipynb?lab=system&r=0.3")
    slider, told = page.get_by_label("Sensor noise slider"), lab.text("status")
    page.mouse.move(*centre(slider))
    page.mouse.down()
    page.mouse.move(*(centre(slider) + np.array([200, 0])), steps=5)
    expect(page.locator(".wb-status")).not_to_have_text(told)
    page.mouse.up()
    page.wait_for_url(re.compile("&r=100"))
    assert lab.value("r") == "100" and not lab.errors


def test_an_entry_of_the_matrices_moves_the_pole_and_a_drag_changes_the_entry(page, voila):
    lab = visit(page, f"{voila}app.ipynb?lab=system&poles=0.5")
    page.locator(".wb-matrices summary").click()
    entry = page.get_by_label("A, row 1, column 1")
    for typed, alert in ("3/2", "Move it inside the unit circle"), ("-1/4", ""):
        entry.fill(typed)
        entry.press("Enter")
        lab.settle()
        assert alert in lab.text("alert") and bool(alert) == bool(lab.text("alert"))
    page.get_by_role("button", name="Pole at -0.25").press("Shift+ArrowLeft")
    expect(entry).to_have_value("-0.35")
    assert lab.value("source") == "model" and not lab.errors


def test_the_arrow_keys_move_one_pole_of_an_uploaded_model(page, voila, tmp_path):
    A = [[0.5, 0.3], [0.1, 0.3]]  # Its poles are 0.6 and 0.2.
    mine = lds.LDS(A, np.eye(2), np.eye(2), np.eye(2), offset=[50, 9], columns=["<b>t", "rh"])
    workbench.save(mine, tmp_path / "mine.npz")
    lab = visit(page, f"{voila}app.ipynb?lab=system")
    page.locator(".wb input[type=file]").set_input_files(tmp_path / "mine.npz")
    page.get_by_role("button", name="Pole at 0.2").focus()
    for key in ["Shift+ArrowRight"] * 5 + ["ArrowRight", "ArrowUp", "ArrowRight"]:
        page.keyboard.press(key)
        lab.settle()
    assert saved_poles(lab, tmp_path) == pytest.approx([0.6, 0.72])
    lab.set("channel", "rh")
    page.get_by_role("tab", name="Inside ASOS").click()
    assert "Step 2 of 48" in (lab.settle() or lab.step())
    assert not lab.errors


@pytest.mark.parametrize("title", ["Tracking", "EM race", "Series", "Explore"])
def test_one_click_makes_the_system_the_source_of_another_lab(page, voila, title):
    visit(page, f"{voila}app.ipynb?lab=system&poles=0.7%2B0.6i,-0.4&r=0.25")
    with page.context.expect_page() as opened:
        page.locator(".wb-onward").get_by_role("link", name=title, exact=True).click()
    other = LabPage(opened.value)
    other.settle()
    expect(other.page.locator("h1")).to_have_text(title)
    assert other.text("alert") == "" and other.value("source") == "model"
    other.press("Step")
    other.rest()
    other.press("Show code")
    assert "A=[[0.7, -0.6, 0.0], [0.6, 0.7, 0.0], [0.0, 0.0, -0.4]]" in other.text("code")
    assert "R=[[0.25]]" in other.text("code")
    assert other.text("alert") == "" and not other.errors
