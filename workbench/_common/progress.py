"""The progress bar of long fits and sweeps."""

from typing import Any, Literal

Progress = bool | Literal["auto"]


def progress_bar(progress: Progress, description: str, total: int | None = None) -> Any:
    """A tqdm bar, to use as a context manager. With ``"auto"`` it shows after two seconds."""
    if progress not in (True, False, "auto"):
        raise ValueError(f"progress must be True, False or 'auto', not {progress!r}.")
    from tqdm import tqdm

    delay = 2.0 if progress == "auto" else 0.0
    return tqdm(desc=description, total=total, disable=not progress, delay=delay, leave=False)
