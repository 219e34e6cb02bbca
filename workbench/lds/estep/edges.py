"""Exact edges for the steady-state E-steps, in closed form.

The steady smoother is exact for the prior N(mean0, Σ). The true prior adds to mean0 a shift
μ ~ N(0, Δ), with Δ = cov0 − Σ (the algebra holds where Δ is indefinite). With G = A(I − KC), the
likelihood of μ is exp(μᵀr − ½ μᵀN₁μ), where N₁ = N − (Gᵀ)^T N G^T and r is the smoother's adjoint
at the first row. So μ has the posterior N(Br, B), with B = (I + ΔN₁)⁻¹Δ, and:

- the exact smoothed means are the steady ones, started from mean0 + Br;
- the exact covariances are V_t = Λ₀ + Σ(Gᵀ)ʲNGʲΣ + D_t B D_tᵀ, where j = T − t + 1 and
  D_t = (I − ΣN)Gᵗ⁻¹ + Σ(Gᵀ)ʲNG^T. Their sums over t are Stein sums.

No row costs N_x³, and nothing is cut off, however slowly the covariances converge.
"""

import math
from typing import NamedTuple

from workbench._common.arrays import Floats
from workbench._common.jit import kernel
from workbench.lds._linalg.doubling import crossed, power, stein
from workbench.lds._linalg.matrices import (
    congruent,
    identity,
    inverse,
    minus,
    mul,
    paired,
    plus,
    transposed,
)
from workbench.lds.estep.steady import SteadyState
from workbench.lds.parameters import Parameters


class Covariances(NamedTuple):
    """The exact smoothed covariances of a complete series. No data enter them.

    Σ V_t = TΛ₀ + ``xx``, and Σ V_{t+1,t} = (T − 1)Λ₁ + ``x1x``. ``first`` and ``last`` are V₁ and
    V_T, and ``log_det`` is ln det(I + ΔN₁).
    """

    B: Floats
    log_det: float
    Lambda1: Floats
    xx: Floats
    x1x: Floats
    first: Floats
    last: Floats


@kernel
def add_covariances(
    V: Covariances,
    ss: SteadyState,
    rows: int,
    series: int,
    rr: Floats,
    x1r: Floats,
    first: Floats,
    last: Floats,
) -> None:
    """Turn the summed products of the smoothed means into expected products, in place."""
    for i in range(len(first)):
        for j in range(len(first)):
            rr[i, j] += rows * ss.Lambda0[i, j] + series * V.xx[i, j]
            x1r[i, j] += (rows - series) * V.Lambda1[i, j] + series * V.x1x[i, j]
            first[i, j] += series * V.first[i, j]
            last[i, j] += series * V.last[i, j]


@kernel
def log_likelihood(V: Covariances, ss: SteadyState, rows: int, series: int, misfit: float) -> float:
    """From ``misfit``, the innovations' Σ eᵀS⁻¹e less what the shift μ explains."""
    constant = len(ss.S_inverse) * math.log(2 * math.pi) + ss.log_det_S
    return -0.5 * (rows * constant + series * V.log_det + misfit)


@kernel
def covariances(p: Parameters, ss: SteadyState, rows: int) -> Covariances:
    """Those of a series of ``rows`` rows. They are the same for all from ``ss.memory`` up."""
    C, cov0 = p.C, p.cov0
    Sigma, G, Gt, N, D = ss.Sigma, ss.loop, ss.loop_t_squares[0], ss.N, ss.D
    forward, backward = ss.loop_squares, ss.loop_t_squares
    ends_interact = rows < ss.memory
    N1, D1, G_before, NG = N, D, G, N
    if ends_interact:
        G_before = power(forward, rows - 1)
        G_all = mul(G_before, G)
        NG = mul(N, G_all)
        remembered = paired(G_all, NG)
        N1, D1 = minus(N, remembered), plus(D, mul(Sigma, remembered))

    Delta = minus(cov0, Sigma)
    shrink, log_det = inverse(plus(identity(len(G)), mul(Delta, N1)))
    B = mul(shrink, Delta)
    first, last = mul(mul(D1, shrink), cov0), ss.F
    head = stein(forward, B, backward)
    tail = stein(backward, plus(N, congruent(NG, B)) if ends_interact else N, forward)
    tail = congruent(Gt, tail)
    if ends_interact:
        head = minus(head, congruent(G_before, head))
        tail = minus(tail, congruent(transposed(G_before), tail))
        last = plus(last, congruent(minus(G_before, mul(ss.K, mul(C, G_before))), B))

    GSigma, DG = mul(G, Sigma), mul(D, G)
    head, tail = mul(head, transposed(D)), mul(tail, GSigma)
    xx = plus(plus(mul(D, head), paired(GSigma, tail)), minus(last, ss.Lambda0))
    x1x = plus(mul(DG, head), mul(Sigma, tail))
    if ends_interact:
        mixed = mul(crossed(forward, mul(B, transposed(NG)), forward, rows - 1), G)
        both = mul(mul(D, mixed), GSigma)
        xx = plus(xx, plus(both, transposed(both)))
        x1x = plus(x1x, plus(mul(mul(DG, mixed), GSigma), transposed(mul(mul(D, mixed), Sigma))))
    return Covariances(B, log_det, mul(D, GSigma), xx, x1x, first, last)
