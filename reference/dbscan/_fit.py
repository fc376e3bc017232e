"""The cores, their links and their borders, in three searches that list no neighbours."""

from dataclasses import dataclass, field
from typing import get_args

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.types import Bools, Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference._shared.neighbours.metrics import Distance, points_of, reach_of
from mlcanon.reference._shared.neighbours.search import are_dense, index, least, linked_sets


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """Whether each row is a `core`, and its cluster in `assignment`, with −1 for noise.

    There are so many `clusters`, numbered from 0 in the order of their first cores.
    """

    core: Bools = field(repr=False)
    assignment: Ints = field(repr=False)
    clusters: int


def _assign(points: Floats, core: Bools, reach: float, manhattan: bool) -> Ints:
    assignment = np.full(len(points), -1, np.int64)
    if core.any():
        cores = index(points[core], manhattan)
        _, firsts, sets = np.unique(
            linked_sets(cores, reach), return_index=True, return_inverse=True
        )
        assignment[core] = names = firsts.argsort().argsort()[sets]
        joined = least(cores, points[~core], reach, names.astype(np.float64))
        assignment[~core] = np.nan_to_num(joined, posinf=-1)
    return assignment


def fit(
    X: Matrix,
    radius: Real,
    min_points: Whole = 5,
    sample_weight: Vector | None = None,
    distance: Distance = "euclidean",
    *,
    weightless_cores: bool = True,
) -> Model:
    """Cluster the cores, which have a weight of `min_points` within the `radius`.

    A row's own weight counts, and so does a row at the very radius. Cores within the radius of
    each other are in one cluster. Any other row joins the first cluster with a core within the
    radius, and is noise if there is none. A row without weight may be a core too, and so link
    others, unless `weightless_cores` is False. The distances are those of `knn.search`.

    Memory is O(nd) whatever the radius. Time is about O(n·(min_points + log n)) in few dimensions,
    and O(n²d) at most.

    Raises ValueError for a bad argument.
    """
    distance = validate.word("distance", distance, get_args(Distance))
    points, manhattan = points_of("X", validate.matrix("X", X), distance), distance == "manhattan"
    reach = reach_of(validate.positive("radius", radius), distance)
    enough = validate.whole("min_points", min_points, at_least=1)
    weights = validate.sample_weight(sample_weight, len(points))
    core = are_dense(index(points, manhattan), reach, weights, float(enough))
    if not weightless_cores:
        core &= weights.astype(np.bool_)
    assignment = _assign(points, core, reach, manhattan)
    return Model(core, assignment, int(assignment.max()) + 1)
