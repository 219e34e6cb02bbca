"""The exercises of lessons 1 to 4 and 8. A solution uses nothing but NumPy."""

from operator import itemgetter
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.random import Generator

from workbench import oom, reference
from workbench.exercises.exercise import exercise
from workbench.reference import Objective


def _model(rng: Generator, trial: int) -> tuple[ndarray, ndarray]:
    m, size = [(3, 2), (2, 3), (4, 4), (2, 2)][trial]
    tau = _shares(rng, size * m, m).reshape(size, m, m)
    return tau, _shares(rng, m, 1)[:, 0]


def _shares(rng: Generator, rows: int, columns: int) -> ndarray:
    """Positive columns that sum to exactly 1. A test of rank would notice a rounding error."""
    weights = rng.random((rows, columns)) ** 2 + 0.02
    shares = np.round(weights / weights.sum(axis=0) * 2**20) / 2**20
    shares[0] += 1 - shares.sum(axis=0)
    return shares


def _second_eigenvalue(tau: ndarray) -> float:
    return np.sort(np.abs(np.linalg.eigvals(tau.sum(axis=0))))[-2]


def _model_and_word(rng: Generator, trial: int) -> tuple:
    return *_model(rng, trial), [[0, 1, 1, 0, 1], [2], [3, 0, 2, 2], []][trial]


def _chances(tau: ndarray, w0: ndarray, word: list[int]) -> ndarray:
    return np.array([reference.word_probability(tau, w0, [*word, a]) for a in range(len(tau))])


def _symbols(rng: Generator, trial: int) -> tuple:
    size, d, length = [(2, 2, 61), (3, 1, 40), (3, 2, 200), (2, 3, 7)][trial]
    return rng.permutation(np.arange(length) % size).tolist(), size, d  # Every symbol occurs.


def _counts(rng: Generator, trial: int) -> tuple[ndarray, ndarray, ndarray, ndarray]:
    m, N, size = [(3, 8, 2), (2, 9, 3), (4, 4, 2), (1, 3, 3)][trial]
    V, W, (P, Q) = rng.random((N, N)), rng.random((size, N, N)), rng.uniform(-1, 1, (2, m, N))
    return V / V.sum(), W / W.sum(), P - P.mean(axis=0) + 1 / m, Q


def _ill_conditioning(V: ndarray, P: ndarray, Q: ndarray) -> tuple[float, float]:
    return np.linalg.cond(P @ V @ Q.T), reference.condition_indicator(V, P, Q)


def _roughness(J: Objective, d: ndarray, *_: Any) -> tuple[float, ...]:
    """A search is hard near the ridge, for a short r, and with two minima on one side."""
    ys = 1 + J.r @ d, 1 + J.r @ reference.os_y_step(J, d)
    roots = np.roots(reference.os_quartic(J, d))
    return *(1 / np.abs(ys)), 1 / (J.r @ J.r), np.sum(roots.imag == 0)


def _landscape(rng: Generator, trial: int) -> tuple[Objective, ndarray]:
    if trial == 0:  # The best point along r lies beyond the ridge.
        toy = oom.toy_objective()
        return Objective(1.2, 0.8, toy.G, toy.r, toy.u, toy.v), np.array([-1.0, 4.0])
    A, (r, u, v, d) = rng.standard_normal((trial + 1, 9)), rng.standard_normal((4, trial + 1))
    return Objective(rng.uniform(0.5, 2), rng.uniform(0.5, 2), A @ A.T / 9, r, u, v), d


@exercise(
    task=r"Return $\mathbf 1^\top \tau_{a_n} \cdots \tau_{a_1} w_0$. `tau[a]` is the operator of "
    "symbol `a`, and `word` is a list of symbols, which may be empty.",
    hint="Start from `w0`, apply one operator for each symbol with `@`, and add up the entries.",
    inputs=_model_and_word,
    expected=reference.word_probability,
    slips={
        "The operators act in the wrong order. The first symbol's must act first.": (
            lambda tau, w0, word: reference.word_probability(tau, w0, word[::-1])
        ),
        "The operators are transposed. The state is a column, so write tau[a] @ w.": (
            lambda tau, w0, word: reference.word_probability(tau.mT, w0, word)
        ),
    },
)
def word_probability(tau: ndarray, w0: ndarray, word: list[int]) -> float:
    w = w0
    for a in word:
        w = tau[a] @ w
    return w.sum()


