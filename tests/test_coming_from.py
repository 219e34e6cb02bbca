import re
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

PAGE = (Path(__file__).parents[1] / "docs" / "coming-from.md").read_text(encoding="utf-8")
SECTIONS = dict(section.split("\n", 1) for section in PAGE.split("\n## ")[1:])


@pytest.mark.parametrize("package", ["hmmlearn", "pykalman", "statsmodels", "python-control"])
def test_each_row_gives_the_other_packages_numbers(package):
    (setup,) = re.findall(r"(?s)```python\n(.*?)```", SECTIONS[package])
    rows = [line for line in SECTIONS[package].splitlines() if line.startswith("|")][2:]
    assert len(rows) >= 5
    for row in rows:
        what, theirs, sign, ours = (cell.strip(" `") for cell in row.strip("|").split("|"))
        exec(setup, names := {})
        found, expected = eval(ours, names), eval(theirs, names)
        if sign == "=":
            assert_allclose(found, expected, rtol=1e-6, atol=1e-7, err_msg=what)
        else:
            assert found > expected - 1, what
