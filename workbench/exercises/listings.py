"""Text and code for a lesson to display."""

import ast
import inspect
from collections.abc import Callable
from functools import update_wrapper
from textwrap import dedent
from typing import Any


class Text(str):
    """A string that a notebook displays as Markdown."""

    def _repr_markdown_(self) -> str:
        return str(self)


class Listing:
    """A function that displays as its own source code.

    Parameters
    ----------
    function : callable
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self._function = function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Call the function.

        Parameters
        ----------
        *args, **kwargs
            Its arguments.

        Returns
        -------
        object
            Its result.
        """
        return self._function(*args, **kwargs)

    def __repr__(self) -> str:
        """The source, without decorators, annotations and docstring."""
        lines = dedent(inspect.getsource(self._function)).splitlines()
        (tree,) = ast.parse("\n".join(lines)).body
        assert isinstance(tree, ast.FunctionDef)
        first = tree.body[0]
        start = first.end_lineno if ast.get_docstring(tree) else first.lineno - 1
        for argument in ast.walk(tree.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
        return "\n".join([f"def {tree.name}({ast.unparse(tree.args)}):", *lines[start:]])

    def _repr_markdown_(self) -> str:
        return f"```python\n{self!r}\n```"