@exercise(
    task="Return an array with the chance of each symbol, after the symbols of `word`.",
    hint=r"Update the state along the word, and rescale it to sum 1. The chance of $a$ is then "
    r"$\mathbf 1^\top \tau_a w$.",
    inputs=_model_and_word,
    expected=lambda *given: _chances(*given) / reference.word_probability(*given),
    slips={"The state was not rescaled, so the chances do not sum to 1.": _chances},
    helpers=[word_probability, reference.word_probability],
)
def next_symbol(tau: ndarray, w0: ndarray, word: list[int]) -> ndarray:
    w = w0
    for a in word:
        w = tau[a] @ w
        w = w / w.sum()
    return (tau @ w).sum(axis=1)


@exercise(
    task="The *stationary state* is the one that an unseen symbol leaves as it is: "
    r"$\sum_a \tau_a w = w$, with $\mathbf 1^\top w = 1$. Return it.",
    hint="It is an eigenvector. `np.linalg.eig` gives them as columns, each of length 1.",
    inputs=lambda rng, trial: _model(rng, trial)[:1],
    expected=reference.stationary_state,
    hardness=_second_eigenvalue,
    slips={
        "That is the left eigenvector, which is constant. Do not transpose the sum.": (
            lambda tau: np.full(len(tau[0]), 1 / len(tau[0]))
        )
    },
)
def stationary_state(tau: ndarray) -> ndarray:
    values, vectors = np.linalg.eig(tau.sum(axis=0))
    w = vectors[:, np.argmin(abs(values - 1))].real
    return w / w.sum()


@exercise(
    task="Slide a window of $2d + 1$ symbols along the list, and return the whole counts $V$. The "
    "first $d$ symbols of a window are its past, and the next $d$ its future. Symbols are 0 to "
    "`size - 1`, so the clock's 1 and 2 must first become 0 and 1. Number the words in dictionary "
    "order: 00, 01, 10, 11.",
    hint="A word's number is the word read in base `size`, which "
    "`np.ravel_multi_index(word, [size] * d)` gives. There are `len(symbols) - 2 * d` windows.",
    inputs=_symbols,
    expected=lambda *given: reference.counting_matrices(*given)[0],
    slips={
        "There is one window too many. V does not use a window's last symbol, but it must exist.": (
            lambda symbols, size, d: reference.counting_matrices([*symbols, 0], size, d)[0]
        ),
        "The last window is missing.": (
            lambda symbols, size, d: reference.counting_matrices(symbols[:-1], size, d)[0]
        ),
    },
    helpers=[reference.events, reference.words],
)
def count_v(symbols: list[int], size: int, d: int) -> ndarray:
    V = np.zeros((size**d, size**d))
    for t in range(d, len(symbols) - d):
        past = np.ravel_multi_index(symbols[t - d : t], [size] * d)
        future = np.ravel_multi_index(symbols[t : t + d], [size] * d)
        V[future, past] += 1
    return V


@exercise(
    task="Count the same windows as past, symbol, future. Return an array `W` of shape "
    r"$(\ell, N, N)$, so that `W[a]` is $W_a$.",
    hint="The middle symbol chooses the table. The future now starts after it.",
    inputs=_symbols,
    expected=lambda *given: reference.counting_matrices(*given)[1],
    slips={
        "The future starts one symbol too early. In W it comes after the middle symbol.": (
            lambda symbols, size, d: (
                reference.counting_matrices(symbols, size, d)[0]
                * np.eye(size).repeat(size ** (d - 1), axis=1)[:, :, None]
            )
        )
    },
    helpers=[reference.events, reference.words],
)
def count_w(symbols: list[int], size: int, d: int) -> ndarray:
    W = np.zeros((size, size**d, size**d))
    for t in range(d, len(symbols) - d):
        past = np.ravel_multi_index(symbols[t - d : t], [size] * d)
        future = np.ravel_multi_index(symbols[t + 1 : t + 1 + d], [size] * d)
        W[symbols[t], future, past] += 1
    return W


