"""What the filter and the smoother say about one series, as whole arrays."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from workbench._common.arrays import Floats
from workbench.lds.inference import vague
from workbench.lds.inference.kalman import Block, filter_blocks, smooth_blocks
from workbench.lds.inference.kalman_kernels import impute
from workbench.lds.parameters import Parameters


class Problem(NamedTuple):
    """A series with its inputs as its last columns, and a model whose channels are in its order."""

    p: Parameters
    y: NDArray
    offset: Floats

    def empty(self) -> Floats:
        """Room for a number in each cell of the outputs."""
        return np.empty((len(self.y), len(self.offset)))

    def expected(self, block: Block) -> Floats:
        """C x + D u + offset, at a block's means."""
        return block.means @ self.p.C.T + block.u @ self.p.D.T + self.offset


def state_means(problem: Problem, smoothed: bool) -> Floats:
    """E[x_t], given the rows so far or all rows."""
    means = np.empty((len(problem.y), len(problem.p.A)))
    for block in _smoothed(problem) if smoothed else _filtered(problem):
        means[block.rows] = block.means
    return means


def state_covariances(problem: Problem, smoothed: bool) -> Floats:
    """Cov[x_t], given the rows so far or all rows."""
    if not smoothed:
        return _covariances(problem, _filtered(problem))
    moderate, shifts = _split(problem)
    covs = _covariances(problem, _smoothed(moderate, covariances=True))
    for d in shifts:
        covs += d[:, :, None] * d[:, None]
    return covs


def cross_covariances(problem: Problem) -> Floats:
    """Cov[x_{t+1}, x_t], given all rows. It is V_{t+1} J_tᵀ, where J_t is the smoother's gain."""
    (moderate, shifts), A, Q = _split(problem), problem.p.A, problem.p.Q
    F, V = state_covariances(moderate, False)[:-1], state_covariances(moderate, True)[1:]
    predicted = A @ F @ A.T + Q
    # Inverted as a correlation matrix, so that the states' scales do not matter.
    spread = np.sqrt(np.abs(np.diagonal(predicted, axis1=1, axis2=2)))
    spread = np.where(spread > 0, spread, 1.0)
    scale = spread[:, :, None] * spread[:, None]
    cross = V @ (np.linalg.pinv(predicted / scale, rtol=1e-14, hermitian=True) / scale) @ A @ F
    for d in shifts:
        cross += d[1:, :, None] * d[:-1, None]
    return cross


def _covariances(problem: Problem, blocks: Iterable[Block]) -> Floats:
    covs = np.empty((len(problem.y), *problem.p.A.shape))
    for block in blocks:
        covs[block.rows] = block.covs[block.slot]
    return covs


def _split(problem: Problem) -> tuple[Problem, Iterator[Floats]]:
    """The problem without a vague prior, and how each unknown shift of x₁ moves the means."""
    p, unknown = vague.split(*problem)
    starts = (p._replace(mean0=np.array(w)) for w in unknown)
    blanks = (Problem(start, vague.blank(problem.y), 0.0 * problem.offset) for start in starts)
    return problem._replace(p=p), (state_means(blank, True) for blank in blanks)


def fitted(problem: Problem) -> Floats:
    """C E[x_t | all rows] + D u_t + offset."""
    signal = problem.empty()
    for block in _smoothed(problem):
        signal[block.rows] = problem.expected(block)
    return signal


def filled(problem: Problem) -> Floats:
    """The series, with E[y_t | all rows] in the missing cells."""
    p, y, offset = problem
    result = np.array(y[:][:, : len(offset)], dtype=np.float64, order="C")
    if np.isnan(result).any():
        no_covariances, unused = np.empty((0, 0, 0)), np.empty((0, 0))
        for block in _smoothed(problem):
            missing = np.isnan(block.y)
            impute(p.C, p.R, block.means, no_covariances, block.y, unused, unused)
            np.copyto(result[block.rows], block.y + block.u @ p.D.T + offset, where=missing)
    return result


def innovations(problem: Problem, standardised: bool) -> Floats:
    """y_t − E[y_t | earlier rows], perhaps over its standard deviation."""
    errors = problem.empty()
    for block in _filtered(problem):
        errors[block.rows] = _standardised(block) if standardised else block.errors
    return errors


def continuing(past: Problem, problem: Problem) -> Problem:
    """``problem``, with the first state that follows the last row of ``past``."""
    end = deque(_filtered(past), maxlen=1)[0].after
    return problem._replace(p=problem.p._replace(mean0=end.mean, cov0=end.cov))


