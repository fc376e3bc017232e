"""The search by prefix sums, against the splits that are listed one by one."""

import numpy as np
import pytest

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families.tree.cuts import Columns, Nodes
from mlcanon.conformance.families.tree.splits import splits_of
from mlcanon.spec.evaluation.tolerance import Precision


@pytest.mark.parametrize("least", [1, 3])
def test_the_cuts_are_the_listed_splits(least):
    random = np.random.default_rng(least)
    X = random.integers(0, 6, (40, 3)).astype(float)
    X[:, 1:][random.random((40, 2)) < 0.2] = np.nan
    nodes = [random.permutation(40)[:size] for size in (40, 37, 9, 8, 2, 1, 0)]
    evidence = Evidence({"X": X}, {}, Precision.of("float64", iterative=False))
    marks = 2.0 ** np.arange(40)  # a sum of them names its rows
    listed = {
        (at, one.feature, one.low, one.high, *(marks[[*s]].sum() for s in (one.left, one.right)))
        for at, rows in enumerate(nodes)
        for one in splits_of(evidence, tuple(rows))
        if min(len(one.left), len(one.right)) >= least
    }
    columns, found = Columns(X), set()
    for batch in Nodes.of(*nodes).batches():
        for cuts in columns.cuts(batch, least):
            at = cuts.allowed.nonzero()
            where = batch.nodes[at[1]], columns.feature[cuts.columns[at[0]]]
            sums = (side[at] for side in cuts.sums(batch.take(marks)))
            found |= set(zip(*where, *columns.gaps(cuts, at), *sums, strict=True))
    assert found == listed