@exercise(
    task=r"Solve the learning equation. Return the operators, in an array of shape $(\ell, m, m)$.",
    hint="`@` acts on the last two axes, so `P @ W` multiplies every $W_a$ at once.",
    inputs=_counts,
    expected=reference.learning_equation,
    hardness=lambda V, W, P, Q: _ill_conditioning(V, P, Q),
    slips={
        "The inverse is on the left. It belongs on the right.": (
            lambda V, W, P, Q: np.linalg.solve(P @ V @ Q.T, P @ W @ Q.T)
        ),
        "That divides entry by entry. Multiply by the inverse matrix.": (
            lambda V, W, P, Q: (P @ W @ Q.T) / (P @ V @ Q.T)
        ),
        "P and Q are exchanged. P acts on the futures, which are the rows.": (
            lambda V, W, P, Q: reference.learning_equation(V, W, Q, P)
        ),
    },
)
def learning_equation(V: ndarray, W: ndarray, P: ndarray, Q: ndarray) -> ndarray:
    return P @ W @ Q.T @ np.linalg.inv(P @ V @ Q.T)


@exercise(
    task=r"Return $\kappa_1$. The entries of `V` sum to 1.",
    hint="`np.linalg.norm` of a matrix is the Frobenius norm.",
    inputs=lambda rng, trial: itemgetter(0, 2, 3)(_counts(rng, trial)),
    expected=reference.condition_indicator,
    hardness=_ill_conditioning,
    slips={
        "That is the ordinary condition number of PVQᵀ.": lambda V, P, Q: np.linalg.cond(
            P @ V @ Q.T
        ),
        "Qᵀ is missing in front of the inverse.": (
            lambda V, P, Q: np.linalg.norm(P) * np.linalg.norm(np.linalg.inv(P @ V @ Q.T))
        ),
    },
)
def kappa(V: ndarray, P: ndarray, Q: ndarray) -> float:
    return float(np.linalg.norm(P) * np.linalg.norm(Q.T @ np.linalg.inv(P @ V @ Q.T)))


@exercise(
    task=r"Return $J(\mathbf d)$. The coefficients are `J.alpha`, `J.beta`, `J.G`, `J.r`, `J.u` "
    "and `J.v`.",
    hint="Work out $y$ first. For vectors, `a @ b` is the dot product.",
    inputs=_landscape,
    expected=reference.objective_value,
    hardness=_roughness,
    slips={
        "The first term lacks its factor ½.": (
            lambda J, d: reference.objective_value(J._replace(beta=2 * J.beta), d)
        ),
        "The term in v has the wrong sign.": (
            lambda J, d: reference.objective_value(J._replace(v=-J.v), d)
        ),
    },
)
def objective(J: Objective, d: ndarray) -> float:
    y = 1 + J.r @ d
    return J.beta * d @ J.G @ d / (2 * y**2) - d @ J.v / y + J.alpha * d @ d / 2 + d @ J.u


@exercise(
    task=r"Take the half-step across $r$: return the lowest point that has the same $y$ as `d`.",
    hint=r"With $y$ fixed, the gradient at a point $z$ is $Hz - b$, where "
    r"$H = \alpha I + \beta G / y^2$ and $b = v/y - u$. At the best point it is a multiple of $r$, "
    r"so $z = H^{-1} b + \lambda H^{-1} r$. Choose $\lambda$ to keep $r^\top z$ as it was.",
    inputs=_landscape,
    expected=reference.os_x_step,
    hardness=_roughness,
    slips={
        "The point has moved along r too. Add the multiple of H⁻¹r that keeps y as it was.": (
            lambda J, d: np.linalg.solve(
                J.alpha * np.eye(len(d)) + J.beta * J.G / (1 + J.r @ d) ** 2,
                J.v / (1 + J.r @ d) - J.u,
            )
        ),
        "That is only the part across r. Add the part along r back.": (
            lambda J, d: reference.os_x_step(J, d) - J.r * (J.r @ d) / (J.r @ J.r)
        ),
    },
    helpers=[objective, reference.objective_value, reference.objective_gradient],
)
def step_across(J: Objective, d: ndarray) -> ndarray:
    y = 1 + J.r @ d
    H = J.alpha * np.eye(len(d)) + J.beta * J.G / y**2
    free, along = np.linalg.solve(H, J.v / y - J.u), np.linalg.solve(H, J.r)
    return free + along * (J.r @ d - J.r @ free) / (J.r @ along)


