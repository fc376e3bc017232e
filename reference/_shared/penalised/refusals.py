"""Recognises data that have no optimum, or one that float64 cannot find."""

from collections.abc import Callable

import numpy as np
import scipy

from mlcanon.reference._core.sparse import Rows
from mlcanon.reference._core.types import Bools, Floats, Ints
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._numerics.scales import lengths_of
from mlcanon.reference._shared.linear.sparse import triangle, weighted
from mlcanon.reference._shared.penalised.losses import SquaredHinge
from mlcanon.reference._shared.penalised.objective import Objective, Point

# A row beyond this margin is suspected of running off to infinity.
_FAR = 4.0
# A row with several entries so far beyond their columns' usual ones makes those columns parallel.
_DROWNING = 1e10
# The least singular value of columns of length 1 that no such row has made parallel, and the most
# columns for which that is computed.
_APART, _MOST_COLUMNS = 1e-8, 1024
# A score whose rounding shows in a probability, and a residual that no step resolves.
_HUGE, _UNSEEN = 1e12, 1e-14


def separated_rows(
    sides: Floats, scores: Floats, theta: Floats, regress: Callable[[Bools], Floats]
) -> int:
    """How many rows some plane puts strictly on their own side, with all the others on the plane.

    It is 0 unless the scores lead to such a plane. Newton's iterates are a bounded part plus a
    growing multiple of one. The rows that stay near the boundary determine the bounded part, so a
    regression of their scores finds it, and what is left is 0 on those rows. A far row that this
    remainder does not clearly favour joins the near ones. `regress` gives its values on all rows.
    """
    margins = sides * scores
    if margins.min() > (theta.size * EPS) ** 2 * np.abs(theta).sum():  # beyond rounding
        return len(sides)
    near = margins < _FAR
    while near.any() and not near.all():
        doubtful = ~near & (margins - sides * regress(near) < 1 + 1e-6 * margins)
        if not doubtful.any():
            return int((~near).sum())
        near |= doubtful
    return 0


def no_optimum(count: int, n: int, classes: bool) -> ValueError:
    """The error for so many `separated_rows` of n."""
    if not classes:
        how = f"the means of {count} rows with y = 0 can fall to 0 while no other mean changes"
    elif count == n:
        how = "a plane separates the classes"
    else:
        how = (
            f"the classes are quasi-separable: a plane has {count} of the {n} rows strictly "
            "on their own side, and passes through the rest to within rounding"
        )
    return ValueError(
        f"no optimum exists with l2=0, because {how}. The loss keeps falling as the "
        "coefficients grow: set l2 above 0"
    )


def _far_entries(objective: Objective, point: Point) -> tuple[Ints, Ints]:
    """The rows and columns of those that may drown others."""
    # Entries far below their column's penalty move no coefficient, and so are no loss.
    force = max(1.0, np.abs(point.slopes).max(), point.curvatures.max())
    held = np.maximum(objective.l1 / force, np.sqrt(objective.l2 / force))
    weak = np.flatnonzero(_DROWNING * held < 1)
    if len(weak) < 2:
        return weak[:0], weak[:0]
    entries = scipy.sparse.coo_array(objective.on(weak).matrix)
    logs = np.log(np.abs(entries.data)) + np.log(objective.weights)[entries.row] / 2
    usual = np.bincount(entries.col, logs, len(weak)) / np.bincount(entries.col, None, len(weak))
    far = logs > np.log(_DROWNING) + np.maximum(usual, np.log(held[weak]))[entries.col]
    return entries.row[far], weak[entries.col[far]]


def _stand_apart(A: Rows, curvatures: Floats) -> bool:
    """Whether the columns are independent far above rounding. Too many to factorise are not."""
    if A.shape[1] > min(A.shape[0], _MOST_COLUMNS):
        return False
    R = triangle(weighted(A, np.sqrt(curvatures)))
    lengths = lengths_of(R)
    return bool(lengths.all() and scipy.linalg.svdvals(R / lengths)[-1] > _APART)


def is_blurred(objective: Objective, point: Point) -> bool:
    """Whether a far row rests where rounding hides which way it pulls, and so holds the others.

    That is between two classes whose scores are huge, or on the margin.
    """
    bent = point.curvatures > _APART * objective.weights
    if isinstance(objective.loss, SquaredHinge):
        resting = bent & (np.abs(point.slopes) < _UNSEEN * objective.weights)
        return bool(resting.any() and resting[0, _far_entries(objective, point)[0]].any())
    return bool((np.abs(point.scores[0][bent]) > _HUGE).any())


def _makes_parallel(objective: Objective, point: Point, rows: Ints, columns: Ints) -> bool:
    """Bell-shaped features and probabilities span as many powers of ten, but hide nothing.

    Their large entries tell the columns apart.
    """
    rows, columns = (one[np.bincount(rows)[rows] > 1] for one in (rows, columns))  # it takes two
    curvatures = point.curvatures.max(axis=0) / objective.weights
    if not (curvatures[rows] * _DROWNING**4 > curvatures.max()).any():
        return False
    A = objective.matrix[:, np.unique(columns)]
    return not all(_stand_apart(A, one) for one in point.curvatures)


def refuse_drowned(objective: Objective, point: Point, stalled: bool) -> None:
    """Raise if a far or heavy row hides the others, as it does where the fit has `stalled`."""
    rows, columns = _far_entries(objective, point)
    if (stalled and len(rows)) or _makes_parallel(objective, point, rows, columns):
        raise ValueError(
            "a row of X lies so far from the others, or has so large a sample_weight, that float64 "
            "cannot tell those apart: if it holds a fill value, drop the row or replace the value"
        )
