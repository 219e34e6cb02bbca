"""Text and code for a lesson to display."""

import ast
import inspect
import re
from collections.abc import Callable
from functools import update_wrapper
from textwrap import dedent
from typing import Any


class Prose(str):
    """A string that a notebook displays as Markdown."""

    def _repr_markdown_(self) -> str:
        # At the size of prose, the longer lines of code would wrap.
        return re.sub(
            r"```.*?```", r'<div style="font-size:13px">\n\n\g<0>\n\n</div>', self, flags=re.S
        )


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
        try:
            lines = dedent(inspect.getsource(self._function)).splitlines()
            tree = ast.parse("\n".join(lines)).body[0]
        except (OSError, TypeError, SyntaxError):
            tree = None
        if not isinstance(tree, ast.FunctionDef):
            return "# Only a function that was made by def, in a file or a cell, can be shown."
        first = tree.body[0]
        start = first.end_lineno if ast.get_docstring(tree) else first.lineno - 1
        for argument in ast.walk(tree.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
        return "\n".join([f"def {tree.name}({ast.unparse(tree.args)}):", *lines[start:]])

    def _repr_markdown_(self) -> str:
        return fenced(self._function)._repr_markdown_()


def fenced(*functions: Callable[..., Any]) -> Prose:
    """The functions' code, as one block."""
    return Prose("```python\n" + "\n\n\n".join(repr(Listing(f)) for f in functions) + "\n```")
