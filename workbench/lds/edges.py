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

from typing import NamedTuple

import numpy as np

from workbench._common.arrays import Floats
from workbench.lds.doubling import crossed, power, stein
from workbench.lds.parameters import Parameters
from workbench.lds.steady import SteadyState, inverse


class Edges(NamedTuple):
    """What the two ends of one complete series add to its statistics. No data enter it.

    ``xx`` is Σ V_t − TΛ₀, ``x1x`` is Σ V_{t+1,t} − (T − 1)Λ₁, ``first`` and ``last`` are V₁ and
    V_T, and ``log_det`` is ln det(I + ΔN₁).
    """

    B: Floats
    log_det: float
    xx: Floats
    x1x: Floats
    first: Floats
    last: Floats


def lag_one_covariance(ss: SteadyState) -> Floats:
    """Λ₁ = Λ₀Jᵀ, in a form that needs no Σ⁻¹."""
    ahead = ss.loop.dot(ss.Sigma)
    return ahead - ss.Sigma.dot(ss.N).dot(ahead)


def edges(p: Parameters, ss: SteadyState, rows: int) -> Edges:
    """The edges of a series of ``rows`` rows. They are the same for all from ``ss.memory`` up."""
    Sigma, G, N = ss.Sigma, ss.loop, ss.N
    forward, backward = ss.loop_squares, ss.loop_t_squares
    identity = np.eye(len(G))
    D = identity - Sigma.dot(N)
    ends_interact = rows < ss.memory
    N1, D1 = N, D
    if ends_interact:
        G_before = power(forward, rows - 1)
        G_all = G_before.dot(G)
        NG = N.dot(G_all)
        N1 = N - G_all.T.dot(NG)
        D1 = identity - Sigma.dot(N1)

    Delta = p.cov0 - Sigma
    shrink, log_det = inverse(identity + Delta.dot(N1))
    B = shrink.dot(Delta)
    first = D1.dot(shrink).dot(p.cov0)
    head = stein(forward, B, backward)
    tail = G.T.dot(stein(backward, N + NG.dot(B).dot(NG.T) if ends_interact else N, forward)).dot(G)
    last = ss.F
    if ends_interact:
        head = head - G_before.dot(head).dot(G_before.T)
        tail = tail - G_before.T.dot(tail).dot(G_before)
        D_last = G_before - ss.K.dot(p.C.dot(G_before))
        last = last + D_last.dot(B).dot(D_last.T)

    GSigma, DG = G.dot(Sigma), D.dot(G)
    head, tail = head.dot(D.T), tail.dot(GSigma)
    xx = D.dot(head) + GSigma.T.dot(tail) + last - ss.Lambda0
    x1x = DG.dot(head) + Sigma.dot(tail)
    if ends_interact:
        mixed = crossed(forward, B.dot(NG.T), forward, rows - 1).dot(G)
        both = D.dot(mixed).dot(GSigma)
        xx += both + both.T
        x1x += DG.dot(mixed).dot(GSigma) + D.dot(mixed).dot(Sigma).T
    return Edges(B, log_det, xx, x1x, first, last)
