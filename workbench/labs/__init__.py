"""The five labs, each one line in a notebook, and the app that serves them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from workbench.labs.home import app
    from workbench.labs.online_ec import OnlineECLab
    from workbench.labs.race import RaceLab
    from workbench.labs.search import SearchLab
    from workbench.labs.sequences import SequencesLab
    from workbench.labs.series import SeriesLab

__all__ = ["OnlineECLab", "RaceLab", "SearchLab", "SequencesLab", "SeriesLab", "app"]

_MODULES = {
    "OnlineECLab": "online_ec",
    "RaceLab": "race",
    "SearchLab": "search",
    "SequencesLab": "sequences",
    "SeriesLab": "series",
    "app": "home",
}


def __getattr__(name: str) -> Any:
    """Import a lab when it is asked for, so that a page loads only the one that it shows."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
