"""The statement's conditions, each judged by whichever other outputs are returned."""

from collections.abc import Callable, Iterator
from functools import partial

from sympy import Expr, S

from mlcanon.conformance.conditions.evidence import Check, Evidence, Outcome
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.adaboost import rounds, voting
from mlcanon.conformance.families.adaboost.rounds import Rule
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.language.statements import Equals

_NEEDS = {"weak_learner": ("votes",), "stopping": (), "agreement": ()}


def _fit(
    statement: Statement,
    factor: int | None = 1,
    scaled: bool = False,
    sharpness: Expr = S.One,
    **_: object,
) -> Iterator[Check]:
    weak: Expr = statement["weak_learner"].claim
    rule = Rule(
        tuple(statement.steps[1:]), statement.step("alpha"), weak.function.rhs, factor, scaled
    )
    shares = statement["probabilities"]
    tests: dict[str, Callable[[Evidence], Outcome]] = {
        "votes": rounds.votes_are_classes,
        "weak_learner": partial(rounds.weak_learners, rule),
        "stopping": partial(rounds.stopping, rule),
        "errors": partial(rounds.errors, rule),
        "alphas": partial(rounds.alphas, rule),
        "decision": partial(voting.decision, rule),
        "labels": partial(voting.labels, rule),
        "probabilities": partial(voting.softmax, rule, sharpness)
        if isinstance(shares.claim, Equals)
        else partial(voting.probabilities, rule),
        "agreement": partial(voting.agreement, rule),
    }
    for one in statement.conditions:
        discrete = one.name in ("votes", "weak_learner", "stopping", "labels", "agreement")
        yield Check(one, _NEEDS.get(one.name, (one.name,)), tests[one.name], discrete=discrete)


CHECKS: Checks = {"adaboost.fit": _fit, "adaboost.fit_multiclass": _fit}
