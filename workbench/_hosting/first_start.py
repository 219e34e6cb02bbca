"""Compile the numerical kernels once, ahead of the visitors. Run as a module, it does so now."""

import hashlib
import os
import platform
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

from workbench._hosting import PACKAGE


@contextmanager
def compiling_in_background() -> Iterator[None]:
    """In a process of its own, so that the server answers at once and stays small."""
    # -P: a folder named workbench in the current one must not stand in for the package.
    command = [sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            yield
        finally:
            process.terminate()


def compile_once() -> None:
    """Say so and fill numba's cache, unless an earlier start has left it ready."""
    # The stamp lies with the cache, so that clearing one clears the other.
    stamp = Path(os.environ.get("NUMBA_CACHE_DIR") or PACKAGE / "__pycache__", "kernels.stamp")
    fingerprint = _fingerprint()
    with suppress(OSError):
        if stamp.read_bytes() == fingerprint:
            return
    print("Compiling the numerical kernels, once. Labs are slow until that is done.", flush=True)
    from workbench.labs.warm_up import warm_up

    warm_up()
    # A read-only installation keeps no stamp: it reloads numba's per-user cache at each start.
    with suppress(OSError):
        stamp.parent.mkdir(parents=True, exist_ok=True)
        stamp.write_bytes(fingerprint)
    print("The numerical kernels are ready.", flush=True)


def _fingerprint() -> bytes:
    """Changes with whatever makes numba compile again."""
    sources = [path for path in sorted(PACKAGE.rglob("*.py")) if b"\n@kernel" in path.read_bytes()]
    facts = (
        sys.version,
        version("numba"),
        os.environ.get("NUMBA_CPU_NAME") or platform.node(),
        [(str(path), path.stat().st_mtime, path.stat().st_size) for path in sources],
    )
    return hashlib.sha256(repr(facts).encode()).digest()


if __name__ == "__main__":
    compile_once()
