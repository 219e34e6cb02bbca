"""The slow part of a build: the presets' recordings and the notebooks' outputs, kept on disk."""

import hashlib
import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import workbench
from workbench.data.atomic import write_atomically
from workbench.labs.kit.blueprint import Blueprint
from workbench.labs.kit.recorder import record_preset

# The script and the theme take 2.2 MB, and a lab's page may load 3 MB before its first figure.
RECORDING_BYTES = 700_000


def slug(name: str) -> str:
    """A name as a part of a URL."""
    return "-".join(re.findall(r"[a-z0-9]+", name.lower().replace("'", "")))


def fingerprint(folder: Path) -> str:
    """A hash of all in a package that a run depends on. Scripts and styles are added later."""
    digest = hashlib.sha256(Path(__file__).read_bytes())
    for path in sorted(folder.rglob("*")):
        if (
            path.is_file()
            and path.suffix not in (".js", ".css")
            and "__pycache__" not in path.parts
        ):
            digest.update(path.read_bytes())
    return digest.hexdigest()


@dataclass(frozen=True)
class Runs:
    """A run is made again when its source has changed, unless told to ``reuse`` any."""

    folder: Path
    reuse: bool = False
    package: str = fingerprint(Path(workbench.__file__).parent)

    def preset(self, lab: Blueprint, name: str) -> dict[str, str]:
        """The ``query`` of its settings, and the ``script`` that holds its recording."""

        def record() -> dict[str, str]:
            recording = record_preset(lab, name, RECORDING_BYTES)
            return {"query": recording.query, "script": recording.sidecar()}

        return self.kept(f"{lab.key}-{slug(name)}", b"", record)

    def notebook(self, path: Path) -> dict[str, Any]:
        from workbench._publishing.running import run_notebook

        return self.kept(path.stem, path.read_bytes(), lambda: run_notebook(path, RECORDING_BYTES))

    def kept(self, name: str, source: bytes, run: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        file = self.folder / f"{name}.json"
        key = self.package + hashlib.sha256(source).hexdigest()
        if file.exists():
            stored = json.loads(file.read_bytes())
            if self.reuse or stored["key"] == key:
                return stored["result"]
        print(f"Running {name}", end="", flush=True)
        start, result = time.monotonic(), run()
        print(f": {time.monotonic() - start:.0f} s", flush=True)
        self.folder.mkdir(parents=True, exist_ok=True)
        write_atomically(file, json.dumps({"key": key, "result": result}).encode())
        return result
