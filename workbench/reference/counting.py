"""Counting and the learning equation (Zhao & Jaeger, §2).

Symbols are 0, …, ℓ − 1. Rows of V and W_a are futures and columns are pasts, in the order of
`words`.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from numpy import ndarray
from numpy.linalg import inv, norm

Word = tuple[int, ...]
Event = tuple[int, int, int, int]


def words(size: int, d: int) -> list[Word]:
    """List the N = ℓ^d words of d symbols, in dictionary order (§2.1).

    Parameters
    ----------
    size : int
        ℓ, the number of symbols.
    d : int

    Returns
    -------
    list of tuple

    Examples
    --------
    >>> words(2, 2)
    [(0, 0), (0, 1), (1, 0), (1, 1)]
    """
    return list(product(range(size), repeat=d))


def word_probability(tau: ndarray, w0: ndarray, word: Sequence[int]) -> float:
    """P(a₁ ⋯ aₙ) = 1ᵀ τ_aₙ ⋯ τ_a₁ w₀ (eq. 2.1).

    Parameters
    ----------
    tau : (ℓ, m, m) ndarray
    w0 : (m,) ndarray
    word : sequence of int

    Returns
    -------
    float
    """
    w = w0
    for a in word:
        w = tau[a] @ w
    return float(w.sum())


def probability_matrices(
    tau: ndarray, w0: ndarray, basis: Sequence[Word]
) -> tuple[ndarray, ndarray]:
    """V = [P(past future)] and W_a = [P(past a future)] of a known OOM (eq. 2.2).

    Parameters
    ----------
    tau : (ℓ, m, m) ndarray
    w0 : (m,) ndarray
    basis : sequence of tuple
        The N words that serve as pasts and as futures, such as ``words(size, d)``.

    Returns
    -------
    V : (N, N) ndarray
    W : (ℓ, N, N) ndarray
    """

    def matrix(middle: Word) -> list[list[float]]:
        return [[word_probability(tau, w0, a + middle + b) for a in basis] for b in basis]

    return np.array(matrix(())), np.array([matrix((a,)) for a in range(len(tau))])


def events(symbols: Sequence[int | None], size: int, d: int) -> list[Event]:
    """Split each window of 2d + 1 symbols into its event (j, c, k, i) (above eq. 2.6).

    j numbers the first d symbols and c is the middle one. k numbers the d symbols from c on, and
    i the d symbols after c.

    Parameters
    ----------
    symbols : sequence of int
        A window that holds None is left out.
    size : int
        ℓ, the number of symbols.
    d : int

    Returns
    -------
    list of tuple

    Examples
    --------
    >>> events([0, 1, 1, 0], size=2, d=1)
    [(0, 1, 1, 1), (1, 1, 1, 0)]
    """
    number: dict[tuple, int] = {word: n for n, word in enumerate(words(size, d))}
    windows: Iterator[tuple] = zip(*(symbols[t:] for t in range(2 * d + 1)), strict=False)
    if strangers := set(symbols) - {None, *range(size)}:
        raise ValueError(f"Symbols must be 0 to {size - 1}, or None. Found {strangers.pop()!r}.")
    return [
        (number[s[:d]], int(s[d]), number[s[d:-1]], number[s[d + 1 :]])
        for s in windows
        if None not in s
    ]


def update_counts(
    V: ndarray, W: ndarray, event: Event, beta: float = 1.0
) -> tuple[ndarray, ndarray]:
    """V⁺ = βV + e_k e_jᵀ and W_a⁺ = βW_a + δ_ac e_i e_jᵀ (eq. 2.6, with β from §3.4).

    Parameters
    ----------
    V : (N, N) ndarray
    W : (ℓ, N, N) ndarray
    event : tuple
        (j, c, k, i), from `events`.
    beta : float
        The forgetting factor.

    Returns
    -------
    V, W : ndarray
        New arrays.
    """
    j, c, k, i = event
    V, W = beta * V, beta * W
    V[k, j] += 1
    W[c, i, j] += 1
    return V, W


def counting_matrices(symbols: Sequence[int | None], size: int, d: int) -> tuple[ndarray, ndarray]:
    """Count past·future in V and past·a·future in W_a, over the same windows (eq. 2.5).

    The report's prose after eq. 2.5 swaps the two.

    Parameters
    ----------
    symbols : sequence of int
        A window that holds None is left out.
    size : int
        ℓ, the number of symbols.
    d : int
        The length of a past and of a future.

    Returns
    -------
    V : (N, N) ndarray
    W : (ℓ, N, N) ndarray
        Whole counts. Divide by ``V.sum()`` for frequencies.

    Examples
    --------
    >>> V, W = counting_matrices([0, 1, 0, 1, 0], size=2, d=1)
    >>> V
    array([[0., 1.],
           [2., 0.]])
    """
    N = size**d
    V, W = np.zeros((N, N)), np.zeros((size, N, N))
    for j, c, k, i in events(symbols, size, d):
        V[k, j] += 1
        W[c, i, j] += 1
    return V, W


def learning_equation(V: ndarray, W: ndarray, P: ndarray, Q: ndarray) -> ndarray:
    """τ_a = (P W_a Qᵀ)(P V Qᵀ)⁻¹ (eq. 2.7).

    Parameters
    ----------
    V : (N, N) ndarray
    W : (ℓ, N, N) ndarray
    P : (m, N) ndarray
        Each column sums to 1.
    Q : (m, N) ndarray

    Returns
    -------
    tau : (ℓ, m, m) ndarray

    Examples
    --------
    After a 0 comes a 1, and after a 1 a 0:

    >>> V, W = counting_matrices([0, 1, 0, 1, 0], size=2, d=1)
    >>> learning_equation(V, W, np.eye(2), np.eye(2))[0]
    array([[0., 0.],
           [1., 0.]])
    """
    return (P @ W @ Q.T) @ inv(P @ V @ Q.T)


def stationary_state(tau: ndarray) -> ndarray:
    """The w₀ with (Σ τ_a) w₀ = w₀ and 1ᵀw₀ = 1 (Proposition 1, conditions 5 and 1).

    Parameters
    ----------
    tau : (ℓ, m, m) ndarray

    Returns
    -------
    w0 : (m,) ndarray
    """
    m = tau.shape[1]
    conditions = np.vstack([tau.sum(axis=0) - np.eye(m), np.ones(m)])
    return np.linalg.lstsq(conditions, np.append(np.zeros(m), 1))[0]


def condition_indicator(V: ndarray, P: ndarray, Q: ndarray) -> float:
    """κ₁ = t ‖P‖ ‖Qᵀ(PVQᵀ)⁻¹‖, where t is the sum of V (eq. 2.11).

    It bounds how much an error in the counts is magnified in the operators.

    Parameters
    ----------
    V : (N, N) ndarray
        Counts or frequencies: κ₁ is the same.
    P, Q : (m, N) ndarray

    Returns
    -------
    float
    """
    return float(V.sum() * norm(P) * norm(Q.T @ inv(P @ V @ Q.T)))
