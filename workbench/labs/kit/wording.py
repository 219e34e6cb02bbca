"""Messages that were written for Python, reworded for the page.

The readers and the fits name an argument as ``group=`` or ``lines=True``. On a page the user
sees a control in its place, so the message names that.
"""

import re
from collections.abc import Iterable, Mapping

from workbench.labs.kit.controls import NO_COLUMN, Choice, Control, Number, Toggle

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_VALUE = rf"True|False|-?\d+(?:\.\d+)?|{_QUOTED}|[\[(](?:{_QUOTED}|[^\])])*[\])]"
_ARGUMENT = rf"(?:(?P<verb>[Ss]et|[Uu]se) )?(?P<key>[A-Za-z_]+)=(?P<value>{_VALUE})?"
# Without its "=", an argument is known by an underscore, or as the subject of a refusal.
_BARE = r"(?P<bare>[a-z]+_[a-z]+\b|(?:^|(?<=link, ))\w+(?= must be | takes ))"
_READERS = {"read_symbols": "the Sequences lab", "read_series": "the Series lab"}


def for_page(text: str, controls: Mapping[str, Control], files: Iterable[str] = ()) -> str:
    """``text`` with controls' names for arguments. Quotations and ``files``' names are kept."""
    kept = "|".join([*map(re.escape, filter(None, files)), "“[^”]*”", _QUOTED])
    previous = ""

    def reword(match: re.Match[str]) -> str:
        nonlocal previous
        verb, key, value, bare = match.group("verb", "key", "value", "bare")
        if bare in controls:
            symbol = controls[bare].symbol
            is_formula = symbol and text.startswith(" = ", match.end())
            return symbol if is_formula else f"“{controls[bare].name}”"
        if key not in controls:
            return f"{match[0]} (in Python)" if len(key or "") > 3 else _READERS.get(bare, match[0])
        repeated, previous = key == previous and not verb, key
        return _setting(controls[key], verb, value, repeated)

    return re.sub(rf"(?<!\w)(?:{kept}|{_ARGUMENT}|{_BARE})", reword, text)


def _setting(control: Control, verb: str | None, value: str | None, repeated: bool) -> str:
    name = f"“{control.name}”"
    if isinstance(control, Toggle) and verb:
        verb, value = _cased("untick" if value == "False" else "tick", verb), None
    if value is None or isinstance(control, Toggle):
        return f"{verb} {name}" if verb else name
    label = _label(control, value)
    if verb:
        return f"{_cased('set', verb)} {name} to {label}"
    return label if repeated else f"{name} = {label}"


def _label(control: Control, value: str) -> str:
    """A Python literal, as the control shows it."""
    text = re.sub(_QUOTED, lambda quoted: quoted[0][1:-1], value.strip("[]()"))
    if isinstance(control, Choice):
        # A choice that stands for a flag lists Automatic, then True, then False.
        flags = dict(zip(("True", "False"), list(control.options.values())[1:], strict=False))
        flags = flags or {"False": NO_COLUMN}
        text = (flags | control.options).get(text, text)
    return text if isinstance(control, Number) else f"“{text}”"


def _cased(word: str, like: str) -> str:
    return word.capitalize() if like[0].isupper() else word
