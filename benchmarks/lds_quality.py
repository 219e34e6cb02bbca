"""How good the default LDS fit is: on real series, against a peer, and on simulated truth."""

import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, seconds
from benchmarks.lds_peer import PeerEM, outside_series
from workbench import lds
from workbench._common.limits import MEGABYTE

NATS = "nats a row"


def _in_sample(name: str, n_x: int, must: float) -> Row:
    y = outside_series(name)
    result = lds.fit(y, n_x=n_x, progress=False)
    last = result.history.iloc[-1]
    detail = (
        f"{last['iteration']:.0f} iterations in {last['seconds']:.3g} s, {result.stop_reason}, "
        f"ending with {result.method}, k_lim {result.k_lim}; "
        f"{result.log_likelihood / len(y):.4f} with the start for any stretch"
    )
    # The bounds are on what EM climbs, in which the first state is fitted too.
    score = result.history["log_likelihood"].max() / len(y)
    return Row(f"Default fit, {name}, N_x = {n_x}", score, must, NATS, detail=detail)


def _held_out(name: str, n_x: int) -> Row:
    """The last fifth is scored given the rest. The peer has the median of three random starts."""
    y = outside_series(name)
    split = len(y) * 4 // 5
    y = y - y[:split].mean(axis=0)

    def score(model: lds.LDS) -> float:
        return model.log_likelihood(y[split:], given=y[:split]) / (len(y) - split)

    peer, theirs = PeerEM(y[:split], n_x), []
    for seed in range(3):
        model = lds.fit(y[:split], n_x=n_x, init="random", seed=seed, max_iter=0).model
        for _ in range(50):
            model = peer.step(model)
        theirs.append(score(model))
    ours = score(lds.fit(y[:split], n_x=n_x, progress=False).model)
    detail = "50 statsmodels EM iterations: " + ", ".join(f"{value:.4f}" for value in theirs)
    work = f"Held-out fifth, {name}, N_x = {n_x}"
    return Row(work, ours, float(np.median(theirs)), NATS, detail=detail)


def _orders() -> Row:
    found = {}
    for n_x in range(1, 7):
        for n_y in (1, 3):
            samples = (lds.oscillators(n_x, n_y, seed=s).sample(20_000, seed=s) for s in range(10))
            fits = (lds.fit(y, max_iter=0, progress=False) for y in samples)
            found[n_x, n_y] = sum(fit.model.n_x == n_x for fit in fits)
    detail = f"the worst of N_x = 1 to 6 with N_y = 1 and 3; {sum(found.values())} of 120 in all"
    return Row("Order found, T = 20,000", min(found.values()), 9, "seeds of 10", detail=detail)


def _coverage() -> Iterator[Row]:
    inside = []
    for seed in range(5):
        y = lds.oscillators(4, 2, seed=seed).sample(15_000, seed=seed)
        model = lds.fit(y[:5000], progress=False).model
        for origin in range(5000, 15_000, 50):
            low, high = model.forecast(y[origin - 300 : origin], 10).interval(0.95)
            future = y[origin : origin + 10]
            inside.append((low <= future) & (future <= high))
    percent = 100 * float(np.mean(inside))
    yield Row("Coverage of fitted 95% intervals, at least", percent, 93, "%")
    yield Row("Coverage of fitted 95% intervals, at most", percent, 97, "%", at_most=True)


def _wide_start() -> Row:
    """The start's work is a few factorisations of an N_y × N_y matrix, so 8× is its due."""
    series = (lds.oscillators(4, n_y).sample(2000) for n_y in (300, 600))
    narrow, wide = (seconds(partial(lds.fit, y, n_x=4, max_iter=0), 3) for y in series)
    detail = f"{wide:.2g} s against {narrow:.2g} s, at 2,000 rows"
    return Row("The start for 600 channels, over 300", wide / narrow, 8, "×", True, detail)


def _memory_map() -> Row:
    source, piece = lds.oscillators(4, 1), 5_000_000
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "long.f32"
        with path.open("wb") as file:
            for seed in range(20):
                source.sample(piece, seed=seed).astype(np.float32).tofile(file)
        tracemalloc.start()
        began = time.perf_counter()
        result = lds.fit(np.memmap(path, np.float32, mode="r"), n_x=4, progress=False)
        elapsed, peak = time.perf_counter() - began, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    found, true = (np.sort_complex(np.linalg.eigvals(m.A)) for m in (result.model, source))
    np.testing.assert_allclose(found, true, atol=1e-3)
    detail = f"peak allocation, without the file's pages; {elapsed:.0f} s; {result.message}"
    return Row("Fit to 10⁸ memory-mapped samples", peak / MEGABYTE, 1000, "MB", True, detail)


def rows() -> Iterator[Row]:
    yield _in_sample("evaporator", 8, -0.4320)
    yield _in_sample("evaporator", 15, -0.4115)
    yield _in_sample("motion", 20, 6.2208)
    yield _in_sample("sound", 20, 0.0315)
    yield _held_out("evaporator", 15)
    yield _held_out("motion", 20)
    yield _orders()
    yield from _coverage()
    yield _wide_start()
    yield _memory_map()
