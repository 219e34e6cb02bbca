"""How soon each lab first plots, and how fast it answers, in Chromium under Voila.

Waits swing with the machine, so each limit is several times the usual figure.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import nbformat

from benchmarks.harness import Row
from tests.chromium import launched, offline_page
from tests.lab_page import LabPage
from tests.servers import AS_FOR_USERS, WORKBENCH, Server, running, wait_for
from workbench._hosting.access import SPARE_KERNELS
from workbench.labs.catalogue import LABS

_OPTIONS = ["--no-browser", "--port", "0"]
_SERVE_FOLDER = (
    "import pathlib; from workbench import cli; from workbench._hosting import server; "
    "server.NOTEBOOKS = pathlib.Path.cwd(); cli.main()"
)
_STEPS = 15
# These labs hold their first moves, so that each can be seen.
_SLOW_MOVES = {"orthogonal-search": 7, "process": 40}
# Playing must outlast the measurement. Everything else is at its default.
_LONG: dict[str, dict[str, Any]] = {
    "orthogonal-search": {"alpha": 0.1, "beta": 10, "d1": 3, "d2": -3.5},
    "series": {"n_x": 10, "init": "random"},
}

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

# Plays for two seconds, or to the end. Gives the frames a second, and those that change a panel.
_PLAY = """async () => {
  const root = document.querySelector(".wb");
  const play = root.querySelector(".wb-primary");
  const [began, first] = [performance.now(), { ...root.dataset }];
  play.click();
  do await new Promise((done) => setTimeout(done, 20));
  while (performance.now() - began < 2000 && play.ariaDisabled !== "true");
  const seconds = (performance.now() - began) / 1000;
  return ["frames", "pictures"].map((count) => (root.dataset[count] - first[count]) / seconds);
}"""


@contextmanager
def _visit(
    browser: Any, url: str, ready: str, at_rest: Callable[[], object], weigh: bool = False
) -> Iterator[tuple[Any, float]]:
    """A new visitor's tab, and the seconds until ``ready`` shows, or the megabytes received."""
    with offline_page(browser) as page:
        sizes: list[int] = []
        if weigh:  # It slows the page, so it has a visit of its own.
            page.on("requestfinished", lambda r: sizes.append(r.sizes()["responseBodySize"]))
            page.on("websocket", lambda w: w.on("framereceived", lambda f: sizes.append(len(f))))
        at_rest()
        began = time.perf_counter()
        page.goto(url, wait_until="commit")
        page.wait_for_function(ready, polling=10, timeout=180_000)
        seconds = time.perf_counter() - began
        yield page, sum(sizes) / 1e6 if weigh else seconds


def _plain_page(browser: Any) -> tuple[float, float]:
    """The median seconds and the megabytes of a page that prints one word, with no spare kernel."""
    ready = "document.querySelector('.jp-OutputArea-output')?.checkVisibility()"
    with tempfile.TemporaryDirectory() as folder:
        cell = nbformat.v4.new_code_cell("print('ready')")
        nbformat.write(nbformat.v4.new_notebook(cells=[cell]), Path(folder, "app.ipynb"))
        with running([sys.executable, "-c", _SERVE_FOLDER, *_OPTIONS], cwd=folder) as server:

            def at_rest() -> None:
                wait_for(lambda: not server.kernels())

            found = []
            for weigh in True, False, False, False:
                with _visit(browser, server.url, ready, at_rest, weigh) as (page, figure):
                    found.append(figure)
                    page.wait_for_timeout(3000)  # Only then does leaving end the page's kernel.
    return median(found[1:]), found[0]


def _steps(lab: LabPage, key: str) -> Iterator[Row]:
    steps = []
    for _ in range(_STEPS):
        if lab.button("Step").is_disabled():
            lab.press("Reset")
        lab.settle()
        steps.append(lab.page.evaluate(_PRESS, "Step"))
    yield Row(f"{key}: Step until drawn, median", median(steps), 250, "ms", at_most=True)
    yield Row(f"{key}: Step until drawn, slowest", max(steps), 1000, "ms", at_most=True)


def _playing(lab: LabPage, key: str) -> Iterator[Row]:
    for name, value in _LONG.get(key, {}).items():
        lab.page.locator(f'[data-key="{name}"]').evaluate(
            "(c) => (c.closest('details').open = true)"
        )
        lab.set(name, value)
    rates, pauses = [], []
    for _ in range(3):
        lab.press("Reset")
        for _ in range(_SLOW_MOVES.get(key, 0)):
            lab.press("Step")
        rates.append(lab.page.evaluate(_PLAY))
        lab.press("Reset")
        lab.press("Play")
        lab.page.wait_for_timeout(400)
        pauses.append(lab.page.evaluate(_PRESS, "Pause"))
    yield Row(f"{key}: Pause to rest", median(pauses), 1000, "ms", at_most=True)
    frames, pictures = map(median, zip(*rates, strict=True))
    detail = f"{pictures:.0f} of them change a figure"
    yield Row(f"{key}: playing", frames, 10, "frames/s", detail=detail)


def _lab(browser: Any, server: Server, key: str, plain: tuple[float, float]) -> Iterator[Row]:
    url, ready = f"{server.url}?lab={key}", "document.querySelector('.wb[data-frames]')"
    with _visit(browser, url, ready, lambda: None, weigh=True) as (_, size):
        detail = f"the plain page takes {plain[1]:.1f} MB"
        yield Row(f"{key}: download", size, 3, "MB", at_most=True, detail=detail)
    times = []
    for measure in None, _steps, _playing:
        with _visit(browser, url, ready, server.wait_for_spares) as (page, seconds):
            times.append(seconds)
            if measure:
                server.wait_for_spares(SPARE_KERNELS + 1)
                yield from measure(LabPage(page), key)
    detail = f"{median(times):.2f} s against {plain[0]:.2f} s"
    yield Row(f"{key}: first plot", median(times) / plain[0], 2, at_most=True, detail=detail)


def rows(labs: Iterable[str] = LABS) -> Iterator[Row]:
    subprocess.run([sys.executable, "-m", "workbench._hosting.first_start"], check=True)
    with launched() as browser:
        plain = _plain_page(browser)
        with running([*WORKBENCH, *_OPTIONS], env=AS_FOR_USERS) as server:
            for key in labs:
                yield from _lab(browser, server, key, plain)
