"""Notebooks for readers who have no kernel: run, with each lab as a recording."""
