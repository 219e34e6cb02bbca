"""Recordings, opened from a disk with no server."""

import pytest
from playwright.sync_api import expect

from tests.lab_page import LabPage, in_jupyterlab, visit
from workbench.labs import OnlineECLab, SeriesLab

MARKUP = '</script><img src=x onerror="window.ran=1">'


def opened(page, path, query=""):
    lab = LabPage(page, path.as_uri() + query)
    assert lab.errors == []
    return lab


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    path = tmp_path_factory.mktemp("recordings") / "demo.html"
    OnlineECLab().record(steps=30).save(path)
    return path


def test_a_recording_steps_goes_back_seeks_and_plays_to_its_end(page, demo):
    lab = opened(page, demo)
    first = lab.text("status"), lab.figures()
    assert lab.step().startswith("Symbol 6:")
    assert lab.figures() != first[1]
    lab.press("Back")
    assert (lab.text("status"), lab.figures()) == first
    page.get_by_role("slider", name="Frame").fill("27")
    expect(page.locator(".wb-status")).to_contain_text("Symbol 32:")
    lab.press("Play")
    expect(page.locator(".wb-count")).to_have_text("31 of 31")
    lab.rest()
    expect(lab.button("Step")).to_be_disabled()
    assert lab.value("m") == "4"
    assert page.locator(".wb-side :is(input, select, button):enabled").count() == 0
    assert lab.errors == []


def test_a_recorded_figure_hovers_and_keeps_its_zoom(page, demo):
    lab = opened(page, demo)
    page.get_by_role("slider", name="Frame").fill("20")
    lab.settle()
    page.locator('[data-panel="counts"] .nsewdrag').hover(force=True)
    expect(page.locator('[data-panel="counts"] .hovertext')).to_be_visible()
    plot = page.locator('[data-panel="kappa"] .js-plotly-plot')
    whole = plot.evaluate("plot => plot._fullLayout.xaxis.range")
    box = plot.locator(".nsewdrag").bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + 90, box["y"] + 90, steps=4)
    page.mouse.up()
    lab.step()
    low, high = plot.evaluate("plot => plot._fullLayout.xaxis.range")
    assert whole[0] < low < high < whole[1]


@pytest.mark.parametrize(("scheme", "paper"), [("light", "255, 255, 255"), ("dark", "17, 17, 17")])
def test_chosen_panels_fit_a_slides_iframe_and_follow_its_theme(page, demo, scheme, paper):
    opened(page, demo).press("Use in a slide")
    for title in "Condition κ₁", "Predictive accuracy":
        page.get_by_role("checkbox", name=title).check()
    (slide := demo.with_name("slide.html")).write_text(page.locator(".wb-link").input_value())
    page.emulate_media(color_scheme=scheme)
    page.goto(slide.as_uri())
    inner = page.frame_locator("iframe")
    expect(inner.locator(".wb-card:visible .js-plotly-plot")).to_have_count(2)
    page.frames[1].wait_for_function("document.body.offsetHeight > 510")
    page.frames[1].wait_for_function("document.documentElement.scrollHeight <= 540")
    expect(inner.locator(".wb-settings")).to_contain_text("Dimension: 4")
    expect(inner.locator("body")).to_have_css("background-color", f"rgb({paper})")


def test_in_a_small_frame_a_recording_shrinks_until_its_figures_are_in_view(page, demo):
    frame = '<iframe src="demo.html?panels=kappa,accuracy" width="480" height="270"></iframe>'
    (slide := demo.with_name("small.html")).write_text(frame)
    page.goto(slide.as_uri())
    plots = page.frame_locator("iframe").locator(".wb-card:visible .js-plotly-plot")
    expect(plots).to_have_count(2)
    page.frames[1].wait_for_function("document.documentElement.scrollHeight <= 270")
    for plot in plots.all():
        expect(plot).to_be_in_viewport(ratio=1)
        assert plot.bounding_box()["height"] > 100


def test_a_panel_that_the_recording_lacks_is_named(page, demo):
    lab = opened(page, demo, "?panels=kapa")
    assert "no panel “kapa”. It has tape, counts" in lab.text("notices")


def test_each_move_of_a_script_has_a_button(page, tmp_path):
    OnlineECLab().record(script=[3, {"m": 2}, "+10"]).save(path := tmp_path / "moves.html")
    lab = opened(page, path)
    expect(page.locator(".wb-moves button")).to_have_text(["1. Step", "2. Dimension: 2", "3. +10"])
    lab.button("2. Dimension: 2").click()
    expect(page.locator('.wb-moves [aria-current="true"]')).to_have_text("2. Dimension: 2")
    assert (lab.value("m"), lab.text("count")) == ("2", "5 of 6")


def test_users_text_stays_text(page, tmp_path):
    lab = OnlineECLab(data=[MARKUP, "b", "b"] * 20, m=2, d=1)
    lab.record(steps=3).save(path := tmp_path / "words.html")
    shown = opened(page, path)
    shown.step()
    assert "</script>" in page.locator(".wb-main").inner_text()
    assert page.locator("img").count() == 0 and page.evaluate("window.ran") is None


def test_it_plays_by_itself_when_asked_but_not_for_a_reader_who_wants_less_motion(page, demo):
    opened(page, demo, "?play")
    expect(page.locator(".wb-count")).to_have_text("3 of 31")
    page.emulate_media(reduced_motion="reduce")
    lab = opened(page, demo, "?play")
    page.wait_for_timeout(1200)
    assert lab.text("count") == "1 of 31"


def test_a_tab_opens_and_the_run_keeps_its_place(page, tmp_path):
    SeriesLab(T=300, n_x=2, max_iter=5).record().save(path := tmp_path / "series.html")
    lab = opened(page, path)
    status = lab.step()
    page.get_by_role("tab", name="Forecast").click()
    expect(page.locator('[data-panel="forecast"] .js-plotly-plot')).to_be_visible()
    page.get_by_role("tab", name="Fit").click()
    expect(page.locator(".wb-status")).to_have_text(status)


@pytest.mark.slow
def test_download_gives_a_file_that_draws_what_the_lab_drew(page, voila, tmp_path):
    (data := tmp_path / "moves.txt").write_text("rock paper paper scissors " * 50)
    lab = visit(page, f"{voila}app.ipynb?lab=online-ec")
    lab.upload(data)
    seen = [(lab.step(), lab.figures()) for _ in range(3)]
    label = "Recording (.html, holds the data that the figures show)"
    recording = opened(page, lab.download(label, tmp_path))
    assert [(recording.step(), recording.figures()) for _ in range(3)] == seen


@pytest.mark.slow
def test_a_recording_plays_in_a_notebook_at_its_own_height(page, jupyterlab):
    cells = "from workbench.labs import SearchLab\nSearchLab()", "SearchLab().record(steps=2)"
    in_jupyterlab(page, jupyterlab, "recorded", *cells)
    inner = page.frame_locator('iframe[title^="A recording"]')
    inner.get_by_role("button", name="Step").click()
    expect(inner.locator(".wb-count")).to_have_text("2 of 3")
    assert inner.locator("body").evaluate("body => Math.abs(body.offsetHeight - innerHeight)") <= 2
