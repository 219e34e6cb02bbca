"""The time loops of the Kalman filter and smoother, over one block of rows.

P is the predicted covariance and F the filtered one. With L Lᵀ = C P Cᵀ + R over the observed
cells, a row is described by G = L⁻¹C, B = G P and its whitened innovation z. The smoother carries
the score r and the information N of the later rows (Bryson and Frazier), so it need not invert P.
"""

import math

import numpy as np
from numpy.typing import NDArray

from workbench._common.arrays import Floats, Ints
from workbench._common.jit import kernel
from workbench.lds._linalg.cholesky import factor, solve_lower, solve_upper
from workbench.lds._linalg.matrices import (
    add_symmetric,
    add_to,
    congruent,
    identity,
    minus,
    mul,
    multiply,
    paired,
    plus,
    transpose,
    transposed,
    zeros,
)

# P has converged once its relative change is below ROUNDING, or is below NOISE and has not
# fallen for PATIENCE rows.
ROUNDING = 4e-15
NOISE = 1e-10
PATIENCE = 100

# F − FΛF has lost too many digits when it is below this share of the terms that make up FΛF.
CANCELLED = 1e-4

LOG_2PI = math.log(2 * math.pi)


@kernel
def forward(
    A: Floats,
    C: Floats,
    Q: Floats,
    R: Floats,
    y: Floats,
    drive: Floats,
    freeze: bool,
    x: Floats,
    P: Floats,
    settling: Floats,
    slot: Ints,
    means: Floats,
    errors: Floats,
    z: Floats,
    variances: Floats,
    F: Floats,
    G: Floats,
    B: Floats,
) -> tuple[int, float]:
    """Filter until the rows or the covariance slots run out; return (rows, log-likelihood).

    ``x``, ``P`` and ``settling`` are advanced in place. Row t's matrices are at ``slot[t]``: with
    ``freeze``, rows share a slot while P has converged and the same cells are missing. Row t of
    ``drive`` is B u_t; without inputs it has no rows.
    """
    # One long loop on purpose: numba counts references to each array that a call passes, and
    # once a row that costs up to as much as the arithmetic.
    m, n = C.shape
    At, Ct = transposed(A), transposed(C)
    CP, Kt, RKt, K = zeros(m, n), zeros(m, n), zeros(m, n), zeros(n, m)
    S, L = zeros(m, m), zeros(m, m)
    U, W, none = zeros(n, n), zeros(n, n), zeros(n, n)
    missing = np.zeros(m, np.bool_)
    frozen = False
    k = -1
    total = constant = 0.0
    for t in range(len(y)):
        for i in range(m):
            if missing[i] != math.isnan(y[t, i]):
                missing[i] = not missing[i]
                frozen = False
        if not frozen:
            k += 1
            if k == len(F):
                return t, total
            Fk, Gk, Bk = F[k], G[k], B[k]
            multiply(C, P, CP)
            multiply(CP, Ct, S)
            add_to(S, 1.0, R)
            factor(S, missing, L)
            constant = 0.0
            for i in range(m):
                variances[k, i] = S[i, i]
                if L[i, i] != 0.0:
                    constant -= 0.5 * LOG_2PI + math.log(L[i, i])
            solve_lower(L, C, Gk)
            solve_lower(L, CP, Bk)
            transpose(Bk, K)
            multiply(K, Bk, W)
            add_to(W, -1.0, P)  # −F
            # Joseph's form, as the correction K (C F − R Kᵀ) that is zero but for rounding.
            solve_upper(L, Bk, Kt)
            multiply(R, Kt, RKt)
            multiply(C, W, CP)
            add_to(RKt, 1.0, CP)
            transpose(Kt, K)
            multiply(K, RKt, U)
            add_to(U, -1.0, W)
            add_symmetric(none, 1.0, U, Fk)
            multiply(A, Fk, U)
            multiply(U, At, W)
            if freeze:
                add_symmetric(Q, 1.0, W, U)
                frozen = _has_converged(P, U, settling)
            add_symmetric(Q, 1.0, W, P)

        slot[t] = k
        for j in range(n):
            means[t, j] = x[j]
        row = constant
        for i in range(m):
            e = y[t, i]
            for j in range(n):
                e -= C[i, j] * x[j]
            errors[t, i] = e
            for j in range(i):
                e -= L[i, j] * z[t, j]
            if L[i, i] == 0.0:
                z[t, i] = 0.0
                # The model fixes this cell exactly, so any other value is impossible.
                if abs(e) > 1e-5 * math.sqrt(abs(S[i, i])) + 1e-8 * (abs(y[t, i]) + 1e-100):
                    row = -math.inf
                continue
            e /= L[i, i]
            z[t, i] = e
            row -= 0.5 * e * e
            for j in range(n):
                means[t, j] += e * B[k, i, j]
        total += row
        for i in range(n):
            value = drive[t, i] if len(drive) else 0.0
            for j in range(n):
                value += A[i, j] * means[t, j]
            x[i] = value
    return len(y), total


@kernel
def _has_converged(P: Floats, new: Floats, settling: Floats) -> bool:
    """``settling`` holds the smallest squared change so far, and the rows since it was seen."""
    change = 0.0
    for i in range(len(P)):
        for j in range(i + 1):
            step = (new[i, j] - P[i, j]) ** 2
            if step > change * abs(P[i, i] * P[j, j]):
                change = step / abs(P[i, i] * P[j, j])
    if change < settling[0] or change > NOISE**2:
        settling[0] = change
        settling[1] = 0.0
    else:
        settling[1] += 1.0
    return change <= ROUNDING**2 or settling[1] >= PATIENCE


