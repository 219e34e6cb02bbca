"""Long tables: pandas' parser gives what the slow reader gives, and sizes are checked first."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from tests.data.uploads import upload
from workbench import load, read_series, save
from workbench._common.limits import MEGABYTE, VALUES
from workbench.data import series_with_notes
from workbench.data.tables import quick
from workbench.lds import LDS

ROWS = 2_100
FRAME = pd.DataFrame(
    np.random.default_rng(0).normal(size=(ROWS, 2)) * [1, 1e-30],
    pd.date_range("2024", periods=ROWS, freq="h", name="when"),
    ["a", "b"],
)
CSV = FRAME.to_csv()
LATE = CSV.split("\n")[1_500]
DATE = LATE.split(",")[0]
NUMBERS = FRAME.to_csv(sep=" ", index=False, header=False)

CLEAN = {
    "dated": CSV,
    "a title": "Plant 7\n\n" + CSV + "\n\n",
    "decimal commas": FRAME.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y %H:%M"),
    "quoted": FRAME.to_csv(quoting=1),
    "padded": CSV.replace(",", " , "),
    "spaces": NUMBERS,
    "one column": FRAME["a"].to_csv(index=False),
    "newest first": FRAME[::-1].to_csv(sep="\t"),
    "missing cells": CSV.replace(LATE, f"{DATE},NA,"),
    "infinity": CSV.replace(LATE, f"{DATE},inf,1"),
    "no date": CSV.replace(LATE, "NA,1,1"),
    "bad date": CSV.replace(LATE, "2024-02-30 00:00:00,1,1"),
    "groups": FRAME.assign(g=["07", "7"] * (ROWS // 2)).to_csv(),
}
ODD = {
    **{
        line or "blank": CSV.replace(LATE, line)
        for line in ("", ",,", "# a, b, c", "# a,1,2", f"{DATE},1", f"{DATE},1,2,3", f"{DATE},x,1")
    },
    "no last label": FRAME.assign(k="x").to_csv().replace(LATE + ",x", LATE),
    "dollars": CSV.replace(LATE, f"{DATE},$3,(1)"),
    "open quote": CSV.replace(LATE, f'"{DATE},1,1'),
    "total": CSV + "Total,1,2\n",
    "footnote": CSV + "Source: us,,\n",
    "short between spaces": NUMBERS + "1\n",
    "early blank": CSV.replace("\n2024-01-03", "\n\n2024-01-03", 1),
    "trailing commas": CSV.replace("\n", ",\n"),
}


def outcome(text):
    try:
        parts, notes = series_with_notes(upload(text), group="g" if ",g\n" in text else None)
    except ValueError as error:
        return str(error)
    return [part.to_csv() for part in (parts if isinstance(parts, list) else [parts])], notes


@pytest.mark.parametrize("name", CLEAN | ODD)
def test_both_readers_give_the_same_numbers_and_messages(name, monkeypatch):
    text, taken, completed = (CLEAN | ODD)[name], [], quick.completed
    monkeypatch.setattr(quick, "completed", lambda *a: taken.append(completed(*a)) or taken[-1])
    usual = outcome(text)
    monkeypatch.setattr(quick, "completed", lambda *a: None)
    assert usual == outcome(text)
    assert any(taken) == (name in CLEAN)


@pytest.mark.parametrize("reader", [read_series, load])
@pytest.mark.parametrize(
    ("name", "megabytes"), [("y.npy", 300), ("y.npy", 7_000), ("y.npz", 2_000)]
)
def test_a_huge_file_is_refused_before_it_is_read(tmp_path, reader, name, megabytes):
    with (tmp_path / name).open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (megabytes * MEGABYTE // 8,)}
        if name == "y.npy":
            np.lib.format.write_array_header_1_0(file, header)
        file.truncate(megabytes * MEGABYTE)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=f"{name} .*limit"):
            reader(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < MEGABYTE
    finally:
        tracemalloc.stop()
        (tmp_path / name).unlink()


@pytest.mark.parametrize("delimiter", [" ", "\t"])
def test_too_many_values_between_spaces_are_refused_before_they_are_parsed(delimiter, monkeypatch):
    monkeypatch.setattr("workbench.data.tables.formats.rows_of", None)
    with pytest.raises(ValueError, match="limit"):
        read_series(upload((delimiter.join("1" * 100) + "\n") * (VALUES // 100 + 1), "y.txt"))


def test_a_save_keeps_the_permissions_of_the_file_that_it_replaces(tmp_path):
    (path := tmp_path / "model.npz").touch(mode=0o600)
    before = path.stat().st_mode
    save(LDS(0.5, 1, 1, 1), path)
    assert (path.stat().st_mode, load(path).A.item()) == (before, 0.5)
