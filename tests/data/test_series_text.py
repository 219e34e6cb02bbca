"""Text as people save it gives the same series as a clean file."""

import gzip

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.data.uploads import upload
from workbench import read_series
from workbench.data import column_names, series_with_notes

CLEAN = "temp °C,flow\n1.5,1200.25\n-2.25,980\n0.5,1000000.5\n4,7.75\n"
VALUES = [[1.5, 1200.25], [-2.25, 980], [0.5, 1000000.5], [4, 7.75]]
HEAD, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
NAN = np.nan

SILENT = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": '"temp °C"  flow\n' + BODY.replace(",", "   "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "decimal commas and spaces": EUROPEAN.replace("temp °C", '"temp °C"').replace(";", " "),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"').replace(
        "1000000.5", '"1,000,000.5"'
    ),
    "thousands points": EUROPEAN.replace("1200", "1.200").replace("1000000", "1.000.000"),
    "thousands spaces": EUROPEAN.replace("1200", "1\u00a0200").replace("1000000", "1 000 000"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "padding": CLEAN.replace(",", " , "),
    "trailing delimiters": CLEAN.replace("\n", ",\n") + ",,\n,,\n\n",
    "sep line": "sep=;\n" + EUROPEAN,
    "commented header": "# " + CLEAN,
    "typographic minus": CLEAN.replace("-", "−"),
    "accountant's minus": CLEAN.replace("-2.25", "(2.25)"),
    "Fortran exponent": CLEAN.replace("980", "9.8D+02"),
}
REPORTED = {
    "Windows-1252": (CLEAN.encode("cp1252"), "not Unicode.*Windows-1252.*encoding="),
    "title": ("Plant 7, March\n\n" + CLEAN, "Plant 7"),
    "padded title": ("Plant 7,\n,\n" + CLEAN, "Plant 7"),
    "details": ("Site,North\nRows,4\n\n" + CLEAN, "North"),
    "comments": ("# logger 2\n# calibrated\n" + CLEAN, "logger"),
    "units": (f"{HEAD}\n°C,l/s\n{BODY}", "l/s"),
    "units in brackets": (f"{HEAD}\n(-),(%)\n{BODY}", "line 2"),
    "no units": (f"{HEAD}\n-,-\n{BODY}", "line 2"),
    "blank line": (CLEAN.replace("980\n", "980\n\n"), "line 4"),
    "comment inside": (CLEAN.replace("980\n", "980\n# restarted\n"), "restarted"),
    "totals": (CLEAN + "Total,5\n", "Total"),
    "footnote": (CLEAN + "Source: the plant\n", "Source"),
}


@pytest.mark.parametrize("content", SILENT.values(), ids=SILENT)
def test_a_form_reads_as_the_clean_file_does(content):
    frame, notes = series_with_notes(upload(content))
    assert (list(frame), frame.to_numpy().tolist(), notes) == (["temp °C", "flow"], VALUES, [])


@pytest.mark.parametrize(("content", "mention"), REPORTED.values(), ids=REPORTED)
def test_what_stands_around_the_table_is_set_aside_with_a_warning(content, mention):
    with pytest.warns(UserWarning, match=mention):
        frame = read_series(upload(content))
    assert (list(frame), frame.to_numpy().tolist()) == (["temp °C", "flow"], VALUES)


@pytest.mark.parametrize("title", ["", "Readings from the plant at noon\n", "Readings\n"])
@pytest.mark.parametrize("delimiter", [",", " ", "\t", ";"])
def test_a_file_without_a_header_keeps_its_first_row(delimiter, title):
    frame, _ = series_with_notes(upload(title + BODY.replace(",", delimiter), "data.txt"))
    assert (list(frame), frame.to_numpy().tolist()) == (["column 1", "column 2"], VALUES)


@pytest.mark.parametrize("spelling", ["", "NA", "N/A", "n/a", "NaN", "null", "#N/A", "-", "?", "."])
def test_missing_values_are_nan_even_in_the_first_row(spelling):
    text = "a,b\nX,X\n1.5,X\nX,X\n2,3\n".replace("X", spelling)
    frame, _ = series_with_notes(upload(text))
    assert_array_equal(frame, [[NAN, NAN], [1.5, NAN], [NAN, NAN], [2, 3]])


def test_a_title_as_wide_as_the_table_is_not_its_header():
    frame, _ = series_with_notes(upload("My first data\na b c\n1 2 3\n4 6 6\n1 1 1\n", "y.txt"))
    assert (list(frame), len(frame)) == (["a", "b", "c"], 3)


def test_an_empty_row_in_a_table_with_times_is_not_a_step():
    frame, notes = series_with_notes(upload("time,a\n0,1.5\n,\n1,2.5\n"))
    assert frame["a"].to_dict() == {0: 1.5, 1: 2.5}
    assert notes == ["Skipped 1 empty row (first at line 3)."]


