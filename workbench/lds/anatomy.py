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
    screen: bool = False

    def pairs(self) -> tuple[tuple[str, Any], ...]:
        """The names and values of those that differ from adding nothing."""
        return tuple((k, v) for k, v in self._asdict().items() if v != self._field_defaults[k])


class Screen(NamedTuple):
    """How the outages, spikes and step of one channel are told from its ordinary rows.

    Attributes
    ----------
    column : int
    season : str
        The season that is taken out first, as JSON, or "".
    jump, step : float
        The largest ordinary change from row to row, and of the level. With 0, no step is sought.
    size, share : float
        The step in the data that were fitted, and the share of their rows in upsets that recur.
    """

    column: int
    season: str
    jump: float
    step: float = 0.0
    size: float = 0.0
    share: float = 0.0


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
    screens : tuple of Screen
        One for each channel in which the fit set something aside.
    """

    additions: Additions
    n_x: int
    channels: tuple[int, ...]
    diagonal: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    forms: tuple[tuple[str, int | None, tuple[int, ...]], ...] = ()
    thetas: tuple[tuple[float, ...], ...] = ()
    correlated: bool = False
    screens: tuple[Screen, ...] = ()

    @classmethod
    def of(cls, values: Any) -> "Anatomy":
        """The same again, after a trip through JSON."""
        additions, *rest = _tuples(values)
        anatomy = cls(Additions(*additions), *rest)
        return anatomy._replace(screens=tuple(map(Screen._make, anatomy.screens)))


def _tuples(values: Any) -> Any:
    return tuple(map(_tuples, values)) if isinstance(values, list | tuple) else values
