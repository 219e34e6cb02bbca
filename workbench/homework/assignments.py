"""A week's assignment in nbgrader's form, made from that week's lessons.

It has the exercises that the lessons set, and their cells with the tag ``hand-in``. It has none of
their prose, which shows the reference's code.
"""

import re
from collections.abc import Iterator

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from workbench import exercises
from workbench._hosting import NOTEBOOKS
from workbench.exercises.exercise import EXERCISES, Exercise, statement
from workbench.labs.catalogue import LESSONS

WEEKS = {
    "week1": ("Week 1. Learning by counting", (1, 2)),
    "week2": ("Week 2. Controlling the error, online", (3, 4)),
    "week3": ("Week 3. Kalman, EM and ASOS", (5, 6)),
    "week4": ("Week 4. Your own data", (7, 8, 9)),
}
_TASK_POINTS, _HAND_IN_POINTS = 1, 2
# What a lesson's hand-in has in the places that the student fills.
_CODE_HERE, _WORDS_HERE = "# your code", "*Your answer.*"

_RULES = """\
Work through the lessons first: `workbench lessons` opens them. Then write each function in its \
cell, and run the cell below it for practice.

- Marking tries each function on other inputs, under a time limit.
- A function may call NumPy, SciPy and your own functions. If it calls `exercises.solution`, \
`reference` or any other part of the workbench, it earns nothing, unless its task allows that call.
- Before you hand this notebook in, restart its kernel and run all its cells. Keep its name."""

_IMPORTS = """\
import ipywidgets
import numpy as np
import pandas as pd

import workbench
from workbench import exercises, lds, oom, plots, reference"""


def assignment(name: str) -> NotebookNode:
    """The lecturer's version, with solutions and hidden tests."""
    title, numbers = WEEKS[name]
    lessons = {n: nbformat.read(NOTEBOOKS / list(LESSONS)[n - 1], as_version=4) for n in numbers}
    cells = [
        _marked(new_markdown_cell(f"# {title}\n\n{_RULES}"), "rules"),
        _marked(new_code_cell(_IMPORTS), "imports"),
    ]
    for number, lesson in lessons.items():
        code = "\n".join(cell.source for cell in lesson.cells if cell.cell_type == "code")
        if tasks := re.findall(r'exercises\.task\("(\w+)"\)', code):
            heading = new_markdown_cell(f"## Lesson {number}. {lesson.metadata.title}")
            cells.append(_marked(heading, f"lesson-{number}"))
        cells += [cell for task in tasks for cell in _task(EXERCISES[task])]
    for lesson in lessons.values():
        cells += [_hand_in(c) for c in lesson.cells if "hand-in" in c.metadata.get("tags", ())]
    return new_notebook(cells=cells, metadata={"kernelspec": lesson.metadata.kernelspec})


def _task(exercise: Exercise) -> Iterator[NotebookNode]:
    name = exercise.name
    allowed = [
        f"`reference.{helper.__name__}`"
        for helper in exercise.helpers
        if helper.__module__.startswith("workbench.reference")
    ]
    text = statement(exercise) + (f"\n\nYou may call {', '.join(allowed)}." if allowed else "")
    yield _marked(new_markdown_cell(text), f"{name}-task")

    head, body = repr(exercises.solution(name)).split("\n", 1)
    answer = f"{head}\n    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION"
    yield _marked(new_code_cell(answer), f"{name}-answer", solution=True)

    call = f'("{name}", {name})'
    test = f"exercises.check{call}\n### BEGIN HIDDEN TESTS\nexercises.mark{call}\n"
    yield _marked(new_code_cell(test + "### END HIDDEN TESTS"), name, points=_TASK_POINTS)


def _hand_in(cell: NotebookNode) -> NotebookNode:
    """A cell with a place to fill is marked by hand. Any other says what to do."""
    source = cell.source.replace(_CODE_HERE, "### BEGIN SOLUTION\n### END SOLUTION")
    copy = (new_code_cell if cell.cell_type == "code" else new_markdown_cell)(source)
    if _CODE_HERE in cell.source or cell.source == _WORDS_HERE:
        return _marked(copy, cell.id, solution=True, points=_HAND_IN_POINTS)
    return _marked(copy, cell.id)


def _marked(cell: NotebookNode, name: str, solution: bool = False, points: int = 0) -> NotebookNode:
    """The cell, with nbgrader's metadata. Students can edit only the cells of a solution."""
    cell.id = name
    cell.metadata.nbgrader = {
        "schema_version": 3,
        "grade_id": name,
        "grade": bool(points),
        "solution": solution,
        "locked": not solution,
        "task": False,
    } | ({"points": points} if points else {})
    return cell
