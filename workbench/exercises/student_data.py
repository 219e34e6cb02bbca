"""Data that differ from one student to the next, and are equally hard to learn.

The models differ only in what leaves the difficulty alone. The draws come from ``RandomState``,
whose stream NumPy has frozen, and pass through no matrix factorisation, whose signs depend on the
machine. So a student and their lecturer get the same data. A change here would part them.
"""

import hashlib
import unicodedata

import numpy as np
from numpy.random import RandomState

from workbench import lds, oom
from workbench._common.checks import one_of, whole_number

_SYMBOLS, _ROWS = 20_000, 3_000
_ALPHABET = "abcde"
_RADIUS, _NOISE = 0.95, 0.1


def own_data(kind: str, *, student: str, seed: int = 0) -> list[str] | np.ndarray:
    """Give a student data of their own, the same on every machine.

    Parameters
    ----------
    kind : {"symbols", "series"}
    student : str
        A name or an ID. Capitals, and spaces at its ends, make no difference. The lessons'
        placeholder, ``"your name"``, is refused.
    seed : int
        Another seed gives the whole class other data. Whoever knows it can call `true_model`.

    Returns
    -------
    list of str, or (3000, 2) ndarray
        20,000 letters from an HMM, or the rows of an LDS.

    Examples
    --------
    >>> "".join(own_data("symbols", student="s01")[:20])
    'caebdbcbcaebbbcdebcb'
    >>> own_data("series", student="s01")[-1].tolist()
    [-0.2155, 0.9225]
    """
    random = _stream(kind, student, seed)
    return _letters(_hmm(random), random) if kind == "symbols" else _rows(_system(random), random)


def true_model(kind: str, *, student: str, seed: int = 0) -> oom.HMM | lds.LDS:
    """Give the model that made a student's `own_data`.

    Parameters
    ----------
    kind : {"symbols", "series"}
    student : str
    seed : int
        As given to `own_data`.

    Returns
    -------
    HMM or LDS

    Examples
    --------
    >>> true_model("symbols", student="s01").emission.shape
    (4, 5)
    """
    random = _stream(kind, student, seed)
    return _hmm(random) if kind == "symbols" else _system(random)


def _stream(kind: str, student: str, seed: int) -> RandomState:
    one_of("kind", kind, ("symbols", "series"))
    if not (isinstance(student, str) and student.strip()):
        raise ValueError(f'student must be a name or an ID, such as "s01", not {student!r}.')
    name = unicodedata.normalize("NFKC", student).strip().casefold()
    if "".join(filter(str.isalnum, name)) == "yourname":
        raise ValueError(f"Replace {student!r} by your own name or ID, to get data of your own.")
    key = f"{kind}/{whole_number('seed', seed, 0)}/{name}"
    return RandomState(np.frombuffer(hashlib.sha256(key.encode()).digest(), "<u4"))


def _hmm(random: RandomState) -> oom.HMM:
    """A ring of four states, each with a letter of its own. Only the lesser chances are dealt."""
    transition = [np.roll([0.7, *random.permutation([0.15, 0.1, 0.05])], i + 1) for i in range(4)]
    emission = [
        np.roll([0.8, *random.permutation([0.08, 0.06, 0.04, 0.02])], letter)
        for letter in random.permutation(len(_ALPHABET))[:4]
    ]
    return oom.HMM(transition, emission, np.full(4, 0.25), alphabet=_ALPHABET)


def _letters(hmm: oom.HMM, random: RandomState) -> list[str]:
    moves, emits = hmm.transition.cumsum(axis=1)[:, :-1], hmm.emission.cumsum(axis=1)[:, :-1]
    state, letters = int(random.randint(len(moves))), []
    for emit, move in random.random_sample((_SYMBOLS, 2)):
        letters.append(_ALPHABET[emits[state].searchsorted(emit)])
        state = moves[state].searchsorted(move)
    return letters


def _system(random: RandomState) -> lds.LDS:
    """Two oscillators of variance 1. Their periods are dealt, and how the columns mix them."""
    slow, fast, angle = random.uniform([0.3, 1.2, 0], [0.7, 1.9, 2 * np.pi])
    A, C = np.zeros((4, 4)), np.zeros((2, 4))
    A[:2, :2], A[2:, 2:] = _RADIUS * _turn(slow), _RADIUS * _turn(fast)
    C[:, 0], C[:, 2] = _turn(angle)[:, 0], _turn(angle + np.pi / 3)[:, 0]
    return lds.LDS(A=A, C=C, Q=(1 - _RADIUS**2) * np.eye(4), R=_NOISE * np.eye(2), cov0=np.eye(4))


def _turn(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def _rows(model: lds.LDS, random: RandomState) -> np.ndarray:
    states = random.standard_normal((_ROWS, len(model.A)))
    for t in range(1, _ROWS):
        states[t] = model.A @ states[t - 1] + np.sqrt(model.Q.diagonal()) * states[t]
    noise = np.sqrt(model.R.diagonal()) * random.standard_normal((_ROWS, len(model.C)))
    # The last digits of a sum or a cosine depend on the machine.
    return (states @ model.C.T + noise).round(4)
