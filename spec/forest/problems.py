"""A random forest, judged by what holds for every seed and by statistical tests."""

import numpy as np
from sympy import Expr, Implies, S, Symbol, log

from mlcanon.spec.catalogue import fitting
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import labels, predictions, probabilities, weighted_classes
from mlcanon.spec.catalogue.judged import Cost, Variant
from mlcanon.spec.catalogue.statement import Condition, Statement, equals
from mlcanon.spec.forest import formulas
from mlcanon.spec.forest.formulas import t, trees
from mlcanon.spec.language.domains import classes, one_of, targets, whole
from mlcanon.spec.language.nodes import ArgMax, Cases, Each, Indicator, Is, Named, Product, Sum
from mlcanon.spec.language.splitting import split_queries, split_rows
from mlcanon.spec.language.statements import Eq, ForAll
from mlcanon.spec.language.symbols import K, array, d, i, j, k, m, n, q, r
from mlcanon.spec.language.variables import Matrix, Scalar, Size, Vector

LEVEL = 1e-13
"""The chance that a right forest fails one statistical test, at most. A case takes up to six."""


task = Scalar("task", domain=one_of("classification", "regression"))
classifies, _regresses = task.says("classification"), task.says("regression")
X, query = fitting.X.within(split_rows), fitting.query.within(split_queries)
sample_weight = fitting.sample_weight.on_request(lambda v: np.ones(v["n"]))
# No tree on n rows is that deep.
max_depth = Scalar("max_depth", domain=whole(0, drawn=(1, 3))).on_request(lambda v: v["n"])


def _limited(y: Expr, mass: Expr) -> list[Condition]:
    """mass[t, r] is how much row r counts in tree t."""
    votes, leaf, home = formulas.votes, array("leaf", integer=True), array("home", integer=True)
    different = Sum(Product(1 - Is(votes[t, q], votes[t, r]), r < q), q < m)
    inside = Is(home[t, r], leaf[t, q]) * mass[t, r]
    value = Cases(
        task,
        classification=ArgMax(Sum(inside * Is(y[r], k), r < n), k < K),
        regression=Sum(inside * y[r], r < n) / Sum(inside, r < n),
    )
    return [
        Condition(
            "max_depth",
            "each tree gives no more different votes than it can have leaves",
            ForAll(t < trees, different <= 2**max_depth.symbol),
        ),
        Condition(
            "leaves",
            "under max_depth, a leaf gives a mode or the mean of the drawn rows in it",
            ForAll(t < trees, q < m, Eq(votes[t, q], value)),
        ),
    ]


def _fit(soft: bool = False, uniform: bool = False) -> Statement:
    same = Named("same", Each(Product(Is(query[q, j], X[r, j]), j < d), q < m, r < n))
    y, copies = array("y"), Sum(Is(array("samples", integer=True)[t, i], r), i < n)
    mass = Named("c", Each(copies * (sample_weight[r] if uniform else S.One), t < trees, r < n))
    unanimous = ForAll(r < n, Implies(Eq(same[q, r], 1), Eq(y[r], y[i])))
    distinct = Named("D", Each(Sum(Indicator(mass[t, r] > 0), r < n), t < trees))
    premise = Eq(same[q, i], 1) & (mass[t, i] > 0) & (distinct[t] <= max_depth + 1) & unanimous
    grown = Implies(premise, Eq(formulas.votes[t, q], y[i]))
    chances = "is the same as any other's" if uniform else "is in proportion to its weight"
    ballot = array("leaf_shares")[t, q, k] if soft else Is(formulas.labels[t, q], k)
    p = Named("p", Each(Sum(ballot, t < trees) / trees, q < m, k < K))
    conditions = [
        Condition(
            "samples",
            "each tree draws n rows, numbered from 0",
            detail="Each samples[t, i] is a whole number from 0 to n − 1. Drawing each one by "
            "itself, from one generator, meets this and the next three conditions.",
        ),
        Condition(
            "uniform",
            f"a row's chance at each draw {chances}",
            detail="Over all trees, the draws of each row, and of each run of rows, must be as "
            "many as a binomial count can be. A row without weight is never drawn. The samples "
            "are not stratified by class.",
        ),
        Condition(
            "replacement",
            "rows are drawn with replacement",
            detail="A sample holds a row of chance p with chance 1 − (1 − p)ⁿ, and the number of "
            "different rows in the samples must fit that.",
        ),
        Condition(
            "independent",
            "each tree draws its own sample",
            detail="Samples repeat, and share rows with the one before, only as often as chance "
            "explains.",
        ),
        Condition(
            "fully_grown",
            "each tree gives y to the rows that it drew, unless an equal row has another y, or "
            "max_depth may stop it short",
            ForAll(t < trees, i < n, q < m, grown),
        ),
        *_limited(y, mass),
        equals("labels", "a mode of the votes", Each(ArgMax(p[q, k], k < K), q < m)),
        equals("probabilities", "the shares of the votes", Each(p[q, k], q < m, k < K)),
        equals("predictions", "the mean of the votes", formulas.average.value),
        fitting.labels_follow_probabilities(),
    ]
    return Statement(conditions)


depth = Symbol("h", positive=True)

fit = Problem(
    "forest.fit",
    "Trees on bootstrap samples, fully grown unless max_depth is given",
    inputs=[
        X.with_traits("checkerboard"),
        Vector("y", n, domain=classes(K)).only(classifies),
        Vector("y", n, domain=targets).only(_regresses),
        task,
        Size(trees, domain=whole(1, drawn=(1, 4))),
        Scalar("seed", domain=whole(0, drawn=(0, 9999))),
        query,
        sample_weight,
        max_depth,
    ],
    outputs=[
        Matrix("samples", trees, n),
        Matrix("votes", trees, m),
        labels.only(classifies),
        probabilities.only(classifies),
        predictions.only(_regresses),
    ],
    statement=_fit,
    requires=[weighted_classes],
    conventions={
        "soft voting": Variant({"soft": True}),
        "uniform draws times weights": Variant({"uniform": True}),
    },
    mistakes={
        "rows numbered from 1": Variant(outputs={"samples": lambda rows, _: rows - 1}),
        "weights ignored": fitting.weights_ignored,
    },
    assumptions=[
        "The target is nearly constant on boxes with sides along the features.",
        "The trees' errors are not all alike. The features need not be independent.",
    ],
    cost=Cost(
        time=d * n * log(n) + trees * d * n * depth,
        space=n * d + trees * n,
        prediction=trees * depth,
        parameters=trees * n,
        where="h is the depth: about log n for a balanced tree, and at worst n",
    ),
    letters={
        "leaf": "the leaf of query q in tree t",
        "home": "the leaf of row r in tree t",
    },
    note="Any splits are right: tree.fit has the usual ones, and forest.features_classification "
    "and forest.features_regression say how many features each looks at. A tree's samples may come "
    "in any order. Without votes, labels and probabilities are judged on the training rows that "
    "most trees must have drawn. A right forest fails a statistical test with a chance below "
    f"{6 * LEVEL:g} for each case.",
)
