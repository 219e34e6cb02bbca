"""Structural models: a level, a slope and a season, with A and C fixed and a few variances free."""

from workbench.lds.structural.candidates import refit
from workbench.lds.structural.periods import period_of

__all__ = ["period_of", "refit"]
