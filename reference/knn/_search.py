"""The search under each distance."""

from dataclasses import dataclass, field
from typing import get_args

import numpy as np

from mlcanon.reference._core import memory, threads, validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Whole
from mlcanon.reference._numerics.scales import in_range
from mlcanon.reference._shared.neighbours.blocks import QUERIES
from mlcanon.reference._shared.neighbours.metrics import Distance, points_of, reach_of
from mlcanon.reference._shared.neighbours.search import Index, counts, index, nearest


@dataclass(frozen=True, eq=False)
class Neighbours(Frozen):
    """A copy of X, arranged to give the `k` rows that are nearest to a query by `distance`.

    A query of None stands for the rows of X, of which none is then its own neighbour.
    """

    k: int
    distance: Distance
    _index: Index = field(repr=False)

    def _points(self, query: Matrix | None) -> Floats:
        rows, order = self._index[0][:2]
        if query is None:
            return np.asarray(rows[order.argsort()])
        return points_of(
            "query", validate.matrix("query", query, None, rows.shape[1]), self.distance
        )

    def _nearest(self, points: Floats, k: int, reach: float = np.inf) -> tuple[Ints, Floats]:
        subject = f"{k:,} neighbours of {len(points):,} queries"
        memory.require("knn.search", subject, 5 * len(points) * k, "ask in batches")
        indices, distances = nearest(self._index, points, k, reach)
        if self.distance == "cosine":
            return indices, np.minimum(distances**2 / 2, 2.0)
        return indices, distances

    def _nearest_others(self) -> tuple[Ints, Floats]:
        points = self._points(None)
        k = validate.whole("k", self.k, at_most=len(points) - 1)
        indices, distances = self._nearest(points, k + 1)
        others = indices != np.arange(len(points))[:, None]
        others[others.all(axis=1), -1] = False  # earlier copies of the row have crowded it out
        return indices[others].reshape(-1, k), distances[others].reshape(-1, k)

    def nearest(self, query: Matrix | None) -> tuple[Ints, Floats]:
        """`indices` and `distances` from one search.

        Raises ValueError for a bad query, or if one of the distances overflows.
        """
        found = (
            self._nearest_others() if query is None else self._nearest(self._points(query), self.k)
        )
        return found[0], in_range("a distance from query to X", found[1])

    def indices(self, query: Matrix | None) -> Ints:
        """The k nearest rows of X for each query, the nearest first; of tied ones the earliest."""
        return self.nearest(query)[0]

    def distances(self, query: Matrix | None) -> Floats:
        """The k least distances for each query, in rising order."""
        return self.nearest(query)[1]

    def within(self, query: Matrix | None, radius: Real) -> tuple[Ints, Floats, Ints]:
        """All rows up to the radius, in the order of `nearest`: indices, distances and `starts`.

        Those of query q lie from starts[q] up to starts[q + 1], as in a sparse matrix.
        """
        is_endless = isinstance(radius, float) and radius == np.inf
        limit = np.inf if is_endless else validate.real("radius", radius, at_least=0)
        points, reach = self._points(query), reach_of(limit, self.distance)
        sizes = counts(self._index, points, reach)
        subject = f"{sizes.sum():,} neighbours within the radius"
        memory.require("knn.search", subject, 4 * int(sizes.sum()), "ask in batches")

        def block(part: slice) -> tuple[Ints, Floats]:
            indices, distances = self._nearest(points[part], max(1, sizes[part].max()), reach)
            kept = np.arange(indices.shape[1]) < sizes[part, None]
            if query is None:
                kept &= indices != np.arange(part.start, part.stop)[:, None]
            return indices[kept], distances[kept]

        indices, distances = zip(
            *threads.run(block, threads.chunks(0, len(points), QUERIES)), strict=True
        )
        starts = np.append(0, np.cumsum(sizes - (query is None)))
        return np.concatenate(indices), np.concatenate(distances), starts


def search(X: Matrix, k: Whole = 5, distance: Distance = "euclidean") -> Neighbours:
    """Prepare an exact search for the k nearest rows of X. The cosine distance is 1 − cos.

    In few dimensions it grows a k-d tree in O(nd·log n), and a query meets few rows. In many, a
    query takes O(nd) in matrix products, and each row that they cannot rule out is measured from
    its differences. So an offset changes no neighbour.

    Raises ValueError for a bad argument, such as a k above the number of rows, or a row of zeros
    under "cosine".
    """
    rows = validate.matrix("X", X)
    count = validate.whole("k", k, at_least=1, at_most=len(rows))
    distance = validate.word("distance", distance, get_args(Distance))
    return Neighbours(
        count, distance, index(points_of("X", rows, distance), distance == "manhattan")
    )
