"""The iterates of proximal Newton's method."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from mlcanon.reference._core.types import Bools, Floats
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._numerics.scales import in_range
from mlcanon.reference._shared.penalised import guess
from mlcanon.reference._shared.penalised.hessian import Hessian
from mlcanon.reference._shared.penalised.inverses import Inverses
from mlcanon.reference._shared.penalised.line import Line
from mlcanon.reference._shared.penalised.losses import SquaredHinge
from mlcanon.reference._shared.penalised.objective import Objective, Point
from mlcanon.reference._shared.penalised.proximal import Parabola

# How far conjugate gradients bring down the residual: far from the optimum, and near it.
_ROUGH, _FINE = 1e-2, 1e-5
# A last step that changes no more than this is taken without a search.
_SLIGHT = 1e-9
# A step has room for so many new parameters at least, which pull with this share of their penalty.
_NEWCOMERS, _NEAR = 64, 0.9
# So few parameters of a small X all come in at once.
_ALL = 128
# The side of a Hessian that may be held however small X is: at first, and after so many solves in
# one step.
_WHOLE, _CROWDED = (256, 2048), 4
# The steps before a hinge is approached by a path of penalties, and the ratio along that path.
_PLAIN_STEPS, _RATIO = 24, 16.0


@dataclass(frozen=True, eq=False)
class Iterate:
    point: Point
    change: float
    solved: bool
    """Whether the step was Newton's, to the accuracy that was asked."""
    last: bool = False
    """Whether it was within the tolerance and met no new corner, or rounding hid its slope."""
    rank: int | None = None
    size: int = 0
    """At the last: the Hessian's rank if a factor has told it, and its number of parameters."""


def _working_set(objective: Objective, point: Point) -> tuple[Bools, int]:
    """The parameters in use and some that pull hard, and how many the penalty cannot hold.

    There is room for as many again, or for as many as cost little beside a pass over X.
    """
    used, pulls = ~objective.kinked | (point.theta != 0), objective.pulls(point)
    used[:, 0] = objective.intercept
    if (waiting := objective.waiting(pulls)) and used.size <= _ALL and not objective.is_large:
        used[:, 1:] = True
    elif waiting:
        room = max(_NEWCOMERS, used.sum(), min(used.size // 32, len(objective.weights)))
        near = np.flatnonzero(pulls > _NEAR * objective.l1)
        if len(near) > room:
            ratios = (pulls / objective.l1 if objective.l1.any() else pulls).flat[near]
            near = near[np.argpartition(-ratios, room)[:room]]
        used.flat[near] = True
    return used, waiting


def _meets_no_corner(objective: Objective, point: Point, line: Line) -> bool:
    """If that is sure, X need not be read again after a slight step."""
    pulls = objective.pulls(point) + line.drift * (objective.kinked & (point.theta == 0))
    return not (isinstance(objective.loss, SquaredHinge) or objective.waiting(pulls))


def _newton(objective: Objective, goal: float, point: Point) -> Iterator[Iterate]:
    accuracy, harder, whole, columns = _ROUGH, False, _WHOLE[0], np.empty(0, np.int64)
    in_range("the gradient", point.gradient)
    while True:
        used, waiting = _working_set(objective, point)
        if not used.any():  # there is no intercept, and the penalty holds all else at 0
            yield Iterate(point, 0.0, True, True, 0, 0)
            return
        needed = np.asarray(used.any(axis=0))
        needed[0] = True
        if not (len(columns) - _NEWCOMERS) / 2 < needed.sum() == needed[columns].sum():
            columns = np.flatnonzero(needed)
            part = objective.on(columns)
            inverses = [Inverses(part, len(used), harder) for _ in used]
        local, hessian = point.on(columns), Hessian(part, point.derivatives, inverses)
        parabola, left = Parabola(hessian, local, used[:, columns]), accuracy
        # Far from the optimum, the step that has chosen the face is mostly good enough.
        if not (waiting and parabola.choose_face(whole) and accuracy == _ROUGH):
            left = parabola.minimise(accuracy)
        step, solved, is_fine = parabola.step, left <= accuracy, left <= _FINE
        line, pairs = Line(part, local, step, hessian.changes(step)), np.zeros(point.pairs.shape)
        change, last = line.change, True
        if is_fine and change <= min(goal, _SLIGHT) and _meets_no_corner(objective, point, line):
            pairs[:, :, columns] = part.moved(local, step)
            point = replace(point, pairs=pairs)
        elif line.fall and (length := line.length()):
            pairs[:, :, columns] = moved = part.moved(local, length * step)
            before, point = point, objective.at(pairs, part.scores(moved), (columns, part))
            last = change <= goal and not objective.waiting(objective.pulls(point))
            last = last and np.array_equal(before.curvatures > 0, point.curvatures > 0)
        if last and is_fine:
            face = parabola.face()
            yield Iterate(point, change, True, True, hessian.rank(face), int(face.sum()))
            return
        yield Iterate(point, change, solved)
        if not (solved or harder):
            harder, inverses = True, [Inverses(part, len(used), True) for _ in used]
        whole = _WHOLE[1] if parabola.solves > _CROWDED else whole
        accuracy = _FINE if last else min(max(change, _FINE), _ROUGH)


def iterates(objective: Objective, goal: float) -> Iterator[Iterate]:
    """From the best constant, or from a guess. The caller stops at one that is `last`.

    Where the margin is nearly hard, a step of the squared hinge ends at the first rows that it
    meets. So a slow fit starts again under a strong penalty, and weakens it by stages.
    """
    start = objective.loss.start(objective.weights)
    pairs: Floats = np.zeros((len(start), 2, len(objective.l2)))
    pairs[:, 0, 0] = start if objective.intercept else 0.0
    if guessed := guess.improved(objective, pairs[:, 0].copy(), goal):
        (point, change), size = guessed, pairs[:, 0].size
        yield Iterate(point, change, True)
        if change <= goal:
            yield Iterate(point, change, True, True, size, size)
    else:
        scores = np.zeros((2, len(start), len(objective.weights)))
        scores[0] = pairs[:, 0, :1]
        point = objective.at(pairs, scores)
    if isinstance(objective.loss, SquaredHinge):
        yield from islice(_newton(objective, goal, point), _PLAIN_STEPS)
        weakest = max(objective.l2[1:].min(), EPS**2)
        for power in range(int(-math.log(weakest, _RATIO)), 0, -1):
            stage = replace(objective, l2=objective.l2 * _RATIO**power)
            for one in _newton(stage, np.inf, stage.at(pairs, stage.scores(pairs))):
                yield replace(one, last=False)
            pairs = one.point.pairs
        point = objective.at(pairs, objective.scores(pairs))
    yield from _newton(objective, goal, point)
