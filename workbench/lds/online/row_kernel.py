"""The online learner's loop over rows, between two changes of its model."""

import math

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.jit import kernel
from workbench.lds.inference.kalman_kernels import forward

# A cell this many standard deviations from its prediction is an outlier. At most PATIENCE rows
# with outliers are set aside, and each ordinary row earns back 1/RECOVERY of one.
OUTLIER = 10.0
PATIENCE = 3.0
RECOVERY = 50.0
# The strain adds up each row's mean squared error, in standard deviations, less SLACK, and stays
# above 0 (Page's CUSUM). Past STRAINED, the system has probably changed.
SLACK = 2.0
STRAINED = 25.0


@kernel
def read_rows(
    A: Floats,
    C: Floats,
    Q: Floats,
    R: Floats,
    centre: Floats,
    scale: Floats,
    varied: Floats,
    x: Floats,
    P: Floats,
    watch: Floats,
    least: int,
    rows: Floats,
    surprise: Floats,
    prediction: Floats,
    spread: Floats,
) -> int:
    """Filter ``rows``, advancing ``x`` and ``P`` in place, and return how many were read.

    ``watch`` holds the patience and the strain. Under strain it stops once ``least`` are read.
    An outlier counts in its row's surprise, and then becomes NaN in ``rows``. A column is judged
    only once ``varied`` is above 0 for it.
    """
    m, n = C.shape
    y, errors, z, variances = np.empty((1, m)), np.empty((1, m)), np.empty((1, m)), np.empty((1, m))
    mean, drive, settling = np.empty((1, n)), np.empty((0, n)), np.empty(2)
    F, G, B = np.empty((1, n, n)), np.empty((1, m, n)), np.empty((1, m, n))
    slot, freeze = np.empty(1, np.int64), len(rows) < 0  # A literal would compile `forward` again.
    for t in range(len(rows)):
        units, outlying, misfit, cells = 0.0, False, 0.0, 0
        for i in range(m):
            expected, variance = 0.0, R[i, i]
            for j in range(n):
                expected += C[i, j] * x[j]
                for k in range(n):
                    variance += C[i, j] * P[j, k] * C[i, k]
            deviation = math.sqrt(abs(variance))
            judged = varied[i] > 0 and not math.isnan(rows[t, i])
            prediction[t, i] = centre[i] + (scale[i] * expected if varied[i] > 0 else 0.0)
            spread[t, i] = scale[i] * deviation if varied[i] > 0 else math.inf
            y[0, i] = (rows[t, i] - centre[i]) / scale[i] if judged else math.nan
            units += math.log(scale[i]) if judged else 0.0
            if watch[0] >= 1.0 and abs(y[0, i] - expected) > OUTLIER * deviation:
                rows[t, i], outlying = math.nan, True
            elif judged:
                misfit, cells = misfit + ((y[0, i] - expected) / deviation) ** 2, cells + 1
            elif not math.isnan(rows[t, i]) and rows[t, i] != centre[i]:
                watch[1] = 2 * STRAINED  # A column has begun to vary.
        for attempt in range(1 + outlying):
            trial = outlying and attempt == 0
            state, cov = (x.copy(), P.copy()) if trial else (x, P)
            total = forward(
                A, C, Q, R, y, drive, freeze, state, cov, settling, slot, mean, errors, z,
                variances, F, G, B,
            )[1]  # fmt: skip
            if attempt == 0:
                surprise[t] = units - total
            for i in range(m):
                if math.isnan(rows[t, i]):
                    y[0, i] = math.nan
        watch[0] = watch[0] - 1.0 if outlying else min(watch[0] + 1.0 / RECOVERY, PATIENCE)
        if cells:
            strain = watch[1] + misfit / cells - SLACK
            watch[1] = max(strain, 0.0) if strain < 2 * STRAINED else 2 * STRAINED
        if watch[1] > STRAINED and t + 1 >= least:
            return t + 1
    return len(rows)
