"""The compiled moves of orthogonal search and gradient descent (Zhao & Jaeger, §4.1, §4.3).

A *problem* is the tuple (α, β, G, r, u, v) of eq. 4.6. A G of one row stands for the diagonal
matrix of the rotated search. Every move changes the point ``d`` in place, never raises J, and
returns the new J.
"""

import math

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.jit import kernel

Problem = tuple[float, float, Floats, Floats, Floats, Floats]

TOLERANCE = 1e-6
# A shorter r counts as 0: the ridge is then too far away for its position to be squared.
SHORTEST_R = 1e-50


@kernel
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def times(G: Floats, x: Floats) -> Floats:
    """Gx, for a square G or the one row of a diagonal G."""
    n = len(x)
    product = np.empty(n)
    for i in range(n):
        if len(G) == 1:
            product[i] = G[0, i] * x[i]
        else:
            total = 0.0
            for j in range(n):
                total += G[i, j] * x[j]
            product[i] = total
    return product


@kernel
def shifted(d: Floats, length: float, direction: Floats) -> Floats:
    """d + length · direction."""
    point = np.empty(len(d))
    for i in range(len(d)):
        point[i] = d[i] + length * direction[i]
    return point


@kernel
def value(problem: Problem, d: Floats) -> float:
    """J(d), eq. 4.6; infinite on the ridge."""
    alpha, beta, G, r, u, v = problem
    y = 1.0 + dot(r, d)
    bend = max(dot(d, times(G, d)), 0.0)
    J = (0.5 * beta * bend / y - dot(d, v)) / y + 0.5 * alpha * dot(d, d) + dot(d, u)
    return J if math.isfinite(J) else math.inf


@kernel
def move_if_lower(problem: Problem, d: Floats, J: float, candidate: Floats) -> float:
    lower = value(problem, candidate)
    if not lower < J:
        return J
    for i in range(len(d)):
        d[i] = candidate[i]
    return lower


@kernel
def has_stopped(before: float, after: float, tolerance: float) -> bool:
    """The report's rule: J fell by less than ``tolerance``, absolutely and relatively."""
    return before - after <= tolerance * min(1.0, abs(after))


@kernel
def best_across(problem: Problem, y: float, reach: float) -> Floats:
    """The minimum of J on the plane rᵀd = reach, where y = 1 + reach (eq. 4.12).

    H and g are multiplied through by y², so that y = 0 gives the start (4.15).
    """
    alpha, beta, G, r, u, v = problem
    n = len(r)
    a, b = np.empty(n), np.empty(n)  # H⁻¹(yv − y²u) and H⁻¹r, once solved
    L = np.empty((len(G), n))
    for i in range(n):
        a[i], b[i] = y * (v[i] - y * u[i]), r[i]
        if len(G) == 1:
            pivot = max(alpha * y * y + beta * G[0, i], 1e-100)
            a[i] /= pivot
            b[i] /= pivot
            continue
        for j in range(i + 1):  # Cholesky's factor, row by row, with the forward solve
            rest = beta * G[i, j]
            for k in range(j):
                rest -= L[i, k] * L[j, k]
            if j < i:
                L[i, j] = rest / L[j, j]
                a[i] -= L[i, j] * a[j]
                b[i] -= L[i, j] * b[j]
            else:
                L[i, i] = math.sqrt(max(alpha * y * y + rest, 1e-15 * beta * G[i, i], 1e-100))
        a[i] /= L[i, i]
        b[i] /= L[i, i]
    if len(G) > 1:
        for i in range(n - 1, -1, -1):
            a[i] /= L[i, i]
            b[i] /= L[i, i]
            for k in range(i):
                a[k] -= L[i, k] * a[i]
                b[k] -= L[i, k] * b[i]
    if dot(r, r) < SHORTEST_R**2:
        return a
    return shifted(a, (reach - dot(r, a)) / dot(r, b), b)


@kernel
def _root(f: Floats, eta: float, low: float, high: float) -> float:
    """The zero of (f₀ + f₁s)(1 + ηs)³ + (f₂ + f₃s)(1 + ηs)² + f₄ + f₅s, or NaN if it has none.

    The function is monotone from ``low`` to ``high``. Newton's steps, kept inside the bracket.
    """
    s, sign = low, 0.0
    for step in range(400):
        y = 1.0 + eta * s
        cubic, square = f[0] + f[1] * s, f[2] + f[3] * s
        height = (cubic * y + square) * y * y + f[4] + f[5] * s
        slope = ((f[1] * y + 3.0 * eta * cubic + f[3]) * y + 2.0 * eta * square) * y + f[5]
        if step == 0:
            s, sign = high, 1.0 if height > 0.0 else -1.0
        elif step == 1:
            if (height > 0.0) == (sign > 0.0):
                return math.nan
            s = 0.0 if low < 0.0 < high else 0.5 * (low + high)
        else:
            if sign * height > 0.0:
                low = s
            else:
                high = s
            newton = s - height / slope
            if abs(newton - s) <= 1e-14 * abs(s) or high - low <= 1e-15 * abs(s):
                break
            s = newton if low < newton < high else 0.5 * (low + high)
    return s


