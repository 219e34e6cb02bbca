"""The Orthogonal search lab."""
