"""Real servers on the loopback address, for the tests of the command, the labs and the hosting."""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from workbench._hosting.access import SPARE_KERNELS

WORKBENCH = [sys.executable, "-m", "workbench"]
APP_URL = r"http://\S+app\.ipynb\S*"
JUPYTER_URL = r"http://127\.0\.0\.1:\d+/\S*\?token=\S+"

# Unless a test asks for more: no spare kernels, and only what a lab uses is compiled.
_PLAINLY = {"WORKBENCH_SPARE_KERNELS": "0", "WORKBENCH_COMPILE_AHEAD": "0"}
AS_FOR_USERS = dict.fromkeys(_PLAINLY)
_WINDOWS = sys.platform == "win32"


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen
    log: Path
    url: str

    @property
    def origin(self):
        return re.match(r"http://[^/]+", self.url)[0]

    def kernels(self):
        return [child for child in psutil.Process(self.process.pid).children() if is_kernel(child)]

    def wait_for_spares(self, count=SPARE_KERNELS):
        """The kernels, once there are just ``count`` and all have finished warming up."""

        def resting():
            kernels = self.kernels()
            with suppress(psutil.NoSuchProcess):
                before = [kernel.cpu_times() for kernel in kernels]
                time.sleep(0.5)
                used = [
                    sum(kernel.cpu_times()[:2]) - sum(times[:2])
                    for kernel, times in zip(kernels, before, strict=True)
                ]
                asleep = all(kernel.status() != psutil.STATUS_RUNNING for kernel in kernels)
                return len(kernels) == count and asleep and sum(used) < 0.015

        wait_for(lambda: resting() and resting(), 300)
        return self.kernels()


def is_kernel(process):
    try:
        return "ipykernel_launcher" in process.cmdline()
    except psutil.NoSuchProcess:
        return False


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=60):
    """The first true value of ``condition()``."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.1)
    return value


@contextmanager
def running(command, url_pattern=APP_URL, *, cwd=None, env=None):
    """Start ``command`` with empty Jupyter folders, wait for its URL, and end it with Ctrl-C."""
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log")
        folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
        own = {name: str(Path(scratch, name)) for name in folders}
        env = os.environ | own | _PLAINLY | (env or {})
        env = {name: value for name, value in env.items() if value is not None}
        with log.open("wb") as output:
            process = subprocess.Popen(
                command,
                cwd=cwd,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                preexec_fn=None if _WINDOWS else _heed_ctrl_c,
            )

        def printed_url():
            assert process.poll() is None, log.read_text(errors="replace")
            return re.search(url_pattern + r"(?=\n)", log.read_text(errors="replace"))

        try:
            yield Server(process, log, wait_for(printed_url, 300)[0])
        finally:
            _stop(process, log)


def _heed_ctrl_c():
    """A shell's background jobs ignore Ctrl-C, and their children would too."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _stop(process, log):
    try:
        if _WINDOWS:  # There, Ctrl-C cannot be sent to one process alone.
            _kill_family(process)
        else:
            process.send_signal(signal.SIGINT)
        process.wait(30)
    except subprocess.TimeoutExpired as error:
        error.add_note(f"Its log ends:\n{log.read_text(errors='replace')[-4000:]}")
        _kill_family(process)
        raise
    finally:
        process.kill()


def _kill_family(process):
    server = psutil.Process(process.pid)
    family = [server, *server.children(recursive=True)]
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    psutil.wait_procs(family, 30)