@kernel
def stationary_points(problem: Problem, x: Floats, r0: Floats, eta: float) -> Floats:
    """The real roots of the quartic (4.14) on the line x + s·r₀, as values of s, padded with NaN.

    In s = (y − 1)/η the quartic keeps its digits when r is short. Its second derivative has known
    zeros; they bracket the zeros of the first, which bracket the roots.
    """
    alpha, beta, G, _, u, v = problem
    Gx = times(G, x)
    xGr, u0 = dot(Gx, r0), dot(u, r0)
    pull = dot(v, r0) - eta * dot(v, x)
    constant = beta * (xGr - eta * dot(Gx, x)) - pull
    linear = beta * (dot(r0, times(G, r0)) - eta * xGr) - eta * pull
    # Fujiwara's bound on the roots of the monic quartic in y.
    bound = 1.0 + 2.0 * max(
        abs(eta * u0 / alpha - 1.0),
        abs(linear / alpha) ** (1 / 3),
        abs((eta * constant - linear) / alpha) ** 0.25,
    )
    ridge, bend = -1.0 / eta, -0.5 * (1.0 / eta + u0 / alpha)
    ends, roots, f = np.empty(5), np.empty(4), np.empty(6)
    ends[0], ends[1], ends[2] = -(bound + 1.0) / eta, min(ridge, bend), max(ridge, bend)
    count = 3
    f[0], f[1], f[2], f[3], f[4], f[5] = alpha, 0.0, 3 * eta * u0, 3 * eta * alpha, linear, 0.0
    for _derivative in range(2):
        ends[count] = (bound - 1.0) / eta
        found = 0
        for piece in range(count):
            root = _root(f, eta, ends[piece], ends[piece + 1])
            if not math.isnan(root):
                roots[found] = root
                found += 1
        for i in range(4):
            if i >= found:
                roots[i] = math.nan
            ends[i + 1] = roots[i]
        count = found + 1
        f[0], f[1], f[2], f[3], f[4], f[5] = u0, alpha, 0.0, 0.0, constant, linear
    return roots


@kernel
def move_x(problem: Problem, d: Floats, J: float) -> float:
    """Go to the global minimum across r."""
    reach = dot(problem[3], d)
    return move_if_lower(problem, d, J, best_across(problem, 1.0 + reach, reach))


@kernel
def move_y(problem: Problem, d: Floats, J: float) -> float:
    """Go to the global minimum along r, on either side of the ridge (eq. 4.13)."""
    r = problem[3]
    eta = math.sqrt(dot(r, r))
    if eta < SHORTEST_R:
        return J
    r0 = np.empty(len(r))
    for i in range(len(r)):
        r0[i] = r[i] / eta
    x = shifted(d, -dot(d, r0), r0)
    roots = stationary_points(problem, x, r0, eta)
    for i in range(4):
        if not math.isnan(roots[i]):
            J = move_if_lower(problem, d, J, shifted(x, roots[i], r0))
    return J


@kernel
def move_to_start(problem: Problem, d: Floats, J: float) -> float:
    """Go to the best point along r from the report's start (4.15), if that is lower than J."""
    start = best_across(problem, 0.0, -1.0)
    move_y(problem, start, math.inf)
    return move_if_lower(problem, d, J, start)


@kernel
def search(problem: Problem, d: Floats, J: float, tolerance: float, iterations: int) -> float:
    """Up to ``iterations`` of orthogonal search."""
    for _ in range(iterations):
        before, J = J, move_y(problem, d, move_x(problem, d, J))
        if has_stopped(before, J, tolerance):
            break
    return J


@kernel
def descend(problem: Problem, d: Floats, J: float, tolerance: float, iterations: int) -> float:
    """Up to ``iterations`` of gradient descent, with the report's learning rate (eq. 4.16)."""
    alpha, beta, G, r, u, v = problem
    downhill = np.empty(len(d))
    for _ in range(iterations):
        y, Gd = 1.0 + dot(r, d), times(G, d)
        along_r = (dot(d, v) - beta * dot(d, Gd) / y) / (y * y)
        for i in range(len(d)):
            downhill[i] = (v[i] - beta * Gd[i] / y) / y - along_r * r[i] - alpha * d[i] - u[i]
        near = 0.04
        J_near = value(problem, shifted(d, near, downhill))
        while J_near > J and near > 1e-60:
            near *= 0.8
            J_near = value(problem, shifted(d, near, downhill))
        rate = far = 5.0 * near
        J_far = value(problem, shifted(d, far, downhill))
        a = ((J_far - J) / far - (J_near - J) / near) / (far - near)
        if a > 0.0:
            rate = near if J_near <= J_far else far
            vertex = 0.5 * (near - (J_near - J) / (near * a))
            if value(problem, shifted(d, vertex, downhill)) < min(J_near, J_far):
                rate = vertex
        before, J = J, move_if_lower(problem, d, J, shifted(d, rate, downhill))
        if has_stopped(before, J, tolerance):
            break
    return J
