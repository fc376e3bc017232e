"""Tests of a returned tree's node arrays."""

from dataclasses import dataclass

import numpy as np

from mlcanon.spec.catalogue.conditions import HELD, OPEN, Evidence, Outcome, broken, compare
from mlcanon.spec.language.values import Array
from mlcanon.spec.tree.splits import Node, Rows, node, root

ARRAYS = ("feature", "threshold", "left", "right")


@dataclass(frozen=True)
class Place:
    """A returned node, with the training rows and the queries that reach it."""

    number: int
    depth: int
    is_leaf: bool
    rows: Rows
    queries: Rows


def _walk(evidence: Evidence) -> list[Place] | str:
    """The nodes that the root reaches, or why the arrays are no tree."""
    feature, threshold, left, right = (evidence.answer[name] for name in ARRAYS)
    X, query = evidence.inputs["X"], evidence.inputs["query"]
    if not len(left):
        return "There is no root."
    places, seen = [], {0}
    pending = [(0, 0, root(evidence).rows, tuple(range(len(query))))]
    for number, depth, rows, queries in pending:
        places.append(Place(number, depth, left[number] == -1, rows, queries))
        if left[number] == -1:
            continue
        if feature[number] not in range(X.shape[1]) or np.isnan(threshold[number]):
            return f"Node {number} has feature {feature[number]:g}, threshold {threshold[number]}."
        column, cut = int(feature[number]), threshold[number]
        for child, goes_left in ((left[number], True), (right[number], False)):
            if child not in range(len(left)) or child in seen:
                return f"Node {number} has the child {child:g}, which is absent or used twice."
            seen.add(int(child))
            own_rows = tuple(row for row in rows if (X[row, column] <= cut) == goes_left)
            own_queries = tuple(row for row in queries if (query[row, column] <= cut) == goes_left)
            pending.append((int(child), depth + 1, own_rows, own_queries))
    return places


def places(evidence: Evidence) -> list[Place]:
    """The nodes that hold weight; none where the arrays are no tree."""
    walked = evidence.once(_walk)
    return [] if isinstance(walked, str) else [place for place in walked if place.rows]


def structure(evidence: Evidence) -> Outcome:
    walked = evidence.once(_walk)
    if isinstance(walked, str):
        return broken({name: evidence.answer[name] for name in ARRAYS}, "a tree", walked)
    return HELD


def depth(evidence: Evidence) -> Outcome:
    deepest = max((place.depth for place in places(evidence)), default=0)
    limit = evidence.inputs["max_depth"]
    return HELD if deepest <= limit else broken(deepest, limit, "The values are depths.")


def is_best(at: Node, tolerance: float, feature: Array | None, threshold: Array | None) -> Outcome:
    """Whether a best split has this feature and this threshold. Either may be unknown."""
    got = {"feature": feature, "threshold": threshold}
    got = {name: value for name, value in got.items() if value is not None}
    if not at.splits:
        return broken(got, "no split", "No split leaves weight on both sides.")
    matching = [
        split
        for split in at.splits
        if feature in (None, split.feature)
        and (threshold is None or split.low <= threshold < split.high)
    ]
    if matching and any(set(matching) & set(best) for best in at.best_splits(tolerance)):
        return HELD
    best, gains = at.best, at.gains.value
    found = "leaves a side without weight"
    if matching:
        found = f"gains {max(gains[split.gain] for split in matching):.10g}"
    note = f"The returned split {found}; {best.describe()} gains {gains[best.gain]:.10g}."
    return broken(got, {"feature": best.feature, "threshold": best.low}, note)


def _at(place: Place, outcome: Outcome) -> Outcome:
    where = f"Node {place.number} holds the rows {list(place.rows)}."
    return broken(outcome.got, outcome.expected, f"{where} {outcome.note}".strip())


def best_splits(evidence: Evidence) -> Outcome:
    for place in places(evidence):
        if not place.is_leaf:
            split = (evidence.answer[name][place.number] for name in ("feature", "threshold"))
            outcome = is_best(node(evidence, place.rows), evidence.precision.tolerance, *split)
            if outcome.state == "broken":
                return _at(place, outcome)
    return HELD


def no_missing_split(evidence: Evidence) -> Outcome:
    for place in places(evidence):
        if place.is_leaf and place.depth < evidence.inputs["max_depth"]:
            leaf = node(evidence, place.rows)
            if not leaf.may_be_leaf(evidence.precision.tolerance):
                best = leaf.best
                note = (
                    f"It is a leaf, but {best.describe()} gains {leaf.gains.value[best.gain]:.10g}."
                )
                expected = {"feature": best.feature, "threshold": best.low}
                return _at(place, broken("no split", expected, note))
    return HELD


def impurities(evidence: Evidence) -> Outcome:
    result, parts = OPEN, []
    for place in places(evidence):
        if not place.is_leaf:
            got, expected = evidence.answer["impurity"], node(evidence, place.rows).impurity
            outcome = compare(got[place.number], expected, evidence.precision.tolerance)
            if outcome.state == "broken":
                return _at(place, outcome).measured_by([outcome])
            result = HELD if outcome.state == "held" else result
            parts.append(outcome)
    return result.measured_by(parts)
