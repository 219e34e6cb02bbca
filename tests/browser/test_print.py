"""A panel, downloaded as a picture."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.lab_page import LabPage, visit
from workbench import lds
from workbench.labs import OnlineECLab

pytestmark = pytest.mark.slow

NAME = "<b>$x$</b> & %{y}"


def picture(page, panel, kind, folder):
    card = page.locator(f'[data-panel="{panel}"]')
    card.get_by_label("Download the figure").press("Enter")
    with page.expect_download() as offered:
        card.get_by_role("button", name=kind).click()
    offered.value.save_as(path := folder / offered.value.suggested_filename)
    return path


def texts(svg):
    """Each text in the file, with its style."""
    found = ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")
    return {"".join(each.itertext()): each.get("style") for each in found}


def test_a_dark_lab_saves_black_on_white_with_title_legend_axes_and_a_users_text(
    page, voila, tmp_path
):
    file = tmp_path / "mine.csv"
    pd.DataFrame(lds.LDS(0.9, 1, 1, 1).sample(300), columns=[NAME]).to_csv(file, index_label="row")
    lab = visit(page, f"{voila}app.ipynb?lab=series&theme=dark")
    lab.upload(file)
    page.evaluate("addEventListener('click', ({ target }) => (window.clicked = target.download))")
    found = texts(picture(page, "data", "SVG", tmp_path))
    for text in f"Smoothed fit to {NAME}", NAME, "row", "data", "smoothed fit":
        assert "fill: rgb(0, 0, 0)" in found[text]
    # Only an anchor that is in the document lets its click be heard there, as VS Code needs.
    assert page.evaluate("clicked") == "data.svg"
    png = np.asarray(Image.open(picture(page, "data", "PNG", tmp_path)).convert("RGBA"))
    assert png.shape[1] == 2160 and (png[0, 0] == 255).all() and (png[:150, :, :3] == 0).any()
    assert lab.errors == []


def test_a_recording_saves_the_frame_and_the_zoom_that_are_on_show(page, tmp_path):
    OnlineECLab().record(steps=95).save(path := tmp_path / "demo.html")
    lab = LabPage(page, path.as_uri())
    assert "80" not in texts(picture(page, "accuracy", "SVG", tmp_path))
    page.get_by_role("slider", name="Frame").press("End")
    lab.settle()
    assert {"80", "Predictive accuracy"} <= {*texts(picture(page, "accuracy", "SVG", tmp_path))}
    box = page.locator('[data-panel="accuracy"] .nsewdrag').bounding_box()
    page.mouse.move(box["x"] + 5, box["y"] + 5)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 3, box["y"] + 80, steps=4)
    page.mouse.up()
    assert "80" not in texts(picture(page, "accuracy", "SVG", tmp_path))
    assert lab.errors == []
