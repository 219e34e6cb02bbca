"""statsforecast's forecasts, as a script, so that they can run in another Python.

It reads a JSON list of [values, period, steps], and writes one of [mean, low, high, seconds].
One period gets AutoETS, and a list of them MSTL.
"""

import json
import sys
import time

import numpy as np
from statsforecast.models import MSTL, AutoETS


def forecast(values: list[float], period: int | list[int], steps: int) -> list:
    start = time.perf_counter()
    model = (MSTL if isinstance(period, list) else AutoETS)(season_length=period)
    ahead = model.forecast(np.array(values, float), steps, level=[95])
    seconds = time.perf_counter() - start
    return [*(ahead[key].tolist() for key in ("mean", "lo-95", "hi-95")), seconds]


if __name__ == "__main__":
    tasks = json.load(sys.stdin)
    forecast(*tasks[0])  # Warms any compiled code.
    json.dump([forecast(*task) for task in tasks], sys.stdout)
