"""docs/algorithms.md maps each equation to code that exists."""

import re
from pathlib import Path
from pkgutil import resolve_name

from workbench import reference

PAGE = (Path(__file__).parents[2] / "docs" / "algorithms.md").read_text(encoding="utf-8")


def names(column):
    cells = [line.split("|")[column] for line in PAGE.splitlines() if line.startswith("|")]
    return re.findall("`(.+?)`", " ".join(cells))


def test_the_table_names_all_of_the_reference_and_nothing_else():
    assert sorted(names(3)) == sorted(reference.__all__)


def test_every_fast_function_in_the_table_exists():
    assert {callable(resolve_name(f"workbench.{name}")) for name in names(4)} == {True}


def test_the_pages_example_runs():
    scope = {}
    exec(re.search("```python\n(.*?)```", PAGE, re.DOTALL)[1], scope)
    assert scope["tau"].sum(axis=(0, 1)).round(9).tolist() == [1, 1]
