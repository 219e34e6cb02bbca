"""E-steps side by side: the race, and what ASOS's approximation costs and saves."""
