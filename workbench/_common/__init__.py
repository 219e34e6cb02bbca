"""Small helpers that both model families need."""
