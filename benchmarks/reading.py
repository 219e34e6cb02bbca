"""``read_series`` on a clean dated CSV, beside ``pandas.read_csv`` giving the same frame."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from benchmarks.harness import Row
from workbench import read_series

ROWS = 300_000


def rows() -> Iterator[Row]:
    index = pd.date_range("2020", periods=ROWS, freq="min", name="time")
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 3)), index, list("abc"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.csv")
        readers = (
            partial(read_series, path),
            partial(pd.read_csv, path, index_col=0, parse_dates=True),
        )
        for digits in 4, 17:
            frame.round(digits).to_csv(path)
            times: tuple[list[float], ...] = [], []
            for _ in range(5):
                for reader, taken in zip(readers, times, strict=True):
                    began = time.process_time()
                    reader()
                    taken.append(time.process_time() - began)
            ours, theirs = map(median, times)
            work = f"read_series over pandas.read_csv, {ROWS:,} dated rows, {digits} decimals"
            detail = f"{ours:.2f} s against {theirs:.2f} s of CPU"
            yield Row(work, ours / theirs, 2.5, at_most=True, detail=detail)
