"""From symbols to the counting matrices V and W_a, and their singular values."""
