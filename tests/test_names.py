"""A name means one thing: two modules or classes share one only if they play the same part."""

import ast
from collections import defaultdict
from pathlib import Path

import workbench

ROOT = Path(workbench.__file__).parent
# The reference repeats the fast code's ideas, under their names, on purpose.
SOURCES = [path for path in ROOT.rglob("*.py") if "reference" not in path.relative_to(ROOT).parts]

SAME_PART_IN_OOM_AND_LDS = {
    *("Candidate", "Fit", "Method", "Request", "Trials"),
    *("fitting", "learner", "methods", "model", "own", "records", "results", "sources"),
    *("alignment", "attempts", "tracker", "validation"),
}
SAME_PART_IN_SEVERAL_PLACES = {"__init__", "building", "lab", "run", "views"}


def test_no_two_modules_or_classes_share_a_name_by_chance():
    homes = defaultdict(list)
    for path in SOURCES:
        body = ast.parse(path.read_text(encoding="utf-8")).body
        for name in [path.stem, *(node.name for node in body if isinstance(node, ast.ClassDef))]:
            homes[name].append(path)
    shared = {name for name, paths in homes.items() if len(paths) > 1}
    assert shared == SAME_PART_IN_OOM_AND_LDS | SAME_PART_IN_SEVERAL_PLACES
