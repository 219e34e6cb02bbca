"""Symbols to JSON and back, each with its type."""

from collections.abc import Hashable
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd


def to_json(label: Any) -> Any:
    """JSON's own types stand for themselves, a list for a tuple, and an object names any other."""
    match label:
        case np.number() | np.bool_() | np.str_() | np.bytes_():
            return to_json(float(label) if isinstance(label, np.floating) else label.item())
        case float() if not np.isfinite(label):
            return {"float": repr(label)}
        case None | str() | int() | float():
            return label
        case tuple():
            return list(map(to_json, label))
        case bytes():
            return {"bytes": label.hex()}
        case frozenset():
            return {"set": list(map(to_json, label))}
        case datetime():
            return {"datetime": label.isoformat()}
        case date():
            return {"date": label.isoformat()}
        case pd.Interval():
            return {"interval": [to_json(label.left), to_json(label.right), label.closed]}
    raise ValueError(
        f"The symbol {label!r} cannot be saved, because it is a {type(label).__name__}. "
        "Fit with labels that are strings, numbers, bytes or tuples of these."
    )


def from_json(value: Any) -> Hashable:
    match value:
        case list():
            return tuple(map(from_json, value))
        case {"float": text}:
            return float(text)
        case {"bytes": text}:
            return bytes.fromhex(text)
        case {"set": members}:
            return frozenset(map(from_json, members))
        case {"datetime": text}:
            return pd.Timestamp(text)
        case {"date": text}:
            return date.fromisoformat(text)
        case {"interval": [left, right, closed]}:
            return pd.Interval(from_json(left), from_json(right), closed)
        case dict():
            raise ValueError(f"it has a label of the unknown type {list(value)}")
    return value
