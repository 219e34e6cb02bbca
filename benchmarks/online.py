"""Online EC against a plain NumPy loop of the report's Table 2."""

from collections.abc import Iterator
from copy import deepcopy

import numpy as np

from benchmarks.harness import Row, seconds
from workbench import oom

_WARM_UP = 5_000
_SYMBOLS = 1_000_000
_LOOP_SYMBOLS = 20_000


def table_2(learner: oom.OnlineEC, symbols: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Go on from ``learner``, whose window ``symbols`` opens with. Returns τ and each κ₁."""
    state, size, d = learner._state(), len(learner.alphabet), learner.d
    P, Q, Z, tau = state["Pt"].T, state["Qt"].T, state["Z"], state["operators"]
    N, t = size**d, learner.seen - 2 * d + 1
    V, W = np.zeros((N, N)), np.zeros((size, N, N))
    B = Q.T @ Z
    FP, FB = np.sum(P * P), np.sum(B * B)
    window, kappas, threshold = 0, [], learner.threshold
    for n, symbol in enumerate(symbols):
        window = (window * size + symbol) % (N * size * N)
        if n < 2 * d:
            continue
        j, c, k, i = window // (size * N), window // N % size, window // size % N, window % N
        V[k, j] += 1
        W[c, i, j] += 1
        p, qZ = P[:, k], Q[:, j] @ Z
        s = qZ / (1 + qZ @ p)
        Bp = B @ p
        FB += (Bp @ Bp) * (s @ s) - 2 * (Bp @ B) @ s
        Z -= np.outer(Z @ p, s)
        B -= np.outer(Bp, s)
        error = tau @ p
        error[c] -= P[:, i]
        tau -= error[:, :, None] * s
        t += 1
        kappas.append(t * np.sqrt(FP * FB))
        if kappas[-1] > threshold:
            raise RuntimeError("κ₁ passed the threshold, and this loop has no CbC.")
    return tau, np.array(kappas)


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

    operators, kappas = table_2(learner, stretch)
    same = deepcopy(learner)
    np.testing.assert_allclose(same.extend(rest[:_LOOP_SYMBOLS]).kappa, kappas, rtol=1e-8)
    np.testing.assert_allclose(same.operators, operators, atol=1e-8)

    loop = 1e9 * seconds(lambda: table_2(learner, stretch)) / _LOOP_SYMBOLS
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
