"""How sure a fit is: the parametric bootstrap."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from workbench._common.arrays import Floats
from workbench._common.checks import affordable_count, whole_number
from workbench._common.interrupts import handing_back
from workbench._common.progress import Progress, progress_bar
from workbench._common.summary import Summarised
from workbench.lds.em.records import Fit
from workbench.lds.fitting import with_defaults
from workbench.lds.inference import estimates, frequency, sampling
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet, as_series
from workbench.lds.results import Forecast, Table, tails
from workbench.lds.selection.reduction import in_the_order_of
from workbench.lds.selection.training import refit
from workbench.lds.validation import time_step

# In nats an iteration. A refit stops far inside the sampling error, which is worth whole nats.
_LEAST_GAIN = 1e-3
# The rows from which a series' first state is estimated.
_HEAD = 200


@dataclass(frozen=True, repr=False, eq=False)
class MixedForecast(Forecast):
    """A forecast whose error includes that of the parameters: a mixture over refitted models."""

    _means: Floats
    _spreads: Floats

    def interval(self, level: float = 0.95) -> tuple[Table, Table]:
        """Each cell's central interval, from the mixture's own quantiles.

        Parameters
        ----------
        level : float
            The probability that a cell lies within its interval.

        Returns
        -------
        low, high : arrays or DataFrames
        """
        low, high = (0 * self.mean + self._quantile(share) for share in tails(level))
        return low, high

    def _quantile(self, share: float) -> Floats:
        each = self._means + ndtri(share) * self._spreads
        low, high = each.min(axis=0), each.max(axis=0)
        for _ in range(50):
            middle = (low + high) / 2
            below = ndtr((middle - self._means) / self._spreads).mean(axis=0) < share
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        return middle


@dataclass(frozen=True, repr=False, eq=False)
class Resampled(Summarised):
    """A fitted model, and the models that were fitted to samples of it.

    Attributes
    ----------
    model : LDS
    models : tuple of LDS
        They scatter around ``model`` about as it does around the truth.
    """

    model: LDS
    models: Sequence[LDS]

    def modes(self, level: float = 0.95, dt: Any = None) -> pd.DataFrame:
        """The model's modes, each with the range of its nearest eigenvalue in the refits.

        Parameters
        ----------
        level : float
            The confidence of each interval.
        dt : float or Timedelta, optional
            As for `LDS.modes`.

        Returns
        -------
        DataFrame
            The columns of `LDS.modes`, and ``period``, ``frequency``, ``damping`` and
            ``time_constant`` with ``_low`` and ``_high``.
        """
        from scipy.optimize import linear_sum_assignment

        table, step = self.model.modes(dt), time_step(dt)
        own = table["eigenvalue"].to_numpy()
        both = np.r_[own, own[own.imag > 0].conj()]
        matched = []
        for model in self.models:
            values = np.linalg.eigvals(model._dynamics).astype(complex)
            _, order = linear_sum_assignment(np.abs(both[:, None] - values) ** 2)
            matched.append(frequency.described(values[order[: len(own)]], step))

        def ends(name: str, power: int = 1) -> Floats:
            draws = np.array([each[name] for each in matched])
            return _ends(draws**power, table[name].to_numpy() ** power, level)

        # A period and a time constant can be infinite, so their reciprocals are worked on.
        with np.errstate(divide="ignore"):
            cycles = np.clip(ends("frequency"), 0, 0.5 / step)
            decay = np.maximum(ends("time_constant", -1), 0)  # A mode that grows never decays.
            intervals = {
                "period": 1 / cycles[::-1],
                "frequency": cycles,
                "damping": np.clip(ends("damping"), -1, 1),
                "time_constant": 1 / decay[::-1],
            }
        for name, (low, high) in intervals.items():
            table[f"{name}_low"], table[f"{name}_high"] = low, high
        return table

    def spectrum(
        self, level: float = 0.95, frequencies: ArrayLike | None = None
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A confidence interval for the spectrum, at each frequency by itself.

        Parameters
        ----------
        level : float
            The confidence of each interval.
        frequencies : array, optional
            As for `LDS.spectrum`.

        Returns
        -------
        low, high : DataFrames
            Shaped like `LDS.spectrum`'s.
        """
        own = self.model.spectrum(frequencies)
        draws = np.array([model.spectrum(own.index) for model in self.models])
        with np.errstate(divide="ignore"):
            ends = np.exp(_ends(np.log(draws), np.log(own.to_numpy()), level))
        low, high = (pd.DataFrame(end, own.index, own.columns) for end in ends)
        return low, high

    def forecast(self, y: Any, steps: int, *, inputs: Any = None) -> Any:
        """The model's forecast, with a band that includes the error of its parameters.

        Parameters
        ----------
        y, steps, inputs
            As for `LDS.forecast`.

        Returns
        -------
        Forecast
        """
        each = 8 * (len(self.models) + 1) * (self.model.n_y + 4) * self.model.n_y
        series = as_series(y, inputs, affordable_count("steps", steps, 1, each))
        results = [model.forecast(series, steps) for model in (self.model, *self.models)]
        if series.several:
            return [_mixed(*each) for each in zip(*results, strict=True)]
        return _mixed(*results)

    def _summary(self) -> tuple[str, dict[str, str]]:
        return "Bootstrap", {"N_x": str(self.model.n_x), "refits": f"{len(self.models):,}"}


