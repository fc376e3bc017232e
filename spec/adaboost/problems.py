"""A run of AdaBoost, with whatever learners it chooses."""

from dataclasses import replace

from sympy import Expr, Implies, log

from mlcanon.spec.adaboost import formulas
from mlcanon.spec.adaboost.formulas import reweight, rounds, t, votes, weights
from mlcanon.spec.catalogue import fitting
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import labels
from mlcanon.spec.catalogue.judged import Cost, Variant
from mlcanon.spec.catalogue.statement import Condition, Statement, equals
from mlcanon.spec.language.domains import both_signs, whole
from mlcanon.spec.language.nodes import Abs, Each, Indicator, Least, Named, Sign, Sum, half
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.splitting import split_queries, split_rows
from mlcanon.spec.language.statements import Becomes, Eq, For, ForAll
from mlcanon.spec.language.symbols import array, d, i, j, k, m, n, q, scalar
from mlcanon.spec.language.variables import Matrix, Size, Vector

X = fitting.X.within(split_rows).with_traits("weak_signal", "checkerboard")
learners = scalar("learners", integer=True)
epsilon, alpha = array("epsilon"), array("alpha")


def _stopping() -> Expr:
    theta, sign = scalar("theta"), scalar("sign", integer=True)
    stump = Named("stump", Each(sign * (2 * Indicator(X[i, j] > theta) - 1), i < n))
    is_early = (learners < rounds) & ForAll(t < learners, epsilon[t] > 0)
    no_stump = Least(formulas.error.of(h=stump), j, theta, sign) >= half
    goes_on = ForAll(t < learners - 1, epsilon[t] > 0)
    return (learners <= rounds) & goes_on & Implies(is_early, no_stump)


def _fit(update: Expr = reweight.value, factor: int | None = 1, scaled: bool = False) -> Statement:
    """A factor of None is any positive one."""
    h = Each(votes[t, array("row", integer=True)[i]], i < n)
    boost = For(
        t < learners,
        Becomes("epsilon", formulas.error.of(h=h), t),
        Becomes("alpha", formulas.alpha.of(error=epsilon[t]), t),
        Becomes(
            "weights", substitute(update, {formulas.h.symbol: h, formulas.step.symbol: alpha[t]})
        ),
    )
    F = Named("F", Each(Sum(alpha[t] * votes[t, q], t < learners), q < m))
    c, p = scalar("c") if factor is None else factor, array("probabilities")
    shares = Eq(Sum(p[q, k], k < 2), 1) & ForAll(k < 2, p[q, k] >= 0)
    lead, decision = Named("lead", p[q, 1] - p[q, 0]), array("decision")[q]
    conditions = [
        Condition(
            "votes",
            "each learner gives −1 or +1",
            ForAll(t < learners, q < m, Eq(Abs(votes[t, q]), 1)),
        ),
        Condition(
            "weak_learner", "each learner has ε < ½", ForAll(t < learners, epsilon[t] < half)
        ),
        Condition(
            "stopping",
            "the run ends after `rounds` learners, after one without error, or when no stump has "
            "ε < ½",
            _stopping(),
        ),
        equals("errors", "each learner's weighted error ε", Each(epsilon[t], t < learners)),
        equals("alphas", "½·ln((1 − ε)/ε)", Each(c * alpha[t], t < learners)),
        equals("decision", "Σαh", Each((scalar("b") if scaled else c) * F[q], q < m)),
        equals("labels", "the sign of Σαh", Each(Sign(F[q]), q < m)),
        Condition(
            "probabilities",
            "those of −1 and +1 sum to 1, and favour the label",
            ForAll(q < m, shares & (lead * F[q] >= 0)),
        ),
        Condition(
            "agreement",
            "the labels, the decision and the probabilities favour one label",
            ForAll(q < m, (labels[q] * lead >= 0) & (labels[q] * decision >= 0)),
        ),
    ]
    return Statement(conditions, steps=[Becomes("weights", formulas.initial_weights.value), boost])


fit = Problem(
    "adaboost.fit",
    "A weighted vote of weak learners, each fitted to what the others miss",
    inputs=[
        X,
        Vector("y", n, domain=both_signs),
        Size(rounds, domain=whole(1, (1, 7))),
        fitting.query.within(split_queries),
    ],
    outputs=[
        Matrix("votes", learners, m),
        Vector("errors", learners),
        # A learner without error may have an infinite α.
        replace(Vector("alphas", learners), padded=True),
        replace(Vector("decision", m), padded=True),
        labels,
        Matrix("probabilities", m, 2),
    ],
    statement=_fit,
    conventions={
        "doubled alpha": Variant({"factor": 2}),
        "scaled decision": Variant({"scaled": True}),
        "scaled alphas": Variant({"factor": None}),
    },
    mistakes={
        "half the update": Variant({"update": reweight.form("half the update")}),
        "sign of the update": Variant({"update": reweight.form("sign of the update")}),
        "weights never updated": Variant({"update": weights.whole}),
    },
    assumptions=[
        "Under any weights, some learner does better than chance.",
        "Few labels are wrong: the loss grows exponentially with a row's negative margin.",
    ],
    cost=Cost(
        time=d * n * (log(n) + rounds),
        space=n * d,
        prediction=rounds,
        parameters=4 * rounds,
        where="the learners are stumps",
    ),
    note="Any learners are right, so the other outputs are judged with `votes`, on cases whose "
    "queries hold the training rows: row i is the query row[i]. A learner without error decides "
    "alone, with any α. A scaled output has any one positive factor, such as 1/Σα.",
)
