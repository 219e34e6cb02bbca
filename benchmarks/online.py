"""Online EC against a plain NumPy loop of the report's Table 2."""

from collections.abc import Iterator
from copy import deepcopy

import numpy as np

from benchmarks.harness import Row, seconds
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


def rows() -> Iterator[Row]:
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
