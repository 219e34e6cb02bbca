"""Following a stream of symbols with a fixed model."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from workbench._common.summary import Summarised
from workbench.oom.symbols import END, MISSING, encode_one


@dataclass(frozen=True)
class SymbolStep:
    """What the model made of one symbol.

    Attributes
    ----------
    prediction : dict
        ``{symbol: probability}``, as the model predicted before it saw the symbol.
    surprise : float
        −ln of the probability that it gave the symbol, in nats.
    """

    prediction: dict[Hashable, float]
    surprise: float


class SymbolTracker(Summarised):
    """Reads one symbol at a time, as ``model.tracker()`` returns it. The model does not learn.

    Its numbers are those of ``predictions`` and ``surprise`` on the whole sequence. A symbol's
    time and the memory do not grow with the stream.

    Attributes
    ----------
    model : OOM, HMM, TransitionHMM or MarkovChain
    seen : int
        How many symbols it has read.
    """

    def __init__(self, _model: Any) -> None:
        self.model, self.seen = _model, 0
        outcomes = (*_model.alphabet, END) if _model.ends else _model.alphabet
        self._codes = {label: code for code, label in enumerate(outcomes)}
        self._state, self._chances, _ = _model._follow(None, MISSING)

    def predict(self) -> dict[Hashable, float]:
        """The distribution of the next symbol.

        Returns
        -------
        dict
            ``{symbol: probability}``. A model of finite strings has one more key, ``oom.END``.
        """
        return dict(zip(self._codes, self._chances.tolist(), strict=True))

    def update(self, item: Hashable) -> SymbolStep:
        """Read one symbol. One that is not in the alphabet is refused, and changes nothing.

        Parameters
        ----------
        item : label
            None is a missing symbol. For a model of finite strings, ``oom.END`` ends the string,
            and the next symbol starts another.

        Returns
        -------
        SymbolStep
            Its ``prediction`` and its ``surprise``.
        """
        model, prediction = self.model, self.predict()
        if isinstance(item, Hashable) and item in self._codes:
            code = self._codes[item]
        else:
            # It is missing, or else this raises.
            code = int(encode_one([item], model.alphabet)[0])
        self._state, self._chances, log_chance = model._follow(self._state, code)
        if item is END:
            self._state, self._chances, _ = model._follow(None, MISSING)
        self.seen += 1
        return SymbolStep(prediction, 0.0 - log_chance)

    def _summary(self) -> tuple[str, dict[str, str]]:
        return "Tracker", {"model": type(self.model).__name__, "seen": f"{self.seen:,} symbols"}
