"""Learn one model whose every choice has been made."""

import math
import time
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from workbench._common.threads import one_blas_thread
from workbench.lds import structural
from workbench.lds.anatomy import Additions
from workbench.lds.em.loop import Loop
from workbench.lds.em.options import Options, as_settings
from workbench.lds.em.records import Fit, Iteration
from workbench.lds.inference.outliers import remark
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet
from workbench.lds.selection import messages, plants
from workbench.lds.selection.reduction import Reduction, recent
from workbench.lds.selection.screening import Screening
from workbench.lds.start.preparation import prepare
from workbench.lds.structural.candidates import StructuralEstimate
from workbench.lds.structural.iterations import StructuralIterations
from workbench.lds.units import standardise
from workbench.lds.validation import channel_order


class Decision(NamedTuple):
    """The options that learn the winner, and how it won. ``found`` spares a second search."""

    options: Options
    table: pd.DataFrame | None = None
    verdict: str = ""
    found: StructuralEstimate | None = None
    screening: Screening | None = None


class Trainer:
    """Runs EM or the structural fit on the reduced series, and gives models of the data.

    The history's times include all the work since ``began``.
    """

    def __init__(self, series: SeriesSet, decision: Decision, began: float) -> None:
        options, found = decision.options, decision.found
        self._series, self._decision, self.options, self.found = series, decision, options, found
        self._additions = options.additions or Additions()
        self._path: list[Iteration] = []
        self._outliers: tuple[pd.DataFrame, str] | None = None
        self.loop: Loop | StructuralIterations
        with one_blas_thread:
            screening = decision.screening
            self.reduction = Reduction(screening.series if screening else series, options, series)
            left, start = self.reduction.series, self.reduction.start
            if options.structure == "structural":
                standardise(left, options.learn)  # It refuses data that no model can fit.
                self.found = found or self._structural(left, start)
                seconds = time.perf_counter() - began
                self.loop = StructuralIterations(self.found, options, seconds)
                return
            if start:
                options = replace(options, init=replace(start, anatomy=None), n_x=start.n_x)
            self.loop = Loop(*prepare(left, options), time.perf_counter() - began)

    def _structural(self, series: SeriesSet, start: LDS | None) -> StructuralEstimate:
        if self._additions.stride > 1:
            return structural.far_sighted(series, self._additions.stride)
        if start and start.anatomy:
            return structural.resume(series, start.anatomy)
        periods = () if self.reduction.season else self.options.periods
        if len(periods) > 1 or any(p % 1 for p in periods):
            raise ValueError("Such seasons must follow the clock. Give additions an adaptation.")
        return structural.search(series, int(periods[0]) if periods else None)

    def iterate(self) -> Iteration:
        """One iteration of the core. Its model and its fit so far are those of the data."""
        record = self.loop.iterate()
        if (
            self._additions.slow_modes == "stable"
            and record.iteration & (record.iteration - 1) == 0
        ):
            self._path.append(record)
        model, best = partial(self._model, record), partial(self._best, record)
        return replace(record, _model=model, _best=best)

    def core(self) -> LDS:
        """The core, after all its iterations."""
        if self.found:
            return self.found.model
        while not self.loop.stop_reason:
            self.loop.iterate()
        return self.loop.fit().model

    def fit(self) -> Fit:
        """The best fit so far."""
        fit = self.loop.fit()
        if self._path and self.loop.stop_reason:
            models = [*(record.model for record in self._path), fit.model]
            with one_blas_thread:
                best = plants.best_iterate(models, recent(self.reduction.series))
            if best < len(self._path):
                record = self._path[best]
                words = (
                    f"The model is that of iteration {record.iteration}: later ones simulate worse."
                )
                value = record.model.log_likelihood(self.reduction.series)
                fit = replace(
                    fit, model=record.model, log_likelihood=value, message=f"{fit.message} {words}"
                )
        return self._restored(fit)

    def _model(self, record: Iteration) -> LDS:
        return self._with_screens(self.reduction.restore(record.model, self._additions)[0])

    def _with_screens(self, model: LDS) -> LDS:
        if not ((screening := self._decision.screening) and model.anatomy):
            return model
        order = channel_order(model.n_y, model.columns, self._series)
        screens = tuple(each._replace(column=order[j]) for j, each in screening.screens.items())
        return replace(model, anatomy=model.anatomy._replace(screens=screens))

    def _best(self, record: Iteration) -> Fit:
        return self._restored(record.best())

    def _restored(self, fit: Fit) -> Fit:
        series, options, core = self._series, self.options, fit.model
        with one_blas_thread:
            model, grows, drifts = self.reduction.restore(core, self._additions)
            model = self._with_screens(model)
            is_core = self.reduction.series is series and all(
                (getattr(model, name) == getattr(core, name)).all()
                for name in ("A", "R", "offset", "mean0")
            )
            value = fit.log_likelihood if is_core else model.log_likelihood(series)
            if self._outliers is None:
                every = model._outliers(series)
                left = model._outliers(series, left=True) if self._decision.screening else every
                self._outliers = every, remark(left, series)
        chosen: dict[str, Any] = {"period": messages.period_setting(model)}
        if options.structure == "free" and not isinstance(options.init, LDS):
            chosen["n_x"] = core.n_x
        words = (
            fit.message,
            *messages.of_additions(model, core, series, grows, drifts),
            *messages.of_upsets(self._decision.screening),
            self._decision.verdict,
            self._outliers[1],
        )
        table = self._decision.table
        if table is None:
            seconds = fit.history["seconds"].iloc[-1]
            table = messages.table(
                [(messages.name(model, options), model.n_x, math.nan, math.nan, seconds, True)]
            )
        return replace(
            fit,
            model=model,
            log_likelihood=value,
            settings=as_settings(options, bool(model.n_u), **chosen),
            message=" ".join(filter(None, words)),
            candidates=table,
            outliers=self._outliers[0],
        )


def refit(sample: SeriesSet, options: Options) -> LDS:
    """The model ``options.init`` again, from a sample of it. Such a sample's errors do not grow."""
    options = options.adding(widen=False)
    with one_blas_thread:
        if options.structure == "structural":
            reduction = Reduction(sample, options)
            assert reduction.start is not None
            core = structural.refit(reduction.start, reduction.series)
        else:
            trainer = Trainer(sample, Decision(options), time.perf_counter())
            reduction, core = trainer.reduction, trainer.core()
        return reduction.restore(core, options.additions or Additions())[0]
