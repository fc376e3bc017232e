"""What a tree gives the queries: that of their leaves, or without node arrays, of any right one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions import choice
from mlcanon.conformance.conditions.evidence import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.conformance.conditions.regions import Option, Region, among, one_of
from mlcanon.conformance.conditions.values import accepted, compare
from mlcanon.conformance.families.tree.growth import places
from mlcanon.conformance.families.tree.splits import Node, Rows, Split, root
from mlcanon.conformance.families.tree.walk import lacks_sides
from mlcanon.spec.evaluation.tolerance import Expected
from mlcanon.spec.language.values import Array, Mask
from mlcanon.spec.tree.problems import ARRAYS

# Ties multiply the right trees. A query that more nodes than this might hold is not judged.
_MOST_NODES = 200


def _options(evidence: Evidence, node: Node, quick: bool) -> tuple[bool, list[Split]]:
    """Whether the node may be a leaf, and its best splits. To be quick, only exact ties count."""
    tolerance = evidence.precision.tie_tolerance
    if node.pure or not node.splits:
        return True, []
    widening = node.best_splits(tolerance)
    return node.may_be_leaf(tolerance, quick=quick), next(widening) if quick else [*widening][-1]


def _reachable(evidence: Evidence, gain: Expr, x: Array, *, quick: bool) -> Iterator[Node | None]:
    """Each leaf that holds x in some right tree, then None if there were too many to try."""
    pending = [(root(evidence, gain), evidence.inputs["max_depth"])]
    seen: set[tuple[Rows, int]] = set()
    while pending:
        at, levels = pending.pop()
        if (at.rows, levels) in seen:
            continue
        if len(seen) == _MOST_NODES:
            yield None
            return
        seen.add((at.rows, levels))
        may_end, splits = evidence.once(_options, at, quick) if levels else (True, [])
        if may_end:
            yield at
        for split in reversed(splits):
            left, right = split.may_go(x)
            if right:
                pending.append((at.child(split.right), levels - 1))
            if left:
                pending.append((at.child(split.left), levels - 1))


def _candidates(evidence: Evidence, gain: Expr, row: int) -> Iterator[Node | None]:
    if all(name in evidence.answer for name in ARRAYS):
        held = [place for place in places(evidence) if place.is_leaf and row in place.queries]
        if held or not lacks_sides(evidence):
            yield evidence.once(Node, gain, held[0].rows) if held else None
            return
    for quick in (True, False):
        yield from _reachable(evidence, gain, evidence.inputs["query"][row], quick=quick)


def _all_leaves(evidence: Evidence, gain: Expr) -> list[list[Node]]:
    """The leaves that may hold each query; none where there are too many to try."""
    found = [list(_reachable(evidence, gain, x, quick=False)) for x in evidence.inputs["query"]]
    return [[] if None in own else [leaf for leaf in own if leaf] for own in found]


@dataclass(frozen=True)
class Output:
    """`value` is what a leaf gives. For the labels, it is the classes' scores."""

    name: str
    gain: Expr
    value: Expr

    def _wanted(self, evidence: Evidence, leaf: Node) -> tuple[Expected, float, float]:
        precision = evidence.precision
        floor = precision.reach * (self.name != "predictions")
        return leaf.expect(self.value), precision.tolerance, floor

    def _modes(self, evidence: Evidence, leaf: Node) -> Mask:
        shares, tolerance, floor = self._wanted(evidence, leaf)
        return choice.possible(shares.value - floor, shares.value + floor + tolerance)

    def _of_query(self, evidence: Evidence, row: int) -> Outcome:
        """Where no leaf gives what was returned, the nearest one's miss."""
        got, misses = evidence.answer[self.name][row], []
        for leaf in _candidates(evidence, self.gain, row):
            if leaf is None:
                return OPEN
            if self.name == "labels":
                outcome = choice.chooses(got, [self._modes(evidence, leaf)])
            else:
                outcome = compare(got, *self._wanted(evidence, leaf))
            if outcome.state != "broken":
                return outcome
            misses.append(outcome)
        return min(misses, key=lambda one: np.abs(one.expected - got).max())

    def test(self, evidence: Evidence) -> Outcome:
        got = evidence.answer[self.name]
        outcomes = [self._of_query(evidence, row) for row in range(len(got))]
        if not (wrong := [row for row, one in enumerate(outcomes) if one.state == "broken"]):
            return HELD if HELD in outcomes else OPEN
        expected = got.copy()
        expected[wrong] = np.array([outcomes[row].expected for row in wrong])
        note = f"No right leaf gives this for query {wrong[0]}."
        if self.name == "labels":
            return choice.mislabelled(got, expected.astype(np.int64), note)
        return broken(got, expected, note)

    def region(self, evidence: Evidence) -> Region | None:
        by_query = evidence.once(_all_leaves, self.gain)
        width = evidence.inputs.get("K", 1)
        if self.name == "labels":
            modes = ([self._modes(evidence, leaf) for leaf in own] for own in by_query)
            return among(np.array([np.any(own or [np.ones(width, bool)], axis=0) for own in modes]))
        regions = [[accepted(*self._wanted(evidence, leaf)) for leaf in own] for own in by_query]
        options = [
            [Option(one.expected.flat[column], one.allowance.flat[column]) for one in own]
            for own in regions
            for column in range(width)
        ]
        return one_of(options, (len(options),))
