"""The Online EC lab."""
