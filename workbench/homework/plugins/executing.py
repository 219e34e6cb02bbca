"""Running a submission, so that a cell's trouble costs only that cell."""

from copy import deepcopy
from functools import cache
from pathlib import Path
from shutil import copytree, ignore_patterns
from tempfile import TemporaryDirectory
from typing import Any

import zmq
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_output
from nbgrader.preprocessors import Execute
from nbgrader.utils import is_grade, is_solution
from traitlets import Integer

from workbench._hosting.first_start import compile_all
from workbench._hosting.kernels import ThisPython, set_kernel_environment
from workbench.exercises.course_seed import SEED_FILE, find_seed

_TOO_SLOW = "This cell did not end within the time limit. Look for a loop that never stops."
_FATAL = "This cell ended Python itself. It may have called exit, or used up the memory."
_UNSAVED = "This cell's output could not be saved, so the notebook was run without the cell."


class ExecuteSubmission(Execute):
    """Runs a submission twice: for its tests, and without them for the output that is shown.

    So nothing that an answer keeps of the secret inputs, in a variable or a file, reaches feedback.
    """

    hand_in_timeout = Integer(
        120, help="The seconds for the imports, and for each cell from the hand-in on."
    ).tag(config=True)

    def preprocess(self, nb: NotebookNode, resources: Any = None, km: Any = None) -> Any:
        """Run all the cells that can be run."""
        _prepare()
        self.shutdown_kernel, self.store_widget_state = "immediate", False
        self.error_on_timeout = _error("TimeoutError", _TOO_SLOW)
        self.timeout_func = self._seconds
        self._settled: dict[int, list[NotebookNode]] = {}
        if tests := [index for index, cell in enumerate(nb.cells) if calls_mark(cell)]:
            find_seed()  # Without it, everyone would fail.
            tested = deepcopy(nb)
            del tested.cells[tests[-1] + 1 :]
            self._run(tested, resources)
            self._settled |= {index: tested.cells[index].outputs for index in tests}
        self._run(nb, resources)
        return nb, resources

    def _run(self, nb: NotebookNode, resources: Any) -> None:
        """If a cell stops the whole run, start again without that cell."""
        while True:
            self._running: int | None = None
            # In the course folder, where nbgrader works and the seed is.
            with TemporaryDirectory(
                prefix=".marking-", dir=".", ignore_cleanup_errors=True
            ) as scratch:
                folder = Path(scratch, "submission").resolve()
                copytree(resources["metadata"]["path"], folder, ignore=ignore_patterns(SEED_FILE))
                try:
                    super().preprocess(nb, {"metadata": {"path": str(folder)}})
                    return
                except Exception as error:
                    if self._running is None:
                        raise
                    self._settled[self._running] = [self._explained(error)]

    def _explained(self, error: Exception) -> NotebookNode:
        if isinstance(error, CellTimeoutError):
            return _error("TimeoutError", _TOO_SLOW)
        if isinstance(error, DeadKernelError):
            return _error("SystemExit", _FATAL)
        self.log.warning("A cell stopped the run with %s, and is left out.", type(error).__name__)
        return _error(type(error).__name__, _UNSAVED)

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> Any:
        """Run one cell, unless its outputs are settled."""
        if index in self._settled:
            cell.outputs = self._settled[index]
            return cell, resources
        self._running = index
        super().preprocess_cell(cell, resources, index)
        self._running = None
        if calls_mark(cell):
            # nbgrader would take a warning for a failure, and a displayed value for the marks.
            # What the answer printed could show the secret inputs.
            errors = [out for out in cell.outputs if out.output_type == "error"][-1:]
            right = new_output("stream", text="✓ Right, on the inputs for marking too.")
            cell.outputs = [_error(out.ename, out.evalue) for out in errors] or [right]
        return cell, resources

    def on_comm_open_jupyter_widget(self, msg: Any) -> None:
        """Stand in for no widget. What goes to an Output widget then shows under its cell."""

    def clear_output(self, *_: Any) -> None:
        """Keep everything. A widget that clears itself would clear the rest of its cell too."""

    def on_cell_executed(self, **message: Any) -> None:
        """After ``exit()`` a kernel lives for a moment, and the next cell would get the blame."""
        payload = message["execute_reply"]["content"].get("payload", [])
        if any(part.get("source") == "ask_exit" for part in payload):
            raise DeadKernelError(_FATAL)
        super().on_cell_executed(**message)

    def create_kernel_manager(self) -> Any:
        """One for this environment's Python, which has the workbench."""
        manager = super().create_kernel_manager()
        manager.kernel_spec_manager = ThisPython()
        if zmq.has("curve"):  # A kernel warns if it is not encrypted.
            manager.transport_encryption = "auto"
        return manager

    def _seconds(self, cell: NotebookNode) -> int:
        so_far = self.nb.cells[: self.nb.cells.index(cell) + 1]
        hand_in = any(is_grade(each) and is_solution(each) for each in so_far)
        imports = [each.cell_type for each in so_far].count("code") == 1
        patient = (hand_in or imports) and not calls_mark(cell)
        return self.hand_in_timeout if patient else self.timeout


def calls_mark(cell: NotebookNode) -> bool:
    """Whether this is a test by `exercises.mark`, whose output is fit for the student to see."""
    return is_grade(cell) and not is_solution(cell) and "exercises.mark(" in cell.source


@cache
def _prepare() -> None:
    """Compiling must not count against the first student's time."""
    set_kernel_environment()
    compile_all()


def _error(name: str, text: str) -> NotebookNode:
    shown = text if name == "AssertionError" and text else f"{name}: {text}"
    return new_output("error", ename=name, evalue=text, traceback=[shown])
