"""Where “Run it live” leads: to Binder, or else to a command for the reader's own machine."""

from dataclasses import dataclass
from urllib.parse import quote

from workbench._hosting.access import DEFAULT_PORT

# Where the README's install puts it.
_COMMAND = ".venv/bin/workbench"


@dataclass(frozen=True)
class Way:
    """A link to follow, once ``command`` runs if there is one."""

    url: str
    command: str = ""


@dataclass(frozen=True)
class Live:
    repository: str | None = None
    ref: str = "HEAD"

    def lab(self, query: str) -> Way:
        if self.repository:
            return self._binder(f"voila/render/notebooks/app.ipynb?{query}")
        return Way(f"http://127.0.0.1:{DEFAULT_PORT}/voila/render/app.ipynb?{query}", _COMMAND)

    def notebook(self, name: str) -> Way:
        """In JupyterLab, where the exercises can be answered."""
        if self.repository:
            return self._binder(f"lab/tree/notebooks/{name}")
        return Way("", f"{_COMMAND} lessons")

    def _binder(self, path: str) -> Way:
        ref, path = quote(self.ref, safe=""), quote(path, safe="")
        return Way(f"https://mybinder.org/v2/gh/{self.repository}/{ref}?urlpath={path}")
