"""A node of a case: every split of its rows, and the statement's expressions on them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import compress, filterfalse, pairwise
from math import fsum, inf, isnan
from operator import not_

import numpy as np
from sympy import Expr
from sympy.core.symbol import Str

from mlcanon.conformance.conditions import choice
from mlcanon.conformance.conditions.evidence import HELD, Evidence, Outcome, broken
from mlcanon.spec.catalogue.fitting import sample_weight
from mlcanon.spec.evaluation.tolerance import Expected
from mlcanon.spec.language.nodes import Each
from mlcanon.spec.language.rewrite import substitute, with_known
from mlcanon.spec.language.symbols import K, array, i, index, k, n, scalar, v
from mlcanon.spec.language.values import Array, Mask
from mlcanon.spec.tree.problems import criterion

Rows = tuple[int, ...]
_s, _S = index("s"), scalar("S", integer=True)
_EITHER = (0, 1)


@dataclass(frozen=True)
class Split:
    """x[feature] ≤ t, for any t with low ≤ t < high. `sides` is 1 for the rows that go right.

    Two splits part the missing from the present: `high` is +∞ in one, and `low` −∞ in its mirror.
    """

    feature: int
    low: float
    high: float
    sides: tuple[int, ...]
    left: Rows
    right: Rows
    missing_left: tuple[int, ...]
    """The values of that output which give these rows: both, where none lacks the feature."""

    def __str__(self) -> str:
        text = f"x[{self.feature}] ≤ t for {self.low!r} ≤ t < {self.high!r}"
        if self.missing_left == _EITHER:
            return text
        return f"{text}, with the missing on the {'left' if 1 in self.missing_left else 'right'},"

    @property
    def outputs(self) -> dict[str, float]:
        """An answer that gives it."""
        found = {"feature": self.feature, "threshold": self.low if self.high < inf else inf}
        if self.missing_left != _EITHER:
            (found["missing_left"],) = self.missing_left
        return found

    def matches(self, got: Mapping[str, Array]) -> bool:
        """Any output may be left out."""
        threshold = got.get("threshold", self.low)
        return bool(
            got.get("feature", self.feature) == self.feature
            and (self.low <= threshold < self.high or threshold == self.high == inf)
            and got.get("missing_left", self.missing_left[0]) in self.missing_left
        )

    def may_go(self, points: Array) -> tuple[Mask, Mask]:
        """Whether a point, or each of several, may go left, and whether it may go right."""
        x = points[..., self.feature]
        absent = np.isnan(x)
        left, right = (absent & (side in self.missing_left) for side in (1, 0))
        return left | (x < self.high), right | (x > self.low)


def _cuts(column: list[float]) -> list[tuple[float, float, tuple[int, ...]]]:
    present = sorted(set(filterfalse(isnan, column)))
    if not present or not any(map(isnan, column)):
        return [(low, high, _EITHER) for low, high in pairwise(present)]
    right = [(low, high, (0,)) for low, high in pairwise([*present, inf])]
    return [*right, *((low, high, (1,)) for low, high in pairwise([-inf, *present]))]


def splits_of(evidence: Evidence, rows: Rows) -> list[Split]:
    """All that leave a row on each side. A least leaf is for the caller to apply."""
    found = []
    for feature, column in enumerate(evidence.inputs["X"][list(rows)].T.tolist()):
        for low, high, missing_left in _cuts(column):
            of_nan = 1 - missing_left[0]
            sides = tuple([1 if x > low else 0 if x <= low else of_nan for x in column])
            left, right = compress(rows, map(not_, sides)), compress(rows, sides)
            found.append(Split(feature, low, high, sides, tuple(left), tuple(right), missing_left))
    return found


def weighed_rows(evidence: Evidence) -> Rows:
    """Rows without weight belong to no node."""
    return tuple(np.flatnonzero(evidence.inputs["sample_weight"] > 0).tolist())


def enough(evidence: Evidence) -> str:
    """What each side of a split must have."""
    least = evidence.inputs["min_leaf_rows"]
    return "weight" if least == 1 else f"{least} rows of positive weight"


@cache
def _on_own_rows(expression: Expr, word: str) -> Expr:
    """Under this criterion, for the node's rows alone, and with split s looked up in a list."""
    return with_known(
        substitute(expression, {criterion.symbol: Str(word)}),
        w=sample_weight.whole,
        side=Each(array("splits", integer=True)[_s, i], i < n),
        counts=Each(array("splits")[_s, v, k], v < 2, k < K),
    )


