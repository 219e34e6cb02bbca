"""Handing freed memory back to the system."""

import ctypes
import sys

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def give_back_memory() -> None:
    """glibc keeps freed arrays of up to 32 MB, in a heap for each thread, unless it is asked."""
    if _trim is not None:
        _trim(0)
