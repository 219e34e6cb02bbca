"""Whatever is public answers to ``name?`` in numpydoc form, and its examples run."""

import dataclasses
import doctest
import inspect
import re

import pytest

from docs.site.public import PACKAGE, UNANNOTATED, public


def sections(doc):
    _, *parts = re.split(r"^(\w[\w ]*)\n-{3,}$", doc, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def entries(section):
    """The names that head a section's entries, as in ``a, b : int``."""
    heads = re.findall(r"^(\S[^:\n]*)", section, flags=re.MULTILINE)
    return {name.strip(" *\\") for head in heads for name in head.split(",")}


def faults(thing, is_property=False):
    is_class = inspect.isclass(thing)
    doc = inspect.cleandoc((thing.__doc__ if is_class else inspect.getdoc(thing)) or "")
    # A dataclass or a named tuple without a docstring is given its signature as one.
    if not doc or (is_class and doc.startswith(f"{thing.__name__}(")):
        return ["no docstring"]
    if is_property:
        return []
    parts, signature = sections(doc), inspect.signature(thing)
    described = entries(parts.get("Parameters", "") + parts.get("Other Parameters", ""))
    if is_class and (dataclasses.is_dataclass(thing) or issubclass(thing, tuple)):
        described |= entries(parts.get("Attributes", ""))
    found = [
        f"Parameters lacks {name}"
        for name in signature.parameters
        if name not in {"self", *described} and name[0] != "_"
    ]
    gives = not is_class and signature.return_annotation not in (None, "None")
    if gives and not (parts.get("Returns", "") + parts.get("Yields", "")).strip():
        found.append("no Returns or Yields")
    return found


PUBLIC = public()


@pytest.mark.parametrize("part", sorted({path.split(".")[1] for path in PUBLIC}))
def test_everything_public_describes_its_parameters_and_its_result(part):
    found = [
        f"{path}: {', '.join(lacking)}"
        for path, entry in sorted(PUBLIC.items())
        if path.split(".")[1] == part and (lacking := faults(*entry))
    ]
    assert not found, "\n".join(found)


def test_the_results_are_among_the_things_checked():
    names = {path.split(".")[-1] for path in PUBLIC}
    assert names >= {
        *UNANNOTATED,
        "SearchStep",
        "OnlineStep",
        "OnlineRun",
        "SwitchingHMM",
        "interval",
    }


@pytest.mark.parametrize(
    ("doc", "expected"),
    [
        ("Add.\n\nParameters\n---\na, b : int\n\nReturns\n---\nint", []),
        ("Add.\n\nParameters\n---\na : int\n    b\n\nYields\n---\nint", ["Parameters lacks b"]),
        ("Add.\n\nParameters\n---\na\nb\n\nReturns\n---\n", ["no Returns or Yields"]),
        ("Add a, b.\n\nReturns\n---\na, b : int", ["Parameters lacks a", "Parameters lacks b"]),
        (None, ["no docstring"]),
    ],
)
def test_the_check_tells_a_full_docstring_from_one_with_gaps(doc, expected):
    def add(a, *, b) -> int: ...

    add.__doc__ = doc
    assert faults(add) == expected


EXAMPLES = [
    test for module in PACKAGE for test in doctest.DocTestFinder().find(module) if test.examples
]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_the_example_prints_what_it_shows(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = []
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example, out=report.append)
    assert not result.failed, "".join(report)
