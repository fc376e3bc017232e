"""The types of what expressions are evaluated at."""

from collections.abc import Mapping
from typing import Any

import numpy as np

Array = np.ndarray[tuple[int, ...], np.dtype[np.float64]]
Mask = np.ndarray[tuple[int, ...], np.dtype[np.bool_]]
Values = Mapping[str, Any]
"""Inputs and sizes by name: numpy arrays, Python numbers and words."""