@cache
def _over_splits(fold: type, gain: Expr) -> Expr:
    return fold(gain, _s < _S)


class Node:
    """`gain` is what the statement maximises."""

    def __init__(self, evidence: Evidence, gain: Expr, rows: Rows) -> None:
        self._evidence, self._gain, self.rows = evidence, gain, rows
        inputs = evidence.inputs
        self._y, self._weights = inputs["y"][list(rows)], inputs["sample_weight"][list(rows)]
        self._least = inputs["min_leaf_rows"]
        self.pure = len(set(self._y.tolist())) == 1
        self.expect = cache(self._expect)

    def _expect(self, expression: Expr, **more: object) -> Expected:
        form = _on_own_rows(expression, self._evidence.inputs["criterion"])
        own = {"y": self._y, "sample_weight": self._weights, "n": len(self.rows)}
        return self._evidence.expect(form, **own, **more)

    def child(self, rows: Rows) -> "Node":
        return self._evidence.once(Node, self._gain, rows)

    @cached_property
    def splits(self) -> list[Split]:
        """Those that are allowed."""
        found = splits_of(self._evidence, self.rows)
        return [one for one in found if min(len(one.left), len(one.right)) >= self._least]

    def _outcome(self, split: Split) -> object:
        """All that its gain depends on: each row's side, or the sides' weights by class."""
        if not (classes := self._evidence.inputs.get("K")):
            return split.sides
        cells: list[list[list[float]]] = [[[] for _ in range(classes)] for _ in range(2)]
        rows = zip(split.sides, self._y.tolist(), self._weights.tolist(), strict=True)
        for side, label, weight in rows:
            cells[side][label].append(weight)
        return tuple(sorted(tuple(map(fsum, row)) for row in cells))

    @cached_property
    def _distinct(self) -> tuple[list[object], list[int]]:
        """The outcomes, which many splits share, and the position of each split's."""
        found: dict[object, int] = {}
        places = [found.setdefault(self._outcome(split), len(found)) for split in self.splits]
        return list(found), places

    def over_splits(self, fold: type) -> Expected:
        """`Each` or `MaxOver` of the outcomes' gains."""
        outcomes, _ = self._distinct
        return self._expect(_over_splits(fold, self._gain), S=len(outcomes), splits=outcomes)

    @cached_property
    def _gains(self) -> Expected:
        return self.over_splits(Each)

    def best_splits(self, tolerance: float) -> Iterator[list[Split]]:
        """The splits that none beats by more than the allowance, as more of it is worked out."""
        for right in choice.unbeaten(self._gains, tolerance):
            yield list(compress(self.splits, right[self._distinct[1]]))

    def may_be_leaf(self, tolerance: float, *, quick: bool = False) -> bool:
        """Whether no split gains. A quick answer may be False where rounding hides the gain."""
        if self.pure or not self.splits:
            return True
        # What a leaf falls short of each split by is that split's gain.
        gainless = (one.all() for one in choice.tied(self._gains, tolerance))
        return bool(next(gainless)) if quick else any(gainless)

    def judge(self, tolerance: float, **got: Array) -> Outcome:
        """Whether a best split has these outputs."""
        least = enough(self._evidence)
        if not self.splits:
            return broken(got, "no split", f"No split leaves {least} on both sides.")
        matching = {split for split in self.splits if split.matches(got)}
        if matching and any(matching.intersection(best) for best in self.best_splits(tolerance)):
            return HELD
        found = f"leaves a side without {least}"
        if got.get("missing_left", 0) not in _EITHER:
            found = "sends the missing to neither side"
        if matching:
            found = f"gains {max(map(self._gain_of.__getitem__, matching)):.10g}"
        return self.beaten(got, f"The returned split {found};")

    @cached_property
    def _gain_of(self) -> dict[Split, float]:
        return dict(zip(self.splits, self._gains.value[self._distinct[1]], strict=True))

    def beaten(self, got: object, lead: str) -> Outcome:
        best, gain = max(self._gain_of.items(), key=lambda pair: pair[1])
        return broken(got, best.outputs, f"{lead} {best} gains {gain:.10g}.")


def root(evidence: Evidence, gain: Expr) -> Node:
    return evidence.once(Node, gain, weighed_rows(evidence))
