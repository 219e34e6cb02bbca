"""Learn observable operator models and linear dynamical systems, by script or in live labs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from workbench import exercises, experiments, labs, lds, oom, plots, reference
    from workbench.data import example, load, read_series, read_symbols, save

__all__ = [
    "example",
    "exercises",
    "experiments",
    "labs",
    "lds",
    "load",
    "oom",
    "plots",
    "read_series",
    "read_symbols",
    "reference",
    "save",
]

_SUBPACKAGES = {"exercises", "experiments", "labs", "lds", "oom", "plots", "reference"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that ``import workbench`` costs nothing."""
    if name in _SUBPACKAGES:
        return import_module(f"workbench.{name}")
    if name in __all__:
        return getattr(import_module("workbench.data"), name)
    raise AttributeError(f"module 'workbench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