@pytest.mark.parametrize(
    "text",
    ["1.5\n-2\n0.25", "x\n1.5\n-2\n0.25", "x\n1,5\n-2\n0,25", "1.5 -2 0.25", "1.5, -2, 0.25\n"],
)
def test_pasted_numbers_are_one_channel(text):
    frame, _ = series_with_notes(upload(text, "pasted.txt"))
    assert frame.to_numpy().tolist() == [[1.5], [-2], [0.25]]


def test_floats_are_read_to_the_last_bit(tmp_path):
    values = np.random.default_rng(0).normal(size=(70_000, 3))
    np.savetxt(tmp_path / "y.dat", values, header="a b c")
    assert_array_equal(read_series(tmp_path / "y.dat")[["a", "b", "c"]], values)


def test_an_ambiguous_comma_is_refused_until_the_decimal_mark_is_given():
    text = "a\tb\n1,234\t7\n2,500\t3\n"
    with pytest.raises(ValueError, match=r"line 2.*'1,234' could be 1234 or 1.234.*decimal="):
        read_series(upload(text))
    assert read_series(upload(text), decimal=",")["a"].tolist() == [1.234, 2.5]
    assert read_series(upload(text), decimal=".")["a"].tolist() == [1234, 2500]


def test_bare_pairs_are_two_columns_unless_the_comma_is_decimal():
    with pytest.warns(UserWarning, match="decimal=','"):
        assert read_series(upload("7,5\n2,25\n")).shape == (2, 2)
    assert read_series(upload("7,5\n2,25\n"), decimal=",").squeeze().tolist() == [7.5, 2.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("980", "about 980"), "line 3, column 'flow': 'about 980'"),
        (CLEAN.replace("1200.25", "high"), "line 2, column 'flow': 'high'"),
        (CLEAN.replace("980", "9_80"), "line 3"),
        (CLEAN.replace("980", "9,80"), "line 3: 3 cells"),
        ("1 2 3\n4 6\n7 8 9\n1 1 1\n", "line 2: 2 cells"),
        ("x\noops\n1.5\n2\nbad\n3\n7\n", "line 5"),
        (CLEAN.replace("0.5,", '"0.5,'), "line 4"),
        (HEAD, "no rows of data"),
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("a,b\nx,y\nx,z\n", "no column of numbers"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not text"),
    ],
)
def test_a_spoilt_file_is_refused_with_the_place_and_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        read_series(upload(text))


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("a,b,c\n1.5,2,x\n3,4,y\n", "text: 'c'"),
        ("a,b,c\n1.5,2,\n3,4,\n", "no values: 'c'"),
        ("a,b\n1.5,inf\n3,#DIV/0!\n1,4\n", "2 infinite or error values"),
        ("a,b\n1.5,2\n3\n1,4\n2,2\n", "1 short row"),
    ],
)
def test_nothing_is_dropped_in_silence(text, note):
    with pytest.warns(UserWarning, match=note):
        assert list(read_series(upload(text))) == ["a", "b"]


def test_options_choose_the_header_and_the_columns():
    text = "400,500,600\n1.5,2,3\n4,5,6\n"
    assert len(read_series(upload(text))) == 3
    assert read_series(upload(text), header=True, columns=["600", 0]).to_dict("list") == {
        "600": [3, 6],
        "400": [1.5, 4],
    }
    with pytest.warns(UserWarning, match="line 1"):
        assert list(read_series(upload("7,7,7\n" + text), header=2)) == ["400", "500", "600"]
    with pytest.raises(ValueError, match=r"no column 'x'. It has '400', '500', '600'"):
        read_series(upload(text), header=True, columns="x")


def test_names_stay_as_typed_and_repeats_are_told_apart():
    frame = read_series(upload("<img src=x>,=1+1,$x$,$x$\n1.5,2,3,4\n5,1,7,8\n"))
    assert list(frame) == ["<img src=x>", "=1+1", "$x$", "$x$ (2)"]


def test_group_splits_the_rows_in_the_order_of_the_file():
    parts = read_series(upload("take,time,y\nb,0,1.5\na,0,2\nb,1,3\na,1,4\n"), group="take")
    assert [(part.attrs["group"], part["y"].to_dict()) for part in parts] == [
        ("b", {0: 1.5, 1: 3}),
        ("a", {0: 2, 1: 4}),
    ]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (EUROPEAN, ["temp °C", "flow"]),
        ("1.5 2\n3 4\n", ["column 1", "column 2"]),
        ("It was the best of times, it was\nthe worst of times.\nIt was the age\n", []),
        ("Well, I said so\nand then, at last\nshe left, for good\n", []),
        ("sun, rain, sun\nsun, sun, rain\nrain, rain, sun\n", []),
        ("visitor,page\nann,the shop\nann,my cart\n", ["visitor", "page"]),
        ("v1,home\nv1,cart\nv2,home\n", ["column 1", "column 2"]),
        (">seq\nACGT\n", []),
        ("", []),
    ],
)
def test_column_names_are_those_of_a_table_or_none(text, names):
    assert column_names(upload(text, "pasted.txt")) == names


