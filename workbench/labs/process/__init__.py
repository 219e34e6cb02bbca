"""The Process lab: build a process of symbols, watch its beliefs, and learn it."""
