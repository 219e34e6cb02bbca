"""Linear algebra on operators: fixed points, spans and changes of basis."""

import numpy as np

from workbench._common.arrays import Floats


def reflection(g: Floats) -> Floats:
    """The orthogonal Φ = Φᵀ that takes g/‖g‖ to 1_m/√m."""
    m = len(g)
    unit, ones = g / np.linalg.norm(g), np.full(m, m**-0.5)
    # Of the two mirrors that serve, take the one whose normal does not cancel.
    sign = 1.0 if unit @ ones > 0 else -1.0
    normal = unit + sign * ones
    return sign * (2 * np.outer(normal, normal) / (normal @ normal) - np.eye(m))


def to_unit_sums(g: Floats) -> Floats:
    """A multiple M of an orthogonal matrix with 1ᵀM = gᵀ: it turns the row gᵀ into 1ᵀ."""
    return reflection(g) * (np.linalg.norm(g) / np.sqrt(len(g)))


def fixed_point(tau: Floats, w0: Floats) -> Floats:
    """The w with τw = w and 1ᵀw = 1; among several, the long-run mean of τᵗw₀."""
    m = len(w0)
    left, sigma, right = np.linalg.svd(np.eye(m) - tau)
    k = max(1, int(np.sum(sigma < 1e-12 * max(1.0, sigma[0]))))
    conserved, fixed = left[:, -k:].T, right[-k:].T
    w = fixed @ np.linalg.lstsq(conserved @ fixed, conserved @ w0)[0]
    return w / w.sum() if abs(w.sum()) > 0.5 else w0.copy()


def span(operators: Floats, start: Floats, tol: float) -> Floats:
    """An orthonormal basis (m, r) of the span of τ_ā·start over all words ā."""
    m = len(start)
    basis = newest = (start / np.linalg.norm(start))[:, None]
    while newest.size and basis.shape[1] < m:
        images = (operators @ newest).transpose(1, 0, 2).reshape(m, -1)
        scale = max(1.0, float(np.abs(images).max()))
        for _ in range(2):
            images -= basis @ (basis.T @ images)
        left, sigma, _ = np.linalg.svd(images, full_matrices=False)
        newest = left[:, sigma > tol * scale][:, : m - basis.shape[1]]
        basis = np.hstack([basis, newest])
    return basis


def word_gap(first: Floats, v0: Floats, second: Floats, w0: Floats) -> float:
    """The largest Euclidean distance between two OOMs' probabilities of the words of one length.

    Lengths up to the sum of the dimensions decide equivalence. Each length's states are kept as
    a triangular factor of their Gram matrix, and the distance is relative to the probabilities'
    own norm, so that long words count as much as short ones.
    """
    k = len(v0)
    factor = np.append(v0, w0)[None, :]
    gap = 0.0
    for _ in range(k + len(w0)):
        images = [
            factor[:, :k] @ first.transpose(0, 2, 1),
            factor[:, k:] @ second.transpose(0, 2, 1),
        ]
        stacked = np.concatenate(images, axis=2).reshape(-1, k + len(w0))
        factor = np.asarray(np.linalg.qr(stacked, mode="r"))
        p, q = factor[:, :k].sum(axis=1), factor[:, k:].sum(axis=1)
        scale = max(np.linalg.norm(p), np.linalg.norm(q))
        gap = max(gap, float(np.linalg.norm(p - q) / scale))
        factor /= scale
        if gap > 0.5:
            break
    return gap
