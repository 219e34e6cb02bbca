"""No axis zooms into rounding error, and every axis still shows small real differences."""

import numpy as np
import pandas as pd
import pytest

from workbench import lds, plots
from workbench.plots import theme
from workbench.plots.panels import sequence_panels, series_panels

NOISE = np.random.default_rng(0).normal(size=50)


def span(axis):
    return np.ptp(axis["autorangeoptions"]["include"])


@pytest.mark.parametrize("size", [1e-9, -0.114, 1e12])
@pytest.mark.parametrize(("share", "is_flat"), [(1e-15, True), (1e-12, True), (1e-10, False)])
def test_only_rounding_error_is_drawn_flat_at_any_size(size, share, is_flat):
    values = size * (1 + share * NOISE)
    trace = theme.dots(values, values, "a", theme.BLUE)
    layout = theme.figure([trace], theme.axis(), theme.axis())["layout"]
    for axis in layout["xaxis"], layout["yaxis"]:
        assert span(axis) > 0.05 * abs(size) if is_flat else "autorangeoptions" not in axis


def test_a_steady_slope_is_flat_in_the_public_figure():
    t = np.arange(50)
    y = pd.Series(100 + 0.5 * t + 0.1 * NOISE)
    figure = plots.components(lds.fit(y, structure="structural", period=None), y)
    (slope,) = figure.select_traces({"name": "slope"})
    assert span(figure.layout[slope.yaxis.replace("y", "yaxis")]) > 100 * np.ptp(slope.y)


def test_a_remainder_is_judged_by_the_size_of_the_data():
    data = 300 + np.arange(50.0)
    rounding, real = (series_panels.part("remainder", s * NOISE, data) for s in (1e-13, 1e-5))
    assert span(rounding["layout"]["yaxis"]) > 1e-8
    assert "autorangeoptions" not in real["layout"]["yaxis"]


def test_a_descent_that_gains_nothing_is_flat():
    drawn = sequence_panels.descent(np.array([1468, 1467.9999]))
    assert span(drawn["layout"]["yaxis"]) == pytest.approx(1)


def test_the_gain_and_phase_of_a_pure_gain_are_flat():
    figure = plots.bode(lds.LDS(A=0.5, C=1, Q=1, R=1, B=1e-15, D=2))
    assert np.ptp(figure.layout.yaxis.range) > 0.01
    assert span(figure.layout.yaxis2) == pytest.approx(1)
