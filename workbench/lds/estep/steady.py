"""The steady state of the Kalman filter and smoother."""

import math
from typing import NamedTuple

import numpy as np

from workbench._common.arrays import Floats
from workbench.lds._linalg.doubling import ROUNDS, each_transposed, horizon, riccati, squares, stein
from workbench.lds._linalg.matrices import identity, inverse
from workbench.lds.parameters import Parameters

# The filter has forgotten its start once the power of its closed loop is this small.
FORGOTTEN = 1e-12


class Breakdown(ArithmeticError):
    """An E-step cannot serve these parameters. The message says why."""


class SteadyState(NamedTuple):
    """The limits of the filter's and the smoother's matrices, named as in Martens (2010).

    ``Sigma`` is the predicted covariance, ``F`` the filtered one and ``Lambda0`` the smoothed one.
    ``loop`` = A(I − KC) carries one predicted mean to the next, and has the spectrum of H and J.
    ``N`` is the information that the future holds about a predicted mean: Λ₀ = DΣ, D = I − ΣN.
    ``memory`` counts the rows after which the filter has forgotten its start.
    """

    Sigma: Floats
    S_inverse: Floats
    S_inverse_C: Floats
    log_det_S: float
    K: Floats
    F: Floats
    loop: Floats
    loop_squares: Floats
    loop_t_squares: Floats
    N: Floats
    D: Floats
    Lambda0: Floats
    memory: int

    def lags_for(self, tolerance: float) -> int:
        """The number of rows over which the filter's memory decays to ``tolerance``."""
        return horizon(self.loop_squares, tolerance)

    @property
    def radius(self) -> float:
        """ρ(H), the rate at which the filter forgets."""
        return float(np.abs(np.linalg.eigvals(self.loop)).max())


def steady_state(p: Parameters) -> SteadyState:
    """Solve for the steady state, or raise ``Breakdown`` if there is no stable one."""
    A, C = p.A, p.C
    Sigma = riccati(A, C.T.dot(inverse(p.R)[0]).dot(C), p.Q)
    CSigma = C.dot(Sigma)
    S = CSigma.dot(C.T) + p.R
    S_inverse, log_det_S = inverse(S)
    # Refined once: where a channel repeats another, S is nearly singular.
    SC = S_inverse.dot(C)
    SC += S_inverse.dot(C - S.dot(SC))
    K = Sigma.dot(SC.T)
    loop = A - A.dot(K).dot(C)
    forward = squares(loop, ROUNDS)
    if len(forward) == ROUNDS or not math.isfinite(log_det_S):
        raise Breakdown(
            "the filter has no stable steady state (R is singular, or a mode that does not "
            "decay is unobserved or free of noise)"
        )
    backward = each_transposed(forward)
    N = stein(backward, C.T.dot(SC), forward)
    F = Sigma - K.dot(CSigma)
    D = identity(len(A)) - Sigma.dot(N)
    memory = horizon(forward, FORGOTTEN) + 1
    smoothing = N, D, D.dot(Sigma)
    return SteadyState(
        Sigma, S_inverse, SC, log_det_S, K, F, loop, forward, backward, *smoothing, memory
    )
