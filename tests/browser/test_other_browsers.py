"""A lab and a recording step and play in Firefox and in WebKit, which is Safari's engine."""

import pytest

from tests.other_browsers import firefox, webkit
from tests.servers import wait_for
from workbench.labs import OnlineECLab

pytestmark = pytest.mark.slow

SETTLED = "!!document.querySelector('.wb[data-frames]:not(.wb-waiting, .wb-finishing)')"
STATUS = "document.querySelector('.wb-status').textContent"
CURVES = """[...document.querySelectorAll('[data-panel="kappa"] .js-line')]
  .map((line) => line.getAttribute('d'))"""


@pytest.fixture(scope="module", params=[firefox, webkit])
def tab(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("profile")) as opened:
        yield opened
        opened.open("about:blank")


def check_step_and_play(tab, url):
    tab.open(url)
    wait_for(lambda: tab.evaluate(SETTLED), 240)
    before = tab.evaluate(CURVES)
    tab.click("//button[.='Step']")
    wait_for(lambda: tab.evaluate(STATUS).startswith("Symbol 6:") and tab.evaluate(SETTLED))
    assert before and tab.evaluate(CURVES) not in ([], before)
    frames = "Number(document.querySelector('.wb').dataset.frames)"
    goal = tab.evaluate(frames) + 8
    tab.click("//button[.='Play']")
    wait_for(lambda: tab.evaluate(frames) >= goal)
    assert tab.evaluate("document.querySelector('.wb-alert').textContent") == ""


def test_a_lab_steps_and_plays(tab, voila):
    check_step_and_play(tab, f"{voila}app.ipynb?lab=online-ec")


def test_a_recording_steps_and_plays(tab, tmp_path):
    OnlineECLab().record(steps=30).save(path := tmp_path / "demo.html")
    check_step_and_play(tab, path.as_uri())
