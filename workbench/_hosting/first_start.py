"""Compile the numerical kernels once, ahead of the visitors. Run as a module, it does so now."""

import hashlib
import json
import os
import platform
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from workbench._hosting import PACKAGE

READY = "The numerical kernels are ready."
_MARK = b"\n@kernel"
_NICENESS = 10


class Compilation:
    """The folder through which the server and the compiling process talk."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # It exists until the compiling has ended.
        self.flag = folder / "compiling"
        self._progress = folder / "progress"
        self._wishes = folder / "wishes"

    def ask_for(self, lab: str) -> None:
        """Have this lab's kernels compiled before the others."""
        if lab not in self.wishes():
            with self._wishes.open("a") as wishes:
                print(lab, file=wishes)

    def wishes(self) -> list[str]:
        return self._wishes.read_text().split() if self._wishes.exists() else []

    def report(self, done: int, total: int, labs: list[str]) -> None:
        self._progress.write_text(json.dumps({"done": done, "total": total, "labs": labs}))

    def progress(self) -> dict[str, Any]:
        """Whether it goes on and, if the process has said so, how far it has come."""
        with suppress(OSError, ValueError):  # Not written yet, or only half.
            return {"compiling": self.flag.exists(), **json.loads(self._progress.read_text())}
        return {"compiling": self.flag.exists()}


@contextmanager
def compiling_in_background() -> Iterator[Compilation]:
    """In a process of its own, so that the server answers at once and stays small."""
    with tempfile.TemporaryDirectory(prefix="workbench-") as folder:
        compilation = Compilation(Path(folder))
        if is_compiled():
            print(READY, flush=True)
            yield compilation
            return
        if os.environ.get("WORKBENCH_COMPILE_AHEAD") == "0":
            yield compilation
            return
        _announce()
        compilation.flag.touch()
        # -P: a folder named workbench in the current one must not stand in for the package.
        command = [sys.executable, "-P", "-m", __name__, folder]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL)

        def watch() -> None:
            process.wait()
            compilation.flag.unlink()

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield compilation
        finally:
            process.terminate()
            watcher.join()


def is_compiled() -> bool:
    """Whether an earlier start has left numba's cache ready."""
    with suppress(OSError):
        return _stamp().read_bytes() == _fingerprint()
    return False


def _announce() -> None:
    print("Compiling the numerical kernels, once. Labs are slow until that is done.", flush=True)


def _compile(compilation: Compilation | None) -> None:
    fingerprint = _fingerprint()
    from workbench.labs.warm_up import warm_up

    if compilation is None:
        warm_up()
    else:
        total = sum(path.read_bytes().count(_MARK) for path in _sources())
        warm_up(compilation.wishes, lambda done, labs: compilation.report(done, total, labs))
    # A read-only installation keeps no stamp: it reloads numba's per-user cache at each start.
    with suppress(OSError):
        _stamp().parent.mkdir(parents=True, exist_ok=True)
        _stamp().write_bytes(fingerprint)
    print(READY, flush=True)


def _stamp() -> Path:
    """It lies with the cache, so that clearing one clears the other."""
    return Path(os.environ.get("NUMBA_CACHE_DIR") or PACKAGE / "__pycache__", "kernels.stamp")


def _sources() -> list[Path]:
    return [path for path in sorted(PACKAGE.rglob("*.py")) if _MARK in path.read_bytes()]


def _fingerprint() -> bytes:
    """Changes with whatever makes numba compile again."""
    facts = (
        sys.version,
        version("numba"),
        os.environ.get("NUMBA_CPU_NAME") or platform.node(),
        os.environ.get("NUMBA_DISABLE_JIT"),
        [(str(path), path.stat().st_mtime, path.stat().st_size) for path in _sources()],
    )
    return hashlib.sha256(repr(facts).encode()).digest()


def _give_way() -> None:
    """Lower this process's priority, so that the lab that is opening comes first."""
    if sys.platform != "win32":
        os.nice(_NICENESS)
        # Linux may share the cores equally between sessions, and heed niceness only within one.
        with suppress(OSError):
            os.setsid()
            Path("/proc/self/autogroup").write_text(str(_NICENESS))


def _main(folder: str | None = None) -> None:
    if folder is not None:
        # Ctrl-C may reach this process too. The server will end it.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        _give_way()
        _compile(Compilation(Path(folder)))
    elif not is_compiled():
        _announce()
        _compile(None)


if __name__ == "__main__":
    _main(*sys.argv[1:])
