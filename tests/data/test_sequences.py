import gzip
from collections import Counter

import numpy as np
import pytest

from tests.data.uploads import upload, written
from workbench import read_symbols
from workbench.data import symbols_with_notes

PROSE = "Der Bär,\nthe 2 bears!"
FASTA = ">one\nACGT\nac\n\n>two\nggA\n"
VISITS = "visitor,time,page\n07,1,home\n7,1,shop\n07,2,cart\n7,2,home\n"


def read(content, name="pasted.txt", **options):
    return symbols_with_notes(upload(content, name), **options)[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_prose_is_its_characters_however_it_was_saved(encoding, end):
    assert read((PROSE + "\n").replace("\n", end).encode(encoding)) == [list(PROSE)]


def test_spaces_that_cannot_be_seen_count_only_when_characters_are_asked_for():
    text = "to\u00a0be \nor not\n  "
    assert read(text) == [list("to be\nor not")]
    assert read(text, unit="characters") == [list(text)]


def test_an_accent_stored_apart_is_one_symbol_with_its_letter():
    assert read("Ba\u0308r") == [list("Bär")]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"unit": "words"}, [["Der", "Bär,", "the", "2", "bears!"]]),
        ({"unit": "letters"}, [list("der bär the bears ")]),
        ({"lines": True}, [list("Der Bär,"), list("the 2 bears!")]),
        ({"lines": True, "unit": "words"}, [["Der", "Bär,"], ["the", "2", "bears!"]]),
    ],
)
def test_unit_and_lines_say_what_a_symbol_and_a_sequence_are(options, expected):
    assert read(PROSE, **options) == expected


@pytest.mark.parametrize("separator", [" ", "\n", ", ", ",", "\t"])
def test_a_list_of_a_few_labels_is_read_as_words_with_a_warning(separator):
    labels = ["sun", "rain", "sun", "sun", "rain"]
    with pytest.warns(UserWarning, match="unit='characters'"):
        assert read_symbols(upload(separator.join(labels), "w.txt")) == [labels]


def test_wrapped_symbols_are_joined_unless_each_line_is_a_sequence():
    with pytest.warns(UserWarning, match="lines=True"):
        assert read_symbols(upload("abba\nbab\n", "s.txt")) == [list("abbabab")]
    assert read("abba\n\nbab\n", lines=True) == [list("abba"), list("bab")]
    assert read("a,b,a\nb,b\n", "s.csv", lines=True) == [list("aba"), list("bb")]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (FASTA, "x.fa"),
        (FASTA, "pasted.txt"),
        (";old comment\n" + FASTA.replace("\n", "\r\n"), "x.FASTA"),
        (gzip.compress(FASTA.encode()), "x.fa.gz"),
    ],
)
def test_fasta_gives_each_record_in_upper_case(content, name):
    assert read(content, name) == [list("ACGTAC"), list("GGA")]


