"""An expression at a large input: its enclosure, and the trials of the tolerance rule."""

from collections.abc import Callable

import numpy as np
from sympy import Expr
from sympy.core.symbol import Str

from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.arrays import Arrays, Ranges
from mlcanon.spec.evaluation.enclosures import Enclosure, Floats
from mlcanon.spec.evaluation.tables import Table
from mlcanon.spec.language import nodes
from mlcanon.spec.language.rewrite import parts, substitute
from mlcanon.spec.language.values import Values

# Rounding errors of both signs grow as the root of a sum's length, once it has so many terms.
_SHORT_SUM = 1024


class Jostled(Arrays):
    """A trial of the tolerance rule, as `arithmetic.Jostled` makes it. Its radii mean nothing."""

    def __init__(self, exact: Arrays, reach: float, seed: int) -> None:
        super().__init__(exact.values)
        self._exact, self._reach, self._random = exact, reach, np.random.default_rng(seed)

    def _moves(self, like: Floats) -> Floats:
        return np.asarray(self._reach * self._random.uniform(-1, 1, like.shape))

    def rounded(self, value: Enclosure) -> Enclosure:
        return Enclosure(value.mid + value.mid * self._moves(value.mid))

    def summed(self, total: Table, size: Callable[[], Table], terms: int) -> Table:
        growth, mid = max(1, terms / _SHORT_SUM) ** 0.5, total.value.mid
        moved = mid + growth * size().along(total.axes).mid * self._moves(mid)
        return Table(total.axes, Enclosure(moved))

    def factorised(self, matrices: Enclosure) -> Enclosure:
        roots = np.sqrt(np.abs(np.diagonal(matrices.mid, axis1=-2, axis2=-1)))
        sizes = roots[..., None] * roots[..., None, :]
        return Enclosure(matrices.mid + sizes * self._moves(sizes))

    def holds(self, relation: Expr, ranges: Ranges) -> Table:
        return self._exact.holds(relation, ranges)


class ArrayEvaluation:
    """As `oracle.Evaluation`, but the true value is only known to lie within `radius`."""

    def __init__(self, expression: Expr, values: Values) -> None:
        while cases := parts(expression, nodes.Cases):
            word = next(iter(cases)).word
            expression = substitute(expression, {word: Str(values[word.name])})
        self._expression, self._exact = expression, Arrays(values)
        found = self._run(self._exact)
        self.value, self.radius = np.array(found.mid), found.width
        if not np.isfinite(self.value + self.radius).all():
            raise Undecided("the value is undefined at this input, or float64 cannot enclose it")

    def _run(self, arrays: Arrays) -> Enclosure:
        with np.errstate(all="ignore"):
            return arrays(self._expression, {}).value

    def jostled(self, reach: float, seed: int) -> Floats:
        return self._run(Jostled(self._exact, reach, seed)).mid


def growth(terms: Floats | int) -> Floats:
    """How many times the reach a sum of so many terms may move by."""
    return np.asarray(np.sqrt(np.maximum(1, terms / _SHORT_SUM)))
