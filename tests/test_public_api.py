"""What is released stays. ``public_api.txt`` loses a line only with a step in the changelog.

To record an addition: ``python -m tests.test_public_api > tests/public_api.txt``.
"""

import inspect
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from docs.site.public import MODULES
from workbench.labs import catalogue


def described(name, thing):
    """A name with its positional arguments in order, and then a line for each keyword."""
    if not (inspect.isfunction(thing) or inspect.isclass(thing)):
        return [name]
    parameters = [p for p in inspect.signature(thing).parameters.values() if p.name != "self"]
    keywords = [f"{name} {p.name}=" for p in parameters if p.kind is p.KEYWORD_ONLY]
    positional = [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
    return [f"{name}({', '.join(each for each in positional if each[0] != '_')})", *keywords]


def surface():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            yield from described(path, thing)
            for member in dir(thing) if inspect.isclass(thing) else ():
                # A named tuple's count and index are the tuple's.
                if member[0] != "_" and getattr(thing, member) is not getattr(tuple, member, 0):
                    yield from described(f"{path}.{member}", getattr(thing, member))
    for key in catalogue.LABS:
        for control in catalogue.blueprint(key).controls:
            yield f"?lab={key}&{control.key}={'|'.join(getattr(control, 'options', ()))}"
    yield from (*catalogue.LESSONS, *catalogue.PAPERS)


def test_the_public_names_arguments_and_link_keys_are_the_pinned_ones():
    pinned = Path(__file__).with_name("public_api.txt").read_text(encoding="utf-8")
    assert sorted(surface()) == sorted(pinned.splitlines())


def test_the_numeric_core_loads_no_front_end():
    script = "import sys, workbench.oom, workbench.lds; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    front_end = {"plotly", "ipywidgets", "anywidget", "IPython", "voila"}
    assert "numba" in loaded.stdout and not front_end & set(loaded.stdout.split())


if __name__ == "__main__":
    print(*surface(), sep="\n")
