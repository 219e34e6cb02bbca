"""A pinned run: its curves, kept faint beneath those of the next run."""

from collections.abc import Mapping
from copy import deepcopy
from html import unescape

from workbench.labs.kit.blueprint import Blueprint, Content
from workbench.labs.kit.controls import Settings
from workbench.plots.theme import COMPARED, Figure, Trace, greyed, literal


class Pin:
    """The curves of one channel are never drawn over another's, nor rows over dates."""

    def __init__(self, settings: Settings, contents: Mapping[str, Content]) -> None:
        self._settings = settings
        self._pinned = {
            key: (_subject(figure), deepcopy(traces))
            for key, figure in contents.items()
            if isinstance(figure, dict)
            and (traces := [trace for trace in figure["data"] if trace.get("meta") == COMPARED])
        }

    def label(self, blueprint: Blueprint, settings: Settings) -> str:
        """The pinned settings that differ from the present ones."""
        differences = [
            "other matrices"
            if key == "matrices"
            else f"{control.symbol or control.name} = "
            + (" ".join(control.to_link(self._settings[key])) or "not set")
            for key, control in blueprint.by_key.items()
            if not control.view and self._settings[key] != settings[key]
        ]
        return "pinned" + (": " + ", ".join(differences[:2]) if differences else "")

    def beneath(self, contents: Mapping[str, Content], label: str) -> dict[str, Content]:
        merged = dict(contents)
        for key, (subject, traces) in self._pinned.items():
            figure = merged.get(key)
            if not isinstance(figure, dict) or "scene" in figure["layout"]:
                continue
            if subject == _subject(figure):
                faint = [_faint(trace, label[:48], i == 0) for i, trace in enumerate(traces)]
            else:
                whose = unescape(subject[0])[:32] or "other data"
                entry = _faint(traces[0], f"pinned: {whose}, not shown here", True)
                faint = [entry | {"x": [], "y": []}]
            merged[key] = {**figure, "data": [*figure["data"], *faint]}
        return merged


def _subject(figure: Figure) -> tuple[str, bool]:
    """The channel that a figure shows, and whether it runs along dates."""
    layout = figure["layout"]
    return layout.get("meta", ""), layout.get("xaxis", {}).get("type") == "date"


def _faint(trace: Trace, label: str, in_legend: bool) -> Trace:
    tone = greyed(trace["line"]["color"])
    return {
        **trace,
        "name": literal(label) if in_legend else f"{trace['name']} (pinned)",
        "line": {**trace["line"], "color": tone, "dash": "dot"},
        "marker": {**trace["marker"], "color": tone},
        "showlegend": in_legend,
    }
