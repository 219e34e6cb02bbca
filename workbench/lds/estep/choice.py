"""The choice of E-step and k_lim, as a pure function of the model and the data's shape."""

from typing import Literal, NamedTuple

from workbench._common.limits import K_LIM, MEGABYTE
from workbench.lds.estep.asos import longest_lag
from workbench.lds.estep.gaps import Gaps
from workbench.lds.estep.methods import METHODS
from workbench.lds.estep.plan import ADEQUATE, Plan
from workbench.lds.estep.steady import Breakdown, SteadyState, steady_state
from workbench.lds.parameters import Parameters

LAG_BYTES = 200 * MEGABYTE

# An automatic k_lim is the lag at which the filter's memory has decayed to one of these. A fit
# starts with the first, and takes the next each time ASOS proves inexact.
_TOLERANCES = 1e-6, 1e-9, 1e-12
# Past this many lags they are most of the cost, and a fit starts with just enough of them.
_COSTLY = 1_000
_MANY_GAPS = "the data have gaps"


class Shape(NamedTuple):
    """The lengths of the series that have few gaps or none, longest first, and all the gaps."""

    lengths: list[int]
    gaps: list[Gaps]
    complete: int  # how many series have no gap


class Request(NamedTuple):
    """The user's ``method`` and ``k_lim``, and what has gone wrong in this fit so far."""

    method: str
    k_lim: int | Literal["auto"] = "auto"
    strictness: int = 0
    distrusted: tuple[str, ...] = ()

    def stricter(self, used: str) -> "Request | None":
        """What to ask for after ``used`` did badly: more lags, or a more exact method, if any."""
        if used == "asos" and self.k_lim == "auto" and self.strictness + 1 < len(_TOLERANCES):
            return self._replace(strictness=self.strictness + 1)
        if self.method == "auto" and used != "em":
            return self._replace(distrusted=(*self.distrusted, used))
        return None


def bytes_per_lag(n_y: int, n_x: int) -> int:
    """ASOS's memory for each lag: the products and their spectra, the recursions, the edges."""
    return 8 * (10 * (n_y + 1) ** 2 + 7 * (n_y + 1) * n_x + 12 * n_x)


def refusal(shape: Shape, request: Request) -> str | None:
    """Why the named method can never serve these data, with the remedy."""
    method = METHODS.get(request.method)
    if method and method.steady and shape.gaps:
        return (
            "With missing values the filter has no steady state, so only textbook EM can run. "
            "Fill the gaps, or use method='auto'."
        )
    least = 10 if request.k_lim == "auto" else request.k_lim
    if method and method.lagged and longest_lag(shape.lengths[0]) < least:
        return (
            f"The series is too short for {method.label}: k_lim = {least:,} needs "
            f"{2 * least + 1:,} rows, and there are {shape.lengths[0]:,}. Lower k_lim, or give "
            "more rows."
        )
    return None


def choose(p: Parameters, shape: Shape, request: Request, *, fall_back: bool = True) -> Plan:
    """The plan for an E-step at ``p``.

    Where there is no steady state, "auto" takes textbook EM if it may ``fall_back``. Otherwise
    `Breakdown` is raised.
    """
    if request.method != "auto":
        method = METHODS.get(request.method)
        steady = steady_state(p) if method and method.steady else None
        if steady and method and method.lagged:
            return _with_lags(p, shape, request, steady)
        return Plan(request.method, steady=steady)

    if not shape.lengths:
        return Plan("em", _MANY_GAPS)
    if "steady-state" in request.distrusted:
        return Plan("em", "the steady state is ill-conditioned")
    try:
        steady = steady_state(p)
    except Breakdown as error:
        if not fall_back:
            raise
        return Plan("em", str(error))
    if not (shape.complete or any(gaps.are_few(steady.memory) for gaps in shape.gaps)):
        return Plan("em", _MANY_GAPS)
    if "asos" in request.distrusted:
        return Plan("steady-state", "ASOS disagreed with the exact log-likelihood", steady)
    return _with_lags(p, shape, request, steady)


def _with_lags(p: Parameters, shape: Shape, request: Request, steady: SteadyState) -> Plan:
    """ASOS for the series that are long enough, or the steady-state smoother if none is."""
    lengths, n_y, n_x = shape.lengths, sum(p.D.shape), sum(p.B.shape)
    if request.k_lim != "auto":
        count = sum(length > 2 * request.k_lim for length in lengths)
        if not count:
            return Plan("steady-state", "the series is short", steady)
        return Plan("asos", "", steady, count, request.k_lim, request.k_lim)

    most = max(min(K_LIM, LAG_BYTES // bytes_per_lag(n_y, n_x)), 1)
    # With gaps, the statistics are to equal textbook EM's, so the first tolerance is passed over.
    tolerance = _TOLERANCES[max(request.strictness, bool(shape.gaps))]
    if p.B.size:
        # ASOS's error follows the data's variance, which is 1, but is judged against the noise.
        tolerance *= min(100 / steady.S_inverse.trace(), 1.0)
    lags = max(steady.lags_for(tolerance), 2)
    if request.method != "auto":
        lags = min(lags, longest_lag(lengths[0]), most)
    elif not request.strictness and lags > min(most, _COSTLY):
        lags = max(min(most, _COSTLY), steady.lags_for(ADEQUATE))
    # The least length goes in powers of two, so that the set of series seldom changes.
    count = sum(length >= min(lengths[0], 2 << lags.bit_length()) for length in lengths)
    smoother_is_faster = sum(lengths[:count]) < lags * (3 * count + n_y / 2) + 500
    if request.method == "auto" and (smoother_is_faster or lags > most):
        slow = lengths[0] > 1_000 and lags > 100
        why = "ρ(H) is too near 1 for ASOS" if slow else "the series is short"
        return Plan("steady-state", why, steady)
    spare = min(max(4 * lags, 256), longest_lag(lengths[count - 1]), most)
    return Plan("asos", "", steady, count, lags, max(lags, spare))
