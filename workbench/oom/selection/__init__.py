"""The choice of method, m, d and floor, by scores on held-out data."""
