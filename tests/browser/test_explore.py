"""The Explore lab, from a preset to another lab, and from an upload to a download."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.lab_page import LabPage, visit
from workbench import lds

pytestmark = pytest.mark.slow

_CENTRE = """([x, y]) => {
  const plot = document.querySelector('[data-panel="map"] .js-plotly-plot');
  const [box, { xaxis, yaxis }] = [plot.getBoundingClientRect(), plot._fullLayout];
  return [box.left + xaxis._offset + xaxis.d2p(x), box.top + yaxis._offset + yaxis.d2p(y)];
}"""


def test_a_map_fills_in_explains_its_gaps_and_opens_a_cell(page, voila, tmp_path):
    query = "lab=explore&source=clock&m_values=1,3&d_values=1,2&seeds=2&length=2000"
    lab = visit(page, f"{voila}app.ipynb?{query}")
    opening = lab.figures()
    lab.press("Play")
    lab.rest()
    assert "All 8 runs are done. Best: m = 3, d = 2" in lab.text("status")
    assert all(lab.figures()[panel] != opening[panel] for panel in ("map", "curves", "leaders"))
    labels = page.locator('[data-panel="map"] .textpoint').all_text_contents()
    assert len(labels) == 4 and all(map(str.strip, labels))
    expect(page.locator('[data-panel="map"] .cbaxis text')).to_have_count(4)

    page.mouse.move(*page.evaluate(_CENTRE, [1, 0]))
    expect(page.locator(".hovertext")).to_contain_text("Cannot run. The counts have rank 2")
    with page.context.expect_page() as opened:
        page.mouse.click(*page.evaluate(_CENTRE, [1, 1]))
    other = LabPage(opened.value)
    other.settle()
    expect(other.page.locator(".wb h1")).to_have_text("Sequences")
    for key, value in ("m", "3"), ("d", "2"), ("length", "2000"):
        expect(other.page.locator(f'[data-key="{key}"] input.wb-number')).to_have_value(value)
    other.page.close()

    np.savetxt(path := tmp_path / "plant.txt", lds.oscillators(2, 1).sample(400))
    lab.upload(path)
    lab.set("y", "none")
    lab.set("n_x_values", "1, 2")
    lab.press("Play")
    lab.rest()
    assert "Best: N_x = 2" in lab.text("status") and lab.text("alert") == ""
    runs = pd.read_csv(lab.download("Runs (.csv)", tmp_path))
    assert runs["n_x"].tolist() == [1, 1, 2, 2] and runs["likelihood"].notna().all()
    expect(lab.button("Model (.npz)")).to_have_count(0)
    assert lab.errors == []


def test_cells_that_are_empty_at_the_start_get_their_numbers(page, voila):
    lab = visit(page, f"{voila}app.ipynb?lab=explore&m_values=1,2,3&d_values=2,3,4&seeds=1")
    lab.press("Play")
    lab.rest()
    labels = page.locator('[data-panel="map"] .textpoint').all_text_contents()
    assert len(list(map(float, labels))) == 9


def test_a_file_with_a_gap_runs_and_a_click_says_what_it_left_behind(page, voila, tmp_path):
    frame = pd.DataFrame(lds.oscillators(2, 2).sample(200), columns=["a", "b"])
    frame.to_csv(first := tmp_path / "first.csv", index=False)
    frame.assign(a=frame["a"].drop(9)).to_csv(second := tmp_path / "second.csv", index=False)
    query = "lab=explore&n_x_values=1,2&T_values=100,150&seeds=1&iterations=2"
    lab = visit(page, f"{voila}app.ipynb?{query}")
    lab.upload(first)
    box = page.locator('[data-key="columns"]').get_by_label("a", exact=True)
    box.uncheck()
    lab.settle()
    lab.upload(second)
    expect(box).to_be_checked()
    if lab.button("Play").is_enabled():
        lab.press("Play")
    lab.rest()
    assert "All 4 runs are done. Best" in lab.text("status")
    with page.context.expect_page() as opened:
        page.mouse.click(*page.evaluate(_CENTRE, [1, 1]))
    expect(opened.value.locator(".wb-notice")).to_contain_text("Iterations = 2")
