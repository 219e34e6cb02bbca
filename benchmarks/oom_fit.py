"""`oom.fit` and Baum-Welch beside hmmlearn, on English (``alice29.txt`` in WORKBENCH_DATA)."""

import time
from collections.abc import Iterator
from itertools import islice

import numpy as np
from hmmlearn.hmm import CategoricalHMM

from benchmarks.harness import Row, outside_data, seconds
from tests.oom.published import english
from workbench import oom
from workbench.oom.learners.baum_welch import baum_welch, random_start
from workbench.oom.symbols import encode

STATES = 20
ITERATIONS = 100


def rows() -> Iterator[Row]:
    training, testing = english(outside_data())
    data = encode(training)
    start = random_start(data, STATES, False, np.random.default_rng(0))

    peer = CategoricalHMM(
        STATES, n_iter=ITERATIONS, tol=-np.inf, init_params="", implementation="scaling"
    )
    peer.startprob_, peer.transmat_ = start.start.copy(), start.transition.copy()
    peer.emissionprob_ = start.emission.copy()
    began = time.perf_counter()
    peer.fit(data.codes[:, None])
    theirs = time.perf_counter() - began
    per_bit = -1 / (len(testing) * np.log(2))
    their_bits = per_bit * peer.score(encode(testing, data.alphabet).codes[:, None])

    for name, m, must, most_bits in ("m = 20", STATES, 10, 3.0), ("all automatic", "auto", 1, 2.3):
        fits = []
        ours = seconds(
            lambda m=m, fits=fits: fits.append(oom.fit(training, m=m, progress=False)), 1
        )
        bits = per_bit * fits[-1].model.log_likelihood(testing)
        assert bits <= min(most_bits, their_bits), (bits, their_bits)
        detail = (
            f"{ours:.2f} s for {bits:.2f} bits a symbol; hmmlearn, {STATES} states and "
            f"{ITERATIONS} iterations: {theirs:.1f} s for {their_bits:.2f}"
        )
        yield Row(f"oom.fit, English, {name}, against hmmlearn", theirs / ours, must, detail=detail)

    next(baum_welch(data, start))
    began = time.perf_counter()
    *_, last = islice(baum_welch(data, start), ITERATIONS)
    ours = time.perf_counter() - began
    np.testing.assert_allclose(last.model.transition, peer.transmat_, atol=1e-7)
    np.testing.assert_allclose(last.model.emission, peer.emissionprob_, atol=1e-7)
    detail = f"{1e3 * ours / ITERATIONS:.0f} ms against {1e3 * theirs / ITERATIONS:.0f} ms"
    yield Row("Baum-Welch iteration, against hmmlearn", theirs / ours, 1.5, detail=detail)
