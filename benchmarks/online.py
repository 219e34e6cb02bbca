"""Online EC against a NumPy loop of Table 2, and against offline EC on ``alice29.txt``."""

from collections.abc import Iterator
from copy import deepcopy
from functools import partial

import numpy as np

from benchmarks.harness import Row, outside_data, seconds
from tests.oom.published import english
from workbench import oom, reference

_WARM_UP = 5_000
_SYMBOLS = 1_000_000
_LOOP_SYMBOLS = 20_000


def _state(learner: oom.OnlineEC) -> reference.OnlineState:
    state = learner._state()
    P, Q, Z, t = state["Pt"].T, state["Qt"].T, state["Z"], learner.seen - 2 * learner.d + 1
    B = Q.T @ Z
    return reference.OnlineState(P, Q, Z, B, state["operators"], np.sum(P**2), np.sum(B**2), t)


def table_2(state: reference.OnlineState, events: list) -> tuple[np.ndarray, list[float]]:
    """τ and each κ₁. The time leaves out the counts and CbC, which favours this loop."""
    kappas = []
    for event in events:
        state = reference.online_update(state, event)
        kappas.append(state.kappa)
    return state.tau, kappas


def _warmed(symbols: list[int], d: int) -> oom.OnlineEC:
    learner = oom.OnlineEC(range(3), m=4, d=d)
    learner.extend(symbols[:_WARM_UP])
    return learner


def _nanoseconds(learner: oom.OnlineEC, symbols: list[int]) -> float:
    return 1e9 * seconds(lambda: deepcopy(learner).extend(symbols)) / len(symbols)


def _learned(text: str, **settings: float) -> oom.OnlineEC:
    learner = oom.OnlineEC(sorted(set(text)), **settings)
    learner.extend(text)
    return learner


def _refreshing() -> Iterator[Row]:
    seen, unseen = english(outside_data())
    for m, d in (20, 2), (8, 2), (10, 1):
        offline = oom.fit(seen, m=m, d=d, method="ec", progress=False)
        learners = (_learned(seen, m=m, d=d, refresh=refresh) for refresh in (False, True))
        plain, fresh, best = (
            each.model.surprise(unseen).mean() / np.log(2) for each in (*learners, offline)
        )
        detail = f"{fresh:.3f} against {best:.3f}; {plain:.3f} without refresh"
        work = f"OnlineEC(refresh=True), English, m = {m}, d = {d}, above offline EC"
        yield Row(work, fresh - best, 0.1, "bits", True, detail)
    for beta in 1, 0.999:
        learn = partial(_learned, seen, m=20, d=2, forgetting=beta)
        plain, fresh = (seconds(partial(learn, refresh=refresh), 1) for refresh in (False, True))
        detail = f"{1e6 * fresh / len(seen):.1f} µs a symbol against {1e6 * plain / len(seen):.1f}"
        work = f"Its speed at m = 20, d = 2, β = {beta}, over that without refresh"
        yield Row(work, plain / fresh, 0.1, detail=detail)


def rows() -> Iterator[Row]:
    yield from _refreshing()
    symbols = [s - 1 for s in oom.switching_hmm().before.sample(_WARM_UP + _SYMBOLS)]
    learner, rest = _warmed(symbols, 3), symbols[_WARM_UP:]
    stretch = symbols[_WARM_UP - 2 * learner.d : _WARM_UP + _LOOP_SYMBOLS]
    state, events = _state(learner), reference.events(stretch, 3, learner.d)

    operators, kappas = table_2(state, events)
    same = deepcopy(learner)
    np.testing.assert_allclose(same.extend(rest[:_LOOP_SYMBOLS]).kappa, kappas, rtol=1e-8)
    np.testing.assert_allclose(same.operators, operators, atol=1e-8)

    loop = 1e9 * seconds(lambda: table_2(state, events)) / _LOOP_SYMBOLS
    short, long = _nanoseconds(learner, rest), _nanoseconds(_warmed(symbols, 5), rest)
    yield Row(
        "OnlineEC.extend (m = 4, ℓ = 3, d = 3) against a NumPy loop of Table 2",
        loop / short,
        must=40,
        detail=f"{short:.0f} ns a symbol, from a list of labels, against {loop:,.0f} ns",
    )
    yield Row(
        "OnlineEC.extend at d = 5 against itself at d = 3",
        long / short,
        must=2,
        at_most=True,
        detail=f"{long:.0f} ns a symbol",
    )
