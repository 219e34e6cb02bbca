"""The clock by which methods are compared."""

import sys
import time


def compute_time() -> float:
    """Seconds that this thread has computed, which leave out whatever else the machine does.

    Windows counts those in steps of 16 ms, so there it is the wall clock.
    """
    return time.perf_counter() if sys.platform == "win32" else time.thread_time()
