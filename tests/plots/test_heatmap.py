import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from workbench import plots
from workbench.plots.panels.map_panels import Axis, Cells, Measure

NOISE = np.random.default_rng(0).normal(size=(3, 4, 6))
# Seeds differ far more than cells do, so only a paired test tells any cell from the best.
VALUES = 0.3 * np.arange(12).reshape(3, 4, 1) + NOISE + 50 * np.arange(6)
RUNS = pd.DataFrame(
    [(a, "<b>$"[b], seed, value) for (b, a, seed), value in np.ndenumerate(VALUES)],
    columns=["a", "b", "seed", "value"],
)


def marked(figure, name):
    traces = [trace for trace in figure.data if trace.name == name]
    return {(round(y), round(x)) for t in traces for x, y in zip(t.x, t.y, strict=True)}


@pytest.mark.parametrize(("best", "sign"), [("high", 1), ("low", -1)])
def test_the_marks_are_those_of_scipys_paired_test(best, sign):
    figure = plots.heatmap(RUNS, "a", "b", "value", best=best)
    top = np.unravel_index((sign * VALUES).mean(axis=2).argmax(), (3, 4))
    tied = {
        cell
        for cell in np.ndindex(3, 4)
        if cell != top
        and ttest_rel(sign * VALUES[top], sign * VALUES[cell], alternative="greater").pvalue
        > 0.05 / 11
    }
    assert 0 < len(tied) < 11
    assert (marked(figure, "best"), marked(figure, "cannot be told from the best")) == ({top}, tied)


def test_cells_are_means_and_a_failed_one_says_why_as_text():
    failed = (RUNS["a"] == 1) & (RUNS["b"] == "<")
    runs = RUNS.mask(failed.to_numpy()[:, None] & (RUNS.columns == "value"))
    runs["error"] = np.where(failed, "ValueError: too <few> rows", None)
    cells = plots.heatmap(runs, "a", "b", "value", best=None).data[0]
    np.testing.assert_allclose(cells.z[1:], VALUES.mean(axis=2)[1:])
    assert cells.hovertext[0][1] == "a = 1, b = &lt;<br>Cannot run. too &lt;few&gt; rows"


def test_a_logarithmic_measure_has_a_geometric_mean_and_needs_no_seeds():
    runs = pd.DataFrame({"a": 1, "b": [1, 1, 2, 2], "t": [1, 100, 12, 13]})
    figure = plots.heatmap(runs, "a", "b", "t", best="low", log=True)
    assert figure.data[1].text == ("10", "12.49")
    assert marked(figure, "cannot be told from the best") == {(1, 0)}


@pytest.mark.parametrize(
    ("frame", "value", "message"),
    [([1], "value", "DataFrame"), (RUNS, "c", "no column 'c'"), (RUNS, "b", "must hold numbers")],
)
def test_a_bad_request_is_named(frame, value, message):
    with pytest.raises(ValueError, match=message):
        plots.heatmap(frame, "a", "b", value)


def test_among_equal_cells_one_is_seldom_called_worse_than_the_best():
    rng, x = np.random.default_rng(0), Axis("a", "a", list(range(30)), [""] * 30)
    runs = pd.DataFrame(np.ndindex(30, 5), columns=["a", "seed"])
    maps = [
        Cells(runs.assign(v=rng.normal(size=150)), x, None, Measure("v", "v")) for _ in range(30)
    ]
    assert np.mean([29 - cells.tied.sum() for cells in maps]) / 30 < 0.05
