import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pykalman import KalmanFilter

from workbench import lds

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


def test_pykalman_drops_a_row_that_lacks_one_cell_and_we_use_the_rest_of_it():
    assert "pykalman drops the whole row" in SECTIONS["pykalman"]
    one = np.eye(2)
    theirs, ours = KalmanFilter(one / 2, one, one, one), lds.LDS(one / 2, one, one, one)
    cell, row = np.array([[np.nan, 4.0], [1.0, 1.0]]), np.array([[np.nan, np.nan], [1.0, 1.0]])
    assert_allclose(theirs.filter(np.ma.masked_invalid(cell))[0], ours.filter(row).mean)
    # A prior and a noise of equal variance put the mean halfway to the observation.
    assert_allclose(ours.filter(cell).mean[0], [0, 2])
