"""The best constant, the best step along a direction, and two kinds of whole fit."""

from dataclasses import replace
from typing import Literal

import numpy as np
from sympy import Expr, Function, Integer, Symbol, exp, log

from mlcanon.spec.catalogue import fitting
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import sample_weight, weighted_classes, weights_ignored
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.catalogue.statement import Condition, Statement, equals
from mlcanon.spec.gboost import formulas as gboost
from mlcanon.spec.gboost import newton
from mlcanon.spec.gboost.ensemble import X, max_depth, other_depths, query, rate, rounds, slips
from mlcanon.spec.gboost.formulas import F, by_task, classifies, h, step, word, y
from mlcanon.spec.language.domains import reals, two_classes
from mlcanon.spec.language.nodes import ArgMax, Cases, Each, Is, Least, Minimiser, Named, Sum
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.statements import Becomes, Eq, For
from mlcanon.spec.language.symbols import K, array, d, i, index, k, m, n, q, scalar, u
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Matrix, Scalar

always_squared = Variant(inputs=lambda v: {"loss": "squared_error"})


def _loss(score: Expr, weight: Expr = sample_weight[i]) -> Expr:
    """Where row i has this score and this weight."""
    return Named("L", substitute(gboost.total(weight=weight), {F.symbol: Each(score, i < n)}))


# The best constant

mean = Named("mu", Sum(sample_weight[i] * y[i], i < n) / Named("W", Sum(sample_weight[i], i < n)))
median = scalar("median")
_MEDIAN = "any weighted median of y, as metric.quantile has it at a share of ½"
_POINTS = "point i is row i of X, and point n + q is query q"
best_constant = Cases(
    word, squared_error=mean, absolute_error=median, log_loss=log(mean / (1 - mean))
)


def _starts_at(start: Expr) -> Condition:
    return equals("initial", "no constant has less loss: the mean, a median or the log-odds", start)


def _initial() -> Statement:
    constant = scalar("initial")
    return Statement([_starts_at(best_constant)], minimise=_loss(constant), over=[constant])


initial = Problem(
    "gboost.initial",
    "The constant score with the least loss",
    inputs=[*by_task(y, y.within(two_classes)), word, sample_weight],
    outputs=[Scalar("initial")],
    statement=_initial,
    requires=[weighted_classes],
    mistakes={"weights ignored": weights_ignored, "mean for every loss": always_squared},
    assumptions=["The loss is convex in the score."],
    cost=Cost(time=n, space=n, prediction=1, parameters=1),
    letters={"median": _MEDIAN},
    note="Where the weight divides evenly, every value between the two middle ones is a median.",
)

# The best step


def _step_size() -> Statement:
    loss = _loss(F[i] + step * h[i], weight=1)
    best = Condition("step", "no real step has less loss", Eq(loss, Least(loss, step)))
    return Statement([best], minimise=loss, over=[step])


def _has_a_best_step(values: Values) -> bool:
    helps = (2 * values["y"] - 1) * values["h"] if classifies(values) else np.zeros(1)
    return bool((helps > 0).any() == (helps < 0).any())


step_size = Problem(
    "gboost.step_size",
    "The step along h with the least loss",
    inputs=[*gboost.scored, *by_task(h, h.within(reals)), word],
    outputs=[Scalar("step")],
    statement=_step_size,
    iterative=True,
    requires=[Requirement("some finite step is best", _has_a_best_step)],
    mistakes={
        "sign lost": Variant(outputs={"step": lambda step, _: -step}),
        "least squares for every loss": always_squared,
    },
    assumptions=["The loss is convex in the score."],
    cost=Cost(
        time=n,
        space=n,
        prediction=1,
        parameters=1,
        where="for log_loss the time is that of one iteration",
    ),
    note="The step may be negative. For absolute_error a whole interval may be right.",
)

# A whole fit

# Generated classes are never separated, so these do not count as labels that can be.
overlapping = replace(two_classes, traits=frozenset({"unbalanced"}))
depth = Symbol("max_depth", positive=True)
Search = Literal["tree", "leaf", "newton", "none"]


def _fit(
    start: Expr = best_constant, residual: Expr = gboost.downhill, search: Search = "tree"
) -> Statement:
    t, r, c, leaf = index("t"), array("r"), array("c"), array("leaf", integer=True)
    gamma, w = scalar("gamma"), Is(leaf[i], u) * sample_weight[i]
    p = Named("p", Each(1 / (1 + exp(-F[i])), i < n + m))
    average, best = Sum(w * r[i], i < n) / Sum(w, i < n), Minimiser(_loss(F[i] + gamma, w), gamma)
    newton = Sum(w * r[i], i < n) / Sum(w * p[i] * (1 - p[i]), i < n)
    of_leaf = {
        "leaf": best,
        "newton": Cases(word, squared_error=average, absolute_error=best, log_loss=newton),
    }.get(search, average)
    along = Minimiser(_loss(F[i] + gamma * h[i]), gamma) if search == "tree" else Integer(1)
    boost = For(
        (t, 0, rounds - 1),
        Becomes("r", Each(residual, i < n)),
        Becomes("leaf", Function("tree")(X, r, max_depth, sample_weight)),
        Becomes("c", of_leaf, u),
        Becomes("h", Each(c[leaf[i]], i < n + m)),
        Becomes("gamma", along),
        Becomes("F", Each(F[i] + rate * gamma * h[i], i < n + m)),
        Becomes("stages", Each(F[n + q], q < m), t),
    )
    conditions = [
        _starts_at(start),
        equals(
            "stages",
            "each round adds rate × the best step × a squared_error tree of the residuals",
            Matrix("stages", rounds, m).whole,
        ),
        equals(
            "predictions",
            "F after the last round, which adds rate × the best step × a right tree",
            Each(F[n + q], q < m),
        ),
        equals(
            "probabilities",
            "1 − σ(F) and σ(F), after the last round",
            Each(Is(k, 0) * (1 - p[n + q]) + Is(k, 1) * p[n + q], q < m, k < 2),
        ),
        equals(
            "labels",
            "1 where the last F is positive, and 0 where it is negative",
            Each(ArgMax(k * F[n + q], k < 2), q < m),
        ),
    ]
    return Statement(conditions, steps=[Becomes("F", Each(scalar("initial"), i < n + m)), boost])


