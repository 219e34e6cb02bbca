"""The papers' experiments, and sweeps of your own. Each returns a DataFrame."""

from workbench.experiments.sweeps import sweep

__all__ = [
    "sweep",
]
