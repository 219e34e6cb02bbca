"""How many kernels this machine can hold."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

_KERNEL_BYTES = 300 * 10**6
# The rest is for the system, the server, and visitors with large files.
_KERNELS_SHARE = 0.75

# macOS refuses more, though it reports no hard limit.
_MOST_FILES = 10240
# The server has a dozen files open for a tab, and more while its page loads.
_KERNEL_FILES = 24
_SERVER_FILES = 40


def kernels_that_fit(memory: int, open_files: int) -> int:
    by_memory = int(_KERNELS_SHARE * memory / _KERNEL_BYTES)
    return max(1, min(by_memory, (open_files - _SERVER_FILES) // _KERNEL_FILES))


def memory_limit(root: Path = Path("/")) -> int:
    """The machine's memory in bytes, or less if a container or a service is limited to less."""
    limits = [psutil.virtual_memory().total]
    for path in _limit_files(root):
        with suppress(OSError, ValueError):  # With no limit, the file is missing or says "max".
            limits.append(int(path.read_text(encoding="ascii")))
    return min(limits)


def _limit_files(root: Path) -> Iterator[Path]:
    """Linux limits a process by its control group, and by each group above that."""
    listing = root / "proc/self/cgroup"
    for line in listing.read_text(encoding="utf-8").splitlines() if listing.exists() else ():
        _, controllers, name = line.split(":", 2)
        group = PurePosixPath(name.lstrip("/"))
        for folder in group, *group.parents:
            if not controllers:  # Version 2 of control groups.
                yield root / "sys/fs/cgroup" / folder / "memory.max"
            elif "memory" in controllers.split(","):
                yield root / "sys/fs/cgroup/memory" / folder / "memory.limit_in_bytes"


def raise_file_limit() -> int:
    """Let this process open as many files as a class needs, and return how many it may."""
    if sys.platform == "win32":
        return _MOST_FILES
    import resource

    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    soft, hard = (sys.maxsize if each == resource.RLIM_INFINITY else each for each in limits)
    soft = max(soft, min(hard, _MOST_FILES))
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, limits[1]))
    return soft
