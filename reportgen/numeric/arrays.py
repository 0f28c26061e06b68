"""Names for the arrays that the core passes around, and ways through long ones."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]

CHUNK = 1 << 16
"""Long arrays are worked through in pieces of this length, so that the steps between stay in the processor's cache."""


def chunks(n: int) -> Iterator[slice]:
    return (slice(start, start + CHUNK) for start in range(0, n, CHUNK))


def rowwise(formula: Callable[..., Floats], *columns: NDArray[Any]) -> Floats:
    """A formula in which no row depends on another, without long temporary arrays. Rows run along the last axis."""
    found = np.empty(columns[0].shape[-1])
    for part in chunks(len(found)):
        found[part] = formula(*(column[..., part] for column in columns))
    return found