def _on_the_same_side(J: Objective, d: ndarray) -> ndarray:
    y, roots = 1 + J.r @ d, np.roots(reference.os_quartic(J, d))
    near = roots.real[(roots.imag == 0) & (roots.real * y > 0)]
    points = d + np.outer(near - y, J.r / (J.r @ J.r))
    return min(points, key=lambda point: reference.objective_value(J, point))


@exercise(
    task="Take the half-step along $r$: return the lowest point on the line through `d`. `quartic` "
    "holds the five coefficients of the quartic in $y$, and `value(point)` gives $J$.",
    hint=r"`np.roots` finds the roots; keep the real ones. To change $y$ by $t$, move by "
    r"$t\, r / \|r\|^2$.",
    inputs=lambda rng, trial: _with_quartic(*_landscape(rng, trial)),
    expected=lambda J, d, *_: reference.os_y_step(J, d),
    hardness=_roughness,
    slips={
        "The point stayed on its own side of the ridge. Try the negative roots too.": (
            lambda J, d, *_: _on_the_same_side(J, d)
        )
    },
    helpers=[objective, reference.objective_value, reference.os_quartic],
)
def step_along(J: Objective, d: ndarray, quartic: ndarray, value: Any) -> ndarray:
    roots = np.roots(quartic)
    changes = roots[roots.imag == 0].real - (1 + J.r @ d)
    return min((d + t * J.r / (J.r @ J.r) for t in changes), key=value)


def _with_quartic(J: Objective, d: ndarray) -> tuple:
    return J, d, reference.os_quartic(J, d), lambda point: reference.objective_value(J, point)


def _forgotten(V: ndarray, j: int, k: int, beta: float) -> ndarray:
    return reference.update_counts(V, V[None], (j, 0, k, 0), beta)[0]


@exercise(
    task=r"Return $V$ after one more window, with the past $j$, the future $k$ and the forgetting "
    r"factor $\beta$.",
    hint="Let the old counts fade first. Rows are futures.",
    inputs=lambda rng, trial: (rng.random((4, 4)), trial, 3 - trial, 0.9 if trial < 3 else 1.0),
    expected=_forgotten,
    slips={
        "The new count has faded too. Multiply by β before you add it.": (
            lambda V, j, k, beta: beta * _forgotten(V, j, k, 1)
        ),
        "Row and column are exchanged. Rows are futures, and columns are pasts.": (
            lambda V, j, k, beta: _forgotten(V, k, j, beta)
        ),
    },
)
def forget(V: ndarray, j: int, k: int, beta: float) -> ndarray:
    V = beta * V
    V[k, j] += 1
    return V


def _event(rng: Generator, trial: int) -> tuple:
    state = reference.online_state(*_counts(rng, trial))
    P, Q, beta = state.P, state.Q, [0.9, 1.0, 0.99, 0.5][trial]
    return state.tau, state.Z, Q[:, 0], P[:, 1], P[:, 2], 1 - trial % 2, beta


def _updated(
    tau: ndarray, Z: ndarray, q_j: ndarray, p_k: ndarray, p_i: ndarray, c: int, beta: float
) -> tuple[ndarray, ndarray]:
    state = reference.OnlineState(np.c_[p_k, p_i], q_j[:, None], Z, q_j[None] @ Z, tau, 0, 0, 0)
    after = reference.online_update(state, (0, c, 0, 1), beta)
    return after.tau, after.Z


@exercise(
    task=r"Learn from one window whose middle symbol is `c`, with the forgetting factor $\beta$. "
    "Return the new operators and the new $Z$.",
    hint="Find the gain $s$ from the old $Z$. `np.outer(a, b)` is $a b^\\top$. Only the operator "
    "of `c` has a target that is not zero.",
    inputs=_event,
    expected=_updated,
    hardness=lambda tau, Z, q_j, p_k, p_i, c, beta: (
        np.linalg.cond(Z),
        1 / abs(beta + q_j @ Z @ p_k),
    ),
    returns=("tau", "Z"),
    slips={
        "β is not used. It belongs in the gain, and divides the new Z.": (
            lambda tau, Z, q_j, p_k, p_i, c, _: _updated(tau, Z, q_j, p_k, p_i, c, 1)
        ),
        "The new Z must be divided by β.": (
            lambda *given: (_updated(*given)[0], given[-1] * _updated(*given)[1])
        ),
        "Z is transposed in the gain, which starts with q_j @ Z.": (
            lambda tau, Z, *rest: (_updated(tau, Z.T, *rest)[0], _updated(tau, Z, *rest)[1])
        ),
    },
)
def online_update(
    tau: ndarray, Z: ndarray, q_j: ndarray, p_k: ndarray, p_i: ndarray, c: int, beta: float
) -> tuple[ndarray, ndarray]:
    s = q_j @ Z / (beta + q_j @ Z @ p_k)
    miss = tau @ p_k
    miss[c] -= p_i
    return tau - miss[:, :, None] * s, (Z - np.outer(Z @ p_k, s)) / beta


