"""Settings to and from a link's query. Only known keys are used, so a token never travels."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlencode

from workbench.labs.kit.blueprint import Blueprint
from workbench.labs.kit.controls import Settings


@dataclass(frozen=True)
class Link:
    settings: dict[str, Any]
    hidden: tuple[str, ...]
    notices: list[str]


def to_query(blueprint: Blueprint, settings: Settings) -> str:
    """Every setting in use is written, so a link outlives a change of defaults."""
    pairs = [("lab", blueprint.key)]
    for control in blueprint.controls:
        if not control.sources or settings["source"] in control.sources:
            pairs += [(control.key, text) for text in control.to_link(settings[control.key])]
    return urlencode(pairs, safe=",")


def from_query(blueprint: Blueprint, query: str) -> Link:
    """The settings in a link. A bad value is left at its default, with a notice."""
    fields = parse_qs(query, keep_blank_values=True)
    settings, notices = {}, []
    for key, control in blueprint.by_key.items():
        if key in fields:
            try:
                settings[key] = control.from_link(fields[key])
            except ValueError as error:
                notices.append(f"In the link, {error} The default is used.")
    hide = ",".join(fields.get("hide", [])).split(",")
    hidden = tuple(key for key in blueprint.by_key if key in hide or "all" in hide)
    return Link(settings, hidden, notices)


def whereabouts() -> dict[str, Any]:
    """What the page needs to know to find the app from where it is shown."""
    host, request = os.environ.get("BINDER_LAUNCH_HOST"), os.environ.get("BINDER_REQUEST")
    return {
        "binder": f"{host.rstrip('/')}/{request.lstrip('/')}" if host and request else None,
        "besideApp": Path("app.ipynb").exists(),
    }
