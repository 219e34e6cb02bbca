"""How one E-step is to be done."""

from typing import NamedTuple

from workbench.lds.estep.steady import SteadyState

# An ASOS step is trusted if the filter's memory has decayed to this at lag k_lim.
ADEQUATE = 1e-3


class Plan(NamedTuple):
    """What `choice.choose` decides.

    ``used`` is the fastest method that serves any series, and ``why`` says why that is not ASOS.
    ASOS takes the ``by_asos`` longest series with k_lim = ``lags``. If it has to compute their
    lagged products, it goes up to ``stored``, so that k_lim can grow without another pass.
    """

    used: str
    why: str = ""
    steady: SteadyState | None = None
    by_asos: int = 0
    lags: int | None = None
    stored: int = 0

    def has_lags_for(self, tolerance: float = ADEQUATE) -> bool:
        """Whether the step is exact, or the filter's memory decays to ``tolerance`` by k_lim."""
        return not (self.lags and self.steady) or self.lags >= self.steady.lags_for(tolerance)