def _sample_counts(rng: Generator, trial: int) -> tuple:
    m, size, d = [(3, 3, 2), (2, 2, 3), (4, 4, 2), (1, 3, 1)][trial]
    return oom.count(rng.integers(size, size=400), d=d), m


def _singular_value_ratio(counts: Any, m: int) -> float:
    """Near 1, the last leading singular vector is hard to tell from the next."""
    sigma = np.linalg.svd(counts.V).S
    return sigma[m] / sigma[m - 1]


def _kappa_of(result: Any, counts: Any, m: int) -> float:
    """κ₁ once P's rows are orthonormal. Only the leading singular vectors make it least."""
    V = counts.V
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise ValueError("Return two values: P, and then Q or None.")
    for name, matrix, words in ("P", result[0], len(V)), ("Q", result[1], len(V.T)):
        if np.shape(matrix) != (m, words) and (name == "P" or matrix is not None):
            raise ValueError(f"{name} has shape {np.shape(matrix)}, and needs {(m, words)}.")
    P = np.linalg.qr(np.transpose(result[0])).Q.T
    Q = np.linalg.pinv(P @ V).T if result[1] is None else np.asarray(result[1])
    return reference.condition_indicator(V, P, Q)


@exercise(
    task="Write a whole learner. `counts.V` is $V$. Return `P, None`, where the rows of $P$ are "
    "the $m$ leading left singular vectors of $V$. For `None`, the workbench takes the best $Q$. "
    "It also mends the column sums of $P$, and solves the learning equation.",
    hint="`U, sigma, Rt = np.linalg.svd(V)` has the left singular vectors in the *columns* of `U`.",
    inputs=_sample_counts,
    expected=lambda counts, m: _kappa_of((np.linalg.svd(counts.V).U.T[:m], None), counts, m),
    measure=_kappa_of,
    hardness=_singular_value_ratio,
    returns=("κ₁, with the rows of P made orthonormal,",),
    slips={
        "Those are rows of U. The singular vectors are its columns.": (
            lambda counts, m: (np.linalg.svd(counts.V).U[:m], None)
        ),
        "Those are the right singular vectors, which summarise the pasts. P needs the left.": (
            lambda counts, m: (np.linalg.svd(counts.V).Vh[:m], None)
        ),
    },
)
def svd_learner(counts: Any, m: int) -> tuple[ndarray, None]:
    U = np.linalg.svd(counts.V)[0]
    return U[:, :m].T, None


def _surprises(tau: ndarray, w0: ndarray, word: list[int]) -> ndarray:
    so_far = [reference.word_probability(tau, w0, word[:t]) for t in range(len(word) + 1)]
    return -np.diff(np.log(so_far))


@exercise(
    task=r"Return each symbol's *surprise*, $-\ln P(a_t \mid a_1 \dots a_{t-1})$, under the OOM "
    "with the operators `tau` and the start `w0`.",
    hint="The number by which you rescale the state is the chance of the symbol just read.",
    inputs=_model_and_word,
    expected=_surprises,
    slips={
        "These add up the surprises so far. Rescale the state after each symbol.": (
            lambda *given: _surprises(*given).cumsum()
        ),
        "These are bits. Use the natural logarithm.": lambda *given: _surprises(*given) / np.log(2),
    },
    helpers=[word_probability, reference.word_probability],
)
def surprises(tau: ndarray, w0: ndarray, word: list[int]) -> ndarray:
    w, chances = w0, []
    for a in word:
        w = tau[a] @ w
        chances.append(w.sum())
        w = w / w.sum()
    return -np.log(chances)
