"""The best split of one node, and a whole tree of them."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from sympy import Expr, Implies, Integer, Le, Symbol, log

from mlcanon.spec.catalogue import fitting
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import labels, sample_weight, weighted_classes
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.catalogue.statement import Condition, Statement, equals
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

X = fitting.X.within(split_rows).with_traits("weak_signal", "checkerboard")
label = Vector("y", n, domain=classes(K))
_FOR_CLASSES = ("entropy", "gini", "misclassification", "gain_ratio")
criterion = Scalar("criterion", domain=one_of(*_FOR_CLASSES, "squared_error"))
_classifies, regresses = criterion.says(*_FOR_CLASSES), criterion.says("squared_error")
data = [X, label.only(_classifies), y.with_traits("close_fit").only(regresses), criterion]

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


def _splitting(w: Expr, feature: Expr, threshold: Expr) -> Statement:
    side = Named("side", Each(Indicator(X[i, feature] > threshold), i < n))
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
    gain = substitute(gain, {formulas.counts.symbol: counts, formulas.V: Integer(2)})
    return Statement(
        [],
        maximise=Named("Delta", gain),
        over=[feature, threshold],
        subject_to=[ForAll(v < 2, Sum(inside, i < n) > 0)],
    )


def _in_bits(criteria: tuple[str, ...], value: Array, values: Values) -> Array:
    return value / math.log(2) if values["criterion"] in criteria else value


strict_threshold = Variant(outputs={"threshold": lambda t, _: np.nextafter(t, -np.inf)})
mistakes = {
    "weights ignored": fitting.weights_ignored,
    "always gini": Variant(inputs=lambda v: {"criterion": "gini"} if _classifies(v) else {}),
}

# One split


def _best_split() -> Statement:
    split = _splitting(sample_weight.symbol, scalar("feature", integer=True), scalar("threshold"))
    most = Greatest(split.maximise, *split.over)
    best = "x[feature] ≤ threshold leaves weight on both sides, and no split gains more"
    conditions = [
        Condition("best_split", best, Eq(split.maximise, most)),
        equals("gain", "the gain of a best split", most),
    ]
    return replace(split, conditions=conditions)


def _can_split(values: Values) -> bool:
    return bool(np.ptp(values["X"][values["sample_weight"] > 0], axis=0).any())


best_split = Problem(
    "tree.best_split",
    "The split x ≤ t that gains most",
    inputs=[*data, sample_weight],
    outputs=[Scalar("feature"), Scalar("threshold"), Scalar("gain")],
    statement=_best_split,
    requires=[weighted_classes, Requirement("two rows with weight differ", _can_split)],
    conventions={
        "nats": Variant(outputs={"gain": partial(_in_bits, ("entropy",))}),
        "times n": Variant(outputs={"gain": lambda gain, v: gain / v["sample_weight"].sum()}),
        "left is x < t": strict_threshold,
    },
    mistakes=mistakes,
    assumptions=["One threshold on one feature separates the targets usefully."],
    cost=Cost(time=d * n * log(n), space=n * d, prediction=1, parameters=2),
    note="Any of several tied splits is right, and any threshold that gives the same rows.",
)

# A whole tree

ARRAYS = ("feature", "threshold", "left", "right")
nodes = scalar("nodes", integer=True)
max_depth = Scalar("max_depth", domain=depths(5))
height = Symbol("h", positive=True)


def _fit() -> Statement:
    """It holds for each node u."""
    feature, left, depth, leaf, reaches = (
        array(name, integer=True) for name in ("feature", "left", "depth", "leaf", "reaches")
    )
    w = Named("w", Each(reaches[u, i] * sample_weight[i], i < n))
    split = _splitting(w, feature[u], array("threshold")[u])
    most, p = Greatest(split.maximise, *split.over), _shares(w)
    splits, ends_early = left[u] >= 0, Eq(left[u], -1) & (depth[u] < max_depth.symbol)

    def gives(output: str, text: str, value: Expr) -> Condition:
        claim = ForAll(q < m, Implies(Eq(leaf[q], u), Equals(output, value, q)))
        return Condition(output, text, claim)

    conditions = [
        Condition("structure", "node 0 is the root, and left is −1 at a leaf"),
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
    inputs=[*data, max_depth, fitting.query.within(split_queries), sample_weight],
    outputs=[
        *(replace(Vector(name, nodes), padded=True) for name in (*ARRAYS, "impurity")),
        labels.only(_classifies),
        fitting.probabilities.only(_classifies),
        fitting.predictions.only(regresses),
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
    note="The statement holds for each node u. reaches[u, i] is 1 where the splits lead row i to "
    "it, and leaf[q] is the leaf that they lead query q to. The nodes may come in any order, and a "
    "leaf's other fields are ignored. Without the node arrays, each query must get what some right "
    "tree gives it.",
)
