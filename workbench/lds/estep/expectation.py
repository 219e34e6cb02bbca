"""The E-step on one data set: it follows the plan, and hands each series to its method."""

from typing import Any, Literal

from workbench.lds._linalg.rows import Rows
from workbench.lds.estep import gaps
from workbench.lds.estep.choice import Request, Shape, choose, refusal
from workbench.lds.estep.methods import METHODS, Method
from workbench.lds.estep.own import EStep, own_method
from workbench.lds.estep.plan import Plan
from workbench.lds.estep.stepping import TEXTBOOK_COST, Sweep, in_turn
from workbench.lds.parameters import Parameters
from workbench.lds.units import Units


class Expectation:
    """``plan`` is the latest sweep's. ``refusal`` says why the method cannot serve the data."""

    def __init__(self, units: Units, method: str | EStep, k_lim: int | Literal["auto"]) -> None:
        self.own = None if isinstance(method, str) else own_method(method, units)
        data = units.data
        pairs = list(zip(data.series, data.gaps, strict=True))
        self._complete = sorted((y for y, gap in pairs if not gap), key=len, reverse=True)
        self._gappy = [y for y, gap in pairs if gap]
        self._shape = Shape(list(map(len, self._complete)), list(map(gaps.Gaps, self._gappy)))
        self._memo: dict[str, Any] = {}
        self.ask(Request(method if isinstance(method, str) else "own", k_lim))

    def ask(self, request: Request) -> None:
        """Start afresh with this request. The lagged products stay."""
        self.request, self.refusal = request, refusal(self._shape, request)
        self.plan = Plan("em" if request.method == "auto" else request.method)

    @property
    def method(self) -> Method:
        """The fastest method in the latest sweep."""
        return self.own or METHODS[self.plan.used]

    def escalate(self) -> bool:
        """After a bad sweep, take more lags or a more exact method, if the settings allow."""
        stricter = self.request.stricter(self.plan.used)
        self.request = stricter or self.request
        return stricter is not None

    def sweep(self, p: Parameters, *, fall_back: bool = True) -> Sweep:
        """The statistics at ``p``. Without ``fall_back``, losing the steady state is an error."""
        # If the choice breaks down, nothing of the last plan may be blamed for it.
        self.plan = Plan(self.plan.used)
        fall_back = fall_back or self.plan.used == "em"
        self.plan = plan = choose(p, self._shape, self.request, fall_back=fall_back)
        if self.own or (not self._gappy and plan.by_asos in (0, len(self._complete))):
            return self.method.sweep(p, self._complete, plan, self._memo)

        parts: list[tuple[Sweep, int]] = []

        def add(method: str, series: list[Rows], cost: float) -> None:
            if series:
                work = METHODS[method].sweep(p, series, plan, self._memo)
                parts.append((work, 1 + int(cost * sum(map(len, series)))))

        add(plan.used, self._complete[: plan.by_asos], 0)
        textbook = "em" if self.request.method == "auto" else plan.used
        rest = ("steady-state", 1) if plan.steady else (textbook, TEXTBOOK_COST)
        add(rest[0], self._complete[plan.by_asos :], rest[1])
        for y, where in zip(self._gappy, self._shape.gaps, strict=True):
            if plan.steady and (windows := where.windows(plan.steady.memory)):
                parts.append((gaps.sweep(p, plan.steady, y, windows), 2 * len(y)))
            else:
                add(textbook, [y], TEXTBOOK_COST)
        return in_turn(*zip(*parts, strict=True))
