"""Fill numba's cache once, ahead of the visitors. Run as a module, it does so now."""

import os
import platform
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

from workbench._common.kernel_sources import PACKAGE, kernel_key

READY = "The numerical kernels are ready."


@contextmanager
def compiling_in_background() -> Iterator[None]:
    """In a process of its own, so that the server answers at once and stays small."""
    if is_compiled():
        print(READY, flush=True)
        yield
    elif os.environ.get("WORKBENCH_COMPILE_AHEAD") == "0":
        yield
    else:
        # -P: a folder named workbench in the current one must not stand in for the package.
        command = [sys.executable, "-P", "-m", __name__]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL) as process:
            try:
                yield
            finally:
                process.terminate()


def is_compiled() -> bool:
    """Whether an earlier start has left numba's cache ready."""
    with suppress(OSError):
        return _record().read_text(encoding="utf-8") == _compiled_for()
    return False


def compile_all() -> None:
    """Compile what is not in the cache, and drop the code of other versions from the package."""
    if is_compiled():
        return
    print("Compiling the numerical kernels, once. Labs are slow until that is done.", flush=True)
    from workbench.labs.warm_up import warm_up

    warm_up()
    # A read-only installation keeps no record: it reloads numba's per-user cache at each start.
    with suppress(OSError):
        _record().parent.mkdir(parents=True, exist_ok=True)
        _record().write_text(_compiled_for(), encoding="utf-8")
        for path in PACKAGE.rglob("*.nb[ic]"):
            if kernel_key() not in path.name:
                path.unlink()
    print(READY, flush=True)


def _record() -> Path:
    """It lies with the cache, so that clearing one clears the other."""
    return Path(os.environ.get("NUMBA_CACHE_DIR") or PACKAGE / "__pycache__", "compiled.txt")


def _compiled_for() -> str:
    """Changes with whatever makes numba compile again."""
    processor = os.environ.get("NUMBA_CPU_NAME") or platform.node()
    disabled = os.environ.get("NUMBA_DISABLE_JIT")
    return repr((kernel_key(), str(PACKAGE), sys.version, version("numba"), processor, disabled))


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):  # The Ctrl-C that stops the server reaches this process too.
        compile_all()
