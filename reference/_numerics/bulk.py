"""Where the ordinary values of a column lie, whatever far ones it holds."""

from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core.types import Floats

# A value is far from so many times its column's ordinary values on.
FAR = 256.0
# Below this share of what it is computed from, a length or a variance has under four digits left.
DROWNED = 1e-12


def centres(X: Floats) -> Floats:
    """Each column's value nearest 0. Subtracting it takes out an offset, and blurs no other."""
    return np.array([column[np.abs(column).argmin()] for column in X.T])


@dataclass(frozen=True, eq=False)
class Bulk:
    """`size` is the lower quartile of a column's distinct distances from its centre.

    So a fill value counts once, even if most rows hold it. `reach` is the largest distance. Both
    are 0 for a constant column. `leap` is the largest ratio of a distance above the size to the
    next smaller one. It tells far values from a heavy tail or a power, which thin out gradually.
    """

    centre: Floats
    size: Floats
    reach: Floats
    leap: Floats

    @classmethod
    def of(cls, X: Floats) -> "Bulk":
        centre, (size, reach, leap) = centres(X), np.zeros((3, X.shape[1]))
        for j, column in enumerate(X.T):
            gaps = np.unique(np.abs(column - centre[j]))
            gaps = gaps[(len(gaps) + 2) // 4 :]
            with np.errstate(over="ignore"):
                size[j], reach[j], leap[j] = *gaps[[0, -1]], (gaps[1:] / gaps[:-1]).max(initial=1)
        return cls(centre, size, reach, leap)

    def beyond(self, ratio: float) -> bool:
        """Whether some column has values so many times as far out as all its others."""
        return bool((self.leap > ratio).any())

    def nearness(self) -> float:
        """The least ratio of size to reach in a column with far values, or 1."""
        far = self.leap > FAR
        return float((self.size[far] / self.reach[far]).min(initial=1.0))

    def shrinkage(self, X: Floats) -> Floats:
        """The factor of at most 1 that brings each row in to the ordinary size."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            ratios = self.size / np.abs(X - self.centre)
        return np.asarray(np.fmin.reduce(ratios, axis=1, initial=1.0))

    def refusal(self, X: Floats) -> ValueError:
        """The error of a fit in which the farthest row has drowned the others."""
        row = int(self.shrinkage(X).argmin())
        value = X[row, np.abs(X[row] - self.centre).argmax()]
        return ValueError(
            f"a row of X that holds {value:g} lies so far from the others that float64 cannot "
            "tell those apart: if that is a fill value, drop its rows or replace it"
        )
