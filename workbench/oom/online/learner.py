"""The online error-controlling learner (Zhao & Jaeger, §3.4)."""

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Self

import numpy as np

from workbench._common import limits
from workbench._common.alarms import remembered
from workbench._common.arrays import Floats, Ints, for_kernel, frozen
from workbench._common.checks import whole_number
from workbench._common.interrupts import uninterrupted
from workbench._common.summary import Summarised
from workbench.oom.core.validation import number
from workbench.oom.counts.words import LONGEST_WORD
from workbench.oom.model import OOM
from workbench.oom.online import symbol_kernels as kernels
from workbench.oom.online.control import random_projection, recondition, refreshed
from workbench.oom.online.records import Event, OnlineRun, OnlineStep, Word
from workbench.oom.online.running_counts import Projection, RunningCounts, StartCounts
from workbench.oom.online.state_checks import check_sizes, checked_state, working_bytes
from workbench.oom.online.symbol_kernels import (
    CAME_TRUE,
    EVENTS,
    FILLED,
    FLOOR,
    FLOORED,
    KAPPA,
    SEEN,
    START,
    THRESHOLD,
    TOTAL,
    WINDOW,
)
from workbench.oom.symbols import MISSING, Alphabet, as_alphabet, encode_one

__all__ = ["OnlineEC", "working_bytes"]

# Symbols a kernel call, so that Ctrl-C is heard.
_CHUNK = 65_536
# A refresh comes after this share of the symbols that the learner recalls, but not sooner than
# after the least gap.
_REFRESH_SHARE, _LEAST_GAP = 0.5, 100
# The floor, as a share of a uniform guess, and the most that a refresh may raise it to.
_FLOOR, _HIGHEST_FLOOR = 0.01, 0.1


