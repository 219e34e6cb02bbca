"""The steady state of the Kalman filter and smoother."""

import math
from typing import NamedTuple

import numpy as np

from workbench._common.arrays import Floats
from workbench.lds import doubling
from workbench.lds.parameters import Parameters

# The filter has forgotten its start once the power of its closed loop is this small.
FORGOTTEN = 1e-10


class Breakdown(ArithmeticError):
    """An E-step cannot serve these parameters. The message says why."""


class SteadyState(NamedTuple):
    """The limits of the filter's and the smoother's matrices, named as in Martens (2010).

    ``Sigma`` is the predicted covariance, ``F`` the filtered one and ``Lambda0`` the smoothed one.
    ``loop`` = A(I − KC) carries one predicted mean to the next, and has the spectrum of H and J.
    ``N`` is the information that the future holds about a predicted mean: Λ₀ = Σ − ΣNΣ.
    ``memory`` counts the rows after which the filter has forgotten its start.
    """

    Sigma: Floats
    S_inverse: Floats
    log_det_S: float
    K: Floats
    F: Floats
    loop: Floats
    loop_squares: Floats
    loop_t_squares: Floats
    N: Floats
    Lambda0: Floats
    memory: int

    def lags_for(self, tolerance: float) -> int:
        """The number of rows over which the filter's memory decays to ``tolerance``."""
        return doubling.horizon(self.loop_squares, tolerance)

    @property
    def radius(self) -> float:
        """ρ(H), the rate at which the filter forgets."""
        return float(np.abs(np.linalg.eigvals(self.loop)).max())


def transposed(stack: Floats) -> Floats:
    """A matrix, or each of a stack, transposed and laid out for a kernel."""
    return stack.swapaxes(-1, -2).copy()


def inverse(M: Floats) -> tuple[Floats, float]:
    """M⁻¹ and ln |det M|, without LAPACK's overhead on small matrices."""
    result = M.copy()
    return result, doubling.invert(result)


def steady_state(p: Parameters) -> SteadyState:
    """Solve for the steady state, or raise ``Breakdown`` if there is no stable one."""
    A, C = p.A, p.C
    Sigma = doubling.riccati(A, C.T.dot(inverse(p.R)[0]).dot(C), p.Q)
    Sigma = 0.5 * (Sigma + Sigma.T)
    CSigma = C.dot(Sigma)
    S_inverse, log_det_S = inverse(CSigma.dot(C.T) + p.R)
    K = CSigma.T.dot(S_inverse)
    loop = A - A.dot(K).dot(C)
    loop_squares = doubling.squares(loop, doubling.ROUNDS)
    if len(loop_squares) == doubling.ROUNDS or not math.isfinite(log_det_S):
        raise Breakdown(
            "the filter has no stable steady state (R is singular, or a mode that does not "
            "decay is unobserved or free of noise)"
        )
    loop_t_squares = transposed(loop_squares)
    N = doubling.stein(loop_t_squares, C.T.dot(S_inverse).dot(C), loop_squares)
    F = Sigma - K.dot(CSigma)
    Lambda0 = Sigma - Sigma.dot(N).dot(Sigma)
    memory = doubling.horizon(loop_squares, FORGOTTEN) + 1
    return SteadyState(
        Sigma, S_inverse, log_det_S, K, F, loop, loop_squares, loop_t_squares, N, Lambda0, memory
    )
