"""A node of a case: its rows, every split of them, and the exact gain of each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import compress, pairwise
from math import fsum
from operator import not_

import numpy as np
from sympy import Expr, Integer

from mlcanon.spec.catalogue.conditions import Evidence
from mlcanon.spec.catalogue.fitting import sample_weight as weight
from mlcanon.spec.evaluation.tolerance import Expected
from mlcanon.spec.language.nodes import Each, Is, MaxOver, Named, Sum
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.symbols import K, array, i, index, k, n, scalar, v
from mlcanon.spec.language.values import Array
from mlcanon.spec.tree import formulas
from mlcanon.spec.tree.formulas import entropy, gini, misclassification, y

Rows = tuple[int, ...]

_IMPURITY = {
    "entropy": entropy,
    "gini": gini,
    "misclassification": misclassification,
    "gain_ratio": entropy,
}
CRITERIA = (*_IMPURITY, "squared_error")

# Split s sends row i to the side side[s, i], and tables[s] holds its sides' weights by class.
s, S = index("s"), scalar("S", integer=True)
side, tables, label = array("side", integer=True), array("tables"), array("y", integer=True)

total = Named("W", Sum(weight[i], i < n))
shares = Named("p", Each(Sum(Is(label[i], k) * weight[i], i < n) / total, k < K))
mean = Named("mu", Sum(weight[i] * y[i], i < n) / total)
variance = Sum(weight[i] * (y[i] - mean) ** 2, i < n) / total


@cache
def _impurity(criterion: str) -> Expr:
    return _IMPURITY[criterion].of(p=shares) if criterion in _IMPURITY else variance


@cache
def _gains(criterion: str) -> Expr:
    if criterion == "squared_error":
        inside = Is(side[s, i], v) * weight[i]
        means = Each(Sum(inside * y[i], i < n) / Sum(inside, i < n), v < 2)
        left = Sum(weight[i] * (y[i] - means[side[s, i]]) ** 2, i < n) / total
        return Each(variance - left, s < S)
    gain = formulas.reduction(_IMPURITY[criterion])
    if criterion == "gain_ratio":
        gain = formulas.gain_ratio.value
    counts = Each(tables[s, v, k], v < 2, k < K)
    return Each(substitute(gain, {formulas.counts.symbol: counts, formulas.V: Integer(2)}), s < S)


@dataclass(frozen=True)
class Split:
    """x[feature] ≤ t, for any t with low ≤ t < high."""

    feature: int
    low: float
    high: float
    left: Rows
    right: Rows
    outcome: object
    """All that its gain depends on: the sides' weights by class, or each row's side."""
    gain: int
    """Its place in the node's `gains`."""

    def describe(self) -> str:
        return f"x[{self.feature}] ≤ t for {self.low!r} ≤ t < {self.high!r}"


class Node:
    def __init__(self, evidence: Evidence, rows: Rows) -> None:
        self._evidence, self.rows = evidence, rows
        inputs = evidence.inputs
        self._y, self._weights = inputs["y"][list(rows)], inputs["sample_weight"][list(rows)]
        self.pure = len(set(self._y.tolist())) == 1

    def _expect(self, expression: Expr, **more: object) -> Expected:
        own = {"y": self._y, "sample_weight": self._weights, "n": len(self.rows)}
        return self._evidence.expect(expression, **own, **more)

    @cached_property
    def impurity(self) -> Expected:
        return self._expect(_impurity(self._evidence.inputs["criterion"]))

    @cached_property
    def output(self) -> Expected:
        """What the node gives as a leaf: its class shares, or its mean."""
        return self._expect(shares if "K" in self._evidence.inputs else mean)

    @cached_property
    def splits(self) -> list[Split]:
        found = []
        distinct: dict[object, int] = {}
        for feature, column in enumerate(self._evidence.inputs["X"][list(self.rows)].T.tolist()):
            for low, high in pairwise(sorted(set(column))):
                sides = tuple([1 if x > low else 0 for x in column])
                left = tuple(compress(self.rows, map(not_, sides)))
                right = tuple(compress(self.rows, sides))
                key = self._table(sides) if "K" in self._evidence.inputs else sides
                gain = distinct.setdefault(key, len(distinct))
                found.append(Split(feature, low, high, left, right, key, gain))
        return found

    def _table(self, sides: Rows) -> object:
        cells: list[list[list[float]]] = [
            [[] for _ in range(self._evidence.inputs["K"])] for _ in range(2)
        ]
        labels, weights = self._y.tolist(), self._weights.tolist()
        for at, row_label, row_weight in zip(sides, labels, weights, strict=True):
            cells[at][row_label].append(row_weight)
        return tuple(sorted(tuple(map(fsum, row)) for row in cells))

    def _over_splits(self, expression: Expr) -> Expected:
        distinct = list(dict.fromkeys(split.outcome for split in self.splits))
        return self._expect(expression, S=len(distinct), side=distinct, tables=distinct)

    @cached_property
    def gains(self) -> Expected:
        return self._over_splits(_gains(self._evidence.inputs["criterion"]))

    @cached_property
    def best_gain(self) -> Expected:
        gains = _gains(self._evidence.inputs["criterion"])
        return self._over_splits(MaxOver(gains.function, *gains.limits))

    @property
    def best(self) -> Split:
        return max(self.splits, key=lambda split: self.gains.value[split.gain])

    def _margins(self, tolerance: float) -> Iterator[Array]:
        slack = tolerance and tolerance * self.gains.size
        return (allowance + slack for allowance in self.gains.allowances())

    def best_splits(self, tolerance: float) -> Iterator[list[Split]]:
        """The splits that none beats by more than the allowance, as more of it is worked out."""
        value = self.gains.value
        for margin in self._margins(tolerance):
            best = value + margin >= (value - margin).max()
            yield [split for split in self.splits if best[split.gain]]

    def may_be_leaf(self, tolerance: float, *, quick: bool = False) -> bool:
        """Whether no split gains. A quick answer may be False where rounding hides the gain."""
        if self.pure or not self.splits:
            return True
        for margin in self._margins(tolerance):
            if (gainless := bool((self.gains.value <= margin).all())) or quick:
                break
        return gainless


def node(evidence: Evidence, rows: Rows) -> Node:
    return evidence.once(Node, rows)


def root(evidence: Evidence) -> Node:
    """Rows without weight belong to no node."""
    return node(evidence, tuple(np.flatnonzero(evidence.inputs["sample_weight"] > 0).tolist()))
