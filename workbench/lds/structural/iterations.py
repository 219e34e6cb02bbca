"""A structural fit, as the iterations and the `Fit` that EM would give."""

import math
import time
from functools import partial

import pandas as pd

from workbench.lds.em.options import Options, as_settings
from workbench.lds.em.records import Fit, Iteration
from workbench.lds.model import LDS
from workbench.lds.structural.candidates import StructuralEstimate

_MANY_ROWS = 20_000
_ENDINGS = {
    "converged": "Converged after {:,} iterations.",
    "max_iter": "Stopped at max_iter = {:,}, before convergence.",
    "interrupted": "Interrupted after {:,} iterations.",
}


class StructuralIterations:
    """Plays the part of `Loop`. The search has already run the optimiser, so this retraces it."""

    def __init__(self, candidate: StructuralEstimate, options: Options, seconds: float) -> None:
        self._candidate, self._options, self._seconds = candidate, options, seconds
        self._history: list[tuple[int, float, float, float]] = []
        self.stop_reason: str | None = None

    def iterate(self) -> Iteration:
        """Give the next iteration, and set ``stop_reason`` if it is the last."""
        candidate, number, began = self._candidate, len(self._history), time.perf_counter()
        reason = "max_iter" if number == self._options.max_iter else None
        reason = "converged" if number == candidate.iterations else reason
        pairs = zip(candidate.points(number), candidate.channels, strict=True)
        estimate = sum(
            p.log_likelihood - data.scored * math.log(data.units[0]) for p, data in pairs
        )
        self._seconds += time.perf_counter() - began
        exact = math.nan
        if reason or (number & (number - 1) == 0 and number * candidate.series.rows < _MANY_ROWS):
            exact = self._model(number).log_likelihood(candidate.series)
        self._history.append((number, self._seconds, estimate, exact))
        self.stop_reason = reason
        best = partial(self._fit, number, "interrupted")
        return Iteration(*self._history[-1], partial(self._model, number), best)

    def fit(self) -> Fit:
        """The fit so far."""
        if not self._history:
            self.iterate()
        return self._fit(len(self._history) - 1, self.stop_reason or "interrupted")

    def _model(self, number: int) -> LDS:
        candidate = self._candidate
        return candidate.model if number == candidate.iterations else candidate.model_at(number)

    def _fit(self, number: int, reason: str) -> Fit:
        candidate, model, (*last, exact) = (
            self._candidate,
            self._model(number),
            self._history[number],
        )
        exact = model.log_likelihood(candidate.series) if math.isnan(exact) else exact
        columns = ["iteration", "seconds", "estimate", "log_likelihood"]
        history = pd.DataFrame([*self._history[:number], (*last, exact)], columns=columns)
        words = [_ENDINGS[reason].format(number), self._description()]
        if any(point.is_noiseless for point in candidate.points(number)):
            words.append("The variances are held at their floor: some data are free of noise.")
        settings = as_settings(self._options, bool(model.n_u))
        return Fit(model, exact, settings, reason, " ".join(words), history, method="L-BFGS")

    def _description(self) -> str:
        series, forms = self._candidate.series, self._candidate.forms
        groups: dict[str, list[str]] = {}
        for j, form in enumerate(forms):
            groups.setdefault(str(form), []).append(series.column_name(j))
        parts = list(groups)
        for i, names in enumerate(groups.values() if len(groups) > 1 else ()):
            parts[i] += f" for {', '.join(names[:4])}" + f" and {len(names) - 4} more" * (
                len(names) > 4
            )
        text = f"Chose a structural model: {'; '.join(parts)}."
        if self._candidate.correlation is not None:
            text += " The columns' noises are correlated."
        return text