class OnlineEC(Summarised):
    """Learn an OOM one symbol at a time, by rank-one updates (Zhao & Jaeger, §3.4).

    After every symbol the operators solve the learning equation (2.7) for the counts so far.
    Whenever the condition indicator κ₁ passes κ = γ m^1.5 ℓ^d, the CbC scheme moves P and Q until
    it is down to κ′ = κ/2. If that cannot be reached, as when m exceeds the data's rank, the
    step says ``saturated``, and ``threshold`` rises to twice the κ₁ reached and then relaxes.

    Parameters
    ----------
    alphabet : sequence of labels
    m : int
        The model's dimension, at most ℓ^d.
    d : int
        The length of a past and of a future.
    forgetting : float
        β: each symbol multiplies the older counts by this, so about 1/(1 − β) are remembered.
    gamma : float
        γ. A smaller one runs CbC more often, for a more accurate model.
    seed : int
        For the start counts, P and Q.
    raw_time : bool
        Scale κ₁ by the number of windows counted, as the report does, and not by the sum of V.
        With forgetting κ₁ then grows without end. This serves to reproduce its Figure 12.
    refresh : bool
        Now and then, compute P and Q afresh from the running counts, as offline EC does, and fit
        the floor. This is our extension. It gives a much better model when there are many more
        words than m. The intervals grow with the stream or, with forgetting, follow the memory.

    Examples
    --------
    >>> learner = OnlineEC("ab", m=2, d=1)
    >>> run = learner.extend("ab" * 500)
    >>> round(learner.model.predict("a")["b"], 1)
    1.0
    >>> round(learner.predict()["a"], 1), learner.step("b").surprise > 4
    (1.0, True)
    """

    # The latest surprises, by which an alarm is judged, and how many of the symbols read were
    # missing. A learner from release 2.0 has neither.
    _baseline: Floats = np.empty(0)
    _missing = 0

    def __init__(
        self,
        alphabet: Iterable[Hashable],
        *,
        m: int,
        d: int,
        forgetting: float = 1.0,
        gamma: float = 12.0,
        seed: int = 0,
        raw_time: bool = False,
        refresh: bool = False,
    ) -> None:
        self._configure(alphabet, m, d, forgetting, gamma, raw_time)
        # The number of windows counted at which the next refresh is due, or 0 for never.
        self._refresh_at = _LEAST_GAP if refresh else 0
        rng = np.random.default_rng(whole_number("seed", seed, 0))
        operators = rng.random((len(self.alphabet), self.m, self.m))
        start = StartCounts(operators / operators.sum(axis=(0, 1)), self.d)
        self._counts = RunningCounts(start)
        self._counts.real[THRESHOLD] = self._kappa_limit
        self._solve(random_projection(start, rng))
        if self.kappa > self.threshold:
            self._recondition()

    def _configure(
        self, alphabet: Any, m: int, d: int, forgetting: float, gamma: float, raw_time: bool
    ) -> None:
        self._alphabet = as_alphabet(alphabet)
        self._m = whole_number("m", m, 1, limits.OOM_DIMENSION)
        self._d = whole_number("d", d, 1, LONGEST_WORD)
        self._forgetting = number("forgetting", forgetting, 0.01, 1, "0.99")
        self._gamma = number("gamma", gamma, 1e-6, 1e6, "12")
        self._raw_time = bool(raw_time)
        check_sizes(len(self.alphabet), self.m, self.d)
        self._kappa_limit = self.gamma * self.m**1.5 * len(self.alphabet) ** self.d  # eq. 3.16
        self._gain, self._error = np.zeros(self.m), np.zeros((len(self.alphabet), self.m))
        self._tally = np.array([_FLOOR / len(self.alphabet), 0.0, 0.0])

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_belief" not in state:  # A pickle of the first release.
            self._refresh_at, self._tally = 0, np.array([_FLOOR / len(self.alphabet), 0.0, 0.0])
            self._believe()

    @property
    def alphabet(self) -> Alphabet:
        """The symbols, in the operators' order."""
        return self._alphabet

    @property
    def m(self) -> int:
        """The model's dimension."""
        return self._m

    @property
    def d(self) -> int:
        """The length of a past and of a future."""
        return self._d

    @property
    def forgetting(self) -> float:
        """The forgetting factor β."""
        return self._forgetting

    @property
    def gamma(self) -> float:
        """The threshold's factor γ."""
        return self._gamma

    @property
    def refresh(self) -> bool:
        """Whether P and Q are computed afresh now and then."""
        return self._refresh_at > 0

    @property
    def seen(self) -> int:
        """How many symbols have been read, missing ones included."""
        return int(self._counts.whole[SEEN])

    @property
    def kappa(self) -> float:
        """The condition indicator κ₁ (eq. 2.11)."""
        return float(self._counts.real[KAPPA])

    @property
    def threshold(self) -> float:
        """The κ₁ above which CbC runs: γ m^1.5 ℓ^d, or more for a while after it saturates."""
        return float(self._counts.real[THRESHOLD])

    @property
    def operators(self) -> Floats:
        """(ℓ, m, m): a copy of the present τ_a."""
        return frozen(self._tau)

    @property
    def model(self) -> OOM:
        """The present OOM, with a floor of 0.01/ℓ. Later symbols leave it as it is."""
        size = len(self.alphabet)
        rounding = (1 - self._tau.sum(axis=(0, 1))) / (size * self.m)
        w0 = self._Pf / self._Pf.sum()
        return OOM(self._tau + rounding, w0, alphabet=self.alphabet, floor=self._tally[FLOOR])

    def predict(self) -> dict[Hashable, float]:
        """The distribution of the next symbol, given the stream so far.

        Returns
        -------
        dict
            Each symbol's probability, with the floor of `model`.
        """
        return dict(zip(self.alphabet, self._belief[1].tolist(), strict=True))

    def step(self, symbol: Hashable) -> OnlineStep:
        """Learn from one symbol.

        Parameters
        ----------
        symbol : label
            One of the alphabet. A missing one (None) empties the window.

        Returns
        -------
        OnlineStep
            The symbol's ``surprise``, the ``event`` that was counted, ``kappa``, whether CbC
            ran, the ``gain`` and ``error`` of eq. 3.8, and ``alarm``.
        """
        run = self.extend([symbol])
        event = self._event()
        return OnlineStep(
            event=event,
            kappa=self.kappa,
            reconditioned=bool(run.reconditioned[0]),
            kappa_before=float(run.kappa_before[0]),
            saturated=bool(run.saturated[0]),
            gain=frozen(self._gain if event else np.zeros_like(self._gain)),
            error=frozen(self._error if event else np.zeros_like(self._error)),
            surprise=float(run.surprise[0]),
            refreshed=bool(run.refreshed[0]),
            _run=run,
        )

    def extend(self, symbols: Any) -> OnlineRun:
        """Learn from a sequence, exactly as `step` would from each of its symbols, but faster.

        Parameters
        ----------
        symbols : str, list, array or Series

        Returns
        -------
        OnlineRun
            The arrays ``surprise``, ``kappa``, ``reconditioned``, ``kappa_before``,
            ``saturated``, ``refreshed``, ``threshold`` and ``alarm``, for each symbol.
        """
        codes = self._encode(symbols)
        n, done = len(codes), 0
        kappa, threshold, chances, judged = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
        reconditioned, saturated, renewed = np.zeros(n, bool), np.zeros(n, bool), np.zeros(n, bool)
        counts, baseline, peaks = self._counts, self._baseline, []

        def read_from(done: int) -> int:
            """Read a chunk, and make the repairs that its last symbol calls for."""
            due = self._refresh_at - counts.whole[EVENTS] if self.refresh else _CHUNK
            chunk = codes[done : done + min(max(due, 1), _CHUNK)]
            count = self._advance(chunk, kappa[done:], threshold[done:], chances[done:])
            read, done = slice(done, done + count), done + count
            missing = codes[read] == MISSING
            judged[read] = np.where(missing, np.nan, 0.0 - np.log(chances[read]))
            self._baseline = remembered(self._baseline, judged[read])
            self._missing += int(np.count_nonzero(missing))
            if counts.real[START] < kernels.LEAST_START:
                counts.top_up(4 * kernels.LEAST_START)
                self._solve(self._projection)
            if 0 < self._refresh_at <= counts.whole[EVENTS]:
                renewed[done - 1] = True
                self._refresh()
            if self.kappa > self.threshold:
                peaks.append(self.kappa)
                reconditioned[done - 1], saturated[done - 1] = True, self._recondition()
            return done

        while done < n:
            done = uninterrupted(read_from, done)
            kappa[done - 1], threshold[done - 1] = self.kappa, self.threshold
        kappa_before, surprise = kappa.copy(), np.where(codes == MISSING, 0.0, judged)
        kappa_before[reconditioned] = peaks
        arrays = kappa, reconditioned, kappa_before, saturated, threshold, surprise, renewed
        for array in arrays:
            array.flags.writeable = False
        return OnlineRun(*arrays, baseline, judged)

    def _encode(self, symbols: Any) -> Ints:
        try:
            return encode_one(symbols, self.alphabet)
        except ValueError as error:
            fact, undeclared, _ = str(error).partition(" Declare every symbol")
            if not undeclared:
                raise
            raise ValueError(
                f"{fact} The learner is unchanged. To catch all other symbols, declare one "
                "for them, as in OnlineEC([*known, 'other'], ...), and pass "
                "(symbol if symbol in known else 'other'). Or pass None, for a missing symbol."
            ) from None

    def _advance(self, codes: Ints, kappa: Floats, threshold: Floats, chances: Floats) -> int:
        counts, by = self._counts, self._projection
        counts.tidy()
        estimate = self._Z, self._tau, self._Pf, self._gain, self._error
        return kernels.advance(
            codes, self.d, self.forgetting, self._kappa_limit, self._raw_time,
            by.Pt, by.Qt, by.FP, counts.table, estimate,
            self._belief, counts.whole, counts.real, kappa, threshold, chances,
        )  # fmt: skip

    def _solve(self, by: Projection) -> None:
        """Compute Z, the operators and κ₁ afresh from the counts (eq. 2.7, 2.11)."""
        X, W, Pf = self._counts.project(by)
        try:
            Z = for_kernel(np.linalg.inv(X))
        except np.linalg.LinAlgError:
            self._projection, self._counts.real[KAPPA] = by, math.inf
            return
        kappa = self._counts.time(self._raw_time) * math.sqrt(by.FP) * np.linalg.norm(Z)
        self._projection, self._Z, self._tau, self._Pf = by, Z, W @ Z, Pf
        self._counts.real[KAPPA] = kappa
        self._believe()

    def _believe(self) -> None:
        m, size = self.m, len(self.alphabet)
        self._belief = np.empty(m), np.empty(size), np.zeros(m), np.zeros((size, m)), self._tally
        kernels.believe(self._tau, self._Pf, self._counts.whole, self._belief)

    def _refresh(self) -> None:
        counts, tally, size = self._counts, self._tally, len(self.alphabet)
        # The likeliest floor is the rate at which the floored predictions came true.
        rate = tally[CAME_TRUE] / max(tally[FLOORED], 1)
        tally[:] = np.clip(rate, _FLOOR / size, _HIGHEST_FLOOR / size), 0, 0
        self._solve(refreshed(counts, self._projection))
        # No P and Q do much better than these, so CbC is not to try at once.
        if self.threshold < self.kappa < math.inf:
            counts.real[THRESHOLD] = 2 * self.kappa
        gap = max(_LEAST_GAP, int(_REFRESH_SHARE * counts.real[TOTAL]))
        self._refresh_at = int(counts.whole[EVENTS]) + gap

    def _recondition(self) -> bool:
        """Run CbC. Did it saturate above κ′?"""
        counts, target = self._counts, self._kappa_limit / 2
        scale = counts.time(self._raw_time) / counts.real[TOTAL]
        self._solve(recondition(counts, self._projection, target / scale))
        counts.real[THRESHOLD] = max(self._kappa_limit, 2 * self.kappa)
        return self.kappa > target

    def _latest(self) -> tuple[int, ...]:
        """The latest symbol's (j, c, k, i), or nothing if the window was not full."""
        if self._counts.whole[FILLED] <= 2 * self.d:
            return ()
        return self._counts.split(int(self._counts.whole[WINDOW]))

    def _event(self) -> Event | None:
        if not (latest := self._latest()):
            return None
        j, c, k, i = latest
        return Event(self._word(j), self.alphabet[c], self._word(k), self._word(i))

    def _word(self, number: int) -> Word:
        alphabet, size = self._alphabet, len(self._alphabet)
        return tuple(alphabet[number // size**n % size] for n in reversed(range(self._d)))

    def _count_view(self, limit: int = 32) -> tuple[list[Word], list[Word], Floats]:
        """Futures, pasts and their block of V: the commonest words, and the latest event's."""
        limit, latest = whole_number("limit", limit, 1), self._latest()
        rows = self._counts.most_frequent(limit, always=latest[2:3])
        columns = self._counts.most_frequent(limit, always=latest[:1])
        futures, pasts = (list(map(self._word, words.tolist())) for words in (rows, columns))
        return futures, pasts, self._counts.block(rows, columns)

    def _state(self) -> dict[str, Any]:
        """Copies of the arrays from which `_restore` goes on exactly."""
        counts = self._counts
        windows, weights = counts.stored()
        state = {
            "settings": [self.m, self.d, self.forgetting, self.gamma, self._raw_time],
            "start": counts.start.operators,
            "whole": counts.whole,
            "real": counts.real,
            "windows": windows,
            "weights": weights,
            "Pt": self._projection.Pt,
            "Qt": self._projection.Qt,
            "Z": self._Z,
            "operators": self._tau,
            "Pf": self._Pf,
            "w": self._belief[0],
            "prediction": self._belief[1],
            "floor": self._tally,
            "refresh_at": [self._refresh_at],
            "baseline": self._baseline,
            "missing": [self._missing],
        }
        return {name: np.array(values) for name, values in state.items()}

    @classmethod
    def _restore(cls, alphabet: Iterable[Hashable], state: Mapping[str, Any]) -> Self:
        alphabet = as_alphabet(alphabet)
        arrays = checked_state(state, len(alphabet))
        m, d, forgetting, gamma, raw_time = arrays["settings"].tolist()
        self = cls.__new__(cls)
        self._configure(alphabet, int(m), int(d), forgetting, gamma, raw_time)
        self._counts = counts = RunningCounts(StartCounts(arrays["start"], self.d))
        counts.whole, counts.real = arrays["whole"], arrays["real"]
        counts.store(arrays["windows"], arrays["weights"])
        self._projection = Projection.of(arrays["Pt"], arrays["Qt"], counts.start)
        self._Z, self._tau, self._Pf = arrays["Z"], arrays["operators"], arrays["Pf"]
        self._tally = arrays.get("floor", self._tally)
        self._believe()
        if "w" in arrays:
            self._belief = arrays["w"], arrays["prediction"], *self._belief[2:]
        self._refresh_at = int(arrays.get("refresh_at", [0])[0])
        self._baseline = arrays.get("baseline", self._baseline)
        self._missing = int(arrays.get("missing", [0])[0])
        return self

    def _summary(self) -> tuple[str, dict[str, str]]:
        raised = ", raised after CbC saturated" if self.threshold > self._kappa_limit else ""
        return "OnlineEC", {
            "dimension": str(self.m),
            "word length": str(self.d),
            "alphabet": f"{len(self.alphabet):,} symbols",
            "forgetting": f"{self.forgetting:g}",
            "seen": f"{self.seen:,} symbols",
            "kappa": f"{self.kappa:.4g}",
            "threshold": f"{self.threshold:.4g}{raised}",
        } | ({"refresh": "on"} if self.refresh else {})
