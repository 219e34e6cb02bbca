"""Make the README's animation, docs/demo.gif: ``python -m docs.demo``.

It needs the extra ``test``, and Chromium.
"""

import io
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from tests.chromium import launched, offline_page
from tests.lab_page import LabPage, visit
from tests.servers import WORKBENCH, running

WINDOW = {"width": 1200, "height": 720}


def story(lab: LabPage) -> Iterator[int]:
    """Work the lab. At each picture, yield the milliseconds for which it stays."""

    def press(button: str, times: int, milliseconds: int) -> Iterator[int]:
        for _ in range(times):
            lab.press(button)
            lab.rest()
            yield milliseconds

    yield from press("Step", 3, 600)
    yield from press("+100", 18, 200)
    yield from press("Pin run", 1, 900)
    lab.set("forgetting", 0.99)
    yield 900
    yield from press("+100", 17, 200)
    yield from press("+100", 1, 3000)


def main() -> None:
    with (
        running([*WORKBENCH, "--no-browser", "--port", "0"]) as server,
        launched() as browser,
        offline_page(browser, viewport=WINDOW) as page,
    ):
        lab = visit(page, f"{server.url}?lab=online-ec&source=switching")
        shots = [(Image.open(io.BytesIO(page.screenshot())), stay) for stay in story(lab)]
    pictures, stays = zip(*shots, strict=True)
    # With one palette and no dithering, a frame needs to hold only what has changed.
    palette = pictures[-1].convert("RGB").quantize(96, Image.Quantize.FASTOCTREE)
    first, *rest = (
        each.convert("RGB").quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures
    )
    path = Path(__file__).with_suffix(".gif")
    first.save(path, save_all=True, append_images=rest, duration=stays, loop=0, optimize=True)


if __name__ == "__main__":
    main()
