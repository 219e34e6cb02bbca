"""A quasi-Newton finish (L-BFGS), for fits on which EM has slowed to a crawl.

Any E-step gives the gradient of the log-likelihood: it is that of EM's own objective (Fisher's
identity). The coordinates are scaled at each restart so that a unit gradient step is about one EM
step. mean0 and cov0 are left to the EM steps between restarts.
"""

from typing import NamedTuple

import numpy as np

from workbench._common.arrays import Floats, for_kernel
from workbench._common.jit import kernel
from workbench.lds.em.mstep import held_columns
from workbench.lds.estep.statistics import Statistics
from workbench.lds.parameters import Parameters
from workbench.lds.units import Units

_CORRECTIONS, _STEPS_PER_RUN, _BACKTRACKS = 40, 200, 3


class _Regression(NamedTuple):
    """Coordinates (α, δ) for v = M r + N(0, S) around M₀ and S₀ = floor·I + L Lᵀ.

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
            self._s = np.vstack([self._s[1 - _CORRECTIONS :], self._step])
            self._y = np.vstack([self._y[1 - _CORRECTIONS :], change])
        self._gradient, self._step = gradient, _direction(gradient, self._s, self._y)
        self._steps, self._backtracks = self._steps + 1, 0

    def propose(self) -> Parameters | None:
        """The next point, or None for an EM step."""
        if not self._blocks or self._steps > _STEPS_PER_RUN or not np.isfinite(self._step).all():
            self.forget()
            return None
        parts = zip(self._blocks, self._parts(self._x + self._step), strict=True)
        (AB, Q, _), (CD, R, _) = (block.at(part) for block, part in parts)
        n, prior = len(Q), (self._start.mean0, self._start.cov0)
        arrays = AB[:, :n], CD[:, :n], Q, R, *prior, AB[:, n:], CD[:, n:]
        return Parameters(*map(for_kernel, arrays))

    def retreat(self) -> Parameters | None:
        """After a proposal that lost: a shorter step, or None for an EM step."""
        self._step, self._backtracks = 0.25 * self._step, self._backtracks + 1
        if self._backtracks > _BACKTRACKS:
            self.forget()
        return self.propose()

    def _parts(self, x: Floats) -> list[Floats]:
        states, outputs = self._blocks
        size = len(states.M) * (len(states.W) + len(states.M))
        return [x[:size].reshape(len(states.M), -1), x[size:].reshape(len(outputs.M), -1)]

    def _restart(self, p: Parameters, stats: Statistics) -> None:
        learn, data, (n, n_u) = self._units.learn, self._units.data, p.B.shape
        held = held_columns(learn, (n, n_u - data.constant, data.constant))
        regressions = ("Q", np.c_[p.A, p.B], p.Q), ("R", np.c_[p.C, p.D], p.R)
        self._blocks = []
        for (name, M, S), free, (rr, *_) in zip(regressions, ~held, _moments(stats), strict=True):
            one = np.eye(len(S))
            W = _power(rr[np.ix_(free, free)] / stats.rows, -0.5, 1e-12) @ np.eye(len(rr))[free]
            learned = (one if name in self._diagonal else np.ones(S.shape)) * (name in learn)
            L = _power(S - data.floor * one, 0.5, 0.01 * data.floor)
            self._blocks.append(_Regression(M, S, L, W, learned, data.floor * one))
        self._start, self._steps = p, 0
        self._x = np.zeros(sum(len(b.M) * (len(b.W) + len(b.M)) for b in self._blocks))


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
