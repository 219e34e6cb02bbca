"""Real servers on the loopback address, for the tests of the command, the labs and the hosting."""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

WORKBENCH = [sys.executable, "-m", "workbench"]
APP_URL = r"http://\S+app\.ipynb\S*"
JUPYTER_URL = r"http://127\.0\.0\.1:\d+/\S*\?token=\S+"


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
        env = os.environ | {name: str(Path(scratch, name)) for name in folders} | (env or {})
        env = {name: value for name, value in env.items() if value is not None}
        with log.open("w") as output:
            process = subprocess.Popen(
                command,
                cwd=cwd,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                # A shell's background jobs ignore Ctrl-C, and their children would too.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

        def printed_url():
            assert process.poll() is None, log.read_text()
            return re.search(url_pattern + r"(?=\n)", log.read_text())

        try:
            yield Server(process, log, wait_for(printed_url, 300)[0])
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(30)
            finally:
                process.kill()
