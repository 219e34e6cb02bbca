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


def test_a_name_that_could_be_the_first_symbol_is_reported():
    with pytest.warns(UserWarning, match="header=False"):
        assert read_symbols(upload("a\nb\nc\nb\n")) == [list("bcb")]
    assert read("a\nb\nc\nb\n", "s.csv", header=False) == read("a,b,c,b", "s.csv") == [list("abcb")]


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
