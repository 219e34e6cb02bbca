"""Readers for users' files, the model file, and the bundled examples."""

from workbench.data.bundled import example
from workbench.data.model_files import load, save
from workbench.data.series_reader import read_series, series_with_notes
from workbench.data.symbol_reader import column_names, read_symbols, symbols_with_notes

__all__ = [
    "column_names",
    "example",
    "load",
    "read_series",
    "read_symbols",
    "save",
    "series_with_notes",
    "symbols_with_notes",
]
