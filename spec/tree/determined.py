"""The best splits, and what the right trees give each query. A tree's nodes come in any order."""

from dataclasses import replace
from functools import partial

import numpy as np

from mlcanon.conformance.conditions.regions import Option, Region, Regions, among, between, one_of
from mlcanon.spec.catalogue.conditions import Evidence
from mlcanon.spec.tree.leaves import reachable_leaves
from mlcanon.spec.tree.splits import Node, Split, root


def _best_splits(evidence: Evidence) -> list[Split]:
    *_, best = root(evidence).best_splits(evidence.precision.tolerance)
    return best


def _feature(evidence: Evidence) -> Region:
    return one_of([[Option(split.feature, 0.0) for split in _best_splits(evidence)]], ())


def _threshold(evidence: Evidence) -> Region:
    gaps = (between(split.low, split.high) for split in _best_splits(evidence))
    options = [Option(float(gap.expected), float(gap.allowance)) for gap in gaps]
    return replace(one_of([options], ()), has_intervals=True)


def _leaves(evidence: Evidence) -> list[list[Node]]:
    """The leaves that may hold each query; none where there are too many to try."""
    found = [list(reachable_leaves(evidence, x, quick=False)) for x in evidence.inputs["query"]]
    return [[] if None in own else [leaf for leaf in own if leaf] for own in found]


def _labels(evidence: Evidence) -> Region | None:
    slack = 2 * evidence.precision.reach + evidence.precision.tolerance
    right = np.ones((evidence.inputs["m"], evidence.inputs["K"]), dtype=bool)
    for row, leaves in enumerate(evidence.once(_leaves)):
        if leaves:
            shares = (leaf.output for leaf in leaves)
            right[row] = np.any([one.value >= one.magnitude - slack for one in shares], axis=0)
    return among(right)


def _values(shares: bool, evidence: Evidence) -> Region:
    precision, width = evidence.precision, evidence.inputs["K"] if shares else 1

    def option(leaf: Node, column: int) -> Option:
        expected = leaf.output
        slack = shares * precision.reach + (
            precision.tolerance and precision.tolerance * expected.size
        )
        return Option(expected.value.flat[column], expected.allowance.flat[column] + slack)

    rows = evidence.once(_leaves)
    options = [[option(leaf, column) for leaf in own] for own in rows for column in range(width)]
    return one_of(options, (len(options),))


REGIONS: Regions = {
    ("tree.best_split", "feature"): _feature,
    ("tree.best_split", "threshold"): _threshold,
    ("tree.fit", "labels"): _labels,
    ("tree.fit", "probabilities"): partial(_values, True),
    ("tree.fit", "predictions"): partial(_values, False),
}
