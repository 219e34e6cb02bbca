"""The compiled column steps of the CbC scheme (Zhao & Jaeger, §3.1, §4.2 and Table 2).

No step costs anything in the number of words: in place of B = QᵀZ they keep the m × m matrices
Z = (PVQᵀ)⁻¹, G = BᵀB and S = QQᵀ. F(B) is then the trace of G.
"""

import math

import numpy as np

from workbench._common.arrays import Floats, Ints
from workbench._common.jit import kernel
from workbench.oom.ec.search_kernels import TOLERANCE, dot, move_to_start, search, shifted, times

# One side of V = sparse + left · rightᵀ: compressed rows (starts, columns, values), that side's
# factor (N, k), its parameters Pᵀ or Qᵀ (N, m), and factorᵀ · parameters (k, m).
Side = tuple[Ints, Ints, Floats, Floats, Floats, Floats]

_SEARCH_ITERATIONS = 20


@kernel
def _transposed_times(A: Floats, x: Floats) -> Floats:
    product = np.empty(A.shape[1])
    for j in range(len(product)):
        product[j] = 0.0
    for i in range(len(x)):
        for j in range(len(product)):
            product[j] += x[i] * A[i, j]
    return product


@kernel
def _row(side: Side, other: Side, n: int) -> Floats:
    """Row n of VQᵀ, or, with the sides swapped, column n of PV."""
    starts, columns, values, factor, _, _ = side
    parameters = other[4]
    row = _transposed_times(other[5], factor[n])
    for entry in range(starts[n], starts[n + 1]):
        for i in range(len(row)):
            row[i] += values[entry] * parameters[columns[entry], i]
    return row


@kernel
def _add_to_column(side: Side, n: int, h: Floats) -> None:
    _, _, _, factor, parameters, projected = side
    for i in range(len(h)):
        parameters[n, i] += h[i]
        for k in range(len(projected)):
            projected[k, i] += factor[n, k] * h[i]


@kernel
def _update_gram(G: Floats, b: Floats, x: Floats, gg: float) -> None:
    """Turn G = BᵀB into that of B − gxᵀ, given b = Bᵀg and gg = ‖g‖²."""
    for i in range(len(x)):
        for j in range(len(x)):
            G[i, j] += (gg * x[i] - b[i]) * x[j] - x[i] * b[j]


@kernel
def _update_inverse(Z: Floats, a: Floats, x: Floats) -> None:
    for i in range(len(x)):
        for j in range(len(x)):
            Z[i, j] -= a[i] * x[j]


@kernel
def _best_p_move(G: Floats, r: Floats, p: Floats, alpha: float) -> Floats:
    """The h with 1ᵀh = 0 that orthogonal search finds for problem (4.4).

    E is the first m − 1 columns of the reflection I − wwᵀ that swaps 1/√m and −e_m.
    """
    m = len(r)
    w, h = np.empty(m), np.empty(m)
    for i in range(m):
        w[i] = (1.0 / math.sqrt(m) + (i == m - 1)) / math.sqrt(1.0 + 1.0 / math.sqrt(m))
        h[i] = 0.0
    Gw, Gr = times(G, w), times(G, r)
    wGw, wGr, wr, wp = dot(w, Gw), dot(w, Gr), dot(w, r), dot(w, p)
    EGE, Er, u, v = np.empty((m - 1, m - 1)), np.empty(m - 1), np.empty(m - 1), np.empty(m - 1)
    for i in range(m - 1):  # eq. 4.5
        Er[i] = r[i] - wr * w[i]
        u[i] = (p[i] - wp * w[i]) * alpha
        v[i] = (Gr[i] - wGr * w[i]) / alpha
        for j in range(m - 1):
            EGE[i, j] = G[i, j] + (wGw * w[i] - Gw[i]) * w[j] - w[i] * Gw[j]
    problem = (alpha, dot(r, r) / alpha, EGE, Er, u, v)
    d = h[: m - 1]
    # A plain int would be typed as a literal, and compile a second copy of the search.
    iterations = np.int64(_SEARCH_ITERATIONS)
    search(problem, d, move_to_start(problem, d, 0.0), TOLERANCE, iterations)  # type: ignore[arg-type]
    return shifted(h, -dot(w, h), w)


@kernel
def sweep(
    futures: Side, pasts: Side, Z: Floats, G: Floats, S: Floats, FP: float, columns: Ints
) -> float:
    """Move p_n and then q_n for each n of ``columns``, wherever that lowers κ₁. Returns F(P)."""
    m = len(Z)
    for n in columns:
        FB = 0.0
        for i in range(m):
            FB += G[i, i]
        if m > 1 and n < len(futures[4]):
            p = futures[4][n]
            r = _transposed_times(Z, _row(futures, pasts, n))
            h = _best_p_move(G, r, p, math.sqrt(FB / FP))
            s = shifted(r, 1.0 / (1.0 + dot(r, h)) - 1.0, r)
            Gh = times(G, h)
            hGh = dot(h, Gh)
            new_FP = FP + 2.0 * dot(h, p) + dot(h, h)
            new_FB = FB - 2.0 * dot(Gh, s) + hGh * dot(s, s)
            if 0.0 < new_FP * new_FB < FP * FB:
                FP, FB = new_FP, new_FB
                _update_inverse(Z, times(Z, h), s)
                _update_gram(G, Gh, s, hGh)
                _add_to_column(futures, n, h)
        if n < len(pasts[4]):
            q = pasts[4][n]
            u = _row(pasts, futures, n)
            Zu, Gu = times(Z, u), times(G, u)
            g_n = dot(q, Zu) - 1.0
            gg = dot(u, Gu) - 2.0 * g_n - 1.0
            # Eq. 3.5. Its second case also serves where the first would make Q nearly singular.
            h = shifted(times(S, Zu), -1.0, q)
            if abs(g_n) > 1e-4:
                for i in range(m):
                    h[i] /= -g_n
            x = _transposed_times(Z, h)
            gamma = 1.0 / (1.0 + dot(h, Zu))
            for i in range(m):
                x[i] *= gamma
            Bg = shifted(Gu, -1.0, _transposed_times(Z, q))
            if 0.0 < FB - 2.0 * dot(Bg, x) + gg * dot(x, x) < FB:
                _update_inverse(Z, Zu, x)
                _update_gram(G, Bg, x, gg)
                _update_gram(S, shifted(q, -2.0, q), h, 1.0)
                _add_to_column(pasts, n, h)
    return FP
