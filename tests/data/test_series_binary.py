"""Workbooks, arrays and sound, and the limits on what a file may unpack to."""

import gzip
import tracemalloc
import wave
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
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
