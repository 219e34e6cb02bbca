"""A session as the page is told of it. Of the panels, only what changed is sent."""

import base64
import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from workbench.labs.kit import grid, links
from workbench.labs.kit.blueprint import Blueprint, Content, Panel
from workbench.labs.kit.session import Session

# A panel as text: a figure's layout and then each of its traces, as JSON; or HTML; or None.
Drawn = list[str] | str | None


def to_json(value: Any) -> str:
    """JSON, with arrays in plotly's binary form, which also carries NaN, and dates as text."""
    return json.dumps(value, default=_plain, separators=(",", ":"), allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, pd.DatetimeIndex):
        return value.tz_localize(None).astype(str).tolist()
    array = np.ascontiguousarray(value, dtype="<f8")
    if not array.size:
        return []
    return {
        "dtype": "f8",
        "bdata": base64.b64encode(array.tobytes()).decode(),
        "shape": ",".join(map(str, array.shape)),
    }


def describe(blueprint: Blueprint) -> dict[str, Any]:
    """What the page is laid out from."""
    return {
        "title": blueprint.title,
        "sentence": blueprint.sentence,
        "controls": [control.describe() for control in blueprint.controls],
        "panels": [_described(panel) for panel in blueprint.panels],
        "presets": {preset.name: preset.watch for preset in blueprint.presets},
        "folded": blueprint.folded,
    }


def _described(panel: Panel) -> dict[str, Any]:
    return asdict(panel) | {"caption": panel.caption}


def settings_shown(session: Session) -> dict[str, Any]:
    """What the controls show. Ask after drawing, since what a run offers may follow from that."""
    inputs = session.inputs
    return {
        "settings": session.settings,
        "query": links.to_query(session.blueprint, session.settings, bool(inputs.model_file)),
        "preset": session.preset,
        "grid": inputs.draft and grid.view(inputs.draft),
        "file": inputs.data_file,
        "modelFile": inputs.model_file,
        "options": {
            key: list((each if isinstance(each, dict) else {n: n for n in each}).items())
            for key, each in inputs.options.items()
        },
    }


def run_shown(session: Session) -> dict[str, Any]:
    """What is said of the run, around its panels."""
    return {
        "status": session.status(),
        "notices": session.warnings(),
        "captions": {each.key: _described(each) for each in session.panels()},
        "unused": sorted(session.run.unused),
    }


def as_text(contents: Mapping[str, Content]) -> dict[str, Drawn]:
    return {
        key: [to_json(part) for part in (each["layout"], *each["data"])]
        if isinstance(each, dict)
        else each
        for key, each in contents.items()
    }


class Frames:
    """Remembers what the page has, part by part."""

    def __init__(self) -> None:
        self.sent: dict[str, Drawn] = {}

    def changes(self, contents: Mapping[str, Content]) -> dict[str, Any]:
        """For each changed panel, its HTML or its parts, with None for an unchanged part."""
        changed: dict[str, Any] = {}
        for key, new in as_text(contents).items():
            old, self.sent[key] = self.sent.get(key, ""), new
            if new != old and isinstance(new, list):
                known = dict(enumerate(old)) if isinstance(old, list) else {}
                changed[key] = [None if known.get(i) == p else p for i, p in enumerate(new)]
            elif new != old:
                changed[key] = new
        return changed