def test_outside_tables_agree_with_numpy(outside_data):
    assert_array_equal(
        read_series(outside_data / "evaporator.dat"), np.loadtxt(outside_data / "evaporator.dat")
    )
    blood = np.genfromtxt(outside_data / "blood.csv", delimiter=",", skip_header=1)
    assert_array_equal(read_series(outside_data / "blood.csv"), blood)
    takes = read_series(outside_data / "mocap.csv", group="take")
    assert (len(takes), np.vstack(takes).shape) == (39, (3826, 10))
    with pytest.warns(UserWarning, match="group='take'"):
        read_series(outside_data / "mocap.csv")


@pytest.mark.parametrize(
    ("first", "side"),
    [
        *(
            (names, "row names")
            for names in ("1 2 3", "7 2 40", "Fiat Audi Ford", "1947 1948 1949")
        ),
        *((cells, "unnamed") for cells in ("0.5 7.25 3.5", "4 4 9", "x y x")),
    ],
)
def test_a_header_one_name_short_says_which_way_it_was_aligned(first, side):
    rows = zip(first.split(), [1.5, 9, 2], [6, 3.5, 8], strict=True)
    text = "a,b\n" + "\n".join(",".join(map(str, row)) for row in rows)
    with pytest.warns(UserWarning, match=side):
        frame = read_series(upload(text), columns="b")
    assert frame["b"].tolist() == ([6, 3.5, 8] if side == "row names" else [1.5, 9, 2])


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("year,y\n2001,5.5,1\n2002,3,7\n2003,4,2\n", 2001),
        ('"year" "y"\n"1" 2001 5.5\n"2" 2002 3\n"3" 2003 4\n', 2001),
        ('"year" "y"\n"4" 2001 5.5\n"5" 2002 3\n"6" 2003 4\n', 2001),
    ],
)
def test_the_name_of_a_time_stays_above_the_times(text, time):
    assert series_with_notes(upload(text))[0].loc[time, "y"] == 5.5


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1.5\t10\t\n2.5\t\t20\n3.5\t30\t\n", [[1.5, 10, NAN], [2.5, NAN, 20], [3.5, 30, NAN]]),
        (
            "a\tb\tc\n1.5\t10\n2.5\t\t20\n3.5\t30\n",
            [[1.5, 10, NAN], [2.5, NAN, 20], [3.5, 30, NAN]],
        ),
        ("a\t\tb\n1.5\t\t10\n2.500000\t20\n3.5\t\t30\n", [[1.5, 10], [2.5, 20], [3.5, 30]]),
    ],
)
def test_two_tabs_enclose_an_empty_cell_unless_they_only_align(text, values):
    assert_array_equal(series_with_notes(upload(text, "y.txt"))[0], values)


@pytest.mark.parametrize("mark", ["***", "###", "b", "no data", "<1"])
def test_a_mark_may_fill_the_first_row_or_most_of_a_column_but_is_never_a_name(mark):
    text = "a,b\nX,X\n1.5,X\nX,X\n2,3\n".replace("X", mark)
    frame = read_series(upload(text), missing=[mark])
    assert list(frame) == ["a", "b"]
    assert_array_equal(frame, [[NAN, NAN], [1.5, NAN], [NAN, NAN], [2, 3]])


def test_a_number_that_marks_missing_values_spares_times_and_groups():
    [part] = read_series(upload("g,time,y\n0,0,0.0\n0,1,2.5\n"), group="g", missing=0)
    assert (part.index.tolist(), part["y"].isna().tolist()) == ([0, 1], [True, False])


def test_a_column_that_is_mostly_one_mark_is_pointed_out():
    _, notes = series_with_notes(upload("a,b\n1.5,2\n2,nd\n7,nd\n1,nd\n3,4\n"))
    assert "missing=['nd']" in notes[-1]


def test_only_a_far_value_that_repeats_is_suspected_of_being_a_mark():
    def notes(values):
        return series_with_notes(upload("y\n" + "\n".join(map(str, values))))[1]

    rng = np.random.default_rng(0)
    skewed = rng.exponential(250, 2000).round()
    assert "missing=[-200]" in notes([*skewed, -200, -200])[0]
    assert len(notes([*rng.normal(size=99), -999, 9999, -999, 9999])) == 2
    for values in (
        skewed,
        [*skewed, -200],
        rng.poisson(2, 999) - 1,
        rng.normal(size=999).clip(-1, 1),
    ):
        assert notes(values) == []


@pytest.mark.parametrize("encoding", ["shift_jis", "utf-16-le", "utf-8"])
def test_any_encoding_can_be_given(encoding):
    assert list(read_series(upload("気温\n1.5\n2\n".encode(encoding)), encoding=encoding)) == [
        "気温"
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "klingon"}, "not a known encoding. Set encoding="),
        ({"encoding": "ascii"}, "cannot be read as 'ascii'.*encoding="),
        ({"missing": [[1]]}, "missing= takes"),
        ({"regular": "D"}, "regular must be 'auto', True or False"),
        ({"transpose": "yes"}, "transpose must be"),
        ({"time_format": 7}, "time_format must be"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        read_series(upload(CLEAN), **options)
