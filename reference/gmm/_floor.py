"""The least variance of a component, in units that the data give and that no far row inflates.

Raising the eigenvalues that lie below the floor is the exact M step under that constraint. So the
likelihood still rises, and a component that is clear of the floor is not regularised at all.
"""

import sys

import numpy as np
import scipy

from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference.gmm._maximisation import moments

# Correlations can be factorised while their eigenvalues are above this times d times the largest.
_LEAST_RATIO = 1e-13
# So many steps between distinct values, in a row, are too many to be small by chance.
_STRETCH = 16
# The crowded width of one normal cluster is near its deviation. Within this factor of a column's
# deviation it therefore says nothing new.
_SLACK = 16


def _crowded_width(column: Floats) -> float:
    """How wide the column would be if all its distinct values lay as close as they do somewhere."""
    values = np.unique(column)
    apart = np.diff(values) > 8 * EPS * np.abs(values[1:])  # not just rounding
    values = values[np.append(True, apart)]
    if len(values) == 1:
        return np.inf
    steps = min(_STRETCH, max(1, len(values) // 4))
    return float((values[steps:] - values[:-steps]).min()) / steps * len(values)


def column_units(columns: Floats, floor: float) -> Floats:
    """Each column's standard deviation, or less if it has tight clusters; 1 if it is constant."""
    _, _, (variances,) = moments(columns, np.ones((1, columns.shape[1])), "diagonal")
    constant = columns.min(axis=1) == columns.max(axis=1)
    widths = _SLACK * np.array([_crowded_width(column) for column in columns])
    least = 2 * (sys.float_info.min / floor) ** 0.5
    return np.where(constant, 1.0, np.minimum(np.sqrt(variances), np.maximum(widths, least)))


def _lift(spread: Floats, least: Floats) -> Floats:
    """The columns L for which spread + LLᵀ is raised to diag(least), wherever it is below."""
    roots = np.sqrt(least)
    values, vectors = scipy.linalg.eigh(spread / roots / roots[:, None], check_finite=False)
    low = values < 1
    return np.asarray(vectors[:, low] * np.sqrt(1 - values[low]) * roots[:, None])


def raise_to_floor(spread: Floats, units: Floats, floor: float) -> int:
    """Change one covariance or diagonal in place, and count the directions that were raised."""
    least = floor * units**2
    if spread.ndim == 1:
        low = spread < least
        spread[low] = least[low]
        return int(low.sum())
    own = spread.diagonal().copy()
    roots = np.sqrt(np.maximum(own, least))
    largest = np.abs(spread / roots / roots[:, None]).sum(axis=1).max()
    least = np.maximum(least, _LEAST_RATIO * len(units) * largest * own)
    lift = _lift(spread, least)
    # A flat component that is far wider than the units would rest where rounding keeps EM astir.
    if lift.size and (floor * own > _SLACK * least).any():
        lift = _lift(spread, np.maximum(least, floor * own / _SLACK))
    spread += lift @ lift.T
    return int(lift.shape[1])
