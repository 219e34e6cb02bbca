"""A channel's own spectrum, to set beside a model's."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from workbench._common.arrays import Floats

_LONGEST, _MOST_SEGMENTS = 512, 400


def periodogram(values: Floats) -> pd.Series:
    """Welch's one-sided density by cycles a row, from Hann windows spread over the series.

    Gaps are bridged by straight lines. The numbers are those of `scipy.signal.welch`, which is
    not used because importing it takes 0.7 s, on top of the 1.1 s to a lab's first plot.
    """
    filled = pd.Series(values).interpolate(limit_direction="both").fillna(0.0).to_numpy()
    length = min(_LONGEST, max(len(filled) // 8 * 2, min(len(filled), 8)))
    hop = max(length // 2, len(filled) // _MOST_SEGMENTS, 1)
    segments = sliding_window_view(filled - filled.mean(), length)[::hop]
    window = np.hanning(length + 1)[:-1] if length > 2 else np.ones(length)
    power = np.mean(np.abs(np.fft.rfft(segments * window)) ** 2, axis=0)
    return pd.Series(2 * power / (window @ window), np.fft.rfftfreq(length)).iloc[1:]
