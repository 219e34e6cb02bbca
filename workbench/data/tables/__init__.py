"""Parsing: from a file's bytes to a table of named columns."""
