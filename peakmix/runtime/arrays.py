"""Names for the kinds of array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Values = NDArray[np.float64]
"""Typed cells, which need all their digits."""
Indexes = NDArray[np.intp]
Mask = NDArray[np.bool_]
