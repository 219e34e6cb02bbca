"""Feedback that keeps the hidden tests hidden. nbgrader's own would show them."""

from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_output
from nbgrader.preprocessors import ClearHiddenTests
from traitlets import List

from workbench.homework.plugins.executing import calls_mark


class HideTests(ClearHiddenTests):
    """Removes the tests' code, and whatever they gave but the verdict of `exercises.mark`."""

    # nbconvert gives this setting to every preprocessor, and warns of one that cannot take it.
    display_data_priority: List = List().tag(config=True)

    def preprocess_cell(self, cell: NotebookNode, resources: Any, cell_index: int) -> Any:
        """Of a lecturer's other tests only the kind of error is left: a traceback quotes them."""
        if self.begin_test_delimeter in cell.source and "outputs" in cell and not calls_mark(cell):
            cell.outputs = [
                new_output("error", ename=out.ename, evalue="", traceback=[out.ename])
                for out in cell.outputs
                if out.output_type == "error"
            ]
        return super().preprocess_cell(cell, resources, cell_index)
