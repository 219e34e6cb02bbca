"""What every model of a symbol process can do: score, predict and sample."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from reprlib import repr as brief
from typing import Any

import numpy as np

from workbench._common import limits
from workbench._common.arrays import Floats, Ints
from workbench._common.checks import affordable_count, whole_number
from workbench._common.summary import Summarised
from workbench.oom.core.rates import RUNS, Rate, averaged
from workbench.oom.core.tracker import SymbolTracker
from workbench.oom.symbols import END, MISSING, Alphabet, Coded, decode, encode, encode_one

_LONGEST_STRING = 1_000_000
_RATE_SYMBOLS = 320_000
# A true chance below this is rounding error, so a model that rules the symbol out is not wrong.
_NO_CHANCE = 1e-12
SAMPLED_BYTES = 40
"""About the memory that one symbol takes while it is sampled."""


@dataclass(frozen=True)
class Trace:
    """One pass of a model over coded symbols."""

    log_chances: Floats
    """(n,): ln of the probability given to each symbol."""
    distributions: Floats
    """(keep, ℓ): the last next-symbol distributions, the one after the final symbol included."""


def accuracy(log_likelihood: float, symbols: int, size: int) -> float:
    """The description accuracy of a log-likelihood in nats (Zhao & Jaeger, §5)."""
    if symbols == 0:
        raise ValueError("There are no symbols to score: the data are empty, or all missing.")
    if size == 1:
        return 1.0
    x = 1 + log_likelihood / (symbols * np.log(size))
    return float(x if x >= 0 else np.tanh(x / 8))


def check_table(what: str, symbols: int, numbers_each: int) -> None:
    """Refuse a pass that keeps more numbers than memory allows, before it allocates them."""
    if symbols > (most := limits.RESULT_BYTES // (8 * numbers_each)):
        raise ValueError(
            f"With this model, the {what} of {symbols:,} symbols would take about "
            f"{8 * numbers_each * symbols / 1e9:,.0f} GB of memory, and the limit is "
            f"{limits.RESULT_BYTES // 10**9} GB. Cut them into parts of at most {most:,}."
        )


def log_of(chances: Floats) -> Floats:
    """ln p, with −∞ for an impossible symbol."""
    with np.errstate(divide="ignore"):
        return np.log(chances)


class Process(Summarised):
    """An immutable distribution over symbol sequences.

    A subclass supplies ``_run``, ``_follow`` and ``_free_parameters``.
    """

    alphabet: Alphabet
    ends: bool

    def _run(self, codes: Ints, bounds: Ints, keep: int = 0, draws: Floats | None = None) -> Trace:
        """Pass over the sequences, keeping the last ``keep`` distributions of a single one.

        With ``draws``, uniform numbers, the symbols are sampled and written into ``codes``.
        """
        raise NotImplementedError

    def _follow(self, state: Any, code: int) -> tuple[Any, Floats, float]:
        """Read one more symbol: the state after it, the next distribution, and ln of its chance.

        None asks for the first state.
        """
        raise NotImplementedError

    def _free_parameters(self) -> int:
        raise NotImplementedError

    def tracker(self) -> SymbolTracker:
        """Follow a stream one symbol at a time.

        Returns
        -------
        SymbolTracker
            At the start of a sequence. ``update(symbol)`` gives the ``prediction`` and the
            ``surprise``, and ``predict()`` the next distribution.

        Examples
        --------
        >>> from workbench import oom
        >>> tracker = oom.probability_clock().tracker()
        >>> round(tracker.update(1).surprise, 3)
        0.602
        """
        return SymbolTracker(self)

    def log_likelihood(self, data: Any) -> float:
        """ln P(data) in nats, summed over the sequences.

        Missing symbols are summed over. A model of finite strings scores each string's end too.

        Parameters
        ----------
        data : str, list, array or Series; or a list of lists for several sequences
            None and NaN are missing symbols.

        Returns
        -------
        float
            −∞ if the model rules the data out.
        """
        return self._log_likelihood(encode(data, self.alphabet, ends=self.ends))

    def log_likelihoods(self, sequences: Any) -> Floats:
        """ln P of each sequence, in nats. To classify, compare these among one model a class.

        Parameters
        ----------
        sequences : list of lists or arrays
            Strings are given as ``[list(s) for s in strings]``.

        Returns
        -------
        (sequences,) array
            They add up to `log_likelihood`.
        """
        coded = encode(sequences, self.alphabet, ends=self.ends)
        lengths = np.diff(coded.bounds)
        logs = self._run(coded.codes, coded.bounds).log_chances
        owners = np.repeat(np.arange(len(lengths)), lengths)
        return np.bincount(owners, logs, len(lengths)).astype(np.float64)

    def aic(self, data: Any) -> float:
        """Akaike's information criterion, 2k − 2 ln P(data), for k free parameters.

        Parameters
        ----------
        data : str, list, array or Series; or a list of lists for several sequences
            The symbols that the model has learned from.

        Returns
        -------
        float
            Lower is better.
        """
        return 2 * self._free_parameters() - 2 * self.log_likelihood(data)

    def bic(self, data: Any) -> float:
        """The Bayesian information criterion, k ln n − 2 ln P(data), for n symbols.

        Parameters
        ----------
        data : str, list, array or Series; or a list of lists for several sequences
            The symbols that the model has learned from. Missing ones do not count in n.

        Returns
        -------
        float
            Lower is better.
        """
        coded = encode(data, self.alphabet, ends=self.ends)
        penalty = self._free_parameters() * float(np.log(max(coded.observed, 1)))
        return penalty - 2 * self._log_likelihood(coded)

    def description_accuracy(self, data: Any) -> float:
        """The description accuracy, DA = f(1 + log_ℓ P(data) / n) (Zhao & Jaeger, §5).

        Parameters
        ----------
        data : str, list, array or Series; or a list of lists for several sequences
            None and NaN are missing symbols.

        Returns
        -------
        float
            1 for certain prediction, 0 for uniform guessing, and down to −1 for worse.
        """
        return self._accuracy(encode(data, self.alphabet, ends=self.ends))

    def predict(self, history: Any = (), *, steps: int = 1) -> dict[Hashable, float]:
        """The distribution of the symbol that comes after ``history``.

        Parameters
        ----------
        history : str, list, array or Series
            The symbols so far, from the start of a sequence.
        steps : int
            How far ahead to look; 1 is the next symbol. A model of finite strings assumes that the
            string does not end before then.

        Returns
        -------
        dict
            ``{symbol: probability}``. A model of finite strings has one more key, ``oom.END``.

        Examples
        --------
        >>> from workbench import oom
        >>> clock = oom.probability_clock()
        >>> round(clock.predict([2, 1])[1], 4)
        0.3986
        """
        between = np.full(whole_number("steps", steps, 1, _LONGEST_STRING) - 1, MISSING)
        codes = np.concatenate([encode_one(history, self.alphabet), between])
        distribution = self._run(codes, whole(codes), keep=1).distributions[0]
        outcomes = (*self.alphabet, END) if self.ends else self.alphabet
        return dict(zip(outcomes, distribution.tolist(), strict=True))

    def predictions(self, sequence: Any) -> Floats:
        """The next symbol's distribution at each point of a sequence.

        Parameters
        ----------
        sequence : str, list, array or Series
            One sequence of symbols.

        Returns
        -------
        (n + 1, ℓ) array
            Row t is the distribution after t symbols, in the alphabet's order. A model of finite
            strings has one more column, for the end.
        """
        codes = encode_one(sequence, self.alphabet)
        return self._run_keeping_all(codes, "predictions").distributions

    def surprise(self, sequence: Any) -> Floats:
        """How unexpected each symbol of a sequence is.

        Parameters
        ----------
        sequence : str, list, array or Series
            One sequence of symbols.

        Returns
        -------
        (n,) array
            −ln P(symbol | those before it), in nats.
        """
        codes = encode_one(sequence, self.alphabet)
        return 0.0 - self._run(codes, whole(codes)).log_chances

    def probability(self, word: Any, *, raw: bool = False) -> float:
        """The probability that a sequence starts with ``word`` (Zhao & Jaeger, eq. 2.1).

        Parameters
        ----------
        word : str, list, array or Series
        raw : bool
            Give eq. 2.1 as it stands, which for an OOM can be negative. Otherwise each step's
            prediction is first made a distribution, as it is in every score.

        Returns
        -------
        float
            For a model of finite strings, the probability that the string is exactly ``word``.
        """
        codes = encode_one(word, self.alphabet)
        if self.ends:
            codes = np.append(codes, len(self.alphabet))
        return self._raw_probability(codes) if raw else self._probability(codes)

    def sample(self, n: int, *, seed: int = 0) -> list[Any]:
        """Draw symbols from the model.

        Parameters
        ----------
        n : int
            How many to draw.
        seed : int
            The same seed gives the same sample.

        Returns
        -------
        list
            ``n`` symbols. From a model of finite strings, ``n`` lists of symbols.

        Examples
        --------
        >>> from workbench import oom
        >>> clock = oom.probability_clock()
        >>> sorted(set(clock.sample(100)))
        [1, 2]
        """
        n, seed = affordable_count("n", n, 0, SAMPLED_BYTES), whole_number("seed", seed, 0)
        if not self.ends:
            return decode(self._draw(n, seed), self.alphabet)
        length = n
        while True:
            codes = self._draw(length, seed)
            stops = np.flatnonzero(codes == len(self.alphabet))[:n]
            if len(stops) == n:
                starts = np.append(0, stops + 1)[:n]
                spans = zip(starts, stops, strict=True)
                labels = decode(codes, self.alphabet)
                return [labels[start:stop] for start, stop in spans]
            if length - stops.max(initial=0) > _LONGEST_STRING:
                raise ValueError(
                    f"A sampled string had not ended after {_LONGEST_STRING:,} symbols. "
                    "The model gives the end too little probability."
                )
            if length == (most := limits.RESULT_BYTES // SAMPLED_BYTES):
                raise ValueError(
                    f"{n:,} strings hold over {most:,} symbols, which is more than memory allows. "
                    f"Ask for at most {len(stops):,}."
                )
            length = min(2 * length, most)

    def entropy_rate(self, *, n: int = _RATE_SYMBOLS, seed: int = 0) -> Rate:
        """The surprise of a symbol in the long run, which no model of this process can beat.

        It is the mean entropy of the predictions along 32 samples, each without its first tenth.
        They begin in the stationary state, so a start that is slowly forgotten plays no part.

        Parameters
        ----------
        n : int
            The symbols in all the samples together. The end of a finite string counts as one.
        seed : int

        Returns
        -------
        Rate
            Its ``value`` and ``standard_error`` are in nats a symbol. ``float()`` gives the value.

        Examples
        --------
        >>> from workbench import oom
        >>> round(float(oom.even_process().entropy_rate()), 2)  # ⅔ ln 2
        0.46
        """
        runs = self._settled()._sampled_predictions(n, seed)
        return averaged(_cross_entropy(p, p) for _, p in runs)

    def _settled(self, share: float = 1.0) -> "Process":
        """The same process, with this share of its start moved to where it is in the long run."""
        return self

    def _sampled_predictions(self, n: int, seed: int) -> Iterator[tuple[Ints, Floats]]:
        """Independent samples, each with the distribution that each of its symbols came from."""
        length = whole_number("n", n, 10 * RUNS) // RUNS
        rng = np.random.default_rng(whole_number("seed", seed, 0))
        check_table("predictions", length, getattr(self, "m", 0) + len(self.alphabet))
        for _ in range(RUNS):
            codes = np.zeros(length, np.int64)
            p = self._run(codes, whole(codes), length + 1, rng.random(length)).distributions
            yield codes, p[:-1]

    def _places(self, true: "Process") -> Ints:
        """This model's code for each of ``true``'s, the end included."""
        if not isinstance(true, Process):
            raise ValueError(f"The truth must be a model of symbols, not a {type(true).__name__}.")
        if self.ends != true.ends:
            raise ValueError("Only one of the two models is a model of finite strings.")
        codes = {symbol: code for code, symbol in enumerate(self.alphabet)}
        if unknown := [symbol for symbol in true.alphabet if symbol not in codes]:
            raise ValueError(
                f"The model does not know the true process's symbol {unknown[0]!r}. "
                "Fit it with the true alphabet, as alphabet=."
            )
        return np.array([*map(codes.get, true.alphabet), *[len(codes)] * self.ends], np.int64)

    def _probability(self, codes: Ints) -> float:
        return float(np.exp(self._run(codes, whole(codes)).log_chances.sum()))

    def _raw_probability(self, codes: Ints) -> float:
        """Only an OOM has remedies to leave out."""
        return self._probability(codes)

    def _run_keeping_all(self, codes: Ints, what: str) -> Any:
        """`_run` over one sequence, with a row for each of its prefixes."""
        check_table(what, len(codes), getattr(self, "m", 0) + len(self.alphabet) + self.ends)
        return self._run(codes, whole(codes), keep=len(codes) + 1)

    def _log_likelihood(self, data: Coded) -> float:
        return float(self._run(data.codes, data.bounds).log_chances.sum())

    def _accuracy(self, data: Coded) -> float:
        return accuracy(self._log_likelihood(data), data.observed, data.size)

    def _draw(self, n: int, seed: int) -> Ints:
        codes = np.zeros(n, np.int64)
        self._run(codes, whole(codes), draws=np.random.default_rng(seed).random(n))
        return codes

    def _set(self, **attributes: Any) -> None:
        self.__dict__.update(attributes)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A {type(self).__name__} cannot be changed. Build a new one.")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for value in state.values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        self._set(**state)

    def _alphabet_facts(self) -> dict[str, str]:
        facts = {"alphabet": f"{len(self.alphabet):,} symbols {brief(self.alphabet)}"}
        return facts | ({"models": "finite strings"} if self.ends else {})


def divergence(true: Process, model: Process, *, n: int = _RATE_SYMBOLS, seed: int = 0) -> Rate:
    """The Kullback-Leibler divergence rate: the surprise that ``model`` adds to the entropy rate.

    It is the mean divergence between the two predictions, along samples of ``true``.

    Parameters
    ----------
    true, model : OOM, HMM, TransitionHMM or MarkovChain
    n, seed : int
        As for ``entropy_rate``.

    Returns
    -------
    Rate
        Its ``value`` and ``standard_error`` are in nats a symbol. ``float()`` gives the value,
        which is infinite if ``model`` rules out something that can happen.

    Examples
    --------
    >>> from workbench import oom
    >>> fair, bent = (oom.OOM([[[p]], [[1 - p]]], [1]) for p in (0.5, 0.9))
    >>> round(float(oom.divergence(fair, bent)), 4)
    0.5108
    """
    if not isinstance(model, Process):
        raise ValueError(
            f"divergence takes two models of symbols, such as a fit's .model, not a "
            f"{type(model).__name__}."
        )
    places = model._places(true)
    # The model is not told how the samples began, so it allows for its start and for its long run.
    true, model = true._settled(), model._settled(0.5)

    def terms(codes: Ints, p: Floats) -> Floats:
        q = model._run_keeping_all(places[codes], "predictions").distributions[:-1, places]
        return _cross_entropy(p, q) - _cross_entropy(p, p)

    return averaged(terms(*run) for run in true._sampled_predictions(n, seed))


def _cross_entropy(p: Floats, q: Floats) -> Floats:
    return -np.einsum("ta,ta->t", p, log_of(np.where(p > _NO_CHANCE, q, 1)))


def whole(codes: Ints) -> Ints:
    """The bounds that make ``codes`` a single sequence."""
    return np.array([0, len(codes)], np.int64)
