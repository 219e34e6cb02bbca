"""Laying out the lecturer's folder."""

import os
import secrets
from importlib.util import find_spec
from pathlib import Path

import nbformat

from workbench.exercises.course_seed import SEED_FILE, read_seed
from workbench.homework.assignments import WEEKS, assignment

_CONFIG = """\
\"\"\"nbgrader's settings for this course. Run nbgrader in this folder.\"\"\"

from pathlib import Path

from workbench import homework

c = get_config()  # noqa: F821 - nbgrader provides it
homework.configure(c, Path(__file__).parent)

c.CourseDirectory.course_id = "workbench"

# The seconds that a cell may run: among the tasks, and from the hand-in on.
c.Execute.timeout = 20
c.ExecuteSubmission.hand_in_timeout = 120
"""


def lay_out(folder: Path) -> str:
    """Write the files that ``folder`` lacks, and say what was done and what comes next."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file. Give a folder for the course, new or not.")
    files = {SEED_FILE: f"{secrets.randbits(128)}\n", "nbgrader_config.py": _CONFIG}
    for name in WEEKS:
        files[f"source/{name}/{name}.ipynb"] = nbformat.writes(assignment(name)) + "\n"
    written = sum(_create(folder / name, text) for name, text in files.items())
    read_seed(folder / SEED_FILE)  # An old one that cannot be read would fail every student.
    lines = [
        f"Course in {folder}: {written} files written, "
        f"{len(files) - written} already there and left as they are.",
        "Keep the folder to yourself: it holds the solutions and your seed.",
        "Next, in that folder: nbgrader generate_assignment week1",
        "That makes the students' copy, release/week1/week1.ipynb.",
    ]
    if not find_spec("nbgrader"):
        lines.append('nbgrader is missing. In the workbench\'s clone: pip install ".[homework]"')
    return "\n".join(lines)


def _create(path: Path, text: str) -> bool:
    """Write the file, unless it exists. Other users of the machine cannot read it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(text.encode())
    except FileExistsError:
        return False
    return True
