"""Online EC, which learns a symbol at a time."""

# Released pickles look for the learner here.
from workbench.oom.online.learner import OnlineEC

__all__ = ["OnlineEC"]
