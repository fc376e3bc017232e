"""Recognises data on which the likelihood has no maximum."""

import numpy as np

from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._shared.linear.solve import System, refine
from mlcanon.reference.logistic._newton import Objective, Point

# A row beyond this margin is suspected of running off to infinity.
_FAR = 4.0


def separated_rows(objective: Objective, point: Point) -> int:
    """How many rows some plane puts strictly on their own side, with all the others on the plane.

    It is 0 unless the point leads to such a plane. Newton's iterates are a bounded part plus a
    growing multiple of one. The rows that stay near the boundary determine the bounded part, so a
    regression of their scores finds it, and what is left is 0 on those rows. A far row that this
    remainder does not clearly favour joins the near ones.
    """
    margins, X = objective.signs * point.scores, objective.design.X
    if margins.min() > (X.shape[1] * EPS) ** 2 * np.abs(point.theta[0]).sum():  # beyond rounding
        return len(X)
    near = margins < _FAR
    while near.any() and not near.all():
        system = System.of(X[near], point.scores[near], np.ones(near.sum()))
        if system.factor.basis is None:
            break
        bounded = system.plane(refine(system)).at(X)
        doubtful = ~near & (margins - objective.signs * bounded < 1 + 1e-6 * margins)
        if not doubtful.any():
            return int((~near).sum())
        near |= doubtful
    return 0
