"""The small-matrix kernels in NumPy. On the app's first start, they serve until those compile."""

from collections.abc import Callable
from typing import Any

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.meanwhile import stands_in_for
from workbench.lds._linalg import doubling, matrices


def _add_to(out: Floats, factor: float, M: Floats) -> None:
    out += factor * M.reshape(out.shape)


def _add_symmetric(base: Floats, weight: float, M: Floats, out: Floats) -> None:
    np.add(base, 0.5 * weight * (M + M.T), out)


def _inverse(matrix: Floats) -> tuple[Floats, float]:
    try:
        return np.asarray(np.linalg.inv(matrix), np.float64), float(np.linalg.slogdet(matrix)[1])
    except np.linalg.LinAlgError:
        return np.full(matrix.shape, np.nan), np.nan


def recur(rows: Floats, stride: int, M: Floats) -> None:
    """By doubling: after each round, a row holds the sum over twice as many steps."""
    step, power = abs(stride), M.T
    while step < len(rows) and power.any():
        if stride > 0:
            rows[step:] += rows[:-step] @ power
        else:
            rows[:-step] += rows[step:] @ power
        step, power = 2 * step, power @ power


def _squares(M: Floats, most: int) -> Floats:
    stack = [M]
    while len(stack) < most and not np.vdot(M := M @ M, M) < doubling._NEGLIGIBLE:
        stack.append(M)
    return np.array(stack)


def _placed(M: Floats, top: int, left: int, out: Floats) -> Floats:
    out[top : top + len(M), left : left + M.shape[1]] = M
    return out


_IN_NUMPY: dict[Any, Callable[..., Any]] = {
    matrices.zeros: lambda rows, columns: np.zeros((rows, columns)),
    matrices.identity: np.eye,
    matrices.inner: np.vdot,
    matrices.add_to: _add_to,
    matrices.combine: lambda a, A, b, B: a * A + b * B.reshape(A.shape),
    matrices.plus: np.add,
    matrices.minus: np.subtract,
    matrices.transpose: lambda M, out: np.copyto(out, M.T),
    matrices.transposed: lambda M: M.T.copy(),
    matrices.add_symmetric: _add_symmetric,
    matrices.multiply: np.matmul,
    matrices.mul: np.dot,
    matrices.paired: lambda A, B: np.dot(A.T, B),
    matrices.inverse: _inverse,
    matrices.recur: recur,
    matrices.congruent: lambda M, S: M @ S @ M.T,
    matrices.placed: _placed,
    matrices.beside: lambda left, right: np.concatenate((left, right), axis=1),
    matrices.columns: lambda M, start, stop: M[:, start:stop].copy(),
    doubling.squares: _squares,
    doubling.each_transposed: lambda stack: stack.transpose(0, 2, 1).copy(),
}
for _kernel, _function in _IN_NUMPY.items():
    stands_in_for(_kernel)(_function)
