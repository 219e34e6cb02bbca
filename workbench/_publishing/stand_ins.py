"""What takes a widget's place in a notebook that has no kernel. This runs in the kernel."""

import json
from functools import cache
from html import escape

import ipywidgets
from IPython.display import display
from plotly.basedatatypes import BaseFigure

from workbench.labs.kit.blueprint import Move
from workbench.labs.kit.page import LabWidget
from workbench.labs.kit.recorder import record
from workbench.labs.kit.recording import Recording

FIGURE = "application/vnd.plotly.v1+json"
WIDGET = "application/vnd.jupyter.widget-view+json"


def show(model_id: str, script: list[Move] | None, limit: int) -> None:
    """Display the stand-in for a widget. One that was closed, as a progress bar is, has none."""
    widget = ipywidgets.widget_serialization["from_json"](f"IPY_MODEL_{model_id}", None)
    if isinstance(widget, LabWidget):
        recording = _recording(widget, json.dumps(script), limit)
        about = {"workbench": {"query": recording.query}}
        display({"text/html": recording.embed()}, metadata=about, raw=True)
    elif isinstance(widget, BaseFigure):
        display({FIGURE: json.loads(widget.to_json())}, raw=True)
    elif isinstance(widget, ipywidgets.Box):
        for child in widget.children:
            show(child.model_id, script, limit)
    elif isinstance(widget, ipywidgets.Output):
        for output in widget.outputs:
            display(output.get("data") or {"text/plain": output.get("text", "")}, raw=True)
    elif isinstance(widget, ipywidgets.HTML | ipywidgets.HTMLMath):
        display({"text/html": widget.value}, raw=True)
    elif isinstance(widget, ipywidgets.Label):
        display({"text/html": f"<p>{escape(widget.value)}</p>"}, raw=True)
    elif isinstance(widget, ipywidgets.Widget):
        name = getattr(widget, "description", "")
        control = f"The control “{name}”" if name else "This widget"
        note = f"<p><i>{escape(control)} works only in a running notebook.</i></p>"
        display({"text/html": note}, raw=True)


@cache
def _recording(lab: LabWidget, script: str, limit: int) -> Recording:
    """From where the notebook has left the lab, unless that is the end of its run."""
    session = lab.session.afresh() if lab.session.run.finished else lab.session
    return record(session, json.loads(script), limit=limit)
