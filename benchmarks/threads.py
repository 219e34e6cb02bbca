"""Whether BLAS threads, which users have by default, slow the small matrices."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

from threadpoolctl import threadpool_limits

from benchmarks.harness import Row, seconds
from workbench import lds, oom


def _seconds_with(threads: int | None, job: Callable[[], object]) -> float:
    with threadpool_limits(threads):
        return seconds(job, 1)


def rows() -> Iterator[Row]:
    y = lds.oscillators(15, 3).sample(6305)
    source = oom.random_hmm(8, 6)
    symbols = source.sample(50_000)
    jobs = {
        "lds.fit": partial(lds.fit, y, n_x=15, max_iter=200, tol=0, progress=False),
        "oom.fit": partial(oom.fit, symbols, progress=False),
        "OnlineEC.extend": lambda: oom.OnlineEC(source.alphabet, m=8, d=3).extend(symbols),
    }
    cores = os.cpu_count()
    for name, job in jobs.items():
        ratio = median(_seconds_with(cores, job) / _seconds_with(1, job) for _ in range(5))
        yield Row(f"{name} with {cores} BLAS threads over one", ratio, 1.2, at_most=True)
