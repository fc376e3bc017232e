"""The best split of one node, and a whole tree of them."""

import math
import sys
from dataclasses import replace
from functools import partial

import numpy as np
from sympy import Expr, Implies, Integer, Le, Symbol, log

from mlcanon.spec.catalogue import fitting
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import labels, missing, sample_weight, weighted_classes
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.catalogue.statement import Condition, Statement, equals
from mlcanon.spec.language import splitting
from mlcanon.spec.language.domains import classes, one_of
from mlcanon.spec.language.nodes import ArgMax, Cases, Each, Greatest, Indicator, Is, Named, Sum
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.splitting import depths, split_queries, split_rows
from mlcanon.spec.language.statements import Eq, Equals, ForAll
from mlcanon.spec.language.symbols import K, array, d, i, k, m, n, q, scalar, u, v
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.language.variables import Scalar, Vector
from mlcanon.spec.tree import formulas
from mlcanon.spec.tree.formulas import entropy, gini, misclassification, reduction, y

X = fitting.X.within(split_rows).with_traits("weak_signal", "checkerboard", "missing")
query = fitting.query.within(split_queries).with_traits("missing")
label = Vector("y", n, domain=classes(K))
_FOR_CLASSES = ("entropy", "gini", "misclassification", "gain_ratio")
criterion = Scalar("criterion", domain=one_of(*_FOR_CLASSES, "squared_error"))
_classifies, regresses = criterion.says(*_FOR_CLASSES), criterion.says("squared_error")
data = [X, label.only(_classifies), y.with_traits("close_fit").only(regresses), criterion]
min_leaf_rows = splitting.min_leaf_rows.on_request(lambda v: 1)
options = [sample_weight, min_leaf_rows, missing]


def may_lack(values: Values) -> bool:
    return bool(values["missing"])


# A node, in which row i has the weight w[i]


def _total(w: Expr) -> Expr:
    return Named("W", Sum(w[i], i < n))


def _shares(w: Expr) -> Expr:
    return Named("p", Each(Sum(Is(label[i], k) * w[i], i < n) / _total(w), k < K))


def _mean(w: Expr) -> Expr:
    return Named("mu", Sum(w[i] * y[i], i < n) / _total(w))


def _variance(w: Expr) -> Expr:
    return Named("V", Sum(w[i] * (y[i] - _mean(w)) ** 2, i < n) / _total(w))


def _impurity(w: Expr) -> Expr:
    p = _shares(w)
    return Cases(
        criterion,
        entropy=entropy.of(p=p),
        gini=gini.of(p=p),
        misclassification=misclassification.of(p=p),
        gain_ratio=entropy.of(p=p),
        squared_error=_variance(w),
    )


_TEXTBOOK = formulas.in_entropies | formulas.in_ginis


def _splitting(w: Expr, feature: Expr, threshold: Expr, missing_left: Expr) -> Statement:
    absent, above = array("absent", integer=True)[i, feature], X[i, feature] > threshold
    side = Named("side", Each(Indicator(above) + absent * (1 - missing_left), i < n))
    inside = Is(side[i], v) * w[i]
    counts = Named("counts", Each(Sum(inside * Is(label[i], k), i < n), v < 2, k < K))
    means = Named("M", Each(Sum(inside * y[i], i < n) / Sum(inside, i < n), v < 2))
    gain = Cases(
        criterion,
        entropy=formulas.gain,
        gini=reduction(gini),
        misclassification=reduction(misclassification),
        gain_ratio=formulas.gain_ratio.value,
        squared_error=_variance(w) - Sum(w[i] * (y[i] - means[side[i]]) ** 2, i < n) / _total(w),
    )
    here = partial(
        substitute, replacements={formulas.counts.symbol: counts, formulas.V: Integer(2)}
    )
    rows = Sum(Is(side[i], v) * Indicator(w[i] > 0), i < n)
    return Statement(
        [],
        maximise=Named("Delta", here(gain)),
        over=[feature, threshold, missing_left],
        subject_to=[ForAll(v < 2, rows >= min_leaf_rows.symbol)],
        textbook={here(part): here(written) for part, written in _TEXTBOOK.items()},
    )


def _in_bits(criteria: tuple[str, ...], value: Array, values: Values) -> Array:
    return value / math.log(2) if values["criterion"] in criteria else value


def _filled(number: float, values: Values) -> Values:
    tables = values.keys() & {"X", "query"}
    return {name: np.where(np.isnan(values[name]), number, values[name]) for name in tables}


strict_threshold = Variant(outputs={"threshold": lambda t, _: np.nextafter(t, -np.inf)})
mistakes = {
    "weights ignored": fitting.weights_ignored,
    "always gini": Variant(inputs=lambda v: {"criterion": "gini"} if _classifies(v) else {}),
    "min_leaf_rows ignored": Variant(inputs=lambda v: {"min_leaf_rows": 1}),
    "missing read as 0": Variant(inputs=partial(_filled, 0.0)),
    "missing always right": Variant(
        inputs=partial(_filled, math.inf),
        outputs={"threshold": lambda t, _: np.minimum(t, sys.float_info.max)},
    ),
}
_ABSENT = "1 where X[i, j] is NaN, which is above no threshold, and else 0"
_OF_MISSING = (
    "A threshold of +∞ parts the missing from the present. Where no row of a node lacks the "
    "feature, either side is right."
)

# One split


