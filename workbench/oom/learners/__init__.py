"""Offline learners. `workbench.oom.fit` chooses among them and their settings."""
