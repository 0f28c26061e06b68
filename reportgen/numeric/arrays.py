"""Names for the arrays that the core passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]

CHUNK = 1 << 15
"""Long arrays are worked through in pieces of this length, so that the steps between stay in the processor's cache."""
