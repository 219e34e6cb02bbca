"""The Kalman filter and smoother, as streams of blocks that each take a few milliseconds."""

import math
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench._common.arrays import Floats, Ints
from workbench._common.limits import MEGABYTE
from workbench.lds.inference.kalman_kernels import backward_covariances, backward_means, forward
from workbench.lds.parameters import Parameters

# The smoother keeps two segments of this size, and filters the earlier ones a second time.
SEGMENT_BYTES = 45 * MEGABYTE

_BLOCK_OPERATIONS = 60e6


class Checkpoint(NamedTuple):
    """The prediction for ``row``, from which filtering can resume."""

    row: int
    mean: Floats
    cov: Floats
    settling: Floats


class Block(NamedTuple):
    """Consecutive filtered rows. Row t's matrices are at ``slot[t]``; see `kalman_kernels`."""

    rows: slice
    y: Floats  # less the offset and D u
    u: Floats
    slot: Ints
    means: Floats
    errors: Floats  # the innovations
    z: Floats
    variances: Floats  # of the innovations
    covs: Floats
    G: Floats
    B: Floats
    log_likelihood: float
    after: Checkpoint


class Smoothed(NamedTuple):
    """A step of the smoother: the share of the work done, and the block that it finished, if any.

    The block's ``means`` are smoothed. If covariances were asked for, so are its ``covs``, and
    ``noise_state`` is its Σ Cov(x_{t+1} − A x_t, x_t).
    """

    done: float
    block: Block | None = None
    noise_state: Floats | None = None


def filter_blocks(
    p: Parameters,
    y: NDArray,
    offset: Floats | float = 0.0,
    *,
    freeze: bool = True,
    start: Checkpoint | None = None,
) -> Iterator[Block]:
    """Filter ``y − offset``, reading a block at a time. Any inputs are its last columns.

    With ``freeze``, the gain is held while the covariance has converged to rounding.
    """
    m, n = p.C.shape
    slots = max(int(_BLOCK_OPERATIONS / (14 * (n + m) * n * n + 4 * m**3 + 40_000)), 1)
    # A block starts with a factorisation, which takes as long as m frozen rows.
    frozen = max(int(_BLOCK_OPERATIONS / (12 * (n + m) ** 2 + 2_000)), slots, m)
    length = frozen if freeze else slots
    at = start or Checkpoint(0, p.mean0, p.cov0, np.array([math.inf, 0.0]))
    while at.row < len(y):
        read = np.asarray(y[at.row : at.row + length])
        chunk = np.subtract(read[:, :m], offset, dtype=float, order="C")
        u, drive = read[:, m:], np.empty((0, n))
        if u.size:
            chunk, drive = chunk - u @ p.D.T, u @ p.B.T
        T, k = len(chunk), min(slots, len(chunk))
        state = at.mean.copy(), at.cov.copy(), at.settling.copy()
        slot = np.empty(T, np.int64)
        by_row = np.empty((T, n)), np.empty((T, m)), np.empty((T, m))
        by_slot = np.empty((k, m)), np.empty((k, n, n)), np.empty((k, m, n)), np.empty((k, m, n))
        done, total = forward(*p[:4], chunk, drive, freeze, *state, slot, *by_row, *by_slot)
        arrays = [_first(done, a) for a in (chunk, u, slot, *by_row)]
        arrays += [_first(slot[done - 1] + 1, a) for a in by_slot]
        rows = slice(at.row, at.row + done)
        at = Checkpoint(rows.stop, *state)
        yield Block._make((rows, *arrays, total, at))


def log_likelihood(p: Parameters, y: NDArray, offset: Floats | float = 0.0) -> float:
    """The exact log-likelihood of ``y − offset``, in nats; −∞ if the filter overflows."""
    total = sum(block.log_likelihood for block in filter_blocks(p, y, offset))
    return -math.inf if math.isnan(total) else float(total)


def _first(count: int, array: NDArray) -> NDArray:
    return array if count == len(array) else array[:count].copy()


def smooth_blocks(
    p: Parameters, y: NDArray, offset: Floats | float = 0.0, *, covariances: bool
) -> Iterator[Smoothed]:
    """Smooth ``y − offset``, finishing the last block first, in memory that grows as √T at most.

    With ``covariances``, every row costs O(N_x³): the gain is never frozen.
    """
    T, n = len(y), len(p.A)
    budget = max(SEGMENT_BYTES, math.isqrt(T) * p.A.nbytes)
    starts: list[Checkpoint | None] = [None]
    counts: list[int] = []
    kept: deque[list[Block]] = deque([[]], maxlen=2)
    size = 0
    for block in filter_blocks(p, y, offset, freeze=not covariances):
        if size >= budget:
            starts.append(kept[-1][-1].after)
            counts.append(len(kept[-1]))
            kept.append([])
            size = 0
        kept[-1].append(block)
        size += sum(part.nbytes for part in block if isinstance(part, np.ndarray))
        yield Smoothed(0.3 * block.rows.stop / T)

    r, N, V = np.zeros(n), np.zeros((n, n)), np.zeros((n, n))
    done = 0.3
    for segment in reversed(range(len(starts))):
        blocks = kept.pop() if kept else []
        if not blocks:
            again = filter_blocks(p, y, offset, freeze=not covariances, start=starts[segment])
            for block in islice(again, counts[segment]):
                blocks.append(block)
                yield Smoothed(done)
        while blocks:
            b = blocks.pop()
            backward_means(p.A, b.slot, b.z, b.covs, b.G, b.B, r, b.means)
            noise_state = None
            if covariances:
                NAF = np.zeros((n, n))
                backward_covariances(p.A, p.Q, b.covs, b.G, b.B, N, V, NAF)
                noise_state, V = -p.Q @ NAF, b.covs[0].copy()
            done = 1 - 0.7 * b.rows.start / T
            yield Smoothed(done, b, noise_state)
