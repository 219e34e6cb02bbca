"""One LDS in another's basis. Data fix a model only up to a change of basis of its state."""

from typing import Any

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats

_ROWS = 20_000
# The first rows are left out, since there each filter still remembers its own start.
_SETTLING = 2_000
# Past this condition number, a change of basis loses half of the parameters' digits.
_WORST = 1e8


def regression(own: Floats, true: Floats) -> tuple[Floats, Floats]:
    """The M and b that bring M own_t + b nearest to true_t, by least squares."""
    centre, spread = own.mean(axis=0), _spread(own)
    M = np.linalg.lstsq((own - centre) / spread, true - true.mean(axis=0))[0].T / spread
    return M, true.mean(axis=0) - M @ centre


def parameters(model: Any, true: Any) -> dict[str, Any]:
    """Those of the LDS ``model`` that change when its state is put in the basis of ``true``."""
    if not isinstance(true, type(model)):
        raise ValueError(f"An LDS is aligned with another LDS, not a {type(true).__name__}.")
    sizes = [(each.n_x, each.n_y, each.n_u) for each in (model, true)]
    if sizes[0] != sizes[1]:
        raise ValueError(
            "A change of basis needs two models of one size, but (N_x, N_y, N_u) is "
            f"{sizes[0]} here and {sizes[1]} in the true one."
        )
    own, theirs = _filtered(model, true)
    M, _ = regression(own, theirs)
    if not np.linalg.cond(M * _spread(own) / _spread(theirs)[:, None]) < _WORST:
        raise ValueError(
            "No change of basis links these models: one has a state that the series does not "
            "reveal. Compare their modes() instead."
        )
    inverse, anatomy = np.linalg.inv(M), model.anatomy
    # Roles, and the states of a dead time, belong to the old basis.
    is_free = anatomy and not anatomy.roles and anatomy.n_x == model.n_x
    return {
        "anatomy": anatomy if is_free else None,
        "A": M @ model.A @ inverse,
        "C": model.C @ inverse,
        "Q": M @ model.Q @ M.T,
        "B": M @ model.B if model.n_u else None,
        "mean0": M @ model.mean0,
        "cov0": M @ model.cov0 @ M.T,
    }


def _filtered(model: Any, true: Any) -> list[Floats]:
    """Each model's filtered states along one sample of ``true``."""
    if np.abs(np.linalg.eigvals(true.A)).max() > 1 + 10 / _ROWS:
        raise ValueError("The true model grows without bound, so no long sample can be drawn.")
    white = np.random.default_rng(1).standard_normal((_ROWS, true.n_u))
    u = pd.DataFrame(white, columns=true.input_columns) if true.n_u else None
    y = pd.DataFrame(true.sample(_ROWS, inputs=u), columns=true.columns)
    return [each.filter(y, inputs=u).mean.to_numpy()[_SETTLING:] for each in (model, true)]


def _spread(states: Floats) -> Floats:
    spread = states.std(axis=0)
    return np.where(spread > 0, spread, 1.0)
