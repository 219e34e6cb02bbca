"""How soon each lab first plots, and how fast it answers, in Chromium under Voila."""

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import nbformat

from benchmarks.harness import Row
from tests.chromium import launched, offline_page
from tests.lab_page import LabPage
from tests.servers import WORKBENCH, Server, running, wait_for
from workbench.labs.catalogue import LABS

_OPTIONS = ["--no-browser", "--port", "0"]
_SERVE_FOLDER = (
    "import pathlib; from workbench import cli; from workbench._hosting import server; "
    "server.NOTEBOOKS = pathlib.Path.cwd(); cli.main()"
)
# Playing must outlast the measurement. Everything else is at its default.
_LONG = {"orthogonal-search": "&alpha=0.1&beta=10&d1=3&d2=-3.5", "series": "&init=random&n_x=10"}

# Clicks a button. Gives the milliseconds until the lab has drawn its answer and is at rest.
_PRESS = """async (name) => {
  const root = document.querySelector(".wb");
  const play = root.querySelector(".wb-primary");
  const began = performance.now();
  [...root.querySelectorAll("button")].find((each) => each.textContent === name).click();
  do await new Promise(requestAnimationFrame);
  while (root.classList.contains("wb-waiting") || play.textContent !== "Play");
  return performance.now() - began;
}"""

# Plays for two seconds, or to the end. Gives the frames a second.
_PLAY = """async () => {
  const root = document.querySelector(".wb");
  const play = root.querySelector(".wb-primary");
  const [began, first] = [performance.now(), root.dataset.frames];
  play.click();
  do await new Promise((done) => setTimeout(done, 20));
  while (performance.now() - began < 2000 && !play.disabled);
  return (1000 * (root.dataset.frames - first)) / (performance.now() - began);
}"""


def _load(browser: Any, server: Server, query: str, ready: str) -> tuple[float, float]:
    """A new visitor's median seconds until ``ready`` shows, and the megabytes received."""

    def visit(page: Any) -> float:
        wait_for(lambda: not server.kernels())
        began = time.perf_counter()
        page.goto(server.url + query, wait_until="commit")
        page.wait_for_selector(ready, timeout=180_000)
        return time.perf_counter() - began

    # Counting bytes slows the page, so it is done on the visit that warms the caches.
    with offline_page(browser) as page:
        sizes: list[int] = []
        page.on("requestfinished", lambda r: sizes.append(r.sizes()["responseBodySize"]))
        page.on("websocket", lambda w: w.on("framereceived", lambda f: sizes.append(len(f))))
        visit(page)
        page.wait_for_timeout(1000)
        megabytes = sum(sizes) / 1e6
    times = []
    for _ in range(3):
        with offline_page(browser) as page:
            times.append(visit(page))
    return median(times), megabytes


def _empty_page(browser: Any) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        cell = nbformat.v4.new_code_cell("print('ready')")
        nbformat.write(nbformat.v4.new_notebook(cells=[cell]), Path(folder, "app.ipynb"))
        with running([sys.executable, "-c", _SERVE_FOLDER, *_OPTIONS], cwd=folder) as server:
            return _load(browser, server, "", ".jp-OutputArea-output >> text=ready")


def _response(browser: Any, url: str, key: str) -> Iterator[Row]:
    with offline_page(browser) as page:
        LabPage(page, url)
        steps = [page.evaluate(_PRESS, "Step") for _ in range(7)]
    detail = f"the slowest of seven took {max(steps):.0f} ms"
    yield Row(f"{key}: Step to redraw", median(steps), 200, "ms", at_most=True, detail=detail)
    with offline_page(browser) as page:
        lab = LabPage(page, url + _LONG.get(key, ""))
        rates, pauses = [], []
        for _ in range(3):
            lab.press("Reset")
            # The search lab holds its first moves for half a second each, to be seen.
            for _ in range(7 if key == "orthogonal-search" else 0):
                lab.press("Step")
            rates.append(page.evaluate(_PLAY))
            lab.press("Reset")
            lab.press("Play")
            page.wait_for_timeout(400)
            pauses.append(page.evaluate(_PRESS, "Pause"))
    yield Row(f"{key}: Pause to rest", median(pauses), 300, "ms", at_most=True)
    yield Row(f"{key}: playing", median(rates), 10, "frames/s")


def rows() -> Iterator[Row]:
    with launched() as browser, running([*WORKBENCH, *_OPTIONS]) as server:
        empty, base = _empty_page(browser)
        for key in LABS:
            url = f"{server.url}?lab={key}"
            seconds, size = _load(browser, server, f"?lab={key}", ".wb[data-frames]")
            detail = f"{seconds:.1f} s against {empty:.1f} s"
            yield Row(f"{key}: first plot", seconds / empty, 3, at_most=True, detail=detail)
            detail = f"beyond the empty page's {base:.1f} MB"
            yield Row(f"{key}: download", size - base, 3, "MB", at_most=True, detail=detail)
            yield from _response(browser, url, key)
