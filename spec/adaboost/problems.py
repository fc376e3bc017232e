"""A run of AdaBoost, with whatever learners it chooses."""

from dataclasses import replace
from functools import partial

from sympy import Expr, log

from mlcanon.spec.adaboost import rounds as each_round
from mlcanon.spec.adaboost import voting
from mlcanon.spec.adaboost.formulas import reweight, rounds, weights
from mlcanon.spec.catalogue.conditions import Condition, Test
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import labels
from mlcanon.spec.catalogue.judged import Cost, Variant
from mlcanon.spec.language.domains import both_signs, whole
from mlcanon.spec.language.symbols import d, m, n, scalar
from mlcanon.spec.language.variables import Matrix, Size, Vector
from mlcanon.spec.tree.domains import checkerboard, query, rows

learners = scalar("learners", integer=True)


def _conditions(
    update: Expr = reweight.value, factor: float | None = 1, scaled: bool = False
) -> list[Condition]:
    def on(output: str, statement: str, test: Test) -> Condition:
        return Condition(output, statement, (output,), test, discrete=output in ("votes", "labels"))

    def discrete(name: str, statement: str, needs: tuple[str, ...], test: Test) -> Condition:
        return Condition(name, statement, needs, test, discrete=True)

    weak = partial(each_round.weak_learners, update)
    ends = (
        "the run ends after `rounds` learners, after one without error, or when no stump has ε < ½"
    )
    return [
        on("votes", "each learner gives −1 or +1", each_round.votes_are_signs),
        discrete("weak_learner", "each learner has ε < ½", ("votes",), weak),
        discrete("stopping", ends, (), partial(each_round.stopping, update)),
        on("errors", "each learner's weighted error ε", partial(each_round.errors, update)),
        on("alphas", "½·ln((1 − ε)/ε)", partial(each_round.alphas, update, factor)),
        on("decision", "Σαh", partial(voting.decision, update, factor, scaled)),
        on("labels", "the sign of Σαh", partial(voting.labels, update)),
        on(
            "probabilities",
            "those of −1 and +1 sum to 1, and favour the label",
            partial(voting.probabilities, update),
        ),
        discrete(
            "agreement",
            "the labels, the decision and the probabilities favour one label",
            (),
            partial(voting.agreement, update),
        ),
    ]


def _updating(mistake: str) -> Variant:
    return Variant({"update": reweight.variant(mistake).settings["value"]})


fit = Problem(
    "adaboost.fit",
    "A weighted vote of weak learners, each fitted to what the others miss",
    inputs=[
        rows("weak_signal", "checkerboard"),
        Vector("y", n, domain=both_signs),
        Size(rounds, domain=whole(1, (1, 7))),
        query,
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
    conditions=_conditions,
    build=checkerboard,
    conventions={
        "doubled alpha": Variant({"factor": 2}),
        "scaled decision": Variant({"scaled": True}),
        "scaled alphas": Variant({"factor": None}),
    },
    mistakes={
        "half the update": _updating("half the update"),
        "sign of the update": _updating("sign of the update"),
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
    "queries hold the training rows. A learner without error decides alone, with any α. A scaled "
    "output has any one positive factor, such as 1/Σα.",
)
