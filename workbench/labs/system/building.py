"""The system that the settings describe, and the settings that follow a drag of its poles."""

from dataclasses import replace

import numpy as np

from workbench import lds
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.drafts import Draft
from workbench.labs.system import poles


def draft(settings: Settings) -> Draft:
    if settings["source"] == "poles":
        placed = poles_of(settings)
        A, C = poles.dynamics(placed), poles.sensor(placed)
        return Draft.of(lds.LDS(A, C, settings["q"] * np.eye(len(A)), settings["r"]))
    typed = Draft.parse(settings["matrices"]) if settings["matrices"] else None
    if typed is None or typed.kind != "lds":
        raise ValueError("This lab needs the matrices of an LDS. Choose a preset, or upload one.")
    return typed


def poles_of(settings: Settings) -> list[complex]:
    if settings["source"] == "poles":
        return poles.read(settings["poles"])
    return poles.of(draft(settings).arrays["A"])


def drag(settings: Settings, handle: int, x: float, y: float) -> Settings:
    placed = poles_of(settings)
    number, _ = poles.with_conjugates(placed)[handle]
    placed[number] = poles.dragged(placed[number], x, y)
    if settings["source"] == "poles":
        return {"poles": poles.written(placed)}
    before = draft(settings)
    A = poles.moved(before.arrays["A"], number, placed[number]).round(12)
    return {"matrices": replace(before, arrays=before.arrays | {"A": A}).text}