def test_pautomac_keeps_its_empty_strings():
    assert read("3 2\n2 0 1\n0\n1 1\n") == [[0, 1], [], [1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [("3 2\n2 0 1\n0\n", "announces 3"), ("2 2\n3 0 1\n0\n", "line 2"), ("1 2\n1 5\n", "below 2")],
)
def test_a_spoilt_pautomac_file_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        read(text, "1.pautomac.train")


def test_group_splits_a_column_and_keeps_ids_as_typed():
    assert read(VISITS, group="visitor") == [["home", "cart"], ["shop", "home"]]
    assert read(VISITS, column="PAGE") == [["home", "shop", "cart", "home"]]


def test_unsorted_times_beside_the_symbols_are_reported():
    with pytest.warns(UserWarning, match="unsorted"):
        read_symbols(upload("time,page\n5,a\n2,b\n9,a\n"))


@pytest.mark.parametrize("above", ["", "state\n", "Weather log\n\nstate\n"])
def test_a_single_column_is_read_with_or_without_its_name(above):
    assert read(above + "sun\nlight rain\nNA\nsun\n", "w.csv") == [
        ["sun", "light rain", None, "sun"]
    ]


@pytest.mark.parametrize(
    "symbols", ["a b c b", "fog sun rain sun", "Start Walk Run Walk", "s9 s1 s1"]
)
def test_a_first_symbol_that_occurs_once_is_kept_with_a_warning(symbols):
    symbols = symbols.split()
    with pytest.warns(UserWarning, match="header=True"):
        assert read_symbols(upload("\n".join(symbols))) == [symbols]
    assert read("\n".join(symbols), "s.csv", header=True) == [symbols[1:]]
    assert read("\n".join(symbols), "s.csv", column=symbols[0]) == [symbols[1:]]
    assert read(",".join(symbols), "s.csv") == [symbols]


@pytest.mark.parametrize(
    "text", ["Wetter\nsonne\nregen\n", "x\nsonne\nregen\n", "k,w\na,sonne\nb,regen\n"]
)
def test_a_header_that_could_be_data_is_reported(text):
    with pytest.warns(UserWarning, match="header=False"):
        assert read_symbols(upload(text), column=-1) == [["sonne", "regen"]]


def test_whole_numbers_are_int_labels_in_any_format():
    npy = written(lambda file: np.save(file, [2.0, 0, np.nan, 2]), "s.npy")
    assert symbols_with_notes(npy)[0] == read("s\n2\n0.0\nNA\n2\n", "s.csv") == [[2, 0, None, 2]]


def test_bins_are_equally_frequent_or_cut_at_thresholds():
    text = "x\n" + "\n".join(map(str, np.random.default_rng(0).normal(size=400)))
    assert Counter(read(text, bins=4)[0]) == dict.fromkeys(range(4), 100)
    assert read("x\n-1,5\nNA\n0,5\n7\n", bins=[0, 1]) == [[0, None, 1, 2]]
    assert read("x\n0\n0\n0\n2.5\n0\n", bins=2) == [[0, 0, 0, 1, 0]]
    with pytest.raises(ValueError, match="bins=4"):
        read(text, "x.csv")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,b\nx,y\nx,y\n", {"format": "table"}, "column=. It has 'a', 'b'"),
        (VISITS, {"group": "user"}, "no column 'user'"),
        (VISITS, {"column": "page", "bins": 2}, "'home' is not a number"),
        (VISITS, {"column": "time", "bins": [2, 1]}, "increasing"),
        (VISITS, {"unit": "bytes"}, "unit must be"),
        ("ACGT", {"format": "fasta"}, "FASTA title"),
        ("\n\n", {}, "no symbols"),
    ],
)
def test_a_bad_request_names_the_remedy(text, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, **options)


def test_outside_sequences_have_their_published_sizes(outside_data):
    [genome] = read_symbols(outside_data / "lambda_virus.fa")
    assert (len(genome), set(genome)) == (48_502, set("ACGT"))
    [letters] = read_symbols(outside_data / "alice29.txt", unit="letters")
    assert (len(letters), len(set(letters))) == (134_999, 27)
    assert len(read_symbols(outside_data / "pautomac" / "1.pautomac.train")) == 20_000


@pytest.mark.parametrize(
    ("content", "name", "missing", "expected"),
    [
        ("a?b", "s.txt", "?", ["a", None, "b"]),
        ("3 -1 2", "s.txt", [-1], ["3", None, "2"]),
        (">x\nAnC\n", "s.fa", ["n"], ["A", None, "C"]),
        ("1 3\n3 0 2 1\n", "1.pautomac", ["2"], [0, None, 1]),
        ("state\n1\n*\n-9\n2\n", "s.csv", ["*", "-9"], [1, None, None, 2]),
        ("state\nup\n-\n-9\nup\n", "s.csv", ["-", -9], ["up", None, None, "up"]),
    ],
)
def test_a_files_own_marks_are_missing_symbols_in_any_format(content, name, missing, expected):
    assert read(content, name, missing=missing) == [expected]


def test_marks_take_no_part_in_bins():
    assert read("x\n1.5\n-99\n2\n3\n-99\n4\n", bins=2, missing=[-99]) == [[0, None, 0, 1, None, 1]]


