"""Compiled arithmetic on small matrices."""
