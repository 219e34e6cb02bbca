"""How a fitted model was put together, so that it can be split into parts and fitted again."""

from typing import Any, NamedTuple


class Additions(NamedTuple):
    """What a fit puts around its core, which is a free or a structural model. See `lds.fit`."""

    adaptation: float | None = None
    delay: tuple[int, ...] = ()
    slow_modes: str = "free"
    derive: bool = False
    widen: bool = False
    stride: int = 1

    def pairs(self) -> tuple[tuple[str, Any], ...]:
        """The names and values of those that differ from adding nothing."""
        return tuple((k, v) for k, v in self._asdict().items() if v != self._field_defaults[k])


class Anatomy(NamedTuple):
    """It is plain data, which JSON keeps.

    Attributes
    ----------
    additions : Additions
    n_x : int
        The core's states come first. The rest hold the inputs through their dead time.
    channels : tuple of int
        Those that the core models. The rest are derived from them.
    diagonal : tuple of str
        Which of a free core's covariances are diagonal.
    roles : tuple of str
        For each state of a structural core: "level", "slope", "season" or "transient".
    forms, thetas, correlated
        Each channel's form and variances in a structural core, and whether their noises correlate.
    """

    additions: Additions
    n_x: int
    channels: tuple[int, ...]
    diagonal: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    forms: tuple[tuple[str, int | None, tuple[int, ...]], ...] = ()
    thetas: tuple[tuple[float, ...], ...] = ()
    correlated: bool = False

    @classmethod
    def of(cls, values: Any) -> "Anatomy":
        """The same again, after a trip through JSON."""
        additions, *rest = _tuples(values)
        return cls(Additions(*additions), *rest)


def _tuples(values: Any) -> Any:
    return tuple(map(_tuples, values)) if isinstance(values, list | tuple) else values
