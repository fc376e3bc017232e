"""The splits that may be best in each of many nodes. They are the records of one array."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families.ladders import SMALL_ROWS
from mlcanon.conformance.families.tree.cuts import Batch, Columns, Cuts, Nodes
from mlcanon.conformance.families.tree.gains import summary
from mlcanon.spec.language.values import Array, Mask

Records = np.ndarray[Any, np.dtype[np.void]]
EITHER = -1
"""The `missing_left` of a split on a feature that no row lacks."""
NO_SPLITS: Records = np.empty(
    0,
    [(name, np.intp) for name in ("node", "feature", "missing_left")]
    + [(name, np.float64) for name in ("low", "high", "gain", "margin")],
)


def is_large(evidence: Evidence) -> bool:
    """Whether it is past listing each split, and holding its gain to the statement exactly."""
    n, d, m = (evidence.inputs.get(name, 0) for name in ("n", "d", "m"))
    return bool(n > SMALL_ROWS or n * d > 16 * SMALL_ROWS or m > 4 * SMALL_ROWS)


def whole(evidence: Evidence) -> Nodes:
    """The root alone."""
    return Nodes.of(np.flatnonzero(evidence.inputs["sample_weight"] > 0))


def are_mixed(evidence: Evidence, nodes: Nodes) -> Mask:
    """Which nodes hold different targets."""
    (owners, rows), y = nodes.listed(), evidence.inputs["y"]
    differs = y[rows] != y[nodes.rows[nodes.starts[owners]]]
    return np.bincount(owners[differs], minlength=len(nodes.sizes)) > 0


def columns_of(evidence: Evidence) -> Columns:
    return evidence.for_case(partial(Columns, X := evidence.inputs["X"]), Columns, X)


def _scored(evidence: Evidence, batch: Batch, tolerance: float) -> Iterator[tuple[Cuts, Any, Any]]:
    nodes = summary(evidence, batch, tolerance)
    for cuts in evidence.once(columns_of).cuts(batch, evidence.inputs["min_leaf_rows"]):
        gains, margins = nodes.gains(cuts)
        yield cuts, np.where(cuts.allowed, gains, -np.inf), margins


def _records(evidence: Evidence, cuts: Cuts, gains: Array, margins: Array, kept: Mask) -> Records:
    columns, at = evidence.once(columns_of), np.unravel_index(np.flatnonzero(kept), kept.shape)
    found, own = np.empty(len(at[0]), NO_SPLITS.dtype), cuts.columns[at[0]]
    lacks = np.bincount(columns.feature)[columns.feature] > 1
    found["node"], found["feature"] = cuts.batch.nodes[at[1]], columns.feature[own]
    found["missing_left"] = np.where(lacks, columns.missing_left, EITHER)[own]
    found["low"], found["high"] = columns.gaps(cuts, at)
    found["gain"], found["margin"] = gains[at], np.broadcast_to(margins, gains.shape)[at]
    return found


def best_splits(evidence: Evidence, batch: Batch, tolerance: float) -> tuple[Records, Array]:
    """Those that none surely beats, and for each node a gain that some split surely has."""
    found, sure = [NO_SPLITS], np.full(len(batch.nodes), -np.inf)
    for cuts, gains, margins in _scored(evidence, batch, tolerance):
        sure = np.fmax(sure, (gains - margins).max(axis=(0, 2)))
        kept = cuts.allowed & ~(gains < sure[:, None] - margins)
        found.append(_records(evidence, cuts, gains, margins, kept))
    every = np.concatenate(found)
    is_beaten = every["gain"] < sure[batch.nodes.searchsorted(every["node"])] - every["margin"]
    return every[~is_beaten], sure


def matches(splits: Records, got: Mapping[str, Array]) -> Mask:
    """Which of them have their node's outputs. Any output may be left out."""
    own = {name: by_node[splits["node"]] for name, by_node in got.items()}
    threshold, side = own.get("threshold", splits["low"]), splits["missing_left"]
    found = (splits["low"] <= threshold) & (threshold < splits["high"])
    found |= (threshold == np.inf) & (splits["high"] == np.inf)
    found &= own.get("feature", splits["feature"]) == splits["feature"]
    if (given := own.get("missing_left")) is not None:
        found &= np.where(side == EITHER, np.isin(given, (0, 1)), given == side)
    return np.asarray(found)


def gain_of(evidence: Evidence, node: Nodes, got: Mapping[str, Array]) -> float:
    """The most that an allowed split of one node gains with these outputs; −∞ if none has them."""
    most, features = -np.inf, evidence.once(columns_of).feature
    for cuts, gains, margins in _scored(evidence, next(node.batches()), 0.0):
        own = features[cuts.columns, None, None]
        kept = cuts.allowed & (own == got.get("feature", own))
        splits = _records(evidence, cuts, gains, margins, kept)
        most = splits["gain"].max(where=matches(splits, got), initial=most)
    return most
