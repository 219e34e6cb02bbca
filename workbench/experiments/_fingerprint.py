"""A hash of a function and all that it uses, which is the same in every run of a program.

Installed code is known by its name and version. The user's own code is followed through its
globals, closures and imports, and the globals that its texts name, as in ``df.query("x > @cut")``.
A path stands for its file too. Any other object is taken apart as pickle would take it.
"""

import copyreg
import dis
import hashlib
import os
import pickle
import re
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

from numba.core.dispatcher import Dispatcher

from workbench._common.version import VERSION

_PLAIN = {type(None), bool, int, float, complex, str}
_INSTALLED = Path(sysconfig.get_path("stdlib")), Path(__file__).parents[1]
# Objects that pickle refuses or knows only by name, and the attributes that define them.
_WRAPPERS: dict[type, str] = {
    # All of it but its place in a file.
    CodeType: "co_code co_consts co_names co_varnames co_freevars co_cellvars co_exceptiontable "
    "co_name co_flags co_argcount co_posonlyargcount co_kwonlyargcount",
    MethodType: "__func__ __self__",
    property: "fget fset",
    cached_property: "func",
} | dict.fromkeys([staticmethod, classmethod, Dispatcher, type(cache(id))], "__wrapped__")
# The ways to reach a variable or a module whose name is known only at run time.
_OPEN_ENDED = {"eval", "exec", "globals", "__import__", "import_module"}
_OPEN_ENDED_ATTRIBUTES = {"f_globals", "__globals__", "user_ns", "import_module"}
# pandas and numexpr evaluate a text among the caller's variables with these.
_EVALUATORS = {"query", "eval", "evaluate"}


def fingerprints(function: Any, cells: list[dict[str, Any]]) -> list[str]:
    """A hash for each call. Raises if a part of one, such as an open file, has no value to hash."""
    shared = _Hasher({})
    key = shared.whole(function)
    return [_Hasher(shared.scopes).whole((key, sorted(cell.items()))) for cell in cells]


class _Hasher:
    """``scopes`` holds the globals of the user's functions that it has met, by their ids."""

    def __init__(self, scopes: dict[int, dict[str, Any]]) -> None:
        self.scopes = dict(scopes)
        self._marked: set[str] = set()

    def whole(self, thing: Any) -> str:
        """The hash of ``thing``, and of each global that any text in it marks with an @."""
        key = self._hash(thing, {})
        names, scopes = sorted(self._marked), self.scopes.values()
        named = [(name, scope[name]) for name in names for scope in scopes if name in scope]
        return self._hash((key, named), {})

    def _hash(self, thing: Any, seen: dict[int, tuple[int, Any]]) -> str:
        """``seen`` numbers the objects met so far, so that a cycle ends."""
        kind = type(thing)
        if kind is bytes:
            content = thing
        elif kind in _PLAIN or (kind in (list, tuple) and set(map(type, thing)) <= _PLAIN):
            self._marked.update(re.findall(r"@\s*(\w+)", text := repr(thing)))
            content = f"{text} {list(_files(thing))}".encode()
        elif id(thing) in seen:
            return f"#{seen[id(thing)][0]}"
        elif isinstance(thing, set | frozenset):
            content = " ".join(sorted(self._hash(each, seen.copy()) for each in thing)).encode()
        else:
            seen[id(thing)] = len(seen), thing
            if kind is FunctionType and not _home_release(thing):
                self.scopes[id(thing.__globals__)] = thing.__globals__
            content = " ".join([self._hash(part, seen) for part in _parts(thing)]).encode()
        return hashlib.sha256(f"{kind.__name__} ".encode() + content).hexdigest()


