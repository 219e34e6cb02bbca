"""Reading what a student sent, whatever became of it on the way."""

from copy import deepcopy
from pathlib import Path
from typing import Any, TextIO

import nbformat
from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import NbGraderPreprocessor
from nbgrader.utils import is_grade, is_solution

_NEW = {"code": new_code_cell, "markdown": new_markdown_cell, "raw": new_raw_cell}
_UNREADABLE = "**The file that was handed in is not a notebook that can be read.**"
_LOST = "This cell was missing from the notebook. If there is an answer, it is in another cell."


class SubmissionReader(NotebookExporter):
    """Takes a damaged file as an empty notebook, so that its student too gets feedback."""

    def from_file(self, file_stream: TextIO, resources: Any = None, **options: Any) -> Any:
        """Read the file, and run the preprocessors on it."""
        try:
            notebook = nbformat.reads(file_stream.read().removeprefix("\ufeff"), as_version=4)
        except Exception as error:  # nbformat raises many kinds, on JSON of another shape
            self.log.error("%s cannot be read, and earns nothing: %s", file_stream.name, error)
            notebook = new_notebook(cells=[new_markdown_cell(_UNREADABLE)])
        return self.from_notebook_node(notebook, resources, **options)


class RebuildSubmission(NbGraderPreprocessor):
    """Keeps only the text of the student's cells, and puts back the cells that marking needs.

    All metadata come from the release. The student's could skip a test, or stop nbgrader.
    """

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        """The notebook to mark."""
        course, job = CourseDirectory(parent=self), resources["nbgrader"]
        folder = course.format_path(course.release_directory, ".", job["assignment"])
        release = nbformat.read(Path(folder, f"{job['notebook']}.ipynb"), as_version=4)
        sent = nb.get("cells", [])
        cells, first, last = [_plain(cell) for cell in sent], [], []
        for ours in (cell for cell in release.cells if "nbgrader" in cell.metadata):
            if found := [i for i, cell in enumerate(sent) if _same_cell(cell, ours)]:
                # Of a cell and its copies, the answer is in one that was changed.
                i = max(found, key=lambda i: cells[i].source != ours.source)
                cells[i] = _plain(sent[i], like=ours)
            elif is_grade(ours):
                last.append(lost := _plain(ours, like=ours))
                if is_solution(ours):  # As it differs from the blank, it waits for a marker.
                    lost.source = "# " * (ours.cell_type == "code") + _LOST
            elif ours.cell_type == "code" and not is_solution(ours):
                first.append(_plain(ours, like=ours))
        return new_notebook(cells=first + cells + last, metadata=release.metadata), resources


def _same_cell(theirs: NotebookNode, ours: NotebookNode) -> bool:
    """By nbgrader's name for the cell, or by its id if an editor has dropped that."""
    marks = theirs.get("metadata", {}).get("nbgrader")
    if isinstance(marks, dict) and "grade_id" in marks:
        return marks["grade_id"] == ours.metadata.nbgrader.get("grade_id")
    return "id" in ours and theirs.get("id") == ours.id


def _plain(cell: NotebookNode, like: NotebookNode | None = None) -> NotebookNode:
    """The cell's text and pictures, with the type and the metadata of ``like``."""
    copy = _NEW.get((like or cell).get("cell_type", ""), new_raw_cell)(str(cell.get("source", "")))
    if like:
        copy.id, copy.metadata = like.get("id", copy.id), deepcopy(like.metadata)
    if copy.cell_type == "markdown" and cell.get("attachments"):
        copy.attachments = cell.attachments
    return copy
