"""The ``dimensions`` argument, which runs an experiment at a size between the two named ones."""

from collections.abc import Iterable

from workbench._common.checks import whole_number


def chosen(dimensions: Iterable[int] | None, default: Iterable[int], most: int) -> list[int]:
    """The user's dimensions, checked, or else the size's own."""
    if dimensions is None:
        return list(default)
    listed = list(dimensions) if isinstance(dimensions, Iterable) else []
    if not listed:
        raise ValueError(f"dimensions must be a list, such as [3, 6], not {dimensions!r}.")
    return [whole_number("Each dimension", m, 1, most) for m in listed]