def test_text_takes_an_encoding():
    assert read("да".encode("cp1251"), encoding="cp1251") == [["д", "а"]]


def test_the_rows_of_a_span_share_their_labels_and_their_bins():
    assert read("id,a,b,c\np,1,2,x\nq,,2,\nr,,,\ns,1,1,1\n", span=("a", "c")) == [
        ["1", "2", "x"],
        [None, "2"],
        ["1", "1", "1"],
    ]
    assert read("id,a,b\np,1.5,2\nq,3,4\n", span=["a", "b"], bins=2) == [[0, 0], [1, 1]]
    npy = written(lambda file: np.save(file, [[1, np.nan, 2], [2, 1, np.nan]]), "s.npy")
    assert symbols_with_notes(npy, lines=True)[0] == [[1, None, 2], [2, 1]]


@pytest.mark.parametrize("above", ["", "t1,t2,t3\n", "Diary\nt1,t2,t3\n"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_the_lines_of_a_table_are_its_cells_and_may_differ_in_length(above, delimiter):
    text = above + "light rain,sun\nsun,NA,fog\nfog,sun\nsun\n"
    assert read(text.replace(",", delimiter), "w.csv", lines=True) == [
        ["light rain", "sun"],
        ["sun", None, "fog"],
        ["fog", "sun"],
        ["sun"],
    ]


def test_lines_without_a_header_read_alike_in_csv_and_in_plain_text():
    for text in ("1,2,1\n2,2\n", "abba\nbab\n", "a b\nb b a\n", "a,b,a"):
        assert read(text, "s.csv", lines=True) == read(text, "s.txt", lines=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"span": "page"}, "first and the last"),
        ({"span": ("page", "time")}, "Swap"),
        ({"span": ("time", "page"), "group": "visitor"}, "Leave out column= and group="),
        ({"column": "page", "missing": ["home", "shop", "cart"]}, "Check missing="),
    ],
)
def test_a_bad_span_or_mark_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        read(VISITS, **options)


def test_a_log_that_is_newest_first_is_reversed_but_a_few_falling_durations_are_not():
    log = "who,time,page\nann,2024-01-03,pay\nbob,2024-01-02,help\nann,2024-01-01,home\n"
    with pytest.warns(UserWarning, match="reversed"):
        assert read_symbols(upload(log), group="who") == [["home", "pay"], ["help"]]
    assert read("time,page\n9,home\n2,pay\n", "s.csv") == [["home", "pay"]]


@pytest.mark.parametrize("first", ["v0,start,<1", "v1,start,unknown", "v0,start,unknown"])
@pytest.mark.parametrize("title", ["", "Clicks\n\n"])
def test_a_first_row_with_text_for_a_number_is_data(first, title):
    text = f"{title}visitor,page,seconds\n{first}\nv1,cart,12\nv2,home,3\nv2,help,40\n"
    assert read(text, column="page") == [["start", "cart", "home", "help"]]


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_the_lines_of_a_pasted_table_are_its_cells_and_those_of_prose_are_not(delimiter):
    text = "Jan,Feb,Mar\nup,down,up\ndown,down,up\n".replace(",", delimiter)
    assert read(text, lines=True) == [["up", "down", "up"], ["down", "down", "up"]]
    prose = ["Well, I said so", "and then, at last", "and then, for good", "she left, at once"]
    assert read("\n".join(prose), lines=True) == list(map(list, prose))


@pytest.mark.parametrize("twin", ["Main Menu", "main\xa0menu", "main  menu.", "ｍain menu"])
def test_a_label_that_is_typed_in_two_ways_is_pointed_out(twin):
    [symbols], notes = symbols_with_notes(upload(f"page\nmain menu\na\nA\n{twin}\nmain menu\n"))
    assert symbols == ["main menu", "a", "A", twin, "main menu"]
    assert len(notes) == 1 and f"'main menu' and {twin!r} were read as two" in notes[0]
    assert symbols_with_notes(upload("page\na\nA\nhome\nhome\n"))[1] == []
