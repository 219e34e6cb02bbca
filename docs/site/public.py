"""All that is public: the reference shows it, and ``tests/test_docstrings.py`` checks it."""

import inspect
import pkgutil
import re
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from typing import Any

import workbench

PARTS = ("oom", "lds", "plots", "experiments", "labs", "exercises", "homework", "reference")
MODULES = ["workbench", *(f"workbench.{name}" for name in PARTS)]
PACKAGE = [
    import_module(module.name)
    for module in pkgutil.walk_packages(workbench.__path__, "workbench.")
    # The plugins import nbgrader, which is in an extra.
    if module.name != "workbench.__main__" and ".homework.plugins." not in module.name
]
CLASSES = {
    f"{thing.__module__}.{thing.__name__}": thing
    for module in PACKAGE
    for thing in vars(module).values()
    if inspect.isclass(thing) and thing.__module__ == module.__name__
}
# Results that no annotation leads to, as their methods give one or a list of them.
UNANNOTATED = ["States", "Forecast", "Whiteness", "Iteration", "Lane"]


def ours(thing: object) -> bool:
    return (getattr(thing, "__module__", None) or "").startswith("workbench")


def members(cls: type) -> Iterator[tuple[str, Any, bool]]:
    """Each public method and property that the package defines, and whether it is a property."""
    for name in dir(cls):
        member = inspect.getattr_static(cls, name)
        read = isinstance(member, property | cached_property)
        for wrapped in "fget", "func", "__func__":
            member = getattr(member, wrapped, member)
        if (name[0] != "_" or name == "__call__") and inspect.isfunction(member) and ours(member):
            yield name, member, read


def named(pattern: str) -> list[type]:
    return [cls for path, cls in CLASSES.items() if re.fullmatch(pattern, path)]


def returned(function: Any) -> Iterator[type]:
    """The package's classes that the function's return annotation names."""
    annotation = inspect.formatannotation(function.__annotations__.get("return"))
    scope = vars(import_module(function.__module__))
    for name in re.findall(r"[\w.]+", annotation):
        if (cls := CLASSES.get(name, scope.get(name))) in CLASSES.values():
            yield cls


def public() -> dict[str, tuple[Any, bool]]:
    """Each public thing by its name, and whether it is a property; then all that they return."""
    waiting = [getattr(m, name) for m in map(import_module, MODULES) for name in m.__all__]
    waiting += [cls for name in UNANNOTATED for cls in named(rf"workbench\.lds\..*\.{name}")]
    found: dict[str, tuple[Any, bool]] = {}
    while waiting:
        thing = waiting.pop()
        if not (inspect.isclass(thing) or inspect.isfunction(inspect.unwrap(thing))):
            continue
        if (path := f"{thing.__module__}.{thing.__qualname__}") in found:
            continue
        found[path] = thing, False
        if not inspect.isclass(thing):
            waiting += returned(thing)
            continue
        for name, member, read in members(thing):
            found[f"{path}.{name}"] = getattr(thing, name), read
            waiting += returned(member)
    return found
