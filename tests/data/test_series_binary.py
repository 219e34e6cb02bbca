"""Workbooks, arrays and sound, and the limits on what a file may unpack to."""

import gzip
import io
import struct
import tracemalloc
import wave
import zipfile
from datetime import timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest
import soundfile
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat

from tests.data.uploads import upload, written
from workbench import read_series
from workbench._common.limits import COLUMNS, MEGABYTE, UNPACKED_BYTES, VALUES
from workbench.data import series_with_notes

Y = np.random.default_rng(0).normal(size=(30, 2)).round(3)


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return written(book.save, "book.XLSX")


def test_a_workbook_is_read_past_its_notes_its_title_and_its_margin():
    days = pd.date_range("2024-01-01", periods=len(Y))
    rows = [[None, day.to_pydatetime(), *y] for day, y in zip(days, Y.tolist(), strict=True)]
    sheets = {"notes": [["Read me"]], "data": [["Plant 7"], [], [None, "day", "a", "b"], *rows]}
    frame, notes = series_with_notes(workbook(**sheets))
    assert (list(frame), list(frame.index)) == (["a", "b"], list(days))
    assert_array_equal(frame, Y)
    assert "Plant 7" in notes[0]
    assert "not 'notes'" in notes[1]


def test_true_numbers_and_numbers_typed_with_a_comma_share_a_sheet():
    frame = read_series(workbook(one=[[9]], two=[["a"], [1.234], ["2,5"], [7]]), sheet="two")
    assert frame["a"].tolist() == [1.234, 2.5, 7]


@pytest.mark.parametrize("array", [Y, Y[:, 0], Y[:, :1].T, np.float32(Y), np.int16(9 * Y)])
def test_npy_and_mat_give_the_array(array):
    expected = array.reshape(len(Y), -1)
    assert_array_equal(read_series(written(lambda f: np.save(f, array), "y.npy")), expected)
    assert_array_equal(read_series(written(lambda f: savemat(f, {"y": array}), "y.mat")), expected)


def test_a_mat_file_with_several_arrays_needs_a_variable():
    def file():
        return written(lambda f: savemat(f, {"u": -Y, "y": Y, "fs": 8.0}), "y.mat")

    with pytest.raises(ValueError, match=r"variable=. It has 'u', 'y'"):
        read_series(file())
    assert_array_equal(read_series(file(), variable="y"), Y)


def test_wav_samples_are_fractions_of_full_scale():
    samples = (1000 * Y).astype("<i2")

    def write(file):
        with wave.open(file, "wb") as sound:
            sound.setparams((2, 2, 8000, 0, "NONE", ""))
            sound.writeframes(samples.tobytes())

    assert_array_equal(read_series(written(write, "y.wav")), samples / 32768)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([{}], object), "pickled"),
        (Y * 1j, "real numbers"),
        (np.ones((2, 3, 4)), "shape"),
        (np.ones((2, COLUMNS + 1)), "transpose"),
    ],
)
def test_an_array_that_is_no_series_is_refused(array, message):
    with pytest.raises(ValueError, match=message):
        read_series(written(lambda file: np.save(file, array), "y.npy"))


@pytest.mark.parametrize("suffix", ["xlsx", "npy", "mat", "wav", "csv.gz"])
def test_a_damaged_file_is_refused_by_name(suffix):
    content = gzip.compress(b"1\n2\n")[:-6] if suffix == "csv.gz" else b"not what it says" * 20
    with pytest.raises(ValueError, match=f"y.{suffix} is damaged"):
        read_series(upload(content, f"y.{suffix}"))


