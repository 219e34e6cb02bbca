"""Each lab's kernel memory over ten minutes of play. A run that ends is reset and played again."""

import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack

from benchmarks.harness import Row
from tests.chromium import launched, offline_page
from tests.lab_page import LabPage
from tests.servers import WORKBENCH, running
from workbench.labs.catalogue import LABS

_MINUTES = 10


def rows(keys: Collection[str] = LABS) -> Iterator[Row]:
    with ExitStack() as stack:
        browser = stack.enter_context(launched())
        server = stack.enter_context(running([*WORKBENCH, "--no-browser", "--port", "0"]))
        labs, kernels = {}, {}
        for key in keys:
            page = stack.enter_context(offline_page(browser))
            labs[key] = LabPage(page, f"{server.url}?lab={key}")
            (kernels[key],) = set(server.kernels()) - set(kernels.values())
        sizes: dict[str, list[float]] = {key: [] for key in keys}
        end = time.monotonic() + 60 * _MINUTES
        while time.monotonic() < end:
            for key, lab in labs.items():
                if lab.button("Play").count():
                    lab.press("Reset")
                    lab.press("Play")
                sizes[key].append(kernels[key].memory_info().rss / 1e6)
            time.sleep(1)
    for key, megabytes in sizes.items():
        half = len(megabytes) // 2
        early, late = max(megabytes[:half]), max(megabytes[half:])
        yield Row(f"{key}: peak kernel memory", max(early, late), 500, "MB", at_most=True)
        detail = f"{early:.0f} MB, then {late:.0f} MB"
        work = f"{key}: peak of the last five minutes over the first five"
        yield Row(work, late / early, 1.1, at_most=True, detail=detail)
