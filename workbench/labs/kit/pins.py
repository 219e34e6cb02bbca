"""A pinned run: its curves, kept faint beneath those of the next run."""

from collections.abc import Mapping
from copy import deepcopy

from workbench.labs.kit.blueprint import Blueprint, Content
from workbench.labs.kit.controls import Settings
from workbench.plots.theme import COMPARED, Trace, literal


class Pin:
    def __init__(self, settings: Settings, contents: Mapping[str, Content]) -> None:
        self._settings = settings
        self._traces = {
            key: deepcopy([trace for trace in content["data"] if trace.get("meta") == COMPARED])
            for key, content in contents.items()
            if isinstance(content, dict)
        }

    def label(self, blueprint: Blueprint, settings: Settings) -> str:
        """The pinned settings that differ from the present ones."""
        differences = [
            f"{control.symbol or control.name} = {' '.join(control.to_link(self._settings[key]))}"
            for key, control in blueprint.by_key.items()
            if not control.view and self._settings[key] != settings[key]
        ]
        return "pinned" + (": " + ", ".join(differences[:2]) if differences else "")

    def beneath(self, contents: Mapping[str, Content], label: str) -> dict[str, Content]:
        merged = dict(contents)
        for key, traces in self._traces.items():
            figure = merged.get(key)
            if traces and isinstance(figure, dict) and "scene" not in figure["layout"]:
                faint = [_faint(trace, label[:48], i == 0) for i, trace in enumerate(traces)]
                merged[key] = {**figure, "data": [*figure["data"], *faint]}
        return merged


def _faint(trace: Trace, label: str, in_legend: bool) -> Trace:
    return {
        **trace,
        "name": literal(label) if in_legend else f"{trace['name']} (pinned)",
        "line": {**trace.get("line", {}), "dash": "dot"},
        "opacity": 0.5,
        "showlegend": in_legend,
    }
