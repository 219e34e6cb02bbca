"""What the online learner reports about each row."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, eq=False)
class OnlineRows:
    """How rows looked to the learner before it learned from them.

    From ``step``, each attribute describes one row. From ``extend``, it has an entry for each
    row. Pandas in gives pandas out.

    Attributes
    ----------
    surprise : float or (T,) array
        −ln of the predicted density of the row's observed cells. A column counts from the row
        after it first varies, since until then there is no scale to judge it by.
    prediction : (N_y,) or (T, N_y) array
        What the row was expected to be.
    spread : (N_y,) or (T, N_y) array
        The standard deviation of that prediction. It is infinite until the column has varied.
    outlier : bool or (T,) array
        Whether a cell was so far from its prediction that it was set aside as missing.
    """

    surprise: Any
    prediction: Any
    spread: Any = field(repr=False)
    outlier: Any = field(repr=False)
