"""Whether a plane separates many rows, from Newton's steps on their logistic loss.

A step that moves no score by 1 leaves every row's slope its sign, and those slopes then balance the
rows, so no plane separates them. Where one does, the steps turn toward its normal.
"""

import numpy as np
from sympy import S, exp, log

from mlcanon.conformance.conditions.minimum.design import Design
from mlcanon.conformance.conditions.minimum.large.descent import in_units, steps
from mlcanon.conformance.conditions.minimum.large.landscape import Landscape
from mlcanon.spec.catalogue.penalised import Loss, Penalised, z
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.language.symbols import array, i
from mlcanon.spec.language.values import Array

_LOSS = Loss.of(log(1 + exp(z[i])) - array("y")[i] * z[i])
# Rows for each feature in the sample that is tried first.
_SAMPLE = 64
# A row that moves by less than this share of the farthest lies on the plane.
_ON_THE_PLANE = 2.0**-20


def _landscape(X: Array, ones: int, sides: Array) -> Landscape:
    model = Penalised(_LOSS, has_intercept=S(int(ones)), weight=S.One)
    inputs = {"X": X, "y": (1 + sides) / 2, "n": len(X), "d": X.shape[1]}
    return Landscape(Design.of(model, inputs), _LOSS)


def _separates(land: Landscape, sides: Array) -> bool:
    for _, moves in steps(land.at(np.zeros(len(land.centre)))):
        if (farthest := np.abs(moves).max()) < 0.5:
            return False
        against = np.where(sides, -sides * moves[:, 0], np.abs(moves[:, 0]))
        if against.max() <= _ON_THE_PLANE * farthest:
            return True
    raise Undecided("Newton's method has not converged")


def is_separated(X: Array, ones: int, sides: Array) -> bool:
    """Each row is to lie on its side, 1 or −1, or on the plane, and one of side 0 on it.

    False where it cannot be told. A sample that is balanced, and has full rank, balances all.
    """
    try:
        if (stride := len(X) // (_SAMPLE * X.shape[1]) | 1) > 1:
            sample = _landscape(X[::stride], ones, sides[::stride])
            gram = in_units(sample.hessian(sample.at(np.zeros(len(sample.centre)))))[0]
            is_full = np.linalg.eigvalsh(gram)[1 - ones] > _ON_THE_PLANE
            if is_full and not _separates(sample, sides[::stride]):
                return False
        return _separates(_landscape(X, ones, sides), sides)
    except Undecided:
        return False
