"""The lecturer's seed. It stays in one file, so that no notebook or environment can show it."""

from pathlib import Path

SEED_FILE = "marking-seed.txt"


def find_seed() -> int:
    """The seed of the course whose folder holds the working directory."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (path := folder / SEED_FILE).is_file():
            return read_seed(path)
    raise ValueError(
        f"There is no {SEED_FILE} in this folder or above it. Work in a folder that "
        "`workbench homework` has laid out, or give seed=."
    )


def read_seed(path: Path) -> int:
    """The number in the file."""
    text = path.read_text(encoding="utf-8-sig").strip()
    if not text.isdecimal():
        raise ValueError(f"{path} must hold one whole number, and nothing else.")
    return int(text)
