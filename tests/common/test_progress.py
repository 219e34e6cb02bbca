import io
import sys
import time

import nbformat
import pytest
from nbclient import NotebookClient

from workbench._common import progress

WIDGET = "application/vnd.jupyter.widget-view+json"


@pytest.mark.parametrize(
    ("asked", "terminal", "shown"),
    [("auto", False, False), ("auto", True, True), (True, False, True), (False, True, False)],
)
def test_auto_writes_to_a_terminal_but_not_to_a_pipe_or_a_log(monkeypatch, asked, terminal, shown):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 0.01)
    with progress.progress_bar(asked, "Work", 5) as bar:
        time.sleep(0.15)
        bar.update()
    assert "Work" in stream.getvalue() if shown else stream.getvalue() == ""


def test_in_a_notebook_it_is_a_widget_that_leaves_nothing_behind():
    work = "with progress.progress_bar({!r}, 'Work', 5) as bar:\n time.sleep({}); bar.update()"
    cells = [
        "import time; from workbench._common import progress; progress._DELAY_SECONDS = 60",
        work.format("auto", 0),
        "progress._DELAY_SECONDS = 0.01\n" + work.format("auto", 0.15),
        work.format(True, 0),
        work.format(False, 0),
    ]
    shown = []

    class Client(NotebookClient):
        def process_message(self, message, cell, index):
            if message["msg_type"] == "display_data" and WIDGET in message["content"]["data"]:
                shown.append(index)
            return super().process_message(message, cell, index)

    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    Client(notebook, kernel_name="python3").execute()
    assert shown == [2, 3]
    saved = [output.get("data") for cell in notebook.cells for output in cell.outputs]
    assert saved == [{"text/plain": ""}] * 2
