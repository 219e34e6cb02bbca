"""Hidden states beside hmmlearn, and the regimes of ``lambda_virus.fa`` in WORKBENCH_DATA."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np
from hmmlearn.hmm import CategoricalHMM

import workbench
from benchmarks.harness import Row, outside_data, seconds
from workbench import oom


def rows() -> Iterator[Row]:
    for m in 2, 20:
        model = oom.random_hmm(m, 4)
        X = np.array(model.sample(100_000))[:, None]
        peer = CategoricalHMM(m, n_features=4, implementation="scaling")
        peer.startprob_, peer.transmat_ = model.start, model.transition
        peer.emissionprob_ = model.emission
        for ours, theirs in (model.decode, peer.predict), (model.posteriors, peer.predict_proba):
            np.testing.assert_allclose(ours(X), theirs(X), atol=1e-8)
            a, b = (seconds(partial(each, X), 9) for each in (ours, theirs))
            detail = f"{1e3 * a:.1f} ms against {1e3 * b:.1f} ms"
            yield Row(f"{ours.__name__}, m = {m}, against hmmlearn", b / a, 1, detail=detail)

    genome = workbench.read_symbols(outside_data() / "lambda_virus.fa")
    fits = (oom.fit(genome, method="hmm", m=2, seed=seed, progress=False) for seed in range(3))
    worst = min(fit.model.log_likelihood(genome) for fit in fits)
    yield Row("Lambda genome, m = 2, the worst of three seeds", worst, -66_680, "nats")
    began = time.process_time()
    m = oom.fit(genome, method="hmm", progress=False).settings["m"]
    spent = time.process_time() - began
    yield Row("Lambda genome, HMM with automatic m", spent, 30, "s", True, f"CPU time; m = {m}")
