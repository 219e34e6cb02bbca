"""Which E-step serves which series, and with how many lags."""

from collections.abc import Generator
from typing import Literal

from workbench._common.limits import K_LIM, MEGABYTE
from workbench.lds.estep import asos, exact, smoother
from workbench.lds.estep.gaps import Gappy
from workbench.lds.estep.lagged import lagged_products
from workbench.lds.estep.steady import Breakdown, SteadyState, steady_state
from workbench.lds.estep.stepping import TEXTBOOK_COST, Sweep, in_turn
from workbench.lds.parameters import Parameters
from workbench.lds.units import Rows, Standardised

METHODS = ("auto", "em", "steady-state", "asos")
LAG_BYTES = 200 * MEGABYTE

# How far the filter's memory must have decayed at lag k_lim: for an automatic k_lim at first and
# at the strictest, and for any k_lim to count as adequate.
_AUTOMATIC, _STRICTEST, _ADEQUATE = 1e-6, 1e-12, 1e-3


def bytes_per_lag(n_y: int, n_x: int) -> int:
    """ASOS's memory for each lag: the products and their spectra, the recursions, the edges."""
    return 8 * (10 * (n_y + 1) ** 2 + 7 * (n_y + 1) * n_x + 12 * n_x)


class Expectation:
    """The E-step of one method on one data set. ``method="auto"`` chooses afresh each time.

    After a sweep, ``used`` names the fastest method that served any series, ``why`` says why that
    was not ASOS (if the choice was automatic), ``lags`` is ASOS's k_lim, and ``steady`` holds the
    steady state, if one was needed.
    """

    def __init__(self, data: Standardised, method: str, k_lim: int | Literal["auto"]) -> None:
        self.method, self.k_lim = method, k_lim
        pairs = list(zip(data.series, data.gaps, strict=True))
        self._complete = sorted((y for y, gap in pairs if not gap), key=len, reverse=True)
        self._with_gaps = [Gappy(y) for y, gap in pairs if gap]
        self._full_of_gaps = not (self._complete or any(y.windows(0) for y in self._with_gaps))
        self._n_y = data.n_y
        self._products: asos.Products | None = None
        self._refuse_what_cannot_work()
        self.reset()

    def reset(self) -> None:
        """Forget what went wrong with earlier parameters. The lagged products stay."""
        self.used = "em" if self.method == "auto" else self.method
        self.why = ""
        self.lags: int | None = None
        self.steady: SteadyState | None = None
        self._tolerance = _AUTOMATIC
        self._distrusted: set[str] = set()

    def _refuse_what_cannot_work(self) -> None:
        if self.method in ("steady-state", "asos") and self._with_gaps:
            raise ValueError(
                f"method={self.method!r} cannot serve missing values, as the filter then has no "
                "steady state. Use method='auto' or 'em'."
            )
        if self.method == "asos":
            rows, least = len(self._complete[0]), 10 if self.k_lim == "auto" else self.k_lim
            if asos.longest_lag(rows) < least:
                raise ValueError(
                    f"The series is too short for ASOS: k_lim = {least:,} needs "
                    f"{2 * least + 1:,} rows, and there are {rows:,}. "
                    "Lower k_lim, or use method='auto'."
                )

    @property
    def adequate(self) -> bool:
        """Whether the last sweep was exact, or had lags enough for its parameters."""
        return self.lags is None or self.lags >= self.lags_wanted(_ADEQUATE)

    def lags_wanted(self, tolerance: float = _ADEQUATE) -> int:
        assert self.steady is not None
        return self.steady.lags_for(tolerance)

    def escalate(self) -> bool:
        """After a bad sweep, take more lags or a more exact method, if the settings allow."""
        if self.used == "asos" and self.k_lim == "auto" and self._tolerance > _STRICTEST:
            self._tolerance = max(1e-3 * self._tolerance, _STRICTEST)
            return True
        if self.method == "auto" and self.used != "em":
            self._distrusted.add(self.used)
            return True
        return False

    def sweep(self, p: Parameters, *, fall_back: bool = True) -> Sweep:
        """The statistics at ``p``. Without ``fall_back``, no steady state is a ``Breakdown``."""
        self.lags = self.steady = None
        self.why = "the data have gaps" if self._with_gaps else ""
        ss = self.steady = self._steady_state(p, fall_back)
        parts: list[tuple[Sweep, int]] = []
        textbook, count = [], 0
        if ss is None:
            textbook += self._complete
        elif self._complete:
            count = 0 if self.method == "steady-state" else self._plan_asos(len(p.A))
            if count:
                parts.append((self._asos(p, ss, self._complete[:count]), 1))
            if rest := self._complete[count:]:
                parts.append((smoother.sweep(p, ss, rest), sum(map(len, rest))))
        for series in self._with_gaps:
            if ss is not None and (windows := series.windows(ss.memory)):
                parts.append((series.sweep(p, ss, windows), 2 * len(series.y)))
            else:
                textbook.append(series.y)
        self.used = "asos" if count else "steady-state" if parts else "em"
        parts += [(exact.sweep(p, y), TEXTBOOK_COST * len(y)) for y in textbook]
        return parts[0][0] if len(parts) == 1 else in_turn(*zip(*parts, strict=True))

    def _steady_state(self, p: Parameters, fall_back: bool) -> SteadyState | None:
        if self.method == "em" or self._full_of_gaps:
            return None
        if "steady-state" in self._distrusted:
            self.why = "the steady state is ill-conditioned"
            return None
        try:
            return steady_state(p)
        except Breakdown as error:
            if self.method != "auto" or not (fall_back or self.used == "em"):
                raise
            self.why = str(error)
            return None

    def _most_lags(self, n_x: int) -> int:
        return max(min(K_LIM, LAG_BYTES // bytes_per_lag(self._n_y, n_x)), 1)

    def _plan_asos(self, n_x: int) -> int:
        """Set ``lags``, and count the series, longest first, that ASOS is to serve."""
        longest = len(self._complete[0])
        if self.k_lim != "auto":
            lags = self.k_lim
            least_rows = 2 * lags + 1
        else:
            lags = max(self.lags_wanted(self._tolerance), 2)
            if self.method == "asos":
                lags = min(lags, asos.longest_lag(longest), self._most_lags(n_x))
            elif self._tolerance == _AUTOMATIC:
                lags = min(lags, max(self._most_lags(n_x), self.lags_wanted()))
            # In steps of two, so that the set of series, and so the products, seldom change.
            least_rows = min(longest, 2 << lags.bit_length())
        count = sum(len(y) >= least_rows for y in self._complete)
        if self.method == "auto":
            if "asos" in self._distrusted:
                self.why = "ASOS disagreed with the exact log-likelihood"
                return 0
            if self.k_lim == "auto":
                # Past this, the steady-state smoother is the faster, and it is exact.
                rows = sum(map(len, self._complete[:count]))
                if rows < lags * (4 * count + self._n_y) + 500 or lags > self._most_lags(n_x):
                    count = 0
            if not count:
                slow = longest > 1_000 and lags > 100 and self.k_lim == "auto"
                cause = "ρ(H) is too near 1 for ASOS" if slow else "the series is short"
                self.why = self.why or cause
                return 0
        self.lags = lags
        return count

    def _asos(self, p: Parameters, steady: SteadyState, series: list[Rows]) -> Sweep:
        lags, products = self.lags, self._products
        assert lags is not None
        if products is None or products.lags < lags or products.series != len(series):
            products = self._products = yield from self._precompute(series, lags, len(p.A))
        return asos.statistics(p, steady, products, lags)

    def _precompute(
        self, series: list[Rows], lags: int, n_x: int
    ) -> Generator[float, None, asos.Products]:
        if self.k_lim == "auto":
            spare = min(max(4 * lags, 256), asos.longest_lag(len(series[-1])), self._most_lags(n_x))
            lags = max(lags, spare)
        return asos.gather(series, (yield from lagged_products(series, lags)))
