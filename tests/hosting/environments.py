"""Empty Python environments, and commands run in them."""

import os
import re
import subprocess
import sys
import tempfile
import textwrap
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]


def output(*command, cwd=None, env=None):
    env = {name: value for name, value in (os.environ | (env or {})).items() if value is not None}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def documented(language, word):
    """The one block of code in the hosting page that holds ``word``."""
    page = (ROOT / "docs/hosting.md").read_text(encoding="utf-8")
    [block] = [code for code in re.findall(f"(?s)```{language}\n(.*?)```", page) if word in code]
    return textwrap.dedent(block)


@dataclass(frozen=True)
class Environment:
    prefix: Path

    @property
    def variables(self):
        """As if it were activated, with nothing that leads back to the checkout or its cache."""
        path = f"{self.prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"
        return {"PATH": path, "PYTHONPATH": None, "NUMBA_CACHE_DIR": None}

    @property
    def package(self):
        return next(self.prefix.glob("lib/python*/site-packages/workbench"))

    def run(self, *command, cwd=None):
        return output(*command, cwd=cwd or self.prefix, env=self.variables)

    def compiled(self):
        """When each of numba's cache files was written."""
        return {path: path.stat().st_mtime_ns for path in self.package.rglob("*.nbc")}


@contextmanager
def empty_environment():
    with tempfile.TemporaryDirectory() as folder:
        output(sys.executable, "-m", "venv", folder)
        yield Environment(Path(folder))


def compile_kernels():
    """For the checkout itself. It takes no time if an earlier test has done it."""
    output(sys.executable, "-m", "workbench._hosting.first_start", cwd=ROOT)
