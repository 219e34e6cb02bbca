"""A lab's panel as a plotly figure, and the way from any figure to PDF."""

import sys

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from tests.chromium import offline_script
from tests.labs.sessions import SMALL, opened, plotted, step
from workbench import lds, plots
from workbench.labs import OnlineECLab, SeriesLab
from workbench.labs.kit.exports import panel_figure

NAME = "<b>$x$</b> %{y}"


@pytest.mark.parametrize("key", SMALL)
def test_every_figure_of_a_lab_can_be_had_with_its_title_and_all_its_traces(key):
    session = step(opened(key))
    contents = session.contents(every_tab=True)
    panels = [p for p in session.panels(every_tab=True) if isinstance(contents[p.key], dict)]
    assert panels
    for panel in panels:
        figure = panel_figure(session, panel.key)
        assert figure.layout.title.text == panel.title
        assert len(figure.data) == len(contents[panel.key]["data"])


def test_a_figure_holds_the_run_so_far_and_later_steps_leave_it_alone():
    lab = OnlineECLab()
    lab.step(20)
    figure = lab.figure("Predictive accuracy")
    lab.step(20)
    (curve,) = figure.select_traces({"name": "learned"})
    x, y = plotted(step(opened("online-ec"), 20), "accuracy", "learned")
    np.testing.assert_array_equal([curve.x, curve.y], [x, y])


@pytest.mark.parametrize("name", ["tape", "nothing"])
def test_a_panel_that_is_no_figure_is_refused_with_the_choices(name):
    with pytest.raises(ValueError, match=f"no figure '{name}'.*'kappa' \\(Condition"):
        OnlineECLab().figure(name)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Chromium is started by a shell script")
def test_kaleido_writes_a_pdf_whose_text_is_text_with_no_network(tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", str(offline_script(tmp_path)))

    def text(figure):
        figure.write_image(tmp_path / "figure.pdf")
        (page,) = PdfReader(tmp_path / "figure.pdf").pages
        return page.extract_text()

    model = lds.LDS(0.9, 1, 1, 1)
    y = pd.DataFrame(model.sample(300), columns=[NAME])
    forecast = text(plots.forecast(model, y, 20).update_layout(font_color="black"))
    assert all(part in forecast for part in (NAME, "95% band", "forecast"))
    panel = text(SeriesLab(data=y, n_x=1).figure("data"))
    assert all(part in panel for part in (f"Smoothed fit to {NAME}", "smoothed fit", "row"))
