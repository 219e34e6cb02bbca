"""The steady-state smoother and ASOS as Martens (2010) states them: plain loops, as oracles.

x is the filtered mean and s the smoothed one. Indices here start at 0, so the slides' a_{1+k} is
``a[k]`` and their a_{T−k} is ``a[-1 - k]``.
"""

from types import SimpleNamespace

import numpy as np
from numpy import outer
from numpy.linalg import inv
from scipy.linalg import solve_discrete_are, solve_discrete_lyapunov


def lagged(a, b, k):
    return a[k:].T @ b[: len(b) - k]


def steady(p):
    A, C = p.A, p.C
    Sigma = solve_discrete_are(A.T, C.T, p.Q, p.R)
    K = Sigma @ C.T @ inv(C @ Sigma @ C.T + p.R)
    F = Sigma - K @ C @ Sigma
    J = F @ A.T @ inv(Sigma)
    Lambda0 = solve_discrete_lyapunov(J, F - J @ Sigma @ J.T)
    H, P = A - K @ C @ A, np.eye(len(A)) - J @ A
    return SimpleNamespace(Sigma=Sigma, K=K, F=F, J=J, H=H, P=P, Lambda0=Lambda0)


def means(p, y):
    m = steady(p)
    x = [p.mean0 + m.K @ (y[0] - p.C @ p.mean0)]
    for row in y[1:]:
        x.append(m.H @ x[-1] + m.K @ row)
    s = [x[-1]]
    for filtered in x[-2::-1]:
        s.append(m.J @ s[-1] + m.P @ filtered)
    return np.array(x), np.array(s[::-1])


def identities(p, y):
    """The right sides of the ten identities, as functions of k and of the products they read."""
    m = steady(p)
    H, K, J, P = m.H, m.K, m.J, m.P
    x, s = means(p, y)
    xT, sT = x[-1], s[-1]

    def from_ahead(k, a, ahead, ay):
        return ahead @ H.T + (ay - outer(a[k], y[0])) @ K.T + outer(a[k], x[0])

    def from_behind(k, b, behind, yb):
        return H @ (behind - outer(xT, b[-k])) + K @ yb

    def smoothed(k, b, ahead, xb):
        return J @ ahead + P @ (xb - outer(xT, b[-1 - k])) + outer(sT, b[-1 - k])

    return {
        1: lambda k, yx_next, yy: from_ahead(k, y, yx_next, yy),
        2: lambda k, xy_last, yy: from_behind(k, y, xy_last, yy),
        3: lambda k, xx_next, xy: from_ahead(k, x, xx_next, xy),
        4: lambda k, xx_last, yx: from_behind(k, x, xx_last, yx),
        5: lambda k, sy_next, xy: smoothed(k, y, sy_next, xy),
        6: lambda k, sx_next, xx: smoothed(k, x, sx_next, xx),
        7: lambda k, ss_last, sx: (ss_last - outer(s[k - 1], s[0])) @ J.T + sx @ P.T,
        8: lambda k, ss_next, xs: smoothed(k, s, ss_next, xs),
        9: lambda k, xx, xy, yx_next: from_ahead(
            k, x, H @ (xx - outer(xT, x[-1 - k])) + K @ yx_next, xy
        ),
        10: lambda k, ss, xs, sx_next: smoothed(
            k, s, (ss - outer(s[k], s[0])) @ J.T + sx_next @ P.T, xs
        ),
    }


def _fixed_point(affine, n):
    """X = affine(X), by writing the map out as an n² × n² matrix."""
    constant = affine(np.zeros((n, n))).ravel()
    columns = [affine(unit.reshape(n, n)).ravel() - constant for unit in np.eye(n * n)]
    return np.linalg.solve(np.eye(n * n) - np.transpose(columns), constant).reshape(n, n)


def asos(p, y, L):
    """(s,s)_0, (s,s)_1 and (s,y)_0 under the three ASOS approximations."""
    rule, n = identities(p, y), len(p.A)
    x, _ = means(p, y)
    yy = [lagged(y, y, k) for k in range(L + 1)]

    def filtered(X):
        yx = beyond = p.C @ p.A @ (X - outer(x[-1], x[-1 - L]))
        for k in range(L, -1, -1):
            yx = rule[1](k, yx, yy[k])
        xy = [yx.T]
        for k in range(1, L + 1):
            xy.append(rule[2](k, xy[-1], yy[k]))
        return xy, rule[9](L, X, xy[L], beyond)

    xx = sx = _fixed_point(lambda X: filtered(X)[1], n)
    xy = filtered(xx)[0]
    sy = xy[L]
    for k in range(L - 1, -1, -1):
        xx = rule[3](k, xx, xy[k])
        sy, sx, sx_next = rule[5](k, sy, xy[k]), rule[6](k, sx, xx), sx
    ss = _fixed_point(lambda X: rule[10](0, X, sx.T, sx_next), n)
    return ss, rule[7](1, ss, sx_next), sy
