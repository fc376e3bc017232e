"""Tests of what a tree gives for the queries, with its node arrays or without them."""

from collections.abc import Iterator

import numpy as np

from mlcanon.spec.catalogue.conditions import (
    HELD,
    OPEN,
    Evidence,
    Outcome,
    broken,
    compare,
    whole_numbers,
)
from mlcanon.spec.language.values import Array
from mlcanon.spec.tree.growth import ARRAYS, places
from mlcanon.spec.tree.splits import Node, Rows, node, root

# Ties multiply the right trees. A query that more nodes than this might hold is not judged.
_MOST_NODES = 200


def reachable_leaves(evidence: Evidence, x: Array, *, quick: bool) -> Iterator[Node | None]:
    """Each leaf that holds x in some right tree, then None if there were too many to try.

    A quick search follows exact ties only.
    """
    tolerance = evidence.precision.tie_tolerance
    pending = [(root(evidence), evidence.inputs["max_depth"])]
    seen: set[tuple[Rows, int]] = set()
    while pending:
        at, levels = pending.pop()
        if (at.rows, levels) in seen:
            continue
        if len(seen) == _MOST_NODES:
            yield None
            return
        seen.add((at.rows, levels))
        if levels == 0 or at.may_be_leaf(tolerance, quick=quick):
            yield at
        if levels == 0 or at.pure or not at.splits:
            continue
        widening = at.best_splits(tolerance)
        for split in reversed(next(widening) if quick else list(widening)[-1]):
            if x[split.feature] > split.low:
                pending.append((node(evidence, split.right), levels - 1))
            if x[split.feature] < split.high:
                pending.append((node(evidence, split.left), levels - 1))


def _candidates(evidence: Evidence, row: int) -> Iterator[Node | None]:
    if all(name in evidence.answer for name in ARRAYS):
        held = [place for place in places(evidence) if place.is_leaf and row in place.queries]
        yield node(evidence, held[0].rows) if held else None
    else:
        for quick in (True, False):
            yield from reachable_leaves(evidence, evidence.inputs["query"][row], quick=quick)


def _gives(evidence: Evidence, leaf: Node, output: str, got: Array) -> Outcome:
    precision, expected = evidence.precision, leaf.output
    if output != "labels":
        floor = precision.reach if output == "probabilities" else 0.0
        return compare(got, expected, precision.tolerance, floor)
    modes = expected.value >= expected.magnitude - 2 * precision.reach - precision.tolerance
    return HELD if got in np.flatnonzero(modes) else broken(got, expected.value.argmax())


def from_leaves(output: str, evidence: Evidence) -> Outcome:
    got = evidence.answer[output]
    expected, states = got.copy(), []
    for row in range(len(got)):
        misses = []
        for leaf in _candidates(evidence, row):
            outcome = OPEN if leaf is None else _gives(evidence, leaf, output, got[row])
            if outcome.state != "broken":
                break
            misses.append(outcome.expected)
        else:
            expected[row] = min(
                map(np.asarray, misses), key=lambda one: np.abs(one - got[row]).max()
            )
        states.append(outcome.state)
    if "broken" not in states:
        return HELD if "held" in states else OPEN
    note = f"No right leaf gives this for query {states.index('broken')}."
    if output == "labels":
        return broken(whole_numbers(got), whole_numbers(expected), note)
    return broken(got, expected, note)