def forecast(
    problem: Problem, inputs: Floats, start: Parameters | None = None
) -> tuple[Floats, Floats]:
    """The means and covariances of the next observations: the filter, run on over missing rows.

    ``inputs`` has a row for each step ahead, and no columns if the model has no inputs.
    ``start`` holds the state after the last row, if that is known already.
    """
    p = problem.p
    steps, m = len(inputs), len(p.C)
    unseen = np.hstack([np.full((steps, m), np.nan), inputs])
    future = Problem(start or continuing(problem, problem).p, unseen, problem.offset)
    means, covs = np.empty((steps, m)), np.empty((steps, m, m))
    for block in _filtered(future):
        means[block.rows] = problem.expected(block)
        covs[block.rows] = (p.C @ block.covs @ p.C.T + p.R)[block.slot]
    return means, covs


def whiteness(problems: list[Problem], lags: int, spent: int) -> tuple[Floats, float, float]:
    """Autocorrelations, their 95% band, and the p-value of Hosking's portmanteau statistic.

    ``spent`` is the number of parameters of the dynamics that were fitted to these series.
    """
    m = len(problems[0].offset)
    own = np.zeros((lags + 1, m))
    cross, pairs = np.zeros((lags + 1, m, m)), np.zeros((lags + 1, m, m))
    for problem in problems:
        e, z = problem.empty(), problem.empty()
        seen = problem.empty()
        for block in _filtered(problem):
            e[block.rows], z[block.rows] = np.nan_to_num(_standardised(block)), block.z
            seen[block.rows] = ~np.isnan(block.y)
            slot = block.slot[::-1][np.argmax(seen[block.rows][::-1].sum(axis=1))]
            KC = block.B[slot].T @ block.G[slot]
        for k in range(min(lags + 1, len(z))):
            earlier = slice(len(z) - k)
            own[k] += np.einsum("ti,ti->i", e[k:], e[earlier])
            cross[k] += z[k:].T @ z[earlier]
            pairs[k] += seen[k:].T @ seen[earlier]

    # A column that is never seen, or that the model fixes exactly, has nothing to test.
    live = np.flatnonzero(np.diag(cross[0]) > 0)
    cross, pairs = cross[:, live][:, :, live], pairs[:, live][:, :, live]
    if not pairs[1:].any():
        raise ValueError("There are too few prediction errors to test. Give a longer series.")
    counts = np.diag(pairs[0])
    spread = np.sqrt(np.diag(cross[0]) / counts)
    scores = cross / np.outer(spread, spread)
    precision = np.linalg.pinv(scores[0] / np.sqrt(np.outer(counts, counts)), hermitian=True)
    scores = scores[1:] / np.sqrt(np.maximum(pairs[1:], 1))
    statistic = np.sum(scores * (precision @ scores @ precision))
    freedom = np.count_nonzero(pairs[1:]) - _freedom_lost(problem.p, KC, lags, spent)
    p_value = chdtrc(max(freedom, 1), statistic)
    return own[1:] / np.where(own[0] > 0, own[0], 1), 1.96 / counts.min() ** 0.5, float(p_value)


def _freedom_lost(p: Parameters, KC: Floats, lags: int, spent: int) -> float:
    """Box and Pierce take one for each parameter, but that assumes short memories.

    A parameter's effect on the errors decays as some mode λ does, so only the share 1 − |λ|^2lags
    of it falls within the lags. A and C have N_x N_y parameters, which go with the modes of A. The
    noises' go with those of the filter, A − AKC.
    """
    own, filtering = (
        np.repeat(1 - np.minimum(np.abs(np.linalg.eigvals(M)), 1) ** (2 * lags), len(p.C))
        for M in (p.A, p.A - p.A @ KC)
    )
    shares = np.r_[own if spent > len(own) else [], np.sort(filtering)[::-1]]
    return float(shares[:spent].sum())


def _standardised(block: Block) -> Floats:
    spread = np.sqrt(np.where(block.variances > 0, block.variances, np.inf))
    return block.errors / spread[block.slot]


def _filtered(problem: Problem) -> Iterator[Block]:
    return _finite(filter_blocks(*problem))


def _smoothed(problem: Problem, covariances: bool = False) -> Iterator[Block]:
    steps = smooth_blocks(*_split(problem)[0], covariances=covariances)
    return _finite(step.block for step in steps if step.block is not None)


def _finite(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        if not (np.isfinite(block.means).all() and np.isfinite(block.covs[-1]).all()):
            raise ValueError(
                "The state overflows, because A has a growing mode that no observation holds "
                "back. Use a stable model, or a shorter gap or forecast."
            )
        yield block
