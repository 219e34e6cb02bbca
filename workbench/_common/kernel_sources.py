"""The files that compiled code is made from. This module loads no numba, so a server can ask."""

import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def kernel_sources() -> list[Path]:
    """Those that define kernels or tell numba how to compile them, and one that kernels read."""
    core = [path for part in ("_common", "lds", "oom") for path in (PACKAGE / part).rglob("*.py")]
    marks = b"\n@kernel", b"\nfrom numba"
    found = [path for path in sorted(core) if any(map(path.read_bytes().__contains__, marks))]
    return [*found, PACKAGE / "lds" / "parameters.py"]


@cache
def kernel_key() -> str:
    """A short hash of them all. It holds no path and no time, so a copy has the same key."""
    return hashlib.sha256(b"".join(map(Path.read_bytes, kernel_sources()))).hexdigest()[:12]
