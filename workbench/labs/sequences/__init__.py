"""The Sequences lab."""
