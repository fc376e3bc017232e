"""Walks a returned tree's node arrays a level at a time, with the rows and the queries."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families.tree.cuts import Nodes, Numbers
from mlcanon.conformance.families.tree.search import whole
from mlcanon.spec.language.values import Array, Mask
from mlcanon.spec.tree.problems import may_lack

SPLIT = ("feature", "threshold", "missing_left")


@dataclass(frozen=True)
class Walk:
    """The nodes that hold weight, breadth first, with the rows and the queries that reach them."""

    numbers: Numbers
    depths: Numbers
    is_leaf: Mask
    rows: Nodes
    queries: Nodes


def lacks_sides(evidence: Evidence) -> bool:
    """Whether the answer does not say where missing values go."""
    return may_lack(evidence.inputs) and "missing_left" not in evidence.answer


def splits_at(evidence: Evidence, numbers: Numbers) -> dict[str, Array]:
    return {name: evidence.answer[name][numbers] for name in SPLIT if name in evidence.answer}


def _are_indices(values: Array, length: int) -> Mask:
    return np.asarray(values == np.clip(values.round(), 0, length - 1))


def _flaw(numbers: Numbers, splits: Mapping[str, Array], width: int) -> str:
    feature, threshold = splits["feature"], splits["threshold"]
    for at in np.flatnonzero(~_are_indices(feature, width) | np.isnan(threshold)):
        return f"Node {numbers[at]} has feature {feature[at]:g}, threshold {threshold[at]}."
    sides = splits.get("missing_left", np.zeros(0))
    for at in np.flatnonzero(~_are_indices(sides, 2)):
        return f"Node {numbers[at]} has missing_left {sides[at]:g}, which is neither 0 nor 1."
    return ""


def _parted(parents: Nodes, table: Array, splits: Mapping[str, Array]) -> tuple[Nodes, Mask]:
    """Each parent's two children, which share its rows, and whether some row went to neither.

    That is where the missing go without `missing_left`.
    """
    owners, slots = parents.slots()
    rows = parents.rows[slots]
    x = table[rows, splits["feature"].astype(np.intp)[owners]]
    of_missing = (1 - splits["missing_left"][owners]) if "missing_left" in splits else 2
    sides = np.where(np.isnan(x), of_missing, x > splits["threshold"][owners]).astype(np.intp)
    parts = Nodes.grouped(3 * owners + sides, rows, 3 * len(parents.sizes))
    parents.rows[slots], sizes = parts.rows, parts.sizes.reshape(-1, 3)
    starts = np.column_stack([parents.starts, parents.starts + sizes[:, 0]])
    return Nodes(parents.rows, starts.ravel(), sizes[:, :2].ravel()), sizes[:, 2] > 0


def _walk(evidence: Evidence) -> Walk | str:
    inputs, left, right = evidence.inputs, evidence.answer["left"], evidence.answer["right"]
    if not len(left):
        return "There is no root."
    numbers, seen = np.zeros(1, np.intp), np.arange(len(left)) == 0
    rows, queries = whole(evidence), Nodes.of(np.arange(inputs["m"]))
    levels: list[list[Numbers]] = []
    while len(numbers):
        depths = np.full(len(numbers), len(levels))
        levels.append([numbers, depths, rows.starts, rows.sizes, queries.starts, queries.sizes])
        parents = numbers[is_parent := left[numbers] != -1]
        splits = splits_at(evidence, parents)
        if flaw := _flaw(parents, splits, inputs["d"]):
            return flaw
        children = np.column_stack([left[parents], right[parents]]).ravel()
        numbers = np.where(_are_indices(children, len(left)), children, 0).astype(np.intp)
        is_new = np.zeros(len(numbers), bool)
        is_new[np.unique(numbers, return_index=True)[1]] = True
        for at in np.flatnonzero(seen[numbers] | ~is_new):
            parent, child = parents[at // 2], children[at]
            return f"Node {parent} has the child {child:g}, which is absent or used twice."
        seen[numbers] = True
        rows, is_lost = _parted(rows[is_parent], inputs["X"], splits)
        rows.sizes[is_lost.repeat(2)] = 0
        queries, _ = _parted(queries[is_parent], inputs["query"], splits)
    table = np.hstack(levels)
    numbers, depths, *ends = table[:, table[3] > 0]
    held, asked = Nodes(rows.rows, *ends[:2]), Nodes(queries.rows, *ends[2:])
    return Walk(numbers, depths, left[numbers] == -1, held, asked)


def walk(evidence: Evidence) -> Walk | str:
    """Or why the arrays are no tree.

    Below a split whose missing rows go nobody knows where, no node has rows.
    """
    read = [evidence.inputs[name] for name in ("X", "query", "sample_weight")]
    read += [evidence.answer.get(name) for name in (*SPLIT, "left", "right")]
    return evidence.for_case(partial(_walk, evidence), Walk, *read)
