"""What a tree gives the queries of a large case. Without node arrays, every right tree is grown.

Ties multiply those trees. A query that may reach a node where they are not followed is not judged.
"""

from functools import partial

import numpy as np

from mlcanon.conformance.conditions.choice import mislabelled
from mlcanon.conformance.conditions.evidence import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.conformance.families.tree import search
from mlcanon.conformance.families.tree.cuts import Nodes, Numbers
from mlcanon.conformance.families.tree.gains import summary
from mlcanon.conformance.families.tree.search import NO_SPLITS, Records
from mlcanon.conformance.families.tree.walk import lacks_sides, walk
from mlcanon.spec.language.values import Mask
from mlcanon.spec.tree.problems import ARRAYS, fit

Leaves = list[tuple[Nodes, Nodes]]
"""Their rows, and the queries that may reach them."""
# A node may have so many best splits for each feature, and a level so many times the rows of X.
_MOST_TIES, _MOST_COPIES = 4, 3


def _options(evidence: Evidence, held: Nodes) -> tuple[Records, Mask, Mask]:
    """The splits to follow, which nodes may be leaves, and which have too many splits."""
    found, may_end = [NO_SPLITS], np.ones(len(held.sizes), bool)
    is_tied = ~may_end
    for batch in held.only(search.are_mixed(evidence, held)).batches():
        splits, sure = search.best_splits(evidence, batch, evidence.precision.tie_tolerance)
        counts = np.bincount(batch.nodes.searchsorted(splits["node"]), minlength=len(sure))
        may_end[batch.nodes] = sure <= 0
        is_tied[batch.nodes] = counts > _MOST_TIES * evidence.inputs["d"]
        found.append(splits[~is_tied[splits["node"]]])
    return np.concatenate(found), may_end, is_tied


def _children(evidence: Evidence, held: Nodes, asked: Nodes, splits: Records) -> list[Nodes]:
    """Those with the same rows are one. A sum of random marks tells a set of rows."""
    inputs = evidence.inputs
    feature, side, low, high = (splits[name] for name in ("feature", "missing_left", "low", "high"))
    at, rows = held[splits["node"]].listed()
    x = inputs["X"][rows, feature[at]]
    child: Numbers = 2 * at + np.where(np.isnan(x), side[at] == 0, x > low[at])
    marks = np.zeros(2 * len(splits), np.uint64)
    np.add.at(marks, child, np.asarray(np.random.PCG64(0).random_raw(inputs["n"]))[rows])
    _, first, node = np.unique(marks, return_index=True, return_inverse=True)
    is_first = first[node[child]] == child
    below = Nodes.grouped(node[child[is_first]], rows[is_first], len(first))

    at, queries = asked[splits["node"]].listed()
    x = inputs["query"][queries, feature[at]]
    goes = np.where(np.isnan(x), [side[at] != 0, side[at] != 1], [x < high[at], x > low[at]])
    pairs = np.unique((node.reshape(-1, 2)[at].T * inputs["m"] + queries)[goes])
    return [below, Nodes.grouped(*np.divmod(pairs, inputs["m"]), len(first))]


def _reachable(evidence: Evidence, queries: Numbers) -> tuple[Leaves, Mask]:
    inputs, held, asked = evidence.inputs, search.whole(evidence), Nodes.of(queries)
    leaves, is_lost = [], np.zeros(inputs["m"], bool)
    for _ in range(inputs["max_depth"]):
        if not asked.sizes.any():
            break
        splits, may_end, is_tied = _options(evidence, held)
        ends = (nodes[may_end] for nodes in (held, asked))
        own, theirs = (Nodes.grouped(*nodes.listed(), may_end.sum()) for nodes in ends)
        leaves.append((own, theirs))
        is_lost[asked[is_tied].listed()[1]] = True
        held, asked = _children(evidence, held, asked, splits)
        wanted = np.flatnonzero(asked.sizes)
        fits = held.sizes[wanted].cumsum() <= _MOST_COPIES * inputs["n"]
        is_lost[asked[wanted[~fits]].listed()[1]] = True
        held, asked = held[wanted[fits]], asked[wanted[fits]]
    return [*leaves, (held, asked)], is_lost


def _leaves(evidence: Evidence) -> tuple[Leaves, Mask]:
    """With the queries that may have yet other leaves."""
    returned, is_lost = [], np.ones(evidence.inputs["m"], bool)
    if all(name in evidence.answer for name in ARRAYS):
        if not isinstance(tree := evidence.once(walk), str):
            returned = [(tree.rows[tree.is_leaf], asked := tree.queries[tree.is_leaf])]
            is_lost[asked.listed()[1]] = False
        if not lacks_sides(evidence):
            return returned, is_lost
    work, precision = partial(_reachable, evidence, np.flatnonzero(is_lost)), evidence.precision
    read = precision.reach, precision.tie_tolerance, *(evidence.inputs[v.name] for v in fit.inputs)
    grown, still_lost = evidence.for_case(work, _reachable, is_lost, *read)
    return returned + grown, still_lost


def test(name: str, evidence: Evidence) -> Outcome:
    (leaves, is_lost), answer = evidence.once(_leaves), evidence.answer[name]
    got = answer.reshape(len(answer), -1)
    expected, is_met = got.copy(), np.zeros(len(got), bool)
    for held, asked in leaves:
        for batch in held.only(asked.sizes > 0).batches():
            nodes = summary(evidence, batch, evidence.precision.tolerance)
            at, queries = asked[batch.nodes].listed()
            value, margin = nodes.value, nodes.value_margin
            if name == "labels":
                is_mode = value >= value.max(axis=1, keepdims=True) - 2 * margin
                labels = np.clip(own := got[queries, 0], 0, value.shape[1] - 1).astype(np.intp)
                meets = (labels == own) & is_mode[at, labels]
                value = value.argmax(axis=1, keepdims=True)
            else:
                meets = ~(np.abs(got[queries] - value[at]) > margin[at]).any(axis=1)
            is_met[queries[meets]] = True
            expected[queries[~meets]] = value[at[~meets]]
    if not (is_wrong := ~is_met & ~is_lost).any():
        return HELD if (is_met & ~is_lost).any() else OPEN
    expected = np.where(is_wrong[:, None], expected, got).reshape(answer.shape)
    note = f"No right leaf gives this for query {is_wrong.argmax()}."
    if name == "labels":
        return mislabelled(answer, expected.astype(np.int64), note)
    return broken(answer, expected, note)
