"""Holds each node of a returned tree to the statement."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sympy import Expr

from mlcanon.conformance.conditions.evidence import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.conformance.conditions.values import compare
from mlcanon.conformance.families.tree.cuts import Nodes
from mlcanon.conformance.families.tree.splits import Node, Rows
from mlcanon.conformance.families.tree.walk import SPLIT, walk
from mlcanon.spec.tree.problems import ARRAYS


@dataclass(frozen=True)
class Place:
    """A returned node, with the training rows and the queries that reach it."""

    number: int
    depth: int
    is_leaf: bool
    rows: Rows
    queries: Rows


def _places(evidence: Evidence) -> list[Place]:
    if isinstance(tree := evidence.once(walk), str):
        return []

    def members(nodes: Nodes) -> list[Rows]:
        every, spans = nodes.rows.tolist(), zip(nodes.starts, nodes.sizes, strict=True)
        return [tuple(sorted(every[start : start + size])) for start, size in spans]

    own = tree.numbers.tolist(), tree.depths.tolist(), tree.is_leaf.tolist()
    return list(map(Place, *own, members(tree.rows), members(tree.queries)))


def places(evidence: Evidence) -> list[Place]:
    """The nodes that hold weight; none where the arrays are no tree."""
    return evidence.once(_places)


def structure(evidence: Evidence) -> Outcome:
    walked = evidence.once(walk)
    if isinstance(walked, str):
        names = (name for name in (*ARRAYS, "missing_left") if name in evidence.answer)
        return broken({name: evidence.answer[name] for name in names}, "a tree", walked)
    return HELD


def depth(evidence: Evidence) -> Outcome:
    tree = evidence.once(walk)
    deepest = 0 if isinstance(tree, str) else int(tree.depths.max())
    limit = evidence.inputs["max_depth"]
    return HELD if deepest <= limit else broken(deepest, limit, "The values are depths.")


def at_each_node(
    test: Callable[[Evidence, Place, Node], Outcome], gain: Expr, evidence: Evidence
) -> Outcome:
    outcomes = []
    for place in places(evidence):
        outcomes.append(outcome := test(evidence, place, evidence.once(Node, gain, place.rows)))
        if outcome.state == "broken":
            where = f"Node {place.number} holds the rows {list(place.rows)}."
            return replace(outcome, note=f"{where} {outcome.note}".strip())
    return (HELD if HELD in outcomes else OPEN).measured_by(outcomes)


def best_split(evidence: Evidence, place: Place, node: Node) -> Outcome:
    names = (name for name in SPLIT if name in evidence.answer)
    split = {name: evidence.answer[name][place.number] for name in names}
    return HELD if place.is_leaf else node.judge(evidence.precision.tolerance, **split)


def no_missing_split(evidence: Evidence, place: Place, node: Node) -> Outcome:
    ends_early = place.is_leaf and place.depth < evidence.inputs["max_depth"]
    if ends_early and not node.may_be_leaf(evidence.precision.tolerance):
        return node.beaten("no split", "It is a leaf, but")
    return HELD


def impurity(value: Expr, evidence: Evidence, place: Place, node: Node) -> Outcome:
    got, tolerance = evidence.answer["impurity"][place.number], evidence.precision.tolerance
    return OPEN if place.is_leaf else compare(got, node.expect(value), tolerance)
