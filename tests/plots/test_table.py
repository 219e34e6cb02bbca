import numpy as np
import pandas as pd
import pytest
from pytest import approx

from workbench import experiments, plots
from workbench.plots import theme

RUNS = experiments.sweep(
    lambda method, m, seed: {"score": m * seed, "cost": 1.0},
    {"method": ["ec", "hmm"], "m": [3, 1]},
    seeds=range(11),
)


def test_repeated_rows_become_a_median_in_a_band_in_the_methods_colour():
    band, line, _, other = plots.table(RUNS, "m", "score", by="method").data
    assert (list(line.x), list(line.y)) == ([1, 3], [5, 15])
    assert list(band.y) == approx([1, 3, 27, 9])
    assert (line.name, other.name) == ("EC", "HMM")
    assert other.line.color == theme.colour("hmm")


def test_the_first_key_sets_the_colour_and_the_rest_the_dashes():
    lines = plots.table(RUNS.query("method == 'ec'"), "seed", ["score", "cost"], by="m").data
    assert [line.name for line in lines[:3]] == ["m = 3, score", "m = 3, cost", "m = 1, score"]
    assert lines[0].line.color == lines[1].line.color != lines[2].line.color
    assert lines[0].line.dash == lines[2].line.dash != lines[1].line.dash


def test_by_default_every_numeric_column_is_drawn_against_the_index():
    times = pd.date_range("2020-01-01", periods=3, tz="Europe/Paris")
    frame = pd.DataFrame({"a": [1, 2, 3], "note": "x", 7: pd.array([1, None, 2])}, times)
    a, seven = plots.table(frame).data
    assert pd.to_datetime(a.x).equals(times.tz_localize(None))
    assert seven.name == "7"
    assert np.isnan(seven.y[1])


def test_points_and_histograms_keep_every_row():
    assert list(plots.table(RUNS, "m", "score", kind="points").data[0].y) == list(RUNS["score"])
    bars = plots.table(RUNS, "score", by="method", kind="histogram", log="y")
    assert [len(trace.x) for trace in bars.data] == [22, 22]
    assert bars.layout.yaxis.type == "log"


def test_rows_with_a_missing_key_are_not_dropped():
    frame = pd.DataFrame({"k": [5, np.nan, 5], "y": [1, 2, 3]})
    assert [list(line.y) for line in plots.table(frame, y="y", by="k").data] == [[1, 3], [2]]


def test_text_stays_text_and_keeps_its_order():
    frame = pd.DataFrame({"<i>": ["z<br>", "$a$"], "y": [1, 2], "who": "<a href='x'>"})
    figure = plots.table(frame, "<i>", "y", by="who", y_title="a<b")
    assert list(figure.data[0].x) == ["z&lt;br&gt;", "&#36;a&#36;"]
    assert figure.data[0].name == "&lt;a href='x'&gt;"
    assert figure.layout.xaxis.title.text == "&lt;i&gt;"
    assert figure.layout.yaxis.title.text == "a&lt;b"


def test_an_empty_selection_is_an_empty_figure():
    assert plots.table(RUNS.query("m > 9"), "m", "score", by="method", log="xy").data == ()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": "n"}, "The columns are"),
        ({"x": ["m", "seed"]}, "exactly one column"),
        ({"y": "method"}, "columns of numbers"),
        ({"x": "method", "log": "x"}, "needs numbers"),
        ({"kind": "pie"}, "kind must be"),
        ({"x": "m", "y": "score", "kind": "histogram"}, "Leave y out"),
        ({"y": "score", "by": ["method", "m", "seed"]}, "44 curves"),
    ],
)
def test_bad_arguments_are_refused_with_their_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        plots.table(RUNS, **arguments)
