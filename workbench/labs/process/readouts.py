"""The Process lab's panels of text: the update with its numbers, the facts, and the matrices."""

from collections.abc import Hashable, Sequence
from html import escape

import numpy as np

from workbench import oom
from workbench._common.arrays import Floats, Ints
from workbench.labs.feeds.symbol_feed import spell
from workbench.labs.kit.drafts import MOST
from workbench.labs.kit.markup import formula, matrix, paragraph, table
from workbench.oom.core.rates import Rate
from workbench.plots.panels.belief_panels import tone
from workbench.plots.theme import visible

LONGEST_WORD = 20
_TAPE = 40


def _term(values: Floats, caption: str) -> str:
    return matrix(values.reshape(len(values), -1), caption, "z.3f", MOST)


def _tau(symbol: Hashable) -> str:
    return f"τ<sub>{escape(visible(symbol))}</sub>"


def tape(alphabet: Sequence[Hashable], codes: Ints) -> str:
    """The latest symbols, each in its colour."""
    cells = [
        f'<b style="--tone:{tone(code)};--depth:{22 if age else 55}%">'
        f"{escape(visible(alphabet[code]))}</b>"
        for age, code in enumerate(codes[::-1][:_TAPE].tolist())
    ]
    return f'<div class="wb-tape"><div><div>{"".join(reversed(cells))}</div></div></div>'


def update(model: oom.OOM, code: int, before: Floats, after: Floats) -> str:
    """w ← τ_a w / 1ᵀτ_a w."""
    image, tau = model.operators[code] @ before, _tau(model.alphabet[code])
    chance = f"sum: P({escape(visible(model.alphabet[code]))})"
    line = formula(
        *(_term(model.operators[code], tau), _term(before, "old w"), "="),
        *(_term(image, f"{tau}w"), "=", _term(image.sum(keepdims=True), chance)),
        *("×", _term(image / image.sum(), "new w")),
    )
    if np.allclose(image / image.sum(), after):
        return line
    return line + paragraph(
        "This w predicts too much negative probability, so it is rebuilt from the last few symbols."
    )


def negative_word(model: oom.OOM, word: list[Hashable]) -> str:
    chance = f"{model.probability(word, raw=True):.3g}".replace("-", "−")
    return f"the word “{spell(word, model.alphabet)}” has the probability {chance}"


def rate(rate: Rate) -> str:
    """Down to the first digit of the standard error, or to a millionth."""
    digits = int(-np.floor(np.log10(max(rate.standard_error, 1e-6))))
    return f"{rate.value:.{digits}f} ± {rate.standard_error:.{digits}f}"


def facts(model: oom.OOM, state: Floats, entropy: Rate, word: list[Hashable] | None) -> str:
    """The next symbol's distribution, the entropy rate, and whether the model is a process."""
    chances = (f"{p:z.3f}".replace("-", "−") for p in model.operators.sum(axis=1) @ state)
    bits = entropy.value / np.log(2)
    if word is not None:
        verdict = f"It is no process: {negative_word(model, word)}."
    elif min(model.operators.min(), model.w0.min()) >= 0:
        verdict = "It is a process, since no entry is negative."
    else:
        verdict = f"A search up to {LONGEST_WORD} symbols found no negative probability."
    return (
        table(["Next symbol", *map(visible, model.alphabet)], [["Probability", *chances]])
        + paragraph(f"Entropy rate: {rate(entropy)} nats, or {bits:.3f}\xa0bits.", "wb-fact")
        + paragraph(verdict, "wb-fact")
    )


def side_by_side(true: oom.OOM, learned: oom.OOM | None) -> str:
    if learned is None:
        return paragraph(
            f"No change of basis links the two. That takes a learner of dimension {true.m}, and "
            "states that use every dimension."
        )
    pairs = zip(true.alphabet, true.operators, learned.operators, strict=True)
    terms = (
        formula(_term(tau, f"true {_tau(a)}"), _term(found, f"learned {_tau(a)}"))
        for a, tau, found in pairs
    )
    return f'<div class="wb-pairs">{"".join(terms)}</div>'
