"""The EM race lab."""
