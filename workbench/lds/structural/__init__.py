"""Structural models: a level, a slope and a season, with A and C fixed and a few variances free."""

from workbench.lds.structural.candidates import refit, resume, search

__all__ = ["refit", "resume", "search"]
