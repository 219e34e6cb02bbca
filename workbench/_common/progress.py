"""The progress bar of long fits and sweeps."""

import sys
from typing import Any, Literal

Progress = bool | Literal["auto"]

_DELAY_SECONDS = 2.0


def progress_bar(progress: Progress, description: str, total: int | None = None) -> Any:
    """A tqdm bar, to use as a context manager: a widget in a notebook, and text elsewhere.

    With ``"auto"`` it shows after two seconds, and never in a pipe or a log.
    """
    if progress not in (True, False, "auto"):
        raise ValueError(f"progress must be True, False or 'auto', not {progress!r}.")
    automatic = progress == "auto"
    delay = _DELAY_SECONDS if automatic else 0
    options = {"desc": description, "total": total, "delay": delay, "leave": False}
    if progress and _in_notebook():
        return _widget(options)
    from tqdm import tqdm

    # To tqdm, None means "unless the stream is a terminal".
    return tqdm(**options, disable=None if automatic else not progress)


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _widget(options: dict[str, Any]) -> Any:
    from tqdm import notebook

    output = sys.modules["IPython.display"].DisplayHandle()

    class Bar(notebook.tqdm):
        """Leaves nothing behind: a saved notebook would show a closed widget as an error."""

        displayed: bool

        def display(self, *given: Any, check_delay: bool = True, **named: Any) -> None:
            if not self.displayed and (check_delay or not self.delay):
                self.displayed = True
                output.display(self.container)
            super().display(*given, check_delay=False, **named)

        def close(self) -> None:
            if self.displayed and not self.disable:
                output.update({"text/plain": ""}, raw=True)
            # A fit that converges early has not failed.
            self.total = None
            super().close()

    return Bar(**options, display=False)
