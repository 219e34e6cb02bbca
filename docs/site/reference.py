"""The API reference: a page for each module's functions, and one for each class."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module

from docs.site.public import MODULES, members, public
from workbench import exercises


@dataclass(frozen=True)
class Class:
    path: str
    members: list[str]

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]


@dataclass(frozen=True)
class Module:
    name: str
    functions: list[str]
    classes: list[Class]
    # Classes that its functions and methods return, and that it does not export.
    results: list[Class]

    def code(self, function: str) -> str:
        """The functions of ``workbench.reference`` are there to be read, so their code is shown."""
        if self.name != "workbench.reference":
            return ""
        fenced = exercises.code(getattr(import_module(self.name), function))
        return fenced.strip().removeprefix("```python").removesuffix("```").strip()


def modules() -> Iterator[Module]:
    exports = {
        module.__name__: {name: getattr(module, name) for name in module.__all__}
        for module in map(import_module, MODULES)
    }
    exported = [thing for things in exports.values() for thing in things.values()]
    results = {
        path: thing
        for path, (thing, _) in sorted(public().items())
        if inspect.isclass(thing) and thing not in exported
    }
    for module, things in exports.items():
        classes = {name: thing for name, thing in things.items() if inspect.isclass(thing)}
        yield Module(
            module,
            [name for name, thing in things.items() if callable(thing) and name not in classes],
            [_class(f"{module}.{name}", thing) for name, thing in classes.items()],
            [_class(path, thing) for path, thing in results.items() if _part(path) == module],
        )


def _part(path: str) -> str:
    return ".".join(path.split(".")[:2])


def _class(path: str, thing: type) -> Class:
    shown = [
        name
        for name, *_ in members(thing)
        if ":meta private:" not in (inspect.getdoc(getattr(thing, name)) or "")
    ]
    return Class(path, shown)