fit = Problem(
    "gboost.fit",
    "Regression trees, each fitted to the residuals that the earlier ones leave",
    inputs=[
        X,
        *by_task(y, y.within(overlapping)),
        word,
        rounds,
        max_depth,
        rate,
        query,
        sample_weight,
    ],
    outputs=[
        Scalar("initial"),
        # After an infinite step these need not be finite.
        *(
            replace(output, padded=True)
            for output in (
                Matrix("stages", rounds, m),
                fitting.predictions,
                Matrix("probabilities", m, 2).only(classifies),
                fitting.labels.only(classifies),
            )
        ),
    ],
    statement=_fit,
    iterative=classifies,
    requires=[weighted_classes],
    conventions={
        "exact step for each leaf": Variant({"search": "leaf"}),
        "Newton step for each leaf": Variant({"search": "newton"}),
        "no line search": Variant({"search": "none"}),
    },
    mistakes={
        **slips,
        "starts at 0": Variant({"start": Integer(0)}),
        "starts at the mean": Variant({"start": mean}),
        "y - F for every loss": Variant({"residual": gboost.gap}),
        **other_depths,
    },
    assumptions=[
        "The loss is convex in the score, and has a derivative or a subgradient.",
        "The best score is nearly a sum of functions of at most max_depth features each.",
    ],
    cost=Cost(
        time=d * n * (log(n) + rounds * depth),
        space=n * d + rounds * 2**depth,
        prediction=rounds * depth,
        parameters=rounds * 2**depth,
        where="the features are sorted once, for all rounds",
    ),
    letters={
        "F": f"the score of each point: {_POINTS}",
        "median": _MEDIAN,
        "r": "each row's residual: minus the loss's derivative by its score",
        "tree": "each point's leaf, in a right tree of tree.fit under squared_error, fitted to "
        "these inputs",
        "leaf": "the leaf of each point",
        "u": "any leaf; the step is taken for each",
        "c": "the value of each leaf",
        "h": "what the tree says of each point",
        "gamma": "the best step along h",
    },
    note="Where a tie or an infinite step leaves the rest open, the rest is not judged. Return "
    "initial and stages to have each round judged from the one before.",
)

fit_newton = Problem(
    "gboost.fit_newton",
    "Trees that each take a penalised Newton step, as in XGBoost and LightGBM",
    inputs=[
        X.with_traits("missing", "checkerboard"),
        *newton.truths,
        newton.loss,
        rounds,
        max_depth,
        rate,
        newton.l2,
        newton.min_child_weight,
        *newton.starts,
        query.with_traits("missing"),
        sample_weight,
        newton.min_leaf_rows.with_traits("large_leaves"),
        fitting.missing,
    ],
    # Without a penalty, a step overflows where the Hessian is next to 0.
    outputs=[replace(output, padded=True) for output in newton.outputs],
    statement=newton.statement,
    requires=[weighted_classes],
    conventions=newton.conventions,
    mistakes=newton.mistakes,
    assumptions=[
        "The loss is close to its second-order model over the length of a step.",
        "The best score is nearly a sum of functions of at most max_depth features each.",
    ],
    cost=Cost(
        time=d * n * (log(n) + K * rounds * depth),
        space=n * (d + K) + K * rounds * 2**depth,
        prediction=K * rounds * depth,
        parameters=K * rounds * 2**depth,
        where="K is 1 but for softmax, and the features are sorted once",
    ),
    letters={
        "F": f"the C scores of each point: {_POINTS}",
        "g": "the loss's derivative by each score of each row",
        "h": "its second derivative",
        "tree": "each point's leaf, in the tree of score k. A node above max_depth takes a split "
        "that maximises Δ under the constraints, and is a leaf if none meets them",
        "inside": "1 for the rows of the node that is being split, and else 0",
        "feature": "the column that a split tests",
        "threshold": "the greatest value that goes left; every one that parts the node's rows "
        "alike is right",
        "missing_left": "1 if a missing value goes left, and 0 if it goes right",
        "side": "0 for a value that goes left, and 1 for one that goes right",
        "leaf": "the leaf of each point",
        "u": "any leaf; the step is taken for each",
        "c": "the value of each leaf",
    },
    note="The statement first says how a node is split, and then how the rounds go. Where C is 1, "
    "initial and the outputs lack that axis. Return stages to have each round judged from the "
    "one before.",
)
