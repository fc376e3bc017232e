"""Fitting k-means from given centres."""

from sympy import Expr, S

from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import X, labels, query, sample_weight, weights_ignored
from mlcanon.spec.catalogue.judged import Cost, Variant
from mlcanon.spec.catalogue.statement import Condition, Statement, equals
from mlcanon.spec.kmeans.formulas import assign, assignment, centers, clusters, to_centre, to_own
from mlcanon.spec.language.nodes import Abs, Each, Is, MaxOver, MinOver, Named, Sum
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.statements import Equals, Scaled
from mlcanon.spec.language.symbols import d, i, j, k, n, scalar
from mlcanon.spec.language.variables import Matrix, Scalar, Vector

_member = Is(assignment[i], k) * sample_weight[i]
means = Each(Sum(_member * X[i, j], i < n) / Sum(_member, i < n), k < clusters, j < d)
# Centring all the rows first is sound, and rounds each mean by the size of its whole column.
column_sizes = Each(MaxOver(Abs(X[i, j]), i < n), j < d)


def _at_the_end(expression: Expr) -> Expr:
    return substitute(expression, {centers.symbol: centers.new.symbol})


def _cost(weight: Expr = sample_weight[i]) -> Expr:
    return Sum(weight * MinOver(to_centre, k < clusters), i < n)


def _fit(weight: Expr = sample_weight[i], divisor: Expr = S.One) -> Statement:
    start, end = Named("J_0", _cost()), Named("J", _at_the_end(_cost()))
    descends = Scaled(end <= start, start)
    conditions = [
        Condition(
            "centers",
            "each centre is the weighted mean of its rows; an empty one is any finite point",
            Equals(centers.new.name, means),
            floor=column_sizes,
        ),
        equals("assignment", "each row is assigned a nearest centre", _at_the_end(assign.value)),
        Condition("descent", "the centres are no worse than the start", descends),
        equals(
            "objective",
            "the weighted sum of squared distances to the nearest centres",
            Named("J", _at_the_end(_cost(weight))) / divisor,
        ),
        equals("labels", "a nearest centre of each query", _at_the_end(assign.of(X=query))),
    ]
    objective = Sum(sample_weight[i] * _at_the_end(to_own), i < n)
    return Statement(conditions, minimise=objective, over=[centers.new, assignment])


fit = Problem(
    "kmeans.fit",
    "A fixed point of assigning and updating that is no worse than the start",
    inputs=[X.with_traits("close_fit"), centers, query, sample_weight],
    outputs=[Matrix("centers", clusters, d), Vector("assignment", n), Scalar("objective"), labels],
    statement=_fit,
    conventions={"mean objective": Variant({"divisor": Sum(sample_weight[i], i < n)})},
    mistakes={
        "weights ignored": weights_ignored,
        "objective not weighted": Variant({"weight": S.One}),
    },
    assumptions=[
        "Clusters are round, and of like spread.",
        "The features are in comparable units.",
    ],
    cost=Cost(
        time=n * clusters * d * scalar("t"),
        space=n * d + clusters * d,
        prediction=clusters * d,
        parameters=clusters * d,
        where="t is the number of iterations",
    ),
    letters={
        "new_centers": "the output `centers`; the input of that name is the start",
    },
    note="The minimum may be a local one, and any way of breaking ties is right. Where an answer "
    "has no centres, they are the means of its assignment.",
)
