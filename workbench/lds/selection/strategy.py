"""Which candidates are tried. Each step changes one thing about the best so far."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.limits import LDS_DIMENSION
from workbench._common.threads import one_blas_thread
from workbench.lds.anatomy import Additions
from workbench.lds.em.options import ROWS_FOR_FULL_R, Options
from workbench.lds.observations import SeriesSet
from workbench.lds.selection import derived, messages, periods, plants, screening, waves
from workbench.lds.selection.attempts import Candidate, Trials
from workbench.lds.selection.reduction import Reduction, is_learnable, recent
from workbench.lds.selection.rolling import RollingTest
from workbench.lds.selection.training import Decision
from workbench.lds.start.order import ORDERS
from workbench.lds.start.preparation import searched_order
from workbench.lds.units import standardise

ADAPTATIONS = (0.0, 0.1, 0.25, 0.5, 0.75, 1.0)
# Beside a season, a free core needs few states.
_FEW_STATES = 1, 2, 4, 8, 16
# And its last small gains, which are slow to come, change no forecast. So tol is raised this much.
_BESIDE_A_SEASON = 100
# A season is also tried in the state if columns × rows × period² is at most this.
_STATE_WORK = 600_000
# So few rows cannot show that a level stays put.
_SHORT = 500
# A structural model is fitted a column at a time. With more than these, it gets only one try.
_FEW_COLUMNS = 4
# In nats a row. If learning R's correlations costs less, a model that is asked for keeps them.
_NEGLIGIBLE = 0.05


def decide(series: SeriesSet, options: Options) -> Decision:
    """Settle all that ``options`` leave open, on the series without any upsets."""
    is_screened = options.additions.screen if options.additions else options.structure == "auto"
    with one_blas_thread:
        found = screening.screen(series) if is_screened else None
    if found is None:
        return _choose(series, options)
    decision = _choose(found.series, options)
    return decision._replace(options=decision.options.adding(screen=True), screening=found)


def _choose(series: SeriesSet, options: Options) -> Decision:
    longest = max(map(len, series.arrays))
    if options.periods and options.periods[-1] >= longest and not options.earlier:
        raise ValueError(
            f"period is {options.periods[-1]:,} rows, but the series has only {longest:,}, so no "
            "season repeats. Give the rows in one season, such as 12 for months, or period=None."
        )
    if options.additions is not None:
        return Decision(_with_form_of_noise(series, options))
    with one_blas_thread:
        latest = recent(series, options.periods or tuple(periods.of_calendar(series)))
        standardise(latest, options.learn)  # It refuses data that no model can fit.
        kept = derived.independent(latest)
        search = _Search(series.of(kept), latest.of(kept), options)
        winner = search.run()
        table = search.trials.table(winner)
    final = winner.options.adding(derive=len(kept) < series.n_y, widen=True)
    if final.structure == "free" and final.periods:
        final = replace(final, tol=_BESIDE_A_SEASON * final.tol)
    elif final.structure == "free" and search.seasons:
        final = replace(final, n_x="auto")
    verdict = messages.verdict(table, search.trials.test, options, winner.model)
    is_final = latest is series and not search.trials.test.horizons
    return Decision(final, table, verdict, winner.trainer.found if is_final else None)


def _with_form_of_noise(series: SeriesSet, options: Options) -> Options:
    """A free model that was asked for, with a diagonal R if the rows cannot support a full one."""
    is_open = options.structure == "free" and options.method == "auto" and options.tries_diagonal
    is_open &= options.init == "subspace" and options.learns_all(bool(series.inputs))
    # Each number that is learned costs new data about 1 / (2 rows) nats a row.
    cost = math.comb(series.n_y, 2) / (2 * series.rows)
    if not is_open or cost < _NEGLIGIBLE:
        return options
    if series.rows < ROWS_FOR_FULL_R * series.n_y:
        return replace(options, diagonal=frozenset("R"))
    with one_blas_thread:
        trials = Trials(RollingTest(recent(series, options.periods), options.periods), ())
        forms = [replace(options, diagonal=frozenset(names)) for names in ((), ("R",))]
        best = trials.best([trials.attempt(form) for form in forms])
    return replace(options, diagonal=best.options.diagonal)


def _factors(R: Floats, rows: int) -> int:
    """How many eigenvalues of R's correlations lie clearly past Marchenko and Pastur's edge."""
    spread, edge = np.sqrt(np.diag(R)), (1 + math.sqrt(len(R) / rows)) ** 2
    return int(np.sum(np.linalg.eigvalsh(R / np.outer(spread, spread)) > 1.2 * edge))


class _Search:
    def __init__(self, series: SeriesSet, latest: SeriesSet, options: Options) -> None:
        self._series, self._asked = series, options
        self._plain = replace(options, period=None, additions=Additions(), tries_diagonal=False)
        automatic = options.period == "auto"
        self._delays = plants.dead_times(latest) if latest.inputs else ()
        in_step = plants.delayed(latest, self._delays) if any(self._delays) else latest
        self.seasons = periods.find(in_step) if automatic else list(options.periods)
        self._calendar = periods.of_calendar(latest) if automatic else []
        self._expected = self._calendar if automatic else self.seasons
        self.trials = Trials(RollingTest(latest, self.seasons), self._expected)
        training = self.trials.test.training
        self._is_late = max(self._delays, default=0) > 1 and is_learnable(
            plants.delayed(training, self._delays)
        )
        self._rows = max(map(len, latest.arrays))

    def run(self) -> Candidate:
        in_state = self._seasons_for_the_state(self.seasons)
        # Where nothing can be tested, seasons that the state can hold are better judged there.
        is_open = self._asked.structure == "auto"
        is_held = any(all(q % p == 0 for p in self.seasons) for q in in_state)
        by_clock = self.seasons if (self._is_tested and is_open) or not is_held else []
        fixed = replace(self._plain, period=tuple(by_clock)).adding(adaptation=0.0)
        if by_clock and not is_learnable(Reduction(self.trials.test.training, fixed).series):
            by_clock = []  # A column repeats exactly, and leaves nothing for a core.
        free = self._free(by_clock) if is_open else None
        finalists = [free] if free else []
        if free and free.options.periods:
            in_state = self._seasons_for_the_state(free.options.periods)
        if free is None or self._may_wander(free):
            finalists += self._structural(free, by_clock, in_state)
        return self._with_every_season(self.trials.best(finalists), by_clock)

    def _with_every_season(self, winner: Candidate, seasons: list[float]) -> Candidate:
        """Try the seasons that the winner lacks beside its own core.

        A core that lacks a season learns to follow the rows closely. After a step in the held-out
        rows it wins by that, and not because the season is false.
        """
        trials, kept = self.trials, messages.periods_of(winner.model)
        is_in_state = bool(kept) and not winner.model.season
        if not self._is_tested or is_in_state or set(seasons) <= set(kept):
            return winner
        other = trials.reseasoned(winner, seasons)
        gains = trials.error(other.losses) < trials.error(winner.losses)
        return trials.best([winner, other]) if gains else winner

    @property
    def _is_tested(self) -> bool:
        return bool(self.trials.test.horizons)

    def _free(self, seasons: list[float]) -> Candidate:
        series, trials = self._series, self.trials
        plain = replace(self._plain, structure="free")
        has_choice = self._asked.tries_diagonal and series.n_y > 1
        if has_choice and series.rows < ROWS_FOR_FULL_R * series.n_y:
            plain = replace(plain, diagonal=frozenset("R"))
        if series.inputs:
            plain = plain.adding(slow_modes="stable")
        best = self._sized(plain, bool(seasons))
        if self._is_late:
            best = trials.best([best, self._sized(plain.adding(delay=self._delays), bool(seasons))])
        if seasons:
            fixed = replace(best.options, period=tuple(seasons)).adding(adaptation=0.0)
            seasonal = self._sized(fixed, True)
            # A period that was sought has seen the held-out rows, so the test alone is not enough.
            if set(seasons) & set(self._expected) or trials.score(seasonal) > trials.score(best):
                best = trials.best([best, self._seasonal(seasonal)])
        if has_choice:
            other = replace(best.options, diagonal=best.options.diagonal ^ {"R"})
            if factors := _factors(best.core.R, trials.test.training.rows):
                # What the columns' noises share must then go into the state.
                sizes = {max(best.core.n_x, factors), best.core.n_x + factors}
                other = replace(other, n_x=tuple(sorted({min(n, ORDERS[-1]) for n in sizes})))
            best = trials.best([best, trials.attempt(other)])
        if best.is_unstable_plant:
            # A mode that grows by chance is gone in a smaller model. One that the plant has is not.
            orders = [n_x for n_x in ORDERS if n_x < best.core.n_x][-2:]
            smaller = [trials.attempt(replace(best.options, n_x=n_x)) for n_x in orders]
            best = trials.best([best, *smaller])
        return best

    def _sized(self, options: Options, is_seasonal: bool) -> Candidate:
        """A free model, with its N_x. Unless there is a season to mimic, all rows choose that."""
        series, delays = self._series, (options.additions or Additions()).delay
        if is_seasonal:
            most = max(min(7 + series.n_y, series.rows // 15), 1)
            return self.trials.attempt(
                replace(options, n_x=tuple(n for n in _FEW_STATES if n <= most))
            )
        series = plants.delayed(series, delays) if delays else series
        return self.trials.attempt(replace(options, n_x=searched_order(series, options)))

    def _seasonal(self, first: Candidate) -> Candidate:
        """Find how fast the season adapts, and then do without its least clear periods."""
        best = self._adapted(first)
        for count in reversed(range(1, len(self.seasons))):
            fewer = self.trials.attempt(replace(best.options, period=tuple(self.seasons[:count])))
            if self.trials.best([best, fewer]) is best:
                break
            best = fewer
        return best

    def _adapted(self, first: Candidate) -> Candidate:
        """Go up `ADAPTATIONS`, or else down, for as long as the forecasts gain."""
        best, start = first, ADAPTATIONS.index(first.additions.adaptation)
        if not (self._is_tested and waves.adapting(best.options.periods)):
            return best
        for way in ADAPTATIONS[start + 1 :], ADAPTATIONS[:start][::-1]:
            for rate in way if best is first else ():
                other = self.trials.attempt(best.options.adding(adaptation=rate))
                if not self.trials.error(other.losses) < self.trials.error(best.losses):
                    break
                best = other
        return self.trials.best([first, best])

    def _may_wander(self, free: Candidate) -> bool:
        """A structural model is a level that wanders. It has no chance if the free one forgets."""
        is_stationary = self._rows >= _SHORT and not plants.is_slow(free.modes, self._rows).any()
        return self._series.n_y <= LDS_DIMENSION and bool(free.options.periods or not is_stationary)

    def _seasons_for_the_state(self, seasons: Sequence[float]) -> list[int]:
        """A short whole period that holds all others. The calendar's need not show in few rows."""
        m, longest = self._series.n_y, max(seasons, default=0)
        wanted = [longest] if longest and not any(longest % p for p in seasons) else []
        return [
            int(p)
            for p in dict.fromkeys(wanted + self._calendar * (not self._is_tested))
            if p % 1 == 0 and m * (p + 2) <= LDS_DIMENSION and m * self._rows * p**2 <= _STATE_WORK
        ]

    def _structural(
        self, free: Candidate | None, by_clock: list[float], in_state: list[int]
    ) -> list[Candidate]:
        plain, trials = replace(self._plain, structure="structural"), self.trials
        is_quick = self._series.n_y <= _FEW_COLUMNS
        # Each of these tries every column without the season too.
        found = [trials.attempt(replace(plain, period=(p,))) for p in in_state]
        if free and free.options.periods:
            like = replace(plain, period=free.options.period)
            best = trials.attempt(like.adding(adaptation=free.additions.adaptation))
            best = self._adapted(best) if is_quick else best
        else:
            found = found or [trials.attempt(plain)]
            if not by_clock or (free and not (is_quick and by_clock[0] in self._expected)):
                return found
            fixed = replace(plain, period=tuple(by_clock)).adding(adaptation=0.0)
            best = self._seasonal(trials.attempt(fixed))
        # Three rows in a cycle show what lasts from one cycle to the next, and hide the rest.
        stride = int(best.options.periods[0] / 3) + 1
        if self._is_tested and is_quick and 4 < stride < self._rows / 30:
            other = trials.attempt(best.options.adding(stride=stride))
            if trials.error(other.losses) < trials.error(best.losses):
                found.append(self._adapted(other))
        return [*found, best]
