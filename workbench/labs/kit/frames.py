"""Panels on their way to the page: only what changed is sent."""

import base64
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from workbench.labs.kit.blueprint import Content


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


class Frames:
    """Remembers what the page has, part by part: a figure's layout, then each of its traces."""

    def __init__(self) -> None:
        self._sent: dict[str, str | list[str] | None] = {}

    def changes(self, contents: Mapping[str, Content]) -> dict[str, Any]:
        """For each changed panel, its HTML or its parts, with None for an unchanged part."""
        changed: dict[str, Any] = {}
        for key, content in contents.items():
            old = self._sent.get(key, "")
            if isinstance(content, dict):
                parts = [to_json(part) for part in (content["layout"], *content["data"])]
                if parts != old:
                    known = dict(enumerate(old)) if isinstance(old, list) else {}
                    changed[key] = [None if known.get(i) == p else p for i, p in enumerate(parts)]
                self._sent[key] = parts
            elif content != old:
                changed[key] = self._sent[key] = content
        return changed
