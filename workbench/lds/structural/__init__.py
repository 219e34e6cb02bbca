"""Structural models: a level, a slope and a season, with A and C fixed and a few variances free."""

from workbench.lds.structural.periods import period_of
from workbench.lds.structural.search import refit

__all__ = ["period_of", "refit"]
