"""The control whose value is a model: a grid of its matrices, which ``static/grid.js`` draws."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.labs.kit.controls import Control
from workbench.labs.kit.drafts import KINDS, MOST, Draft, fields_in
from workbench.plots.theme import state_names

# The labs that take a model as their source, by its family: each one's title, and its query.
_SYMBOL_LABS = {
    "Process": "lab=process",
    "Online EC": "lab=online-ec",
    "Sequences": "lab=sequences",
    "Explore": "lab=explore&learner=oom",
}
_SERIES_LABS = {
    "System": "lab=system",
    "Tracking": "lab=tracking",
    "EM race": "lab=em-race",
    "Series": "lab=series",
    "Explore": "lab=explore&learner=em",
}


@dataclass(frozen=True)
class Matrices(Control):
    """A `Draft`'s text, or "" for none. From Python it also takes a model."""

    @property
    def accepts(self) -> str:
        return "model or str"

    def parse(self, value: Any) -> str:
        if isinstance(value, str):
            return value and _edited(fields_in(value)).text
        return Draft.of(value).text

    def to_link(self, value: Any) -> list[str]:
        return [value] * bool(value)

    def label(self, value: Any) -> str:
        return value and summary(Draft.parse(value))


MATRICES = Matrices(
    "matrices",
    "Matrices",
    f"A model of up to {MOST} states, which becomes the source. A link carries it.",
    "",
    "",
    sources=("model",),
)


def _edited(fields: dict[str, Any]) -> Draft:
    """The grid's buttons send the model, and under "edit" what to do to it."""
    draft = Draft.read(fields)
    match fields.get("edit"):
        case {"states": size}:
            draft = draft.resized("s", size)
        case {"channels": size}:
            draft = draft.resized("o", size)
        case {"symbols": labels}:
            draft = draft.relabelled(labels)
        case "rescale":
            draft = draft.rescaled()
        case "switch":
            draft = draft.switched()
    return Draft.parse(draft.text)


def summary(draft: Draft) -> str:
    sizes = {
        "state": draft.size("s"),
        "channel" if draft.kind == "lds" else "symbol": draft.size("o"),
    }
    counts = " and ".join(f"{size} {noun}{'s' * (size != 1)}" for noun, size in sizes.items())
    return f"an {KINDS[draft.kind].name} of {counts}"


def view(draft: Draft) -> dict[str, Any]:
    """What the page draws. A cell is its entry's index, and the conditions that it breaks."""
    faults, is_series, m = list(draft.faults()), draft.kind == "lds", draft.size("s")
    names = {
        "s": [str(i + 1) for i in range(m)] if is_series else state_names(m),
        "o": list(map(str, draft.labels)) or [f"y{j + 1}" for j in range(draft.size("o"))],
    }
    blocks = []
    for key, values in draft.arrays.items():
        array, own = KINDS[draft.kind].arrays[key], [each for each in faults if each.key == key]
        for lead in np.ndindex(values.shape[:-2]):
            heads = [names[axis] for axis in array.axes[-2:]]
            places = [(*lead, *rest) for rest in np.ndindex(values.shape[-2:])]
            blocks.append(
                {
                    "key": key,
                    "title": array.title,
                    "subscript": "".join(names["o"][i] for i in lead),
                    "rows": heads[0],
                    "columns": heads[1] if heads[1:] else [""],
                    "symmetric": array.is_covariance,
                    "cells": [
                        (at, " ".join(each.condition for each in own if each.entries[at]))
                        for at in places
                    ],
                }
            )
    return {
        "text": draft.text,
        "summary": summary(draft),
        "states": m,
        "outputs": names["o"],
        "most": MOST,
        "blocks": blocks,
        "conditions": [each.condition for each in faults],
        "labs": list((_SERIES_LABS if is_series else _SYMBOL_LABS).items()),
    }
