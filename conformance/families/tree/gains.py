"""The statement's values for a batch of nodes, in float64, each with a margin for rounding.

A margin holds what sums of the node's length lose, in a sound target and here.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families.tree.cuts import Batch, Cuts, sum_reach
from mlcanon.spec.evaluation.enclosures import UNIT
from mlcanon.spec.language.values import Array, Mask

_TINY = 2.0**-1000
# The suite's sums are off by a unit for each row, and the slope of p·log p stays below this.
_STEEPEST = 64


def _repeats(table: Array, counted: Mask) -> Array:
    """For each row, √Σr² over its values, where r is how often each occurs."""
    ordered, places = np.sort(np.where(counted, table, np.inf), axis=1), np.arange(table.shape[1])
    before = places - np.maximum.accumulate(places * (ordered != np.roll(ordered, 1, 1)), axis=1)
    return np.asarray(np.sqrt((2 * before + 1).sum(axis=1, keepdims=True, where=ordered < np.inf)))


class _Summary:
    """Its tables have a row for each node. A node's weights are shares that sum to 1."""

    def __init__(self, evidence: Evidence, batch: Batch, tolerance: float) -> None:
        self._inputs = evidence.inputs
        given, self._y = batch.take(self._inputs["sample_weight"]), self._inputs["y"][batch.rows]
        weights = np.maximum(given / given.max(axis=1, keepdims=True), _TINY) * batch.real
        self._weights = weights / weights.sum(axis=1, keepdims=True)
        sizes = batch.real.sum(axis=1, keepdims=True)
        add_exactly = (given == given.round()).all(axis=1) & (given.sum(axis=1) <= 2**24)
        repeats = _repeats(given, batch.real & ~add_exactly[:, None])
        if "K" not in self._inputs:
            repeats = np.maximum(repeats, _repeats(self._y * given, batch.real))
        self._reach = 2 * sum_reach(evidence.precision, sizes, repeats)  # for a ratio of two sums
        self._share = self._reach + _STEEPEST * UNIT * sizes + tolerance
        self._floor = evidence.precision.units * float(np.finfo(evidence.precision.dtype).tiny)


class Targets(_Summary):
    """Under squared_error. `value` is the mean."""

    def __init__(self, evidence: Evidence, batch: Batch, tolerance: float) -> None:
        super().__init__(evidence, batch, tolerance)
        shifted = self._y - self._y[:, :1]
        shift = self._mean(shifted)
        self.value, self._centred = self._y[:, :1] + shift, shifted - shift
        self.impurity = self._mean(self._centred**2)
        size = self._mean(np.abs(self._y - evidence.offsets.get("y", 0)))
        self._drift = self._reach * self._mean(np.abs(self._y)) + self._floor
        self.value_margin = self._drift + tolerance * size
        self.impurity_margin = self._margin(self.impurity)

    def _mean(self, table: Array) -> Array:
        return np.asarray((self._weights * table).sum(axis=1, keepdims=True))

    def _margin(self, square: Array) -> Array:
        """Of a mean square of differences, each of which may drift as a mean does."""
        moved = self._drift * (np.sqrt(square) + self._drift)
        return np.asarray(self._share * self.impurity + moved + self._floor)

    def gains(self, cuts: Cuts) -> tuple[Array, Array]:
        """With their margins."""
        (left, right), masses = cuts.sums(self._weights * self._centred), cuts.sums(self._weights)
        gains = left * (left / masses[0]) + right * (right / masses[1])
        return gains, self._margin(gains.max(axis=2, keepdims=True, where=cuts.allowed, initial=0))


def _bits(shares: Array) -> Array:
    return np.asarray(shares * np.log2(np.maximum(shares, _TINY)))


class Classes(_Summary):
    """Under the other criteria. `value` is the classes' shares."""

    def __init__(self, evidence: Evidence, batch: Batch, tolerance: float) -> None:
        super().__init__(evidence, batch, tolerance)
        self._criterion, count, classes = self._inputs["criterion"], len(self._y), self._inputs["K"]
        cells = np.arange(count)[:, None] * classes + self._y
        sums = np.bincount(cells.ravel(), self._weights.ravel(), count * classes)
        p = np.asarray(sums, float).reshape(count, -1)
        if self._criterion == "misclassification":
            self.impurity = 1 - p.max(axis=1, keepdims=True)
        elif self._criterion == "gini":
            self.impurity = 1 - (p * p).sum(axis=1, keepdims=True)
        else:
            self.impurity = -_bits(p).sum(axis=1, keepdims=True)
        self.value, self.value_margin = p, self._reach + tolerance
        self.impurity_margin = self._share * (1 + self.impurity)

    @cached_property
    def _runs(self) -> tuple[Any, Any]:
        """For each place, with the rows in the order of their classes: where its class's sums
        start and end, in a flattened table with one more place."""
        count = len(self._y)
        cells = np.arange(count)[:, None] * self._inputs["K"] + np.sort(self._y, axis=1)
        sizes = np.bincount(cells.ravel())
        ends = sizes.cumsum()[cells] + np.arange(count)[:, None]
        return ends - sizes[cells], ends

    def _over_classes(self, cuts: Cuts, term: Callable[[Array], Array] | None) -> list[Array]:
        """On each side, the sum of a term of each class's weight, or else the largest weight.

        A row changes only its own class's term, so the cost does not grow with the classes.
        """
        order, shape = cuts.order, cuts.order.shape
        by_class = self._y.take(order) << 32 | np.arange(order.size).reshape(shape)
        by_class.sort(axis=2)
        by_class &= 2**32 - 1
        sums = np.zeros((*shape[:2], shape[2] + 1))
        self._weights.take(order.take(by_class)).cumsum(axis=2, out=sums[..., 1:])
        start, end = (sums.reshape(len(sums), -1).take(at, axis=1) for at in self._runs)
        before, after = sums[..., :-1], sums[..., 1:]
        left, right = np.empty((2, *shape))
        for side, edge, within, without in (
            (left, start, after, before),
            (right, end, before, after),
        ):
            held = np.abs(within - edge)
            side.ravel()[by_class] = term(held) - term(np.abs(without - edge)) if term else held
        fold = (np.add if term else np.maximum).accumulate
        return [fold(left[..., :-1], axis=2), fold(right[..., :0:-1], axis=2)[..., ::-1]]

    def gains(self, cuts: Cuts) -> tuple[Array, Array]:
        """With their margins."""
        margin = self.impurity_margin
        if self._criterion == "misclassification":
            return self.impurity - 1 + np.add(*self._over_classes(cuts, None)), margin
        masses = cuts.sums(self._weights)
        if self._criterion == "gini":
            sides = zip(self._over_classes(cuts, np.square), masses, strict=True)
            # The weights of a very light side are mostly rounding.
            return self.impurity - 1 + np.add(*(np.minimum(s / w, w) for s, w in sides)), margin
        evenness = -_bits(masses[0]) - _bits(masses[1])
        gains = self.impurity + evenness + np.add(*self._over_classes(cuts, _bits))
        if self._criterion == "entropy":
            return gains, margin
        evenness = np.maximum(evenness, UNIT)
        return gains / evenness, margin * (1 + np.abs(gains) / evenness) / evenness


def summary(evidence: Evidence, batch: Batch, tolerance: float) -> Targets | Classes:
    return (Classes if "K" in evidence.inputs else Targets)(evidence, batch, tolerance)
