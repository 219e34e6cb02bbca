"""The System lab: build a linear dynamical system, and look inside ASOS."""
