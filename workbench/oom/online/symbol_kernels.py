"""The compiled symbol loop of online EC (Zhao & Jaeger, §3.2 and Table 2).

Q's rows are kept orthonormal, so F(B) = F(Z) and a symbol costs nothing in the number of words.
A window of 2d + 1 symbols is one number in base ℓ, with the oldest symbol as its first digit.
"""

import math

from workbench._common.arrays import Floats, Ints
from workbench._common.jit import kernel
from workbench.oom.core.filtering import NEGATIVE_MASS, REPLAY

# The counted windows and their weights, in order of arrival, and a hash table of their places.
Table = tuple[Ints, Floats, Ints]
# Z, the operators, Pf for the pasts' counts f, and the latest update's gain and error.
Solution = tuple[Floats, Floats, Floats, Floats, Floats]
# The state w after the latest symbol, the next symbol's distribution, two arrays to work in, and
# the floor's three numbers.
Belief = tuple[Floats, Floats, Floats, Floats, Floats]

# Places in the array of whole numbers: the latest window, how many of its symbols are known,
# the distinct windows in the table, the windows counted, and the symbols read.
WINDOW, FILLED, USED, EVENTS, SEEN = range(5)
# Places in the array of real numbers: what one new count weighs in the table, the sum of V, the
# weight of the start counts, κ₁, and the working threshold.
UNIT, TOTAL, START, KAPPA, THRESHOLD = range(5)

# Places among the floor's numbers: the least probability that is predicted, how many predictions
# were no higher, and how many of those came true.
FLOOR, FLOORED, CAME_TRUE = range(3)

LARGEST_UNIT = 2.0**64
LEAST_START = 0.0025
# A raised threshold stays within this factor of κ₁.
HEADROOM = 16.0
# It falls by a factor e over the learner's memory plus this many symbols.
RELAXATION = 200.0


@kernel
def _slot(windows: Ints, slots: Ints, window: int) -> int:
    """The slot that holds the window's place, or the free one where it belongs."""
    mask = len(slots) - 1
    slot = ((window * 0x2545F4914F6CDD1D) >> 32) & mask
    while slots[slot] >= 0 and windows[slots[slot]] != window:
        slot = (slot + 1) & mask
    return slot


@kernel
def index(windows: Ints, slots: Ints, used: int) -> None:
    """Enter the first ``used`` windows in an empty hash table."""
    for place in range(used):
        slots[_slot(windows, slots, windows[place])] = place


@kernel
def project(
    windows: Ints, weights: Floats, Pt: Floats, Qt: Floats, X: Floats, W: Floats, Pf: Floats
) -> None:
    """Add the windows' part of PVQᵀ, of each PW_aQᵀ and of Pf."""
    (N, m), size = Pt.shape, len(W)
    for n in range(len(windows)):
        head, i = divmod(windows[n], N)
        j, c = divmod(head, size)
        k = (c * N + i) // size
        for row in range(m):
            Pf[row] += weights[n] * Pt[j, row]
            now, then = weights[n] * Pt[k, row], weights[n] * Pt[i, row]
            for column in range(m):
                X[row, column] += now * Qt[j, column]
                W[c, row, column] += then * Qt[j, column]


@kernel
def believe(tau: Floats, Pf: Floats, whole: Ints, belief: Belief) -> None:
    """Find the state afresh, from as many of the latest symbols as give a sound prediction."""
    w, p, moved, sums, tally = belief
    (size, m), floor = sums.shape, tally[FLOOR]
    for a in range(size):  # 1ᵀτ_a
        for column in range(m):
            sums[a, column] = 0.0
        for row in range(m):
            for column in range(m):
                sums[a, column] += tau[a, row, column]
    for replay in range(min(whole[FILLED], REPLAY), -1, -1):
        for row in range(m):
            w[row] = Pf[row]
        for age in range(replay - 1, -1, -1):
            a = whole[WINDOW] // size**age % size
            for row in range(m):
                value = 0.0
                for column in range(m):
                    value += tau[a, row, column] * w[column]
                moved[row] = value
            for row in range(m):
                w[row] = moved[row]
        total = negative = floored = 0.0
        for row in range(m):
            total += w[row]
        for row in range(m):
            w[row] /= total
        for a in range(size):
            value = 0.0
            for column in range(m):
                value += sums[a, column] * w[column]
            negative += (abs(value) - value) / 2
            p[a] = value if value > floor else floor
            floored += p[a]
        for a in range(size):
            p[a] /= floored
        if negative <= NEGATIVE_MASS:
            return


