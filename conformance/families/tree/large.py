"""The tests of splits and nodes on a large case, which take the nodes by the batch."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import chain

import numpy as np

from mlcanon.conformance.conditions.evidence import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.conformance.families.tree import search
from mlcanon.conformance.families.tree.cuts import Nodes
from mlcanon.conformance.families.tree.gains import summary
from mlcanon.conformance.families.tree.search import EITHER, Records, best_splits
from mlcanon.conformance.families.tree.splits import Split, enough
from mlcanon.conformance.families.tree.walk import SPLIT, Walk, splits_at, walk
from mlcanon.spec.language.values import Array


def _best(splits: Records) -> tuple[Split, float]:
    one = splits[(splits["gain"] - splits["margin"]).argmax()]
    _, feature, side, low, high, gain, _ = one.tolist()
    return Split(feature, low, high, (), (), (), (0, 1) if side == EITHER else (side,)), gain


def _beaten(evidence: Evidence, node: Nodes, got: Mapping[str, Array], splits: Records) -> Outcome:
    """`got` holds the outputs of this one node, and `splits` its best ones."""
    shown = {name: value[0] for name, value in got.items()}
    if not len(splits):
        return broken(shown, "no split", f"No split leaves {enough(evidence)} on both sides.")
    (best, most), own = _best(splits), search.gain_of(evidence, node, got)
    found = f"gains {own:.10g}, which is {most - own:.3g} short"
    if own == -np.inf:
        found = f"leaves a side without {enough(evidence)}"
    if shown.get("missing_left", 0) not in (0, 1):
        found = "sends the missing to neither side"
    return broken(shown, best.outputs, f"The returned split {found}; {best} gains {most:.10g}.")


def _of_root(evidence: Evidence, tolerance: float) -> tuple[Records, Array]:
    return best_splits(evidence, next(search.whole(evidence).batches()), tolerance)


def root_split(evidence: Evidence) -> Outcome:
    splits, _ = evidence.once(_of_root, evidence.precision.tolerance)
    got = {name: np.ravel(evidence.answer[name]) for name in SPLIT if name in evidence.answer}
    if search.matches(splits, got).any():
        return HELD
    return _beaten(evidence, search.whole(evidence), got, splits)


def root_gain(evidence: Evidence) -> Outcome:
    splits, (least,) = evidence.once(_of_root, evidence.precision.tolerance)
    if not len(splits):
        return OPEN
    got, most = evidence.answer["gain"], (splits["gain"] + splits["margin"]).max()
    if got < least or got > most:
        return broken(got, _best(splits)[1])
    return HELD if least > 0 else OPEN


def _of_a_tree(test: Callable[[Evidence, Walk], Outcome]) -> Callable[[Evidence], Outcome]:
    def of_any_arrays(evidence: Evidence) -> Outcome:
        tree = evidence.once(walk)
        return OPEN if isinstance(tree, str) else test(evidence, tree)

    return of_any_arrays


def _at(tree: Walk, at: int, outcome: Outcome) -> Outcome:
    where = f"Node {tree.numbers[at]}, at depth {tree.depths[at]}, holds"
    return replace(outcome, note=f"{where} {tree.rows.sizes[at]:,} rows. {outcome.note}".strip())


@_of_a_tree
def every_split(evidence: Evidence, tree: Walk) -> Outcome:
    got = splits_at(evidence, tree.numbers)
    # A node that has failed is the quickest way to rule out a convention or a mistake.
    failed: list[int] = evidence.for_case(list, "failed nodes")
    parents = tree.rows.only(~tree.is_leaf)
    for batch in chain(parents.only(np.isin(tree.numbers, failed)).batches(), parents.batches()):
        splits, _ = best_splits(evidence, batch, evidence.precision.tolerance)
        for at in np.setdiff1d(batch.nodes, splits["node"][search.matches(splits, got)]):
            own = {name: by_node[[at]] for name, by_node in got.items()}
            best = splits[splits["node"] == at]
            failed.append(tree.numbers[at])
            return _at(tree, at, _beaten(evidence, tree.rows[[at]], own, best))
    return HELD


@_of_a_tree
def no_missing_split(evidence: Evidence, tree: Walk) -> Outcome:
    early = tree.rows.only(tree.is_leaf & (tree.depths < evidence.inputs["max_depth"]))
    for batch in early.only(search.are_mixed(evidence, early)).batches():
        splits, sure = best_splits(evidence, batch, evidence.precision.tolerance)
        for at in batch.nodes[sure > 0]:
            best, gain = _best(splits[splits["node"] == at])
            note = f"It is a leaf, but {best} gains {gain:.10g}."
            return _at(tree, at, broken("no split", best.outputs, note))
    return HELD


@_of_a_tree
def impurity(evidence: Evidence, tree: Walk) -> Outcome:
    got, outcome = evidence.answer["impurity"][tree.numbers], OPEN
    for batch in tree.rows.only(~tree.is_leaf).batches():
        nodes = summary(evidence, batch, evidence.precision.tolerance)
        own, right, margin = got[batch.nodes], nodes.impurity[:, 0], nodes.impurity_margin[:, 0]
        for at in np.flatnonzero(np.isfinite(margin) & ~(np.abs(own - right) <= margin)):
            return _at(tree, batch.nodes[at], broken(own[at], right[at]))
        outcome = HELD if (right > margin).any() else outcome
    return outcome
