"""Results as plotly figures. Each function returns a ``plotly.graph_objects.Figure``."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from workbench.plots._fits import (
        backtest,
        candidates,
        convergence,
        race_curves,
        singular_values,
    )
    from workbench.plots._heatmap import heatmap
    from workbench.plots._lds import components, forecast, residuals, smoothed, spectrum
    from workbench.plots._oom import search_paths, timeline
    from workbench.plots._responses import bode, step_response
    from workbench.plots._states import diagram, states
    from workbench.plots._table import table

__all__ = [
    "backtest",
    "bode",
    "candidates",
    "components",
    "convergence",
    "diagram",
    "forecast",
    "heatmap",
    "race_curves",
    "residuals",
    "search_paths",
    "singular_values",
    "smoothed",
    "spectrum",
    "states",
    "step_response",
    "table",
    "timeline",
]


def __getattr__(name: str) -> Any:
    """Import on first use: the labs need the theme on every page, and never ``graph_objects``."""
    parts = "_table", "_heatmap", "_lds", "_responses", "_fits", "_oom", "_states"
    for part in parts if name in __all__ else ():
        if function := getattr(import_module(f"{__name__}.{part}"), name, None):
            return function
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