@kernel
def advance(
    codes: Ints, d: int, beta: float, threshold: float, raw_time: bool,
    Pt: Floats, Qt: Floats, FP: float, table: Table, estimate: Solution,
    belief: Belief, whole: Ints, real: Floats, kappas: Floats, thresholds: Floats, chances: Floats,
) -> int:  # fmt: skip
    """Learn from ``codes`` until κ₁ or the counts need attention. Returns how many were read.

    ``chances`` gets the probability that each symbol had before it was learned from.
    """
    # One long loop on purpose: numba counts references to each array that a call passes, and
    # once a symbol that costs more than the arithmetic.
    w, p, moved, _, tally = belief
    floor = tally[FLOOR]
    windows, weights, slots = table
    Z, tau, Pf, s, error = estimate
    (N, m), size = Pt.shape, len(tau)
    growth = 1.0 / beta
    j, c = divmod(whole[WINDOW] // N, size)
    i = whole[WINDOW] % N
    lead = N // size
    for t in range(len(codes)):
        whole[SEEN] += 1
        kappas[t], thresholds[t] = real[KAPPA], real[THRESHOLD]
        if codes[t] < 0:
            whole[FILLED], chances[t] = 0, 1.0
            believe(tau, Pf, whole, belief)
            continue
        chances[t] = p[codes[t]]
        low = 0
        for a in range(size):
            low += p[a] <= floor
        tally[FLOORED] += low
        tally[CAME_TRUE] += chances[t] <= floor
        j, k = j % lead * size + c, i
        c = k // lead
        i = (k - c * lead) * size + codes[t]
        whole[WINDOW] = window = (j * size + c) * N + i
        if whole[FILLED] <= 2 * d:
            whole[FILLED] += 1
            if whole[FILLED] <= 2 * d:
                believe(tau, Pf, whole, belief)
                continue

        # Eq. 2.6. Forgetting makes each new count heavier, in place of every old one lighter.
        slot = _slot(windows, slots, window)
        if slots[slot] < 0:
            slots[slot] = whole[USED]
            windows[whole[USED]] = window
            whole[USED] += 1
        real[UNIT] *= growth
        weights[slots[slot]] += real[UNIT]
        whole[EVENTS] += 1
        real[TOTAL] = beta * real[TOTAL] + 1.0
        real[START] *= beta

        divisor = beta
        for column in range(m):
            value = 0.0
            for row in range(m):
                value += Qt[j, row] * Z[row, column]
            s[column] = value
            divisor += value * Pt[k, column]
        for column in range(m):
            s[column] /= divisor
        FB = 0.0
        for row in range(m):  # eq. 3.9
            Pf[row] = beta * Pf[row] + Pt[j, row]
            value = 0.0
            for column in range(m):
                value += Z[row, column] * Pt[k, column]
            for column in range(m):
                entry = (Z[row, column] - value * s[column]) * growth
                Z[row, column] = entry
                FB += entry * entry
        total = negative = floored = 0.0
        for row in range(m):  # The state moves on: w ← τw / 1ᵀτw.
            value = 0.0
            for column in range(m):
                value += tau[codes[t], row, column] * w[column]
            moved[row] = value
            total += value
        for row in range(m):
            w[row] = moved[row] / total
        # A loop that also stores would round according to where its arrays lie in memory.
        overlap = 0.0
        for row in range(m):
            overlap += s[row] * w[row]
        for a in range(size):  # eq. 3.8, and the prediction 1ᵀτ_a w of its result
            chance = 0.0
            for row in range(m):
                value = -Pt[i, row] if a == c else 0.0
                before = 0.0
                for column in range(m):
                    value += tau[a, row, column] * Pt[k, column]
                    before += tau[a, row, column] * w[column]
                chance += before - value * overlap
                error[a, row] = value
                for column in range(m):
                    tau[a, row, column] -= value * s[column]
            negative += (abs(chance) - chance) / 2
            p[a] = max(chance, floor)
            floored += p[a]
        for a in range(size):
            p[a] /= floored
        if not negative <= NEGATIVE_MASS:
            believe(tau, Pf, whole, belief)

        kappa = (whole[EVENTS] + 1.0 if raw_time else real[TOTAL]) * math.sqrt(FP * FB)
        if not kappa > 0.0:  # Z has overflowed or cancelled
            kappa = math.inf
        if real[THRESHOLD] > threshold:
            relaxed = real[THRESHOLD] * (1.0 - 1.0 / (real[TOTAL] + RELAXATION))
            real[THRESHOLD] = max(threshold, min(relaxed, HEADROOM * kappa))
        kappas[t], thresholds[t], real[KAPPA] = kappa, real[THRESHOLD], kappa
        if (
            kappa > real[THRESHOLD]
            or whole[USED] == len(windows)
            or real[UNIT] > LARGEST_UNIT
            or real[START] < LEAST_START
        ):
            return t + 1
    return len(codes)
