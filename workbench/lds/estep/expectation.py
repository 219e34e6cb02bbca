"""The E-step on one data set: it follows the plan, and hands each series to its method."""

from typing import Any, Literal

from workbench.lds._linalg.rows import Rows
from workbench.lds.estep import gaps, patches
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
        self._series, complete, where = units.data.series, [], []
        self._few: list[tuple[Rows, gaps.Gaps]] = []
        self._many: list[Rows] = []
        for y, has_gaps in zip(units.data.series, units.data.gaps, strict=True):
            if not has_gaps:
                complete.append(y)
                continue
            where.append(gaps.Gaps(y))
            if where[-1].are_few():
                self._few.append((y, where[-1]))
            else:
                self._many.append(y)
        filled = [gaps.filled(y) for y, _ in self._few]
        self._whole = sorted(complete + filled, key=len, reverse=True)
        self._shape = Shape(list(map(len, self._whole)), where, len(complete))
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
        if not plan.steady:
            return self.method.sweep(p, self._series, plan, self._memo)
        if not self._shape.gaps and plan.by_asos in (0, len(self._whole)):
            return self.method.sweep(p, self._whole, plan, self._memo)

        parts = [
            (METHODS[name].sweep(p, series, plan, self._memo), 1 + cost * sum(map(len, series)))
            for name, series, cost in (
                (plan.used, self._whole[: plan.by_asos], 0),
                ("steady-state", self._whole[plan.by_asos :], 1),
                ("em", self._many, TEXTBOOK_COST),
            )
            if series
        ]
        for y, where in self._few:
            windows = where.windows(plan.steady.memory)
            rows = sum(stop - start for start, stop in windows)
            parts.append((patches.sweep(p, plan.steady, y, windows), 2 * rows))
        return in_turn(*zip(*parts, strict=True))
