"""Time and memory at ten times the usual input. Each job must read it all, so 10× is its due."""

import io
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from timeit import timeit

import pandas as pd

import workbench
from benchmarks.harness import Row
from workbench import lds, oom

Job = Callable[[], object]


def _fit_series(n: int) -> Job:
    y = lds.oscillators(6, 2).sample(n)
    return partial(lds.fit, y, n_x=6, max_iter=50, tol=0, progress=False)


def _smooth(n: int) -> Job:
    model = lds.oscillators(6, 2)
    return partial(model.fitted, model.sample(n))


def _fit_symbols(n: int) -> Job:
    return partial(oom.fit, oom.random_hmm(8, 6).sample(n), m=8, progress=False)


def _learn_online(n: int) -> Job:
    source = oom.random_hmm(4, 3)
    symbols = source.sample(n)
    return lambda: oom.OnlineEC(source.alphabet, m=4, d=3).extend(symbols)


def _read(n: int) -> Job:
    content = pd.DataFrame(lds.oscillators(2, 3).sample(n), columns=[*"abc"]).to_csv(index=False)

    def read() -> object:
        file = io.BytesIO(content.encode())
        file.name = "series.csv"
        return workbench.read_series(file)

    return read


def _seconds(usual: Job, large: Job) -> tuple[float, float]:
    """Ten usual jobs take turns with a large one, so that a slow spell falls on both sides.

    Their ten results are kept, so that both sides also ask the system for as much fresh memory.
    """
    usual()
    sides = (lambda: [usual() for _ in range(10)]), large
    turns = [[timeit(side, number=1) for side in sides] for _ in range(3)]
    ten, one = map(median, zip(*turns, strict=True))
    return ten / 10, one


def _peak_megabytes(job: Job) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def rows() -> Iterator[Row]:
    jobs = {
        "lds.fit": _fit_series,
        "LDS.fitted": _smooth,
        "oom.fit": _fit_symbols,
        "OnlineEC.extend": _learn_online,
        "read_series": _read,
    }
    for name, make in jobs.items():
        # To bound its memory, the smoother filters all but its last 90 MB a second time. Its cost
        # is linear only once that is most of the rows.
        # A text of over 32 MB gets fresh pages from the system, so both tables stay below that.
        usual_rows = {_smooth: 6 * 10**6, _read: 40_000}.get(make, 10**5)
        span = f"{usual_rows:,} to {10 * usual_rows:,}"
        pair = make(usual_rows), make(10 * usual_rows)
        for what, unit, (usual, large) in (
            ("time", "s", _seconds(*pair)),
            ("memory", "MB", map(_peak_megabytes, pair)),
        ):
            detail = f"{usual:.3g} {unit}, then {large:.3g} {unit}"
            work = f"{name}, {span} rows: {what}"
            yield Row(work, large / usual, 12, at_most=True, detail=detail)
