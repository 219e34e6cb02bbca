"""What every lab's page offers agrees with what it shows."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.lab_page import LabPage, in_jupyterlab
from tests.servers import wait_for

pytestmark = pytest.mark.slow

_FOLLOWED = """
import ipywidgets
from workbench import oom, plots
from workbench.labs import OnlineECLab

lab, line, button = OnlineECLab(), ipywidgets.Label(), ipywidgets.Button(description="Change")
lab.observe(lambda lab: setattr(line, "value", f"m={lab.settings['m']} seen={lab.result.seen}"))
changes = iter([{"m": 12, "d": 1}, {"m": 3}])
button.on_click(lambda _: lab.change(**next(changes)))
figure = plots.singular_values(next(oom.iterate("abcabbcacb" * 30, method="ec", m=2, d=2)))
display(line, button, figure, lab)
"""


def brightness(page):
    colour = page.evaluate("getComputedStyle(document.querySelector('.wb')).backgroundColor")
    return int(colour.removeprefix("rgb(").split(",")[0])


def tools(page):
    """The buttons of plotly's tool bars."""
    page.wait_for_selector(".modebar-btn", state="attached")
    return page.locator(".modebar-btn").evaluate_all(
        "(all) => all.map((b) => b.dataset.title).join()"
    )


def test_the_search_lab_from_a_tap_to_its_downloads(page, voila, tmp_path):
    page.emulate_media(color_scheme="dark")
    lab = LabPage(page, f"{voila}app.ipynb?lab=orthogonal-search")
    assert brightness(page) < 50 and "theme" not in lab.link()
    lab.press("Show code")
    plot = page.locator('[data-panel="map"] .js-plotly-plot')
    area = plot.locator(".nsewdrag").bounding_box()
    x, y = area["x"] + area["width"] / 4, area["y"] + 0.8 * area["height"]

    def view():
        return plot.evaluate("(plot) => plot._fullLayout.xaxis.range")

    whole = view()
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 120, y - 90, steps=4)
    page.mouse.up()
    page.wait_for_timeout(400)
    assert view() != whole
    page.mouse.dblclick(x, y)
    page.wait_for_timeout(600)
    lab.settle()
    assert view() == whole and (lab.value("d1"), lab.value("d2")) == ("1", "2")

    touch = page.context.new_cdp_session(page)
    for kind, points in ("touchStart", [{"x": x, "y": y}]), ("touchEnd", []):
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    lab.settle()
    assert [float(lab.value("d1")), float(lab.value("d2"))] == pytest.approx([-4.5, -3], abs=0.1)

    lab.set("d1", 30)
    assert view()[1] > 30 and "start=[30.0, " in lab.text("code")
    lab.set("d1", 300)
    assert "Start, across" in lab.text("alert") and lab.value("d1") == "30"

    page.get_by_label("Preset").select_option("No ridge")
    lab.settle()
    lab.button("Play").focus()
    page.keyboard.press("Enter")
    expect(lab.button("Play")).to_be_disabled()
    lab.rest()
    expect(lab.button("Play")).to_be_focused()
    assert lab.text("alert") == "" and "-0.0000" not in lab.text("main")

    steps = pd.read_csv(lab.download("Steps (.csv)", tmp_path))
    assert list(steps.columns) == ["method", "iteration", "d1", "d2", "J"]
    assert set(steps["method"]) == {"Orthogonal search", "Gradient descent"}
    status = lab.text("status")
    page.goto(lab.download("Figures (.html)", tmp_path).as_uri())
    assert "Zoom" in tools(page) and "Share" not in tools(page)
    assert status in page.inner_text("body") and lab.errors == []


def test_quick_presses_all_count_and_links_keep_the_theme_but_no_upload(page, voila):
    page.emulate_media(color_scheme="dark")
    lab = LabPage(page, f"{voila}app.ipynb?lab=online-ec&theme=light")
    assert brightness(page) > 200
    lab.button("+100").evaluate("(button) => { for (let i = 0; i < 7; i++) button.click(); }")
    lab.rest()
    assert lab.text("status").startswith("Symbol 705")
    lab.set("m", 3)
    others = page.locator(".wb-head a").evaluate_all("(all) => all.map((link) => link.href)")
    assert all(url.endswith("theme=light") for url in [page.url, lab.link(), *others])
    lab.button("Paste…").click()
    page.get_by_label("Pasted data").fill("abcabbcacb" * 30)
    lab.button("Use this text").click()
    expect(page.locator(".wb-drawer")).to_contain_text("cannot carry pasted.txt")


def test_a_users_widget_follows_and_changes_a_lab(page, jupyterlab):
    lab = in_jupyterlab(page, jupyterlab, "followed", _FOLLOWED)
    assert "Zoom" in tools(page) and "Share" not in tools(page)
    change = page.get_by_role("button", name="Change", exact=True)
    change.click()  # It is refused, so Step still works.
    lab.step()
    expect(page.get_by_text("m=4 seen=6")).to_be_visible()
    lab.set("m", 12)
    assert "at most 9" in lab.text("alert")
    change.click()
    expect(page.locator(".wb-alert")).to_be_empty()
    assert lab.value("m") == "3"


def test_ctrl_s_saves_the_notebook_from_inside_a_lab_and_single_keys_leave_it_alone(
    page, jupyterlab
):
    lab = in_jupyterlab(page, jupyterlab, "saved", "import workbench\nworkbench.labs.SearchLab()")
    file = jupyterlab.folder / "saved.ipynb"
    lab.step()
    for key in "a", "d", "d", "x", "Control+Enter":
        page.keyboard.press(key)
    expect(lab.button("Step")).to_be_focused()
    assert "widget-view" not in file.read_text()
    page.keyboard.press("Control+s")
    wait_for(lambda: "widget-view" in file.read_text())
    assert file.read_text().count('"cell_type"') == 1 and '"execution_count": 1' in file.read_text()
