"""A quasi-Newton finish (L-BFGS), for fits on which EM has slowed to a crawl.

Any E-step gives the gradient of the log-likelihood: it is that of EM's own objective (Fisher's
identity). The coordinates are scaled at each restart so that a unit gradient step is about one EM
step. Each proposal takes mean0 from the latest M-step. cov0 is left to the EM steps between runs:
if it shrank faster, it would draw R to its floor, to fit the first row exactly.
"""

from typing import NamedTuple

import numpy as np

from workbench._common.arrays import Floats, for_kernel
from workbench._common.jit import kernel
from workbench.lds.em.mstep import held_columns
from workbench.lds.estep.statistics import Statistics
from workbench.lds.parameters import Parameters
from workbench.lds.units import Units

# Runs are short, since the scaling goes stale as Q and R change.
_STEPS_PER_RUN, _BACKTRACKS = 40, 3
# A run keeps this share of the last one's scale. Scaled by itself alone, a variance that has
# overshot towards 0 could never come back.
_KEPT = 0.3


class _Regression(NamedTuple):
    """Coordinates (α, δ) for v = M r + N(0, S) around M₀. L Lᵀ is about S.

    M = M₀ + L α W, where W whitens r. S = floor·I + F Fᵀ, where F = L (I + δ/√2) and δ is
    symmetric. ``learned`` is 1 where δ may move.
    """

    M: Floats
    S: Floats
    L: Floats
    W: Floats
    learned: Floats
    floor: Floats

    def at(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """M, S and F, where x = [α δ]."""
        alpha, delta = x[:, : len(self.W)], x[:, len(self.W) :]
        F = self.L + self.L @ delta * 0.5**0.5
        S = self.floor + F @ F.T if self.learned.any() else self.S
        return self.M + self.L @ alpha @ self.W, S, F

    def gradient(self, x: Floats, rr: Floats, vr: Floats, vv: Floats, count: int) -> Floats:
        M, S, F = self.at(x)
        inverse, residual = np.linalg.inv(S), vr - M @ rr
        excess = vv - M @ vr.T - residual @ M.T - count * S
        left = self.L.T @ inverse
        of_delta = left @ excess @ inverse @ F
        of_delta = (of_delta + of_delta.T) * self.learned * 0.125**0.5
        return np.hstack([left @ residual @ self.W.T, of_delta])


def _moments(stats: Statistics) -> tuple[tuple[Floats, Floats, Floats, int], ...]:
    of_states = stats.rr - stats.last, stats.x1r, stats.xx - stats.first, stats.rows - stats.series
    return of_states, (stats.rr, stats.yr, stats.yy, stats.rows)


def _power(S: Floats, exponent: float, least: float) -> Floats:
    values, vectors = np.linalg.eigh(S)
    return vectors * np.maximum(values, least) ** exponent @ vectors.T


class QuasiNewton:
    """Proposes the next point. The caller is the safeguard: it keeps only proposals that gain."""

    _x: Floats
    _step: Floats
    _gradient: Floats
    _steps: int

    def __init__(self, units: Units, diagonal: frozenset[str]) -> None:
        self._units, self._diagonal = units, diagonal
        self._scales: dict[str, Floats] = {}
        self.forget()

    def forget(self) -> None:
        """End this run. The next starts after an EM step."""
        self._blocks: list[_Regression] = []

    def observe(self, p: Parameters, stats: Statistics) -> None:
        """Take the statistics of an accepted point: the last proposal, or else EM's own."""
        if restarting := not self._blocks:
            self._restart(p, stats)
        self._x = x = self._x if restarting else self._x + self._step
        pairs = zip(self._blocks, self._parts(x), _moments(stats), strict=True)
        parts = [block.gradient(part, *moments).ravel() for block, part, moments in pairs]
        gradient = np.concatenate(parts) / stats.rows
        if restarting:
            self._s = self._y = np.empty((0, len(x)))
        elif (change := self._gradient - gradient) @ self._step > 0:
            self._s = np.vstack([self._s, self._step])
            self._y = np.vstack([self._y, change])
        self._gradient, self._step = gradient, _direction(gradient, self._s, self._y)
        self._steps, self._backtracks = self._steps + 1, 0

    def propose(self, em: Parameters) -> Parameters | None:
        """The next point, or None for an EM step. ``em`` is the latest M-step's result."""
        if not self._blocks or self._steps > _STEPS_PER_RUN or not np.isfinite(self._step).all():
            self.forget()
            return None
        parts = zip(self._blocks, self._parts(self._x + self._step), strict=True)
        (AB, Q, _), (CD, R, _) = (block.at(part) for block, part in parts)
        n = len(Q)
        arrays = AB[:, :n], CD[:, :n], Q, R, em.mean0, self._cov0, AB[:, n:], CD[:, n:]
        return Parameters(*map(for_kernel, arrays))

    def retreat(self, em: Parameters) -> Parameters | None:
        """After a proposal that lost: a shorter step, or None for an EM step."""
        self._step, self._backtracks = 0.25 * self._step, self._backtracks + 1
        if self._backtracks > _BACKTRACKS:
            self.forget()
        return self.propose(em)

    def _parts(self, x: Floats) -> list[Floats]:
        states, outputs = self._blocks
        size = len(states.M) * (len(states.W) + len(states.M))
        return [x[:size].reshape(len(states.M), -1), x[size:].reshape(len(outputs.M), -1)]

    def _restart(self, p: Parameters, stats: Statistics) -> None:
        learn, data, (n, n_u) = self._units.learn, self._units.data, p.B.shape
        held = held_columns(learn, (n, n_u - data.constant, data.constant))
        regressions = ("Q", np.c_[p.A, p.B], p.Q), ("R", np.c_[p.C, p.D], p.R)
        self._blocks, scales, origin = [], {}, []
        for (name, M, S), free, (rr, *_) in zip(regressions, ~held, _moments(stats), strict=True):
            one = np.eye(len(S))
            W = _power(rr[np.ix_(free, free)] / stats.rows, -0.5, 1e-12) @ np.eye(len(rr))[free]
            learned = (one if name in self._diagonal else np.ones(S.shape)) * (name in learn)
            above, least = S - data.floor * one, 0.01 * data.floor
            scales[name] = (1 - _KEPT) * above + _KEPT * self._scales.get(name, above)
            L, inverse = (_power(scales[name], exponent, least) for exponent in (0.5, -0.5))
            delta = (_power(inverse @ above @ inverse, 0.5, 1e-12) - one) * learned * 2**0.5
            origin.append(np.c_[np.zeros((len(S), len(W))), delta].ravel())
            self._blocks.append(_Regression(M, S, L, W, learned, data.floor * one))
        self._scales, self._cov0 = scales, p.cov0
        self._steps, self._x = 0, np.concatenate(origin)


@kernel
def _direction(gradient: Floats, s: Floats, y: Floats) -> Floats:
    """L-BFGS's two loops (Nocedal, 1980), over the steps s and the falls y of the gradient."""
    q, weights, curvatures = gradient.copy(), np.zeros(len(s)), np.zeros(len(s))
    for k in range(len(s) - 1, -1, -1):
        curvatures[k] = np.dot(s[k], y[k])
        weights[k] = np.dot(s[k], q) / curvatures[k]
        for i in range(len(q)):
            q[i] -= weights[k] * y[k, i]
    scale = curvatures[-1] / np.dot(y[-1], y[-1]) if len(s) else 1.0
    for i in range(len(q)):
        q[i] *= scale
    for k in range(len(s)):
        weight = weights[k] - np.dot(y[k], q) / curvatures[k]
        for i in range(len(q)):
            q[i] += weight * s[k, i]
    return q
