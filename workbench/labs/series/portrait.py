"""What the Series lab shows of one fit. It is computed once, and drawn for any channel."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from workbench import lds
from workbench.labs.kit.blueprint import Content
from workbench.labs.kit.markup import paragraph, table
from workbench.lds.inference.periodogram import periodogram
from workbench.plots.panels import order_panels as order
from workbench.plots.panels import series_panels as plots


class Portrait:
    """``fit`` on one series, of which the first ``known`` rows were learned from."""

    def __init__(self, fit: lds.Fit, frame: pd.DataFrame, known: int) -> None:
        self.fit = fit
        self._data = frame.to_numpy(dtype=float)
        model, past, tail = fit.model, self._data[:known], self._data[known:]
        self._fitted = model.fitted(past)
        self._forecast = model.forecast(past, len(tail) or 20)
        self._whiteness = model.whiteness(past)
        low, high = (end[: len(tail)] for end in self._forecast.interval(0.95))
        seen = ~np.isnan(tail)
        self.coverage = ((low <= tail) & (tail <= high))[seen].mean() if seen.any() else None

    def draw(self, j: int, truth: lds.LDS | None) -> Mapping[str, Content]:
        model, data, fitted = self.fit.model, self._data[:, j], self._fitted[:, j]
        low, high = self._forecast.interval(0.95)
        measured = periodogram(data)
        modes = model.modes()
        rows = zip(
            modes["period"].round(2),
            modes["damping"].round(3),
            modes["eigenvalue"].abs(),
            strict=True,
        )
        white, values = self._whiteness, self.fit.singular_values
        return {
            "data": plots.smoothed(data, fitted),
            "forecast": plots.forecast(
                data, fitted, self._forecast.mean[:, j], low[:, j], high[:, j]
            ),
            "singular": paragraph("None: the fit did not start from subspace identification.")
            if values is None
            else order.singular_values(values, model.n_x, "Nₓ"),
            "spectrum": plots.spectrum(model.spectrum(measured.index).iloc[:, j], measured),
            "residuals": plots.residuals(white.autocorrelation[:, j], white.band, white.p_value),
            "poles": plots.eigenvalues(
                [("learned", plots.BLUE, model.A)], truth.A if truth else None
            ),
            "modes": table(
                ["period, rows", "damping", "modulus"],
                (("none" if np.isinf(row[0]) else row[0], *row[1:]) for row in rows),
            ),
        }
