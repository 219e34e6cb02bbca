"""The Series lab."""