def _best_split() -> Statement:
    feature, missing_left = (scalar(name, integer=True) for name in ("feature", "missing_left"))
    split = _splitting(sample_weight.symbol, feature, scalar("threshold"), missing_left)
    most = Greatest(split.maximise, *split.over)
    best = "x[feature] ≤ threshold is an allowed split, and no other gains more"
    conditions = [
        Condition("best_split", best, Eq(split.maximise, most)),
        equals("gain", "the gain of a best split", most),
    ]
    return replace(split, conditions=conditions)


def _can_split(values: Values) -> bool:
    least = values["min_leaf_rows"]
    for column in values["X"][values["sample_weight"] > 0].T:
        absent = np.isnan(column)
        below = np.unique(column[~absent], return_counts=True)[1].cumsum()
        left = np.append(below, below + absent.sum())
        if (np.minimum(left, len(column) - left) >= least).any():
            return True
    return False


best_split = Problem(
    "tree.best_split",
    "The split x ≤ t that gains most",
    inputs=[*data, *options],
    outputs=[
        Scalar("feature"),
        Scalar("threshold").only(lambda v: not may_lack(v)),
        replace(Scalar("threshold"), padded=True).only(may_lack),
        Scalar("gain"),
        Scalar("missing_left").only(may_lack),
    ],
    statement=_best_split,
    requires=[
        weighted_classes,
        Requirement("two rows with weight differ, and min_leaf_rows allows a split", _can_split),
    ],
    conventions={
        "nats": Variant(outputs={"gain": partial(_in_bits, ("entropy",))}),
        "times n": Variant(outputs={"gain": lambda gain, v: gain / v["sample_weight"].sum()}),
        "left is x < t": strict_threshold,
    },
    mistakes=mistakes,
    assumptions=["One threshold on one feature separates the targets usefully."],
    cost=Cost(time=d * n * log(n), space=n * d, prediction=1, parameters=2),
    letters={"absent": _ABSENT},
    note="Any of several tied splits is right, and any threshold that gives the same rows. "
    + _OF_MISSING,
)

# A whole tree

ARRAYS = ("feature", "threshold", "left", "right")
nodes = scalar("nodes", integer=True)
max_depth = Scalar("max_depth", domain=depths(5))
height = Symbol("h", positive=True)


def _fit() -> Statement:
    """It holds for each node u."""
    names = "feature", "missing_left", "left", "depth", "leaf", "reaches"
    feature, missing_left, left, depth, leaf, reaches = (array(x, integer=True) for x in names)
    w = Named("w", Each(reaches[u, i] * sample_weight[i], i < n))
    split = _splitting(w, feature[u], array("threshold")[u], missing_left[u])
    most, p = Greatest(split.maximise, *split.over), _shares(w)
    splits, ends_early = left[u] >= 0, Eq(left[u], -1) & (depth[u] < max_depth.symbol)

    def gives(output: str, text: str, value: Expr) -> Condition:
        claim = ForAll(q < m, Implies(Eq(leaf[q], u), Equals(output, value, q)))
        return Condition(output, text, claim)

    conditions = [
        Condition(
            "structure",
            "node 0 is the root, and left is −1 at a leaf",
            detail="At a node that splits, left and right are the numbers of two nodes, feature "
            "is a column of X, and missing_left is 0 or 1. No node is reached twice. A row goes "
            "left where its side is 0.",
        ),
        Condition(
            "max_depth",
            "no node is deeper than max_depth; the root is at 0",
            depth[u] <= max_depth.symbol,
        ),
        Condition(
            "best_split",
            "every split is a best one, even at no gain",
            Implies(splits, Eq(split.maximise, most)),
        ),
        Condition(
            "missing_split",
            "no leaf above max_depth could gain",
            Implies(ends_early, Le(most, 0, evaluate=False)),
        ),
        Condition(
            "impurity",
            "the impurity of each node that splits; for gain_ratio, its entropy",
            Implies(splits, Equals("impurity", _impurity(w), u)),
        ),
        gives("labels", "a mode of the query's leaf", ArgMax(p[k], k < K)),
        gives("probabilities", "the class shares of the query's leaf", Each(p[k], k < K)),
        gives("predictions", "the mean of the query's leaf", _mean(w)),
        fitting.labels_follow_probabilities(),
    ]
    return replace(split, conditions=conditions)


fit = Problem(
    "tree.fit",
    "A tree grown by best splits",
    inputs=[*data, max_depth, query, *options],
    outputs=[
        *(replace(Vector(name, nodes), padded=True) for name in (*ARRAYS, "impurity")),
        labels.only(_classifies),
        fitting.probabilities.only(_classifies),
        fitting.predictions.only(regresses),
        replace(Vector("missing_left", nodes), padded=True).only(may_lack),
    ],
    statement=_fit,
    requires=[weighted_classes],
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
        time=d * n * (log(n) + height),
        space=n * d,
        prediction=height,
        parameters=nodes,
        where="h is the depth: about log n for a balanced tree, and at worst n",
    ),
    letters={
        "u": "any node; the statement holds for each",
        "nodes": "the number of nodes, which the answer chooses",
        "depth": "the number of splits from the root to each node",
        "reaches": "1 where the splits lead row i to node u, and else 0",
        "leaf": "the leaf that the splits lead each query to",
        "absent": _ABSENT,
    },
    note="The nodes may come in any order, and a leaf's other fields are ignored. Without the "
    "node arrays, each query must get what some right tree gives it. " + _OF_MISSING,
)
