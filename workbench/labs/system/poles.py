"""A system's poles: as typed text, as the matrices that have them, and as points to drag.

A conjugate pair is held as one number, the one above the real axis.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import block_diag, schur

from workbench._common.arrays import Floats
from workbench.labs.kit.controls import Text

MOST_STATES = 6
# A drag stops short of the unit circle, so that the system stays stationary.
_FURTHEST = 0.995
# It also keeps a pair off the real axis, where it would turn into two real poles.
_LOWEST = 0.01


@dataclass(frozen=True, kw_only=True)
class PoleList(Text):
    """Poles with commas between them, such as "0.8±0.4i, -0.5". Python may give a list."""

    def parse(self, value: Any) -> str:
        if isinstance(value, list | tuple):
            value = ", ".join(map(str, value))
        text = super().parse(value)
        try:
            poles = read(text)
        except ValueError:
            poles = []
        if not (1 <= states(poles) <= MOST_STATES and np.isfinite(poles).all()):
            raise ValueError(
                f"{self.key} must be a list such as “0.8±0.4i, -0.5”, for 1 to {MOST_STATES} "
                f"states, not “{text}”. A pair takes two states."
            )
        return written(poles)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"kind": "Text"}


def read(text: str) -> list[complex]:
    plain = text.translate(str.maketrans("±−i", "+-j", " ")).replace("+-", "+")
    return [complex(z.real, abs(z.imag)) for z in map(complex, plain.split(","))]


def written(poles: Sequence[complex]) -> str:
    return ", ".join(f"{z.real:z.12g}" + f"±{z.imag:.12g}i" * bool(z.imag) for z in poles)


def states(poles: Sequence[complex]) -> int:
    return sum(2 if z.imag else 1 for z in poles)


def dynamics(poles: Sequence[complex]) -> Floats:
    """The A in which each real pole shrinks one state, and each pair turns two."""
    blocks = ([[z.real, -z.imag], [z.imag, z.real]] if z.imag else z.real for z in poles)
    return block_diag(*blocks)


def sensor(poles: Sequence[complex]) -> Floats:
    """The C that adds up the first state of each pole."""
    return block_diag(*([1.0, 0.0] if z.imag else 1.0 for z in poles)).sum(axis=0, keepdims=True)


def of(A: Floats) -> list[complex]:
    """A's poles, in the order of its real Schur form."""
    T, _ = schur(A)
    return [_pole(T[block, block]) for block in _blocks(T)]


def with_conjugates(poles: Sequence[complex]) -> list[tuple[int, complex]]:
    """Every eigenvalue, after the number of its pole. These are the figure's handles."""
    return [(i, each) for i, z in enumerate(poles) for each in dict.fromkeys([z, z.conjugate()])]


def dragged(pole: complex, x: float, y: float) -> complex:
    """Where a pole goes when it is pulled to (x, y). A real one stays on its axis."""
    z = complex(x, y) if pole.imag else complex(x)
    z /= max(abs(z) / _FURTHEST, 1)
    return complex(round(z.real, 3), max(round(abs(z.imag), 3), _LOWEST) if pole.imag else 0)


def moved(A: Floats, number: int, pole: complex) -> Floats:
    """A with one of its poles replaced. Only that block of its Schur form changes."""
    T, U = schur(A)
    place = _blocks(T)[number]
    block = T[place, place]
    if pole.imag:
        block *= pole.imag / _pole(block).imag
    np.fill_diagonal(block, pole.real)
    return U @ T @ U.T


def _blocks(T: Floats) -> list[slice]:
    starts = [0, *(np.flatnonzero(np.diag(T, -1) == 0) + 1)]
    return list(map(slice, starts, [*starts[1:], len(T)]))


def _pole(block: Floats) -> complex:
    """LAPACK gives a pair's block equal entries on its diagonal."""
    return complex(block[0, 0], np.sqrt(-block[0, 1] * block[1, 0]) if len(block) == 2 else 0)