def _parts(thing: Any) -> Any:
    """The objects that make ``thing`` what it is."""
    if type(thing) in (list, tuple):
        return thing
    if type(thing) in (dict, MappingProxyType):
        return thing.items()
    for kind, names in _WRAPPERS.items():
        if isinstance(thing, kind):
            return [getattr(thing, name) for name in names.split()]
    if isinstance(thing, PurePath):
        return [str(thing)]
    if isinstance(thing, ModuleType):
        return _release(thing) or _members(thing)
    if isinstance(thing, type | FunctionType):
        module, name = sys.modules.get(thing.__module__), thing.__name__
        if getattr(module, name, None) is thing and _release(module):
            return module, name
        if isinstance(thing, type):
            return thing.__qualname__, thing.__bases__, _members(thing)
        captured = [cell.cell_contents for cell in thing.__closure__ or ()]
        used = _home_release(thing) or list(_used(thing.__code__, thing.__globals__))
        defaults = thing.__defaults__, thing.__kwdefaults__
        return name, thing.__code__, defaults, vars(thing), captured, used
    reduced: Any = copyreg.dispatch_table.get(type(thing), lambda it: it.__reduce_ex__(4))(thing)
    if isinstance(reduced, str):  # Pickle checks that the name leads back to the object.
        return [pickle.dumps(thing)]
    parts: list[Any] = [*reduced, None]
    make, arguments, state, *items = parts
    if type(state) is dict:  # A model is the same model after it has cached a property.
        lazy = {n for n in state if isinstance(getattr(type(thing), str(n), 0), cached_property)}
        state = {name: value for name, value in state.items() if name not in lazy}
    return make, arguments, state, [list(each) for each in items[:2] if each]


def _files(plain: Any) -> Iterator[tuple[int, int]]:
    """The size and age of each file that a text, or one in a list, is the path of."""
    for text in plain if isinstance(plain, list | tuple) else [plain]:
        if isinstance(text, str) and "." in text and os.path.isfile(text):
            yield os.path.getsize(text), os.stat(text).st_mtime_ns


def _release(module: Any) -> list[Any]:
    """An installed module's name and version. Nothing, for one of the user's own."""
    name, file = getattr(module, "__name__", ""), Path(getattr(module, "__file__", None) or "")
    packaged = {"site-packages", "dist-packages"} & set(file.parts)
    if packaged or name in sys.builtin_module_names or any(map(file.is_relative_to, _INSTALLED)):
        return [name, vars(sys.modules[name.split(".")[0]]).get("__version__"), VERSION]
    return []


def _home_release(function: FunctionType) -> list[Any]:
    """The `_release` of the module in whose globals ``function`` runs."""
    return _release(sys.modules.get(function.__globals__.get("__name__", "")))


def _members(owner: Any) -> list[tuple[str, Any]]:
    """What a class or a module defines, without Python's own bookkeeping."""
    members = sorted(vars(owner).items())
    return [(n, v) for n, v in members if callable(v) or not n.startswith(("__", "_abc_"))]


def _used(code: CodeType, scope: dict[str, Any]) -> Iterator[Any]:
    """The globals and imports of ``code``, and of the comprehensions and functions inside it."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for i, step in enumerate(steps):
        if isinstance(step.argval, CodeType):
            yield from _used(step.argval, scope)
        elif step.opname == "IMPORT_NAME":  # The two steps before hold its other arguments.
            yield __import__(step.argval, scope, None, steps[i - 1].argval, steps[i - 2].argval)
        elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            if step.argval in _OPEN_ENDED:
                raise TypeError(f"{step.argval}() can reach any variable")
            yield scope.get(step.argval)
    for name in _OPEN_ENDED_ATTRIBUTES.intersection(code.co_names):
        raise TypeError(f"{name} can reach any variable")
    yield from (scope.get(name) for name in _evaluated(code))


def _evaluated(code: CodeType) -> Iterator[str]:
    """The names in those texts of ``code`` that are formulas, such as "y ~ f(x)" or "a * cut"."""
    called = _EVALUATORS.intersection(code.co_names)
    for text in code.co_consts:
        if not isinstance(text, str) or text.isidentifier():
            continue
        if called and text.endswith("@"):
            raise TypeError("a name that is put after an @ at run time can be any variable's")
        # In a query, a name without an @ is a column's.
        if called - {"query"} or "~" in text:
            yield from re.findall(r"\w+", text)
