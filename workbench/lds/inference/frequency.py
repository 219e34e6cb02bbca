"""An LDS in the frequency domain. Frequencies are in cycles a row."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workbench._common.arrays import Floats
from workbench.lds.parameters import Parameters

_CHUNK_CELLS = 1 << 18


def _resolvents(p: Parameters, frequencies: Floats) -> Iterator[NDArray[np.complex128]]:
    """G = C (e^{2πif} I − A)⁻¹ for each frequency, a stack of them at a time."""
    # Just outside the unit circle, a pole on it gives a very high peak instead of an error.
    z = (1 + 1e-12) * np.exp(2j * np.pi * frequencies)
    step = max(_CHUNK_CELLS // (p.A.size + p.C.size), 1)
    for start in range(0, len(z), step):
        shifted = z[start : start + step, None, None] * np.eye(len(p.A)) - p.A.T
        yield np.linalg.solve(shifted, p.C.T).swapaxes(1, 2)


def power(p: Parameters, frequencies: Floats) -> Floats:
    """Each channel's one-sided density, 2 diag(G Q Gᴴ + R)."""
    parts = [(G.conj() * (G @ p.Q)).real.sum(axis=2) for G in _resolvents(p, frequencies)]
    return 2 * (np.maximum(np.concatenate(parts), 0.0) + np.diag(p.R))


def transfer(p: Parameters, frequencies: Floats) -> NDArray[np.complex128]:
    """The transfer function G B + D, of the shape (frequencies, N_y, N_u)."""
    return np.concatenate([G @ p.B + p.D for G in _resolvents(p, frequencies)])


def modes(A: Floats, dt: float = 1.0) -> pd.DataFrame:
    """A row for each real eigenvalue and each conjugate pair, the slowest to decay first."""
    values = np.linalg.eigvals(A).astype(complex)
    values = values[values.imag >= 0]
    values = values[np.lexsort((np.abs(np.angle(values)), -np.abs(values).round(12)))]
    return pd.DataFrame(described(values, dt))


def described(values: NDArray[np.complex128], dt: float) -> dict[str, NDArray]:
    """The columns of `modes`, for these eigenvalues."""
    angle = np.abs(np.angle(values))
    with np.errstate(divide="ignore"):
        decay = -np.log(np.abs(values)) + 0.0
        return {
            "eigenvalue": values,
            "frequency": angle / (2 * np.pi * dt),
            "period": 2 * np.pi * dt / angle,
            "damping": np.sin(np.arctan2(decay, angle)) + 0.0,
            "time_constant": dt / decay,
        }
