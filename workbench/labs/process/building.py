"""The process that the controls describe."""

from typing import Any

from workbench import oom
from workbench.labs.feeds.processes import NAMED
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.drafts import Draft
from workbench.labs.kit.inputs import Inputs
from workbench.labs.kit.markup import call

Model = oom.OOM | oom.HMM | oom.TransitionHMM


def build(settings: Settings, inputs: Inputs) -> tuple[Model, str]:
    """The model, and the line of code that gives it the name ``source``. The grid shows it."""
    source = settings["source"]
    if source == "model":
        model, line = inputs.own_model()
        if not isinstance(model, Model):
            raise ValueError("This lab needs an HMM or an OOM. Give an LDS to the System lab.")
        return model, line
    if source == "random":
        maker = "random_hmm"
        options: dict[str, Any] = {"m": settings["states"]}
        options |= {key: settings[key] for key in ("symbols", "seed")}
    else:
        _, maker, parameters = NAMED[source]
        options = {key: settings[key] for key in parameters}
    model = getattr(oom, maker)(**options)
    inputs.draft = Draft.of(model)
    return model, f"source = {call(f'oom.{maker}', **options)}"
