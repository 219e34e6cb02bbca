"""Readers for users' files, the model file, and the bundled examples."""

from workbench.data.bundled import example

__all__ = ["example"]
