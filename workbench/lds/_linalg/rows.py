"""Series that are made as they are read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import NDArray

from workbench._common.arrays import Floats, for_kernel

# A series, of which only len, shape and slices of rows may be used. A long one is `lazy`.
Rows = Floats


@dataclass(frozen=True)
class _Lazy:
    read: Callable[[int, int], Floats]
    rows: range
    shape: tuple[int, int]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: slice) -> Floats:
        return self.read(self.rows[rows].start, self.rows[rows].stop)


def lazy(read: Callable[[int, int], Floats], rows: range, columns: int) -> Rows:
    """A series that never has to fit in memory: ``read(start, stop)`` makes rows when asked."""
    return cast(Rows, _Lazy(read, rows, (len(rows), columns)))


def side_by_side(*parts: NDArray) -> Rows:
    """The columns of all the parts, for as many rows as the first has."""

    def read(start: int, stop: int) -> Floats:
        chunks = [np.asarray(part[start:stop]) for part in parts]
        return for_kernel(np.concatenate(chunks, axis=1, dtype=float))

    return lazy(read, range(len(parts[0])), sum(part.shape[1] for part in parts))
