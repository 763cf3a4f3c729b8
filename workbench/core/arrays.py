"""Names for array types, and a few functions that NumPy lacks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def looked_up(wanted: Ints, keys: Ints, values: Ints, missing: int | Ints) -> Ints:
    """For each of `wanted`, the first of the `values` with that key."""
    if not len(keys):
        return np.broadcast_to(missing, wanted.shape).astype(np.int64)
    distinct, first = np.unique(keys, return_index=True)
    at = np.searchsorted(distinct, wanted).clip(max=len(distinct) - 1)
    return np.where(distinct[at] == wanted, values[first[at]], missing)


def places_in(rows: Ints, size: int) -> Ints:
    """For each number below `size`, its place in `rows`, or -1."""
    places = np.full(size, -1)
    places[rows] = np.arange(len(rows))
    return places


def scattered(numbers: Any) -> Any:
    """From 0 up to 1, evenly for any run of whole numbers: the multiples of the golden ratio."""
    return numbers * 0.6180339887498949 % 1
