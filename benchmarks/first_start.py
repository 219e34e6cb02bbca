"""From typing ``workbench``, with nothing compiled, to a Step that has been drawn in each lab."""

import tempfile
import time
from collections.abc import Iterator
from typing import Any

from benchmarks.harness import Row
from tests.chromium import launched, offline_page
from tests.lab_page import visit
from tests.servers import AS_FOR_USERS, WORKBENCH, running
from workbench.labs.catalogue import LABS

_COMMAND = [*WORKBENCH, "--no-browser", "--port", "0"]


def _first_start(browser: Any, key: str) -> Row:
    with tempfile.TemporaryDirectory() as cache, offline_page(browser) as page:
        began = time.perf_counter()
        with running(_COMMAND, env=AS_FOR_USERS | {"NUMBA_CACHE_DIR": cache}) as server:
            served = time.perf_counter() - began
            lab = visit(page, f"{server.url}?lab={key}")
            opened = time.perf_counter() - began
            lab.step()
            stepped = time.perf_counter() - began
            lab.step()
            again = time.perf_counter() - began - stepped
    detail = f"URL at {served:.1f} s, first plot at {opened:.1f} s; a second Step {again:.1f} s"
    return Row(f"{key}: first start to a Step", stepped, 120, "s", at_most=True, detail=detail)


def rows() -> Iterator[Row]:
    with launched() as browser:
        for key in LABS:
            yield _first_start(browser, key)