@kernel
def backward_means(
    A: Floats, slot: Ints, z: Floats, F: Floats, G: Floats, B: Floats, r: Floats, means: Floats
) -> None:
    """Turn filtered means into smoothed ones in place, and carry ``r`` to the block before."""
    n = len(A)
    score = np.empty(n)
    for t in range(len(means) - 1, -1, -1):
        k = slot[t]
        for j in range(n):
            score[j] = 0.0
        for i in range(n):
            weight = r[i]
            for j in range(n):
                score[j] += weight * A[i, j]
        for i in range(n):
            value = 0.0
            for j in range(n):
                value += F[k, i, j] * score[j]
            means[t, i] += value
            r[i] = score[i]
        for i in range(z.shape[1]):
            weight = z[t, i]
            for j in range(n):
                weight -= B[k, i, j] * score[j]
            for j in range(n):
                r[j] += weight * G[k, i, j]


@kernel
def backward_covariances(
    A: Floats, Q: Floats, F: Floats, G: Floats, B: Floats, N: Floats, V: Floats, NAF: Floats
) -> None:
    """Turn each row's F into its smoothed covariance in place.

    ``V`` is the smoothed covariance of the row after the block. ``N`` is carried to the block
    before. ``NAF`` gains Σ N A F, for Cov(x_{t+1}, x_t) = A V_t − Q N A F.
    """
    _, m, n = G.shape
    At, D, Dt = transposed(A), zeros(m, n), zeros(n, m)
    NA, Lambda, none = zeros(n, n), zeros(n, n), zeros(n, n)
    U, W, X, L = zeros(n, n), zeros(n, n), zeros(n, n), zeros(n, n)
    nothing, diagonal = np.zeros(n, np.bool_), np.empty(n)
    for t in range(len(F) - 1, -1, -1):
        Ft, Gt, Bt = F[t], G[t], B[t]
        multiply(N, A, NA)
        multiply(NA, Ft, U)
        add_to(NAF, 1.0, U)
        multiply(At, NA, Lambda)
        multiply(At, U, X)
        multiply(Ft, X, W)
        cancelled = False
        for j in range(n):
            diagonal[j] = Lambda[j, j]
        for i in range(n):
            terms = 0.0
            for j in range(n):
                terms += Ft[i, j] ** 2 * diagonal[j]
            cancelled |= Ft[i, i] - W[i, i] < CANCELLED * terms
        if cancelled:
            # As under a vague prior. Rauch, Tung and Striebel's step keeps the digits if it is
            # written as a sum, (I − JA) F (I − JA)ᵀ + J (Q + V) Jᵀ.
            multiply(A, Ft, U)
            multiply(U, At, W)
            add_symmetric(Q, 1.0, W, X)
            factor(X, nothing, L)
            solve_lower(L, U, W)
            solve_upper(L, W, U)
            J = transposed(U)
            kept = congruent(minus(identity(n), mul(J, A)), Ft)
            add_symmetric(none, 1.0, plus(kept, congruent(J, plus(Q, V))), Ft)
        else:
            add_symmetric(Ft, -1.0, W, Ft)
        V = Ft

        # N = GᵀG + (I − GᵀB) Λ (I − BᵀG), a side at a time.
        multiply(Bt, Lambda, D)
        transpose(D, Dt)
        multiply(Dt, Gt, U)
        add_to(Lambda, -1.0, U)
        multiply(Bt, Lambda, D)
        add_to(D, -1.0, Gt)
        transpose(Gt, Dt)
        multiply(Dt, D, U)
        add_to(Lambda, -1.0, U)
        add_symmetric(none, 1.0, Lambda, N)


@kernel
def impute(
    C: Floats, R: Floats, means: Floats, V: Floats, y: Floats, yx: Floats, yy: Floats
) -> None:
    """Replace each NaN in ``y`` by its expectation, given the smoothed ``means``.

    Given x and the observed cells o, a row has the mean C x + R_{·o} R_oo⁻¹ (y − C x)_o. Unless
    ``V`` is empty, ``yx`` and ``yy`` gain the covariances of the rows that were filled.
    """
    m, n = C.shape
    L, U, M, noise = zeros(m, m), zeros(m, m), zeros(m, m), zeros(m, m)
    D, DV, Dt, e = zeros(m, n), zeros(m, n), zeros(n, m), np.empty(m)
    missing: NDArray[np.bool_] = np.zeros(m, np.bool_)
    for t in range(len(y)):
        gaps, changed = False, False
        for i in range(m):
            gaps |= math.isnan(y[t, i])
            changed |= missing[i] != math.isnan(y[t, i])
        if not gaps:
            continue
        if changed:
            for i in range(m):
                missing[i] = math.isnan(y[t, i])
            factor(R, missing, L)
            solve_lower(L, R, U)
            solve_upper(L, U, M)
            for i in range(m):
                if not missing[i]:
                    for j in range(m):
                        M[j, i] = 1.0 if i == j else 0.0
            D = minus(C, paired(M, C))
            transpose(D, Dt)
            add_symmetric(R, -1.0, paired(M, R), noise)
        for i in range(m):
            value = 0.0
            for j in range(n):
                value += C[i, j] * means[t, j]
            e[i] = 0.0 if missing[i] else y[t, i] - value
            if missing[i]:
                y[t, i] = value
        for i in range(m):
            if missing[i]:
                for j in range(m):
                    y[t, i] += M[j, i] * e[j]
        if len(V):
            multiply(D, V[t], DV)
            add_to(yx, 1.0, DV)
            multiply(DV, Dt, U)
            add_symmetric(yy, 1.0, U, yy)
            add_to(yy, 1.0, noise)
