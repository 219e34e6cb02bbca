"""What every benchmark shares: a timer, the data, and the row that it reports."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median


@dataclass(frozen=True)
class Row:
    """One measured figure beside its limit. With ``at_most``, lower is better."""

    work: str
    value: float
    must: float
    unit: str = "×"
    at_most: bool = False
    detail: str = ""

    @property
    def holds(self) -> bool:
        return self.value <= self.must if self.at_most else self.value >= self.must


def outside_data() -> Path:
    if "WORKBENCH_DATA" not in os.environ:
        raise SystemExit("Set WORKBENCH_DATA to the folder of data sets: see docs/performance.md.")
    return Path(os.environ["WORKBENCH_DATA"])


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median time of ``work``, after one untimed call that warms compiled code."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)
