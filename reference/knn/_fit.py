"""The vote and the mean."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.types import Floats, Ints, Matrix, Vector, Whole
from mlcanon.reference._shared.neighbours.metrics import Distance
from mlcanon.reference.knn._search import Neighbours, search

Task: TypeAlias = Literal["classification", "regression"]
Weighting: TypeAlias = Literal["uniform", "distance"]
Weigh: TypeAlias = Callable[[Floats], Matrix]


def _given_weights(weigh: Weigh, distances: Floats) -> Floats:
    weights = validate.non_negative(
        "weights", validate.array("weights", weigh(distances), distances.shape)
    )
    largest = weights.max(axis=1, keepdims=True)
    if not largest.all():
        raise ValueError(
            f"weighting gives all neighbours of query {largest.argmin()} a weight of 0"
        )
    return np.asarray(weights / largest)


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """The rows with their targets. Of rows that are tied for the last place, the earliest count.

    A query of None stands for the rows of X, each predicted from the others.
    """

    task: Task
    weighting: Weighting | Weigh
    neighbours: Neighbours = field(repr=False)
    _y: Floats = field(repr=False)

    def _ballots(self, task: Task, query: Matrix | None) -> tuple[Floats, Floats]:
        """Each neighbour's target and weight."""
        if task != self.task:
            others = "predictions" if task == "classification" else "labels or probabilities"
            raise ValueError(f"this model's task is {self.task}: ask it for {others}")
        indices, distances = self.neighbours.nearest(query)
        weights = np.ones(distances.shape)
        if callable(self.weighting):
            weights = _given_weights(self.weighting, distances)
        elif self.weighting == "distance":
            # Relative to the nearest, no weight overflows, and beside a distance of 0 each is 0.
            np.divide(distances[:, :1], distances, out=weights, where=distances > 0)
        return self._y[indices], weights

    def _votes(self, query: Matrix | None) -> Floats:
        labels, weights = self._ballots("classification", query)
        votes = np.zeros((len(labels), int(self._y.max()) + 1))
        np.add.at(votes, (np.arange(len(labels))[:, None], labels.astype(np.int64)), weights)
        return votes

    def labels(self, query: Matrix | None) -> Ints:
        """The class with the most weight among each query's neighbours; of tied ones the least."""
        return np.asarray(self._votes(query).argmax(axis=1), np.int64)

    def probabilities(self, query: Matrix | None) -> Floats:
        """Each class's share of the weight, m×K."""
        votes = self._votes(query)
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def predictions(self, query: Matrix | None) -> Floats:
        """The weighted mean of the neighbours' targets, for each column if y has columns."""
        targets, weights = self._ballots("regression", query)
        with np.errstate(over="ignore"):
            means = np.einsum(
                "qr,qr...->q...", weights / weights.sum(axis=1, keepdims=True), targets
            )
        return np.asarray(np.clip(means, targets.min(axis=1), targets.max(axis=1)))


def fit(
    X: Matrix,
    y: Vector | Matrix,
    task: Task = "classification",
    k: Whole = 5,
    weighting: Weighting | Weigh = "uniform",
    distance: Distance = "euclidean",
) -> Model:
    """Predict from the k rows at the least `distance`, which `search` finds.

    Under "distance" a neighbour weighs 1/distance, and those at distance 0 share all the weight.
    A function gets the m×k distances, and gives the weights. For regression, y may have columns.

    Raises ValueError for a bad argument, such as a k above the number of rows.
    """
    rows = validate.matrix("X", X)
    task = validate.word("task", task, get_args(Task))
    if task == "regression" and np.asarray(y).ndim > 1:
        targets = validate.matrix("y", y, len(rows))
    else:
        targets, _ = validate.targets(y, len(rows), task == "classification", 'task="regression"')
    if not callable(weighting):
        validate.word("weighting", weighting, get_args(Weighting))
    return Model(task, weighting, search(rows, k, distance), targets)
