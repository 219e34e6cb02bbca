import re

import numpy as np
import pytest

import workbench


@pytest.mark.parametrize(
    ("name", "shape"), [("cycling", (4391, 4)), ("sea-temperature", (12295, 1))]
)
def test_a_bundled_series_is_evenly_spaced_floats_without_gaps(name, shape):
    frame = workbench.example(name)
    assert frame.shape == shape
    assert (frame.dtypes == np.float64).all()
    assert frame.notna().all(axis=None)
    assert frame.index.diff()[1:].nunique() == 1


def test_the_constitution_is_lower_case_letters_and_single_spaces():
    text = workbench.example("constitution")
    assert re.fullmatch("[a-z]+( [a-z]+)*", text)
    assert "we the people of the united states" in text


def test_an_unknown_example_lists_the_known_ones():
    with pytest.raises(ValueError, match="'cycling', 'sea-temperature', 'constitution'"):
        workbench.example("../bundled")
