"""The processes that the labs know by name."""

from typing import NamedTuple


class Named(NamedTuple):
    """``maker`` is its function in `oom`. The Process lab has a slider for each parameter."""

    label: str
    maker: str
    parameters: tuple[str, ...] = ()


NAMED = {
    "golden-mean": Named("Golden mean", "golden_mean", ("p",)),
    "even": Named("Even process", "even_process", ("p",)),
    "rrxor": Named("RRXOR: random, random, XOR", "rrxor"),
    "mess3": Named("Mess3", "mess3", ("x", "alpha")),
    "clock": Named("Probability clock", "probability_clock", ("angle",)),
}
LABELS = {key: each.label for key, each in NAMED.items()}
