"""The speed of LDS learning, beside EM on statsmodels' smoother."""

import time
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row, seconds
from benchmarks.lds_peer import PeerEM, check_agreement, outside_series
from workbench import lds
from workbench.lds import fitting
from workbench.lds.em.stepper import Stepper
from workbench.lds.estep import asos

K_LIM = 50
# statsmodels stores several covariances for each row, so a longer run is scaled up from this.
PEER_ROWS = 30_000


def iteration_seconds(stepper: Stepper, batch: int, repeats: int) -> float:
    """The time of an iteration, always from the same parameters."""
    start = stepper.parameters

    def work() -> None:
        for _ in range(batch):
            stepper.restart(start)
            stepper.step()

    elapsed = seconds(work, repeats) / batch
    stepper.restart(start)
    return elapsed


def _peer_seconds(y: np.ndarray, model: lds.LDS) -> tuple[float, str]:
    head = y[:PEER_ROWS]
    peer = PeerEM(head, model.n_x)
    elapsed = seconds(lambda: peer.step(model), 3) * len(y) / len(head)
    scaled = f", scaled up from {len(head):,} rows" if len(head) < len(y) else ""
    return elapsed, f"statsmodels {elapsed:.3g} s an iteration{scaled}"


def _iterations(y: np.ndarray, n_x: int, asos_must: float) -> Iterator[Row]:
    """All methods step from the model that 20 iterations from a random start reach."""
    model = lds.fit(y, n_x=n_x, init="random", method="asos", max_iter=20, progress=False).model
    peer, peer_detail = _peer_seconds(y, model)
    size = f"T, N_y, N_x = {len(y)}, {y.shape[1]}, {n_x}"
    for name, method, must, batch, repeats, tolerance in [
        ("ASOS", "asos", asos_must, 50, 9, 1e-3),
        ("SS-EM", "steady-state", 10, 1, 5, 1e-6),
        ("Textbook EM", "em", 0.7, 1, 1 if len(y) > PEER_ROWS else 3, 1e-6),
    ]:
        check_agreement(y[:PEER_ROWS], model, tolerance, method=method, k_lim=K_LIM)
        stepper = fitting.stepper(y, init=model, method=method, k_lim=K_LIM)
        ours = iteration_seconds(stepper, batch, repeats)
        detail = f"{1e3 * ours:.3g} ms; {peer_detail}"
        if method == "asos":
            edge = min(stepper.expectation.plan.steady.memory, asos.longest_edge(K_LIM))
            detail += f"; k_lim {K_LIM}, exact edge {edge} rows"
        yield Row(f"{name} iteration at {size}", peer / ours, must, detail=detail)


def _length_independence() -> Row:
    source = lds.oscillators(20, 1)
    y = source.sample(10**7)
    steppers = [
        fitting.stepper(y[:T], init=source, method="asos", k_lim=K_LIM) for T in (10**4, 10**7)
    ]
    rounds = [[iteration_seconds(stepper, 50, 3) for stepper in steppers] for _ in range(5)]
    short, long = np.median(rounds, axis=0)
    detail = f"{1e6 * long:.0f} µs against {1e6 * short:.0f} µs"
    return Row("ASOS iteration at T = 10⁷ over T = 10⁴", long / short, 1.2, "×", True, detail)


def _time_to_quality(name: str, y: np.ndarray, n_x: int, must: float) -> Row:
    """The target comes from SS-EM, whose iterates are those of textbook EM to rounding."""
    arguments = {"n_x": n_x, "progress": False}
    slow = lds.fit(y, init="random", method="steady-state", max_iter=200, tol=0, **arguments)
    peer, peer_detail = _peer_seconds(y, slow.model)
    target = slow.log_likelihood
    needed = next(step.iteration for step in lds.iterate(y, n_x=n_x) if step.estimate >= target)
    if lds.fit(y, max_iter=needed, **arguments).log_likelihood < target:
        raise AssertionError(f"The exact log-likelihood on the {name} is short of ASOS's estimate.")
    ours = seconds(lambda: lds.fit(y, max_iter=needed, **arguments), 3)
    began = time.perf_counter()
    lds.fit(y, **arguments)
    whole = time.perf_counter() - began
    detail = (
        f"{target / len(y):.4f} nats a row in {ours:.3g} s ({needed} iterations, with the start "
        f"and the checks); to its own stop {whole:.3g} s; {peer_detail}"
    )
    return Row(
        f"Default lds.fit to 200 EM iterations' level, {name}",
        200 * peer / ours,
        must,
        detail=detail,
    )


def rows() -> Iterator[Row]:
    evaporator, sound = outside_series("evaporator"), outside_series("sound")
    yield from _iterations(evaporator, 15, 100)
    simulated = lds.oscillators(40, 10).sample(15_300)
    yield from _iterations((simulated - simulated.mean(axis=0)) / simulated.std(axis=0), 40, 300)
    yield from _iterations(sound, 20, 10_000)
    yield _length_independence()
    yield _time_to_quality("evaporator", evaporator, 15, 30)
    yield _time_to_quality("sound", sound, 20, 1_000)