@np.errstate(invalid="ignore")
def _ends(draws: Floats, own: Floats, level: float) -> Floats:
    """The refits' central range, stretched to allow for their bias.

    If the refits lie b above the model, the model lies about b above the truth. So the refits
    lie 2b above it, and the lower end moves down by that much.
    """
    rank = max(int(tails(level)[0] * (len(draws) + 1)), 1)
    low, high = np.sort(draws, axis=0)[[rank - 1, -rank]]
    shift = np.nan_to_num(2 * (own - np.median(draws, axis=0)), posinf=0.0, neginf=0.0)
    return np.array([low + np.minimum(shift, 0), high + np.maximum(shift, 0)])


def _mixed(own: Forecast, *refits: Forecast) -> MixedForecast:
    """A refit errs from the model as the model errs from the truth, so its errors are reflected."""
    errors = np.asarray(own.mean) - np.array([each.mean for each in refits])
    spreads = np.sqrt(np.abs([np.diagonal(each.cov, axis1=1, axis2=2) for each in (own, *refits)]))
    spreads = np.maximum(spreads, 1e-150)
    ratios = np.clip(spreads[0] / spreads[1:], 0.25, 4.0)
    cov = np.einsum("nti,ntj,tij->tij", ratios, ratios, own.cov) + np.einsum(
        "nti,ntj->tij", errors, errors
    )
    means = np.asarray(own.mean) + errors
    return MixedForecast(own.mean, cov / len(refits), means, ratios * spreads[0])


def bootstrap(
    result: Fit,
    y: Any,
    *,
    inputs: Any = None,
    n: int = 200,
    seed: int = 0,
    jobs: int = 1,
    progress: Progress = "auto",
) -> Resampled:
    """Find how sure a fit is, by fitting it again to samples of its own model.

    Each sample has the lengths, the gaps, the inputs and the start of the data. N_x and any
    structure are kept as they were chosen, so the intervals take that choice as right.

    Parameters
    ----------
    result : Fit
    y, inputs
        The data that were fitted.
    n : int
        The number of samples. A 95% interval needs 39 or more.
    seed : int
    jobs : int
        The number of processes; -1 for one on each core. The result does not depend on it.
    progress : bool or "auto"
        Show a progress bar; "auto" shows it after two seconds.

    Returns
    -------
    Resampled
        With ``models``, ``modes(level)``, ``spectrum(level)`` and ``forecast(y, steps)``.

    Raises
    ------
    KeyboardInterrupt
        On Ctrl-C. Its attribute ``resampled`` holds the refits so far.

    Examples
    --------
    >>> from workbench import lds
    >>> y = lds.oscillators(2, 1).sample(500)
    >>> mode = lds.bootstrap(lds.fit(y, n_x=2), y, n=20).modes(0.9).iloc[0]
    >>> bool(mode["period_low"] < mode["period"] < mode["period_high"])
    True
    """
    work = refits(result, y, inputs=inputs, n=n, seed=seed, jobs=jobs)
    models: list[LDS] = []
    with (
        handing_back("resampled", lambda: Resampled(result.model, models) if models else None),
        progress_bar(progress, "Bootstrap", n) as bar,
    ):
        for model in work:
            models.append(model)
            bar.update()
    return Resampled(result.model, tuple(models))


def refits(
    result: Fit, y: Any, *, inputs: Any = None, n: int = 200, seed: int = 0, jobs: int = 1
) -> Iterator[LDS]:
    """The models of `bootstrap`, one at a time."""
    from joblib import Parallel, delayed

    if not isinstance(result, Fit):
        raise ValueError(f"bootstrap takes what lds.fit returns, not {type(result).__name__}.")
    if jobs != -1:
        whole_number("jobs, unless it is -1,", jobs, 1)
    series, seed = as_series(y, inputs), whole_number("seed", seed, 0)
    series = in_the_order_of(result.model, series.regular())
    problems = result.model._problems(series, screen=True)
    sources = [_starting_like(result.model, each) for each in problems]
    draws = range(whole_number("n", n, 2))
    return Parallel(jobs, return_as="generator")(
        delayed(_refit)(result, series, sources, (seed, draw)) for draw in draws
    )


def _starting_like(model: LDS, problem: estimates.Problem) -> LDS:
    """The model, with the first state of this series: a cooling curve's samples start as hot."""
    head = problem._replace(y=problem.y[:_HEAD])
    cov0 = sampling.semidefinite(estimates.state_covariances(head, True)[0])
    return replace(model, mean0=estimates.state_means(head, True)[0], cov0=cov0)


def _refit(result: Fit, series: SeriesSet, sources: list[LDS], seed: tuple[int, int]) -> LDS:
    model, settings = result.model, result.settings
    seeds = np.random.SeedSequence(seed).generate_state(len(series.arrays)).tolist()
    samples = series.tables()
    for source, z, index, own in zip(sources, samples, series.indexes, seeds, strict=True):
        y, u = np.hsplit(z, [model.n_y])
        if source.season:
            start = int(source.season.positions(z, index)[0])
            source = replace(source, season=replace(source.season, start=start))
        p, rng = source._parameters, np.random.default_rng(own)
        np.copyto(y, source._generated(p, u, series.inputs, index, rng), where=~np.isnan(y))
    kept = {name: settings[name] for name in ("learn", "diagonal")}
    kept["tol"] = max(settings["tol"], _LEAST_GAIN / series.rows)
    structure = settings.get("structure", "free")
    options = with_defaults(inputs=series.inputs, init=model, structure=structure, **kept)
    new = refit(series.holding(samples), options)
    if new.anatomy and model.anatomy and model.anatomy.screens:
        new = replace(new, anatomy=new.anatomy._replace(screens=model.anatomy.screens))
    return new
