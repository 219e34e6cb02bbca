"""The Kalman filter of one channel's level, slope and season, in O(N_x²) a row.

The states are the level, a constant drift, a damped slope, and the weights of the season's sines
and cosines. The weights stay put while the waves move, so only the level's row and the slope's
change from one time to the next. In place of the slope there may be a transient, which shows in
the row itself and does not feed the level.
"""

import math

import numpy as np

from workbench._common.arrays import Floats, Ints
from workbench._common.jit import kernel


@kernel
def sweep(z: Floats, ends: Ints, waves: Floats, model: Floats, products: Floats) -> float:
    """Filter each column of ``z`` with the same gains, and return Σ ln F of the variances F.

    The columns are a channel and then the inputs. The series lie one after another, and stop at
    the rows ``ends``. Row t of ``waves``, cyclically, is how the states show in row t of a series.
    ``model`` holds R, the damping φ, the diagonal of Q, and that of cov0.

    The level's start is unknown, so the first value of a series only sets it, and is not scored.
    With v the columns' innovations, ``products`` gains Σ v vᵀ / F.
    """
    n, width = waves.shape[1], z.shape[1]
    noise, phi, feed = model[0], model[1], 1.0 - waves[0, 2]
    P, x = np.empty((n, n)), np.empty((width, n))
    Pc, v = np.empty(n), np.empty(width)
    total, product, start = 0.0, 1.0, 0
    for end in ends:
        for i in range(n):
            for j in range(n):
                P[i, j] = 0.0
            P[i, i] = model[2 + n + i]
            for k in range(width):
                x[k, i] = 0.0
        begun, phase = False, 0
        for t in range(start, end):
            if not math.isnan(z[t, 0]):
                F = noise
                for i in range(n):
                    value = 0.0
                    for j in range(n):
                        value += P[i, j] * waves[phase, j]
                    Pc[i] = value
                    F += value * waves[phase, i]
                if begun:
                    inverse = 1.0 / F
                    for k in range(width):
                        value = z[t, k]
                        for j in range(n):
                            value -= x[k, j] * waves[phase, j]
                        v[k] = value
                        value *= inverse
                        for j in range(n):
                            x[k, j] += value * Pc[j]
                        for j in range(k + 1):
                            products[k, j] += value * v[j]
                            products[j, k] = products[k, j]
                    for i in range(n):
                        value = Pc[i]
                        for j in range(n):
                            P[i, j] -= value * Pc[j] * inverse
                    product *= F
                    if not 1e-100 < product < 1e100:
                        total, product = total + math.log(product), 1.0
                else:
                    # The level is this value, less the season and the noise.
                    begun = True
                    for j in range(n):
                        P[0, j] = P[j, 0] = -Pc[j]
                    P[0, 0] = F
                    for k in range(width):
                        x[k, 0] = z[t, k]
            if begun:
                for j in range(n):
                    P[0, j] += P[1, j] + feed * P[2, j]
                P[0, 0] += P[0, 1] + feed * P[0, 2] + model[2]
                for j in range(1, n):
                    P[j, 0] = P[0, j]
            for j in range(n):
                P[2, j] *= phi
                P[j, 2] *= phi
            for j in range(1, n):
                P[j, j] += model[2 + j]
            for k in range(width):
                x[k, 0] += x[k, 1] + feed * x[k, 2]
                x[k, 2] *= phi
            phase = phase + 1 if phase + 1 < len(waves) else 0
        start = end
    return total + math.log(product)


@kernel
def sweep_all(
    z: Floats, ends: Ints, waves: Floats, models: Floats, products: Floats, logs: Floats
) -> None:
    """`sweep` for each row of ``models``."""
    for i in range(len(models)):
        logs[i] = sweep(z, ends, waves, models[i], products[i])
