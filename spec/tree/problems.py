"""The best split of one node, and a whole tree of them."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sympy import Integer, Symbol, log

from mlcanon.spec.catalogue.conditions import (
    Condition,
    Evidence,
    Outcome,
    Test,
    compare,
    labels_follow_probabilities,
)
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import (
    labels,
    predictions,
    probabilities,
    sample_weight,
    weighted_classes,
    weights_ignored,
)
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.language.domains import classes, one_of, targets
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.symbols import K, d, n, scalar
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.language.variables import Scalar, Vector
from mlcanon.spec.tree import growth
from mlcanon.spec.tree.domains import checkerboard, max_depth, query, rows
from mlcanon.spec.tree.growth import ARRAYS
from mlcanon.spec.tree.leaves import from_leaves
from mlcanon.spec.tree.splits import CRITERIA, root


def _regresses(values: Values) -> bool:
    return bool(values["criterion"] == "squared_error")


def _classifies(values: Values) -> bool:
    return not _regresses(values)


data = [
    rows("weak_signal", "checkerboard"),
    Vector("y", n, domain=classes(K)).only(_classifies),
    Vector("y", n, domain=targets).with_traits("close_fit").only(_regresses),
    Scalar("criterion", domain=one_of(*CRITERIA)),
]


def _build_targets(values: dict[str, Any], draw: Draw) -> None:
    """At times one split fits a regression exactly, as it does separated classes."""
    if "close_fit" in draw.traits:  # one split leaves next to nothing for the others
        column = draw.pick(list(values["X"].T))
        values["y"] = values["y"] + (column > column.min()) * 2.0**draw.depth
    elif _regresses(values) and draw.integer(0, 7) == 0:
        column = draw.pick(list(values["X"].T))
        values["y"] = np.where(column <= np.median(column), *values["y"][:2])
    checkerboard(values, draw)


def _in_bits(criteria: tuple[str, ...], value: Array, values: Values) -> Array:
    return value / math.log(2) if values["criterion"] in criteria else value


strict_threshold = Variant(outputs={"threshold": lambda t, _: np.nextafter(t, -np.inf)})
mistakes = {
    "weights ignored": weights_ignored,
    "always gini": Variant(inputs=lambda v: {"criterion": "gini"} if _classifies(v) else {}),
}

# One split


def _split_is_best(evidence: Evidence) -> Outcome:
    split = (evidence.answer.get(name) for name in ("feature", "threshold"))
    return growth.is_best(root(evidence), evidence.precision.tolerance, *split)


def _gain_is_best(evidence: Evidence) -> Outcome:
    at = root(evidence)
    return compare(evidence.answer["gain"], at.best_gain, evidence.precision.tolerance)


def _can_split(values: Values) -> bool:
    return bool(np.ptp(values["X"][values["sample_weight"] > 0], axis=0).any())


best = "x[feature] ≤ threshold leaves weight on both sides, and no split gains more"

best_split = Problem(
    "tree.best_split",
    "The split x ≤ t that gains most",
    inputs=[*data, sample_weight],
    outputs=[Scalar("feature"), Scalar("threshold"), Scalar("gain")],
    conditions=lambda: [
        Condition("best_split", best, ("feature",), _split_is_best, (), True, ("threshold",)),
        Condition("best_split", best, ("threshold",), _split_is_best, ("feature",), True),
        Condition("gain", "the gain of a best split", ("gain",), _gain_is_best, sharp=True),
    ],
    requires=[weighted_classes, Requirement("two rows with weight differ", _can_split)],
    build=_build_targets,
    conventions={
        "nats": Variant(outputs={"gain": partial(_in_bits, ("entropy",))}),
        "times n": Variant(outputs={"gain": lambda gain, v: gain / v["sample_weight"].sum()}),
        "left is x < t": strict_threshold,
    },
    mistakes=mistakes,
    assumptions=["One threshold on one feature separates the targets usefully."],
    cost=Cost(time=d * n * log(n), space=n * d, prediction=Integer(1), parameters=Integer(2)),
    note="Any of several tied splits is right, and any threshold that gives the same rows.",
)

# A whole tree

nodes = scalar("nodes", integer=True)
depth = Symbol("h", positive=True)
_DEEP = 12


def _build_tree(values: dict[str, Any], draw: Draw) -> None:
    """Some large trees grow deep. So do those with very light rows, which are split off last."""
    _build_targets(values, draw)
    if "tails" in draw.traits or (len(values["X"]) >= 20 and draw.integer(0, 1)):
        values["max_depth"] = np.array(_DEEP)


def _tree_conditions() -> list[Condition]:
    def on_arrays(name: str, statement: str, test: Test) -> Condition:
        return Condition(name, statement, ARRAYS, test, discrete=True)

    def on_leaves(output: str, statement: str) -> Condition:
        test = partial(from_leaves, output)
        return Condition(output, statement, (output,), test, discrete=output == "labels")

    return [
        on_arrays("structure", "node 0 is the root, and left is −1 at a leaf", growth.structure),
        on_arrays("max_depth", "no node is deeper than max_depth; the root is at 0", growth.depth),
        on_arrays("best_split", "every split is a best one, even at no gain", growth.best_splits),
        on_arrays("missing_split", "no leaf above max_depth could gain", growth.no_missing_split),
        Condition(
            "impurity",
            "the impurity of each node that splits; for gain_ratio, its entropy",
            (*ARRAYS, "impurity"),
            growth.impurities,
            sharp=True,
        ),
        on_leaves("labels", "a mode of the query's leaf"),
        on_leaves("probabilities", "the class shares of the query's leaf"),
        on_leaves("predictions", "the mean of the query's leaf"),
        labels_follow_probabilities,
    ]


fit = Problem(
    "tree.fit",
    "A tree grown by best splits",
    inputs=[*data, max_depth(5), query, sample_weight],
    outputs=[
        *(replace(Vector(name, nodes), padded=True) for name in (*ARRAYS, "impurity")),
        labels.only(_classifies),
        probabilities.only(_classifies),
        predictions.only(_regresses),
    ],
    conditions=_tree_conditions,
    requires=[weighted_classes],
    build=_build_tree,
    conventions={
        "nats": Variant(outputs={"impurity": partial(_in_bits, ("entropy", "gain_ratio"))}),
        "left is x < t": strict_threshold,
    },
    mistakes={
        **mistakes,
        "one level too few": Variant(inputs=lambda v: {"max_depth": max(v["max_depth"] - 1, 0)}),
        "one level too many": Variant(inputs=lambda v: {"max_depth": v["max_depth"] + 1}),
    },
    assumptions=["The target is nearly constant on boxes with sides along the features."],
    cost=Cost(
        time=d * n * (log(n) + depth),
        space=n * d,
        prediction=depth,
        parameters=nodes,
        where="h is the depth: about log n for a balanced tree, and at worst n",
    ),
    note="The nodes may come in any order, and a leaf's other fields are ignored. Without the node "
    "arrays, each query must get what some right tree gives it.",
)