def huge_gzip():
    return upload(gzip.compress(b"1\n" * (MEGABYTE // 2)) * (UNPACKED_BYTES // MEGABYTE + 1))


def huge_workbook():
    def write(file):
        with (
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            archive.open("xl/sharedStrings.xml", "w") as member,
        ):
            for _ in range(UNPACKED_BYTES // MEGABYTE + 1):
                member.write(bytes(MEGABYTE))

    return written(write, "y.xlsx")


def huge_npy():
    header = {"descr": "<f8", "fortran_order": False, "shape": (VALUES + 1,)}
    return written(lambda file: np.lib.format.write_array_header_1_0(file, header), "y.npy")


def huge_mat():
    zeros = {"y": np.zeros((VALUES // 2 + 1, 2), np.uint8)}
    return written(lambda file: savemat(file, zeros, do_compression=True), "y.mat")


@pytest.mark.parametrize("make", [huge_gzip, huge_workbook, huge_npy, huge_mat])
def test_a_small_file_that_unpacks_past_a_limit_is_refused_before_it_is_unpacked(make):
    file = make()
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="limit"):
            read_series(file)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < UNPACKED_BYTES / 2


def styled(rows, formats=(), hidden=()):
    """A workbook with a number format for each column, after a hidden sheet of ``hidden``."""
    book = openpyxl.Workbook()
    first, sheet = book.active, book.create_sheet("shown")
    first.title, first.sheet_state, book.active = "old", "hidden", 1
    for target, content in ((first, hidden), (sheet, rows)):
        for row in content:
            target.append(row)
    for column, number_format in zip(sheet.columns, formats, strict=False):
        for cell in column:
            cell.number_format = number_format
    return written(book.save, "book.xlsx")


def test_a_hidden_sheet_is_read_only_when_asked_for():
    frame, notes = series_with_notes(styled([["a"], [1.5], [2]], hidden=Y.tolist()))
    assert (frame["a"].tolist(), "not 'old'" in notes[0]) == ([1.5, 2], True)
    assert_array_equal(read_series(styled([], hidden=Y.tolist()), sheet="old"), Y)
    with pytest.raises(ValueError, match=r"Only hidden sheets.*'old'.*sheet="):
        read_series(styled([], hidden=Y.tolist()))


def test_a_cell_shown_as_3_percent_is_3_as_in_a_csv():
    book = styled([["a", "b"], [0.03, 3], [0.07, 7], [1, 100]], ["0.0%", '0"%"'])
    assert read_series(book).equals(read_series(upload("a,b\n3%,3%\n7%,7%\n100%,100%\n")))


@pytest.mark.parametrize("number_format", ["[h]:mm:ss", "h:mm"])
def test_durations_go_on_past_a_day_in_any_format_of_time(number_format):
    rows = [["when", "y"], *([day / 2, y] for day, y in enumerate(Y[:6, 0].tolist()))]
    frame = read_series(styled(rows, [number_format]))
    assert list(frame.index) == [timedelta(hours=12 * step) for step in range(6)]


def with_objects(variables, count):
    """As MATLAB saves strings, tables and datetimes: opaque variables, and a nameless store."""

    def element(kind, data):
        return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)

    def array(mclass, kind, data, length):
        flags, shape = struct.pack("<II", mclass, 0), struct.pack("<ii", 1, length)
        return element(
            14, element(6, flags) + element(5, shape) + element(1, b"") + element(kind, data)
        )

    names = b"".join(element(1, text) for text in (b"label", b"MCOS", b"string"))
    opaque = element(14, element(6, struct.pack("<II", 17, 0)) + names + array(13, 6, bytes(24), 6))
    saved = written(lambda file: savemat(file, variables), "y.mat").read()
    return upload(saved[:128] + opaque * count + saved[128:] + array(9, 2, bytes(64), 64), "y.mat")


@pytest.mark.parametrize("count", [0, 1, 2])
def test_a_mat_array_is_read_beside_objects_and_their_store(count):
    frame, notes = series_with_notes(with_objects({"y": Y}, count))
    assert_array_equal(frame, Y)
    assert [f"not {count} object" in note for note in notes] == [True] * bool(count)
    with pytest.raises(ValueError, match=r"no array of numbers.*writetable"):
        read_series(with_objects({}, count))


@pytest.mark.parametrize("array", [Y > 0, Y.clip(0)])
def test_a_sparse_matrix_is_read_as_the_dense_one(array):
    file = written(lambda file: savemat(file, {"y": sparse.csc_array(array)}), "y.mat")
    assert_array_equal(read_series(file), array)


def sound(format):
    file = io.BytesIO()
    soundfile.write(file, Y / 4, 8000, format=format)
    return file.getvalue()


def flac_of_unknown_length():
    content = sound("FLAC")
    return upload(content[:22] + bytes(4) + content[26:], "y.flac")


def strict_workbook():
    def write(file):
        with zipfile.ZipFile(workbook(a=[[1]])) as usual, zipfile.ZipFile(file, "w") as strict:
            old = b"schemas.openxmlformats.org/officeDocument/2006"
            for name in usual.namelist():
                strict.writestr(
                    name, usual.read(name).replace(old, b"purl.oclc.org/ooxml/officeDocument")
                )

    return written(write, "y.xlsx")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (flac_of_unknown_length, "does not state its length"),
        (strict_workbook, "Strict Open XML"),
        (lambda: upload(b"\xd0\xcf\x11\xe0" + bytes(99), "y.xlsx"), "password"),
        (lambda: upload("# Created by Octave 9.2.0\n# name: y\n", "y.mat"), "Octave.*'-v7'"),
        (lambda: upload("# name: y\n# type: matrix\n", "y.mat"), "Octave.*'-v7'"),
    ],
)
def test_a_valid_file_that_is_not_read_is_not_called_damaged(make, message):
    with pytest.raises(ValueError, match=message) as refusal:
        read_series(make())
    assert "damaged" not in str(refusal.value)


@pytest.mark.parametrize("format", ["WAV", "WAVEX", "RF64"])
def test_a_truncated_wav_gives_what_it_holds_with_a_warning(format):
    whole, notes = series_with_notes(upload(sound(format), "y.wav"))
    with pytest.warns(UserWarning, match="truncated.*20 samples"):
        assert read_series(upload(sound(format)[:-40], "y.wav")).equals(whole[:20])
    assert notes == []


def test_a_mark_matches_in_a_workbook_and_in_single_precision():
    single = written(lambda file: np.save(file, np.float32([1, -999.9, 2])), "y.npy")
    for file in (single, workbook(a=[["y"], [1], [-999.9], [2]])):
        assert_array_equal(read_series(file, missing=["-999.9"]).squeeze(), [1, np.nan, 2])
