"""The labs, each one line in a notebook, and the app that serves them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from workbench.labs.em_race.lab import RaceLab
    from workbench.labs.explore.lab import ExploreLab
    from workbench.labs.home import app
    from workbench.labs.kit.recording import Recording
    from workbench.labs.online_ec.lab import OnlineECLab
    from workbench.labs.orthogonal_search.lab import SearchLab
    from workbench.labs.process.lab import ProcessLab
    from workbench.labs.sequences.lab import SequencesLab
    from workbench.labs.series.lab import SeriesLab
    from workbench.labs.system.lab import SystemLab
    from workbench.labs.tracking.lab import TrackingLab

__all__ = [
    "ExploreLab",
    "OnlineECLab",
    "ProcessLab",
    "RaceLab",
    "Recording",
    "SearchLab",
    "SequencesLab",
    "SeriesLab",
    "SystemLab",
    "TrackingLab",
    "app",
]


def __getattr__(name: str) -> Any:
    """Import a lab when it is asked for, so that a page loads only the one that it shows."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    labs = import_module(f"{__name__}.catalogue").LABS.values()
    modules = {lab: f"{folder}.lab" for folder, lab in labs}
    modules |= {"app": "home", "Recording": "kit.recording"}
    return getattr(import_module(f"{__name__}.{modules[name]}"), name)


def __dir__() -> list[str]:
    return __all__
