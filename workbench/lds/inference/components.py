"""A series split into its level, slope, season, the inputs' effect and a remainder."""

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats
from workbench.lds.anatomy import Anatomy
from workbench.lds.inference import sampling
from workbench.lds.inference.estimates import state_means
from workbench.lds.inference.stretch import StretchView
from workbench.lds.parameters import Parameters


def split(stretch: StretchView, anatomy: Anatomy) -> dict[str, Floats]:
    """The parts, each estimated from all rows. All but the slope add up to the series."""
    (p, z, offset), m = stretch.problem, stretch.series.n_y
    y, u = stretch.series.arrays[stretch.number], z[:][:, m:] + stretch.seasonal[:, m:]
    driven, left = _driven(p, u), _driven(p, z[:][:, m:])
    x = state_means(stretch.problem, True) - left
    trend, season = (x @ part.T for part in _projections(stretch, anatomy))
    # The inputs' own season is part of their effect.
    of_inputs = (driven - left) @ p.C.T + stretch.seasonal[:, m:] @ p.D.T
    parts = {
        "level": trend @ p.C.T + offset + stretch.shift,
        "slope": trend @ (p.C @ p.A - p.C).T,
        "season": season @ p.C.T + stretch.seasonal[:, :m] - of_inputs,
        "inputs": driven @ p.C.T + u @ p.D.T,
    }
    if stretch.adapting and stretch.positions is not None and any(stretch.adapting.season.rates):
        # A table that adapts takes in part of any change of level.
        own = stretch.adapting.season
        moved = (stretch.seasonal - own.at(stretch.positions))[:, :m]
        live = {p: rate for p, rate in zip(own.periods, own.rates, strict=True) if rate}
        cycle = int(max(live))
        mean = pd.DataFrame(moved).rolling(cycle, min_periods=1, center=True).mean().to_numpy()
        parts["level"] += mean
        parts["season"] -= mean
        # For each unit of a lasting slope that reaches the core, the tables take in this much.
        parts["slope"] *= 1 + (cycle - 1) * sum(rate / p for p, rate in live.items())
    parts["remainder"] = y - parts["level"] - parts["season"] - parts["inputs"]
    if not u.size:
        del parts["inputs"]
    return parts


def _driven(p: Parameters, u: Floats) -> Floats:
    """The states that the inputs alone give, from rest at their first value."""
    rest = np.linalg.lstsq(np.eye(len(p.A)) - p.A, p.B @ u[0])[0]
    return sampling.states(p.A, rest, u @ p.B.T)


def _projections(stretch: StretchView, anatomy: Anatomy) -> tuple[Floats, Floats]:
    """Onto the states of the trend, and of the season.

    A free model's trend is made of the modes that outlast a cycle of the season without turning.
    """
    A, n = stretch.problem.p.A, anatomy.n_x
    trend, season = np.zeros((2, *A.shape))
    if anatomy.roles:
        trend[:n, :n] = np.diag(np.isin(anatomy.roles, ("level", "slope")))
        season[:n, :n] = np.diag(np.equal(anatomy.roles, "season"))
    elif stretch.adapting:
        values, vectors = np.linalg.eig(A[:n, :n])
        slow = np.abs(values - 1) < 1 / min(stretch.adapting.season.periods)
        trend[:n, :n] = (vectors[:, slow] @ np.linalg.pinv(vectors)[slow]).real
    return trend, season
