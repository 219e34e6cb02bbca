"""Run a notebook, and turn its labs and figures into HTML that needs no kernel."""

import os
from collections.abc import Iterator
from pathlib import Path

import nbformat
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode

from workbench._hosting.kernels import TRANSPORT_ENCRYPTION, ThisPython, set_kernel_environment
from workbench._publishing.stand_ins import FIGURE, WIDGET
from workbench.labs.kit import embedding
from workbench.labs.kit.assets import rerun_note
from workbench.labs.kit.recording import DATA_BYTES


def run_notebook(path: Path, limit: int = DATA_BYTES) -> NotebookNode:
    """The notebook with new outputs. It runs in its own folder.

    A lab is recorded when every cell has run, as a reader would find it. Its cell's metadata may
    give a script for that, as ``{"workbench": {"record": [5, "Play"]}}``. ``limit`` is the most
    bytes for each recording's data.
    """
    notebook = read_notebook(path)
    set_kernel_environment()
    manager = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=ThisPython())
    manager.transport_encryption = TRANSPORT_ENCRYPTION
    client = NotebookClient(notebook, km=manager, startup_timeout=300, coalesce_streams=True)
    environment = os.environ | {"PLOTLY_RENDERER": "plotly_mimetype"}
    with client.setup_kernel(cleanup_kc=True, cwd=str(path.parent), env=environment):
        client.reset_execution_trackers()
        for index, cell in enumerate(notebook.cells):
            _execute(client, cell, index, f"Cell {index + 1} of {path.name}")
        for index, cell in enumerate(list(notebook.cells)):
            if cell.cell_type == "code":
                where = f"The recording for cell {index + 1} of {path.name}"
                cell.outputs = list(_without_kernel(client, cell, cell.outputs, limit, where))
    notebook.metadata.pop("widgets", None)
    return notebook


def read_notebook(path: Path) -> NotebookNode:
    if not path.is_file():
        raise ValueError(f"There is no file {path}.")
    try:
        notebook: NotebookNode = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise ValueError(f"{path} is not a Jupyter notebook (.ipynb).") from error
    return notebook


def _execute(client: NotebookClient, cell: NotebookNode, index: int, where: str) -> None:
    try:
        client.execute_cell(cell, index)
    except CellExecutionError as error:
        raise ValueError(f"{where} raised {error.ename}: {error.evalue}") from None
    except DeadKernelError:
        raise ValueError(f"{where} ended the kernel.") from None


def _without_kernel(
    client: NotebookClient, cell: NotebookNode, outputs: list[NotebookNode], limit: int, where: str
) -> Iterator[NotebookNode]:
    for output in outputs:
        data = output.get("data", {})
        if WIDGET in data:
            script = cell.metadata.get("workbench", {}).get("record")
            asking = nbformat.v4.new_code_cell(
                "from workbench._publishing import stand_ins as _stand_ins\n"
                f"_stand_ins.show({data[WIDGET]['model_id']!r}, {script!r}, {limit})"
            )
            client.nb.cells.append(asking)
            _execute(client, asking, len(client.nb.cells) - 1, where)
            client.nb.cells.pop()
            yield from _without_kernel(client, cell, asking.outputs, limit, where)
        elif FIGURE in data:
            html = embedding.inline(embedding.pack({"figure": data[FIGURE]}))
            yield nbformat.v4.new_output("display_data", {"text/html": html})
        elif data.get("text/html") != rerun_note():
            yield output
