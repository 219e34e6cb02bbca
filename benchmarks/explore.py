"""How soon each of the Explore lab's presets shows its first cells, and its coarse map."""

import time
from collections.abc import Iterator

from benchmarks.harness import Row
from workbench.labs import catalogue
from workbench.labs.kit.frames import Frames
from workbench.labs.kit.inputs import Inputs
from workbench.labs.kit.session import Session


def _waits(session: Session, preset: str) -> tuple[float, float]:
    """Seconds of CPU from choosing the preset, with a frame drawn after each cell."""
    began, waits = time.process_time(), []
    session.choose_preset(preset)
    for is_there in lambda: len(session.run.result), lambda: "coarse" not in session.status():
        while not is_there():
            list(session.run.step())
            Frames().changes(session.contents())
        Frames().changes(session.contents())
        waits.append(time.process_time() - began)
    return waits[0], waits[1]


def rows() -> Iterator[Row]:
    session = Session(catalogue.blueprint("explore"), {}, Inputs())
    for preset in session.blueprint.presets:
        cold, _ = _waits(session, preset.name)
        first, coarse = _waits(session, preset.name)
        detail = f"{cold:.1f} s the first time, when compiled code may have to load"
        yield Row(f"Explore, “{preset.name}”: first cells", first, 3, "s", True, detail)
        yield Row(f"Explore, “{preset.name}”: coarse map", coarse, 20, "s", True)
