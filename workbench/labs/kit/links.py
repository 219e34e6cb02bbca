"""Settings to and from a link's query. Only known keys are used, so a token never travels."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlencode

from workbench.labs.kit.blueprint import Blueprint
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.inputs import Inputs


@dataclass(frozen=True)
class Link:
    settings: dict[str, Any]
    hidden: tuple[str, ...]
    notices: list[str]


def to_query(blueprint: Blueprint, settings: Settings, with_model: bool = False) -> str:
    """Every setting in use is written, so a link outlives a change of defaults."""
    pairs = [("lab", blueprint.key)]
    for control in blueprint.controls:
        if control.applies(settings):
            pairs += [(control.key, text) for text in control.to_link(settings[control.key])]
    return urlencode([*pairs, ("needs", "model")] if with_model else pairs, safe=",")


def from_query(blueprint: Blueprint, query: str) -> Link:
    """The settings in a link. A bad value is left at its default, with a notice."""
    fields = parse_qs(query, keep_blank_values=True)
    settings, notices = {}, []
    for key, control in blueprint.by_key.items():
        if key in fields:
            try:
                settings[key] = control.from_link(fields[key])
            except ValueError as error:
                told = re.sub(r"^[A-Z](?=[a-z ])", lambda first: first[0].lower(), str(error))
                notices.append(f"In the link, {told} The default is used.")
            else:
                if doubt := control.doubt(fields[key][-1]):
                    notices.append(f"In the link, {doubt} It was read as two.")
    if "model" in fields.get("needs", ()):
        notices.append("This link was made with a saved model, which it cannot carry. Upload it.")
    if lost := "; ".join(fields.get("without", ())):
        notices.append(
            f"This lab cannot take all of Explore's set-up. Left behind: “{lost[:200]}”."
        )
    hide = ",".join(fields.get("hide", [])).split(",")
    hidden = tuple(key for key in blueprint.by_key if key in hide or "all" in hide)
    return Link(settings, hidden, notices)


def left_out(settings: Settings, inputs: Inputs) -> list[str]:
    """What the run uses and a link cannot carry."""
    source = settings.get("source")
    things = [inputs.data_file or "your data"] * (source == "own")
    is_given = source == "model" and not settings.get("matrices")
    things += [inputs.model_file or "your model"] * bool(inputs.model_file or is_given)
    return things + [f"your method “{name}”" for name in inputs.extra]


def whereabouts() -> dict[str, Any]:
    """What the page needs to know to find the app from where it is shown."""
    host, request = os.environ.get("BINDER_LAUNCH_HOST"), os.environ.get("BINDER_REQUEST")
    own, hub = os.environ.get("JUPYTERHUB_SERVICE_PREFIX"), os.environ.get("JUPYTERHUB_BASE_URL")
    return {
        "hub": [own, f"{hub}hub/user-redirect/"] if own and hub else None,
        "binder": f"{host.rstrip('/')}/{request.lstrip('/')}" if host and request else None,
        "besideApp": Path("app.ipynb").exists(),
    }
