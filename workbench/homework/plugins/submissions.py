"""Reading what a student sent, whatever became of it on the way."""

from copy import deepcopy
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import nbformat
from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import NbGraderPreprocessor, OverwriteCells
from nbgrader.utils import is_grade, is_locked, is_solution

_NEW = {"code": new_code_cell, "markdown": new_markdown_cell, "raw": new_raw_cell}
_UNREADABLE = "**The file that was handed in is empty, or not a notebook that can be read.**"
_LOST = "This cell was missing from the notebook. If there is an answer, it is in another cell."


class SubmissionReader(NotebookExporter):
    """Takes a damaged file as an empty notebook, so that its student too gets feedback."""

    def from_file(self, file_stream: TextIO, resources: Any = None, **options: Any) -> Any:
        """Read the file, and run the preprocessors on it."""
        try:
            notebook = nbformat.reads(file_stream.read().removeprefix("\ufeff"), as_version=4)
        except Exception as error:  # nbformat raises many kinds, on JSON of another shape
            self.log.error("%s cannot be read, and earns nothing: %s", file_stream.name, error)
            notebook = new_notebook()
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
        # What each of their cells becomes.
        places, last = [[_plain(cell)] for cell in sent], []
        first = [] if sent else [new_markdown_cell(_UNREADABLE)]
        for ours in (cell for cell in release.cells if "nbgrader" in cell.metadata):
            if found := [i for i, cell in enumerate(sent) if _same_cell(cell, ours)]:
                # Of a cell and its copies, the answer is in one that was changed.
                i = max(found, key=lambda i: sent[i].get("source") != ours.source)
                places[i] = _restored(sent[i], ours)
            elif is_grade(ours):
                last.append(lost := _plain(ours, like=ours))
                if is_solution(ours) and sent:  # As it is not the blank, it waits for a marker.
                    lost.source = "# " * (ours.cell_type == "code") + _LOST
            elif ours.cell_type == "code" and not is_solution(ours):
                first.append(_plain(ours, like=ours))
        cells = [*first, *chain.from_iterable(places), *last]
        return new_notebook(cells=cells, metadata=release.metadata), resources


class RestoreHiddenTests(OverwriteCells):
    """nbgrader's own takes each test for a changed one, as the release lacks its hidden lines."""

    def report_change(self, name: str, attr: str, old: Any, new: Any) -> None:
        """A locked cell's text is the release's by now, so its checksum tells nothing."""
        if attr != "checksum":
            super().report_change(name, attr, old, new)


def _restored(theirs: NotebookNode, ours: NotebookNode) -> list[NotebookNode]:
    """Their answer, or our locked cell. What they made of that stays too: it may hold imports."""
    if not is_locked(ours):
        return [_plain(theirs, like=ours)]
    locked, changed = _plain(ours, like=ours), _plain(theirs)
    if changed.source.split() == ours.source.split():
        return [locked]
    return [changed, locked] if is_grade(ours) else [locked, changed]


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
