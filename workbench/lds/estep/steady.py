"""The steady state of the Kalman filter and smoother."""

import math
from typing import NamedTuple

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.jit import kernel
from workbench.lds._linalg.doubling import ROUNDS, each_transposed, horizon, riccati, squares, stein
from workbench.lds._linalg.matrices import identity, inverse, minus, mul, paired, plus, transposed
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
    ss = _solve(p.A, p.C, p.Q, p.R)
    if not ss.memory:
        raise Breakdown(
            "the filter has no stable steady state (R is singular, or a mode that does not "
            "decay is unobserved or free of noise)"
        )
    return ss


@kernel
def _solve(A: Floats, C: Floats, Q: Floats, R: Floats) -> SteadyState:
    """The steady state. Its ``memory`` is 0 if it is not stable."""
    Sigma = riccati(A, paired(C, mul(inverse(R)[0], C)), Q)
    CSigma = mul(C, Sigma)
    S = plus(mul(CSigma, transposed(C)), R)
    S_inverse, log_det_S = inverse(S)
    # Refined once: where a channel repeats another, S is nearly singular.
    SC = mul(S_inverse, C)
    SC = plus(SC, mul(S_inverse, minus(C, mul(S, SC))))
    K = mul(Sigma, transposed(SC))
    loop = minus(A, mul(mul(A, K), C))
    forward = squares(loop, np.intp(ROUNDS))
    backward = each_transposed(forward)
    N = stein(backward, paired(C, SC), forward)
    F = minus(Sigma, mul(K, CSigma))
    D = minus(identity(len(A)), mul(Sigma, N))
    stable = len(forward) < ROUNDS and math.isfinite(log_det_S)
    memory = horizon(forward, FORGOTTEN) + 1 if stable else 0
    return SteadyState(
        Sigma, S_inverse, SC, log_det_S, K, F, loop, forward, backward, N, D, mul(D, Sigma), memory
    )
