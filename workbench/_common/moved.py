"""A pickle names each class by its module, so a module that has moved keeps its old name too."""

import sys


def keep_old_names(package: str, now: dict[str, str]) -> None:
    """Make ``package.OLD`` import as ``package.NEW``, for each OLD: NEW that is already loaded."""
    for old, new in now.items():
        sys.modules[f"{package}.{old}"] = sys.modules[f"{package}.{new}"]
