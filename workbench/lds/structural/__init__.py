"""Structural models: a level, a slope and a season, with A and C fixed and a few variances free."""

from workbench.lds.structural.candidates import far_sighted, refit, resume, search

__all__ = ["far_sighted", "refit", "resume", "search"]
