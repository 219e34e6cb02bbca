"""The papers' experiments, and sweeps of your own. Each returns a DataFrame."""

from workbench.experiments.adaptation import switching
from workbench.experiments.asos import error_against_k_lim, error_against_length, races
from workbench.experiments.conditioning import condition_growth, minimizers
from workbench.experiments.searches import random_searches, toy_search
from workbench.experiments.sweeps import sweep

__all__ = [
    "condition_growth",
    "error_against_k_lim",
    "error_against_length",
    "minimizers",
    "races",
    "random_searches",
    "sweep",
    "switching",
    "toy_search",
]
