"""EM, SS-EM and ASOS-EM, side by side from one start."""

import math
import time
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import cache
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from workbench._common.checks import one_of, whole_number
from workbench._common.summary import Summarised
from workbench.lds.em.loop import check_start
from workbench.lds.em.options import Options
from workbench.lds.em.stepper import Stepper
from workbench.lds.estep.methods import METHODS
from workbench.lds.estep.own import EStep
from workbench.lds.fitting import stepper, with_defaults
from workbench.lds.model import LDS
from workbench.lds.observations import as_series
from workbench.lds.race.lanes import Lane, Milestone
from workbench.lds.sources import oscillators
from workbench.lds.start.preparation import prepare

_SCORING_SHARE = 1 / 3


class Race(Summarised):
    """EM, SS-EM and ASOS-EM (Martens, 2010), learning every parameter from the same start.

    Parameters
    ----------
    y : array or DataFrame, or a list of them
        As for `fit`. With missing values, only EM can run.
    n_x : int
        The dimension of the state.
    k_lims : list of int
        ASOS gets a lane for each. One may be "auto".
    init : {"random", "subspace"} or LDS
        The start, which is on nobody's clock.
    accelerate : bool
        Safeguarded SQUAREM, in every lane.
    seed : int
        For the random start.
    inputs : array, DataFrame or list of column names, optional
        As for `fit`.
    extra : dict, optional
        Your own E-steps, ``e_step(model, y)``, by name. Each gets a lane, on the same clock. If
        one raises an error or returns the wrong thing, only its lane stops, and says why.

    Attributes
    ----------
    lanes : list
        EM, SS-EM, ASOS for each k_lim, then yours. Each has ``label``, ``method``, ``k_lim``,
        ``iteration``, ``seconds``, ``progress``, ``model``, ``scores``, ``failure`` and
        ``warning``.

    Examples
    --------
    >>> from workbench import lds
    >>> race = lds.Race(lds.oscillators(2, 1).sample(500), n_x=2)
    >>> race.advance({"EM": 3, "SS-EM": 3})
    >>> [(lane.label, lane.iteration) for lane in race.lanes]
    [('EM', 3), ('SS-EM', 3), ('ASOS, k_lim = 50', 0)]
    """

    def __init__(
        self,
        y: Any,
        *,
        n_x: int,
        k_lims: Iterable[int | Literal["auto"]] = (50,),
        init: str | LDS = "random",
        accelerate: bool = False,
        seed: int = 0,
        inputs: Any = None,
        extra: Mapping[str, EStep] | None = None,
    ) -> None:
        if isinstance(k_lims, str) or not isinstance(k_lims, Iterable):
            raise ValueError(f"k_lims must be a list, such as [20, 50], not {k_lims!r}.")
        n_x = whole_number("n_x", n_x, 1)
        em = with_defaults(n_x=n_x, method="em", init=init, accelerate=accelerate, seed=seed)
        lags = dict.fromkeys(with_defaults(k_lim=k_lim).k_lim for k_lim in k_lims)
        entrants = [
            replace(em, method=name, k_lim=k_lim)
            for name, method in METHODS.items()
            for k_lim in (lags if method.lagged else [em.k_lim])
        ]
        start, _ = prepare(as_series(y, inputs, stepwise=True), em)
        data = start.units.data
        check_start(score := start.log_likelihood() / data.rows)
        warm_up(any(data.gaps))

        def lane(options: Options, name: str = "") -> Lane:
            return Lane(Stepper(start.units, start.parameters, options), score, name)

        self.lanes = [lane(options) for options in entrants]
        taken = {*METHODS, *(each.label for each in self.lanes), ""}
        if not isinstance(extra := extra or {}, Mapping) or not all(map(callable, extra.values())):
            raise ValueError("extra must be a dict of functions, such as {'mine': e_step}.")
        for name, e_step in extra.items():
            if not isinstance(name, str) or name in taken:
                raise ValueError(f"extra cannot use the name {name!r}. Choose a text of your own.")
            self.lanes.append(lane(replace(em, method=e_step), name))
        self._shape = f"T = {data.rows:,}, N_y = {data.n_y}, N_x = {n_x}"
        self._round: list[tuple[Lane, int]] = []
        self._scoring: tuple[Lane, Milestone] | None = None
        self._scoring_credit = 0.0

    def __copy__(self) -> "Race":
        """A snapshot, which can be played on without moving this race."""
        twin = object.__new__(Race)
        vars(twin).update(vars(self), lanes=list(map(copy, self.lanes)), _round=[], _scoring=None)
        return twin

    def step(self) -> Iterator[Lane]:
        """One iteration of each lane, and its score, in slices of a few milliseconds.

        Nothing happens until it is iterated, as by ``list(race.step())``. If it is abandoned, the
        next call takes up the same step.

        Yields
        ------
        Lane
            The lane at work.
        """
        if not self._round:
            self._round = [(lane, lane.iteration + 1) for lane in self.lanes]
        while self._round:
            lane, goal = self._round[0]
            if lane.iteration < goal and not lane.failure:
                lane._advance()
            elif (point := lane._mark()).score is None:
                lane._score_a_slice(point)
            else:
                del self._round[0]
                continue
            yield lane

    def play(self, seconds: float) -> None:
        """Race for about ``seconds`` of wall time. The lane with the least compute time goes next.

        Up to a third of the time goes to scoring log-spaced checkpoints, on nobody's clock.

        Parameters
        ----------
        seconds : float
        """
        if not (isinstance(seconds, Real) and 0 <= float(seconds) < math.inf):
            raise ValueError(f"seconds must be a finite number, 0 or more, not {seconds!r}.")
        self._round = []
        now = time.perf_counter()
        end = now + seconds
        while now < end:
            running = [lane for lane in self.lanes if not lane.failure]
            scored = (self._scoring_credit > 0 or not running) and self._score_a_slice()
            if not scored:
                if not running:
                    return
                self._scoring_credit = min(self._scoring_credit, 0.0)
                min(running, key=lambda lane: lane.seconds)._advance()
            spent = time.perf_counter() - now
            self._scoring_credit += spent * (_SCORING_SHARE - scored)
            now += spent

    def advance(self, iterations: Mapping[str, int]) -> None:
        """Run lanes up to given iterations, and score them. Unlike `play`, it repeats exactly.

        Parameters
        ----------
        iterations : dict
            The iteration to reach, by a lane's ``label``. Other lanes stay where they are.
        """
        lanes = {lane.label: lane for lane in self.lanes}
        for label, goal in iterations.items():
            lane = lanes[one_of("Each label", label, lanes)]
            while lane.iteration < whole_number(label, goal, 0) and not lane.failure:
                lane._advance()
        self._round = []
        self.score()

    def _score_a_slice(self) -> bool:
        """Go on with the checkpoint that the curves most need. False if none is waiting."""
        if self._scoring is None or self._scoring[1].score is not None:
            wanted = [(*most, lane) for lane in self.lanes if (most := lane._most_wanted())]
            if not wanted:
                return False
            _, point, lane = max(wanted, key=lambda entry: entry[0])
            self._scoring = lane, point
        lane, point = self._scoring
        lane._score_a_slice(point)
        return True

    def score(self) -> None:
        """Score each lane's latest model, and every checkpoint that `play` had no time for."""
        for lane in self.lanes:
            lane._mark()
        while self._score_a_slice():
            pass

    @property
    def history(self) -> pd.DataFrame:
        """A row for each scored checkpoint.

        The columns are ``label``, ``method``, ``k_lim``, ``iteration``, ``seconds`` and
        ``log_likelihood``, which is exact, in nats a row.
        """
        rows = [(x.label, x.method, x.k_lim, *score) for x in self.lanes for score in x.scores]
        columns = ["label", "method", "k_lim", "iteration", "seconds", "log_likelihood"]
        return pd.DataFrame(rows, columns=columns)

    def _summary(self) -> tuple[str, dict[str, str]]:
        return f"Race at {self._shape}", {f"{lane.label}:": lane._standing() for lane in self.lanes}


@cache
def warm_up(gaps: bool = False) -> None:
    """Compile or load every method's kernels, so that it happens on nobody's clock."""
    source = oscillators(3, 2)
    y = source.sample(400)
    if gaps:
        y[1, 0] = np.nan
    for method in ["em"] if gaps else METHODS:
        trial = stepper(y, init=source, method=method, k_lim=50, accelerate=True)
        for _ in range(4):
            trial.step()
