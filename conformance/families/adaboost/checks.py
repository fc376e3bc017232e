"""The statement's conditions, each judged by whichever other outputs are returned."""

from collections.abc import Iterator
from functools import partial

from mlcanon.conformance.conditions.evidence import Check, decided
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.adaboost import rounds, voting
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.language.nodes import Each, Least, Named
from mlcanon.spec.language.rewrite import parts, with_known
from mlcanon.spec.language.symbols import array, i, index, n, scalar


def _rule(statement: Statement) -> rounds.Rule:
    (vote,) = parts(statement["labels"].claim, Named)
    (least,) = parts(statement["stopping"].claim, Least)
    s = index("s")
    error = with_known(least.args[0], stump=Each(array("stumps", integer=True)[s, i], i < n))
    stump_errors = Each(error, s < scalar("S", integer=True))
    return rounds.Rule(tuple(statement.steps), statement.step("alpha"), vote, stump_errors)


def _fit(
    statement: Statement, factor: int | None = 1, scaled: bool = False, **_: object
) -> Iterator[Check]:
    rule = _rule(statement)
    for name, needs, test in (
        ("votes", ("votes",), rounds.votes_are_signs),
        ("weak_learner", ("votes",), partial(rounds.weak_learners, rule)),
        ("stopping", (), partial(rounds.stopping, rule)),
        ("labels", ("labels",), partial(voting.labels, rule)),
        ("agreement", (), partial(voting.agreement, rule)),
    ):
        yield decided(statement[name], needs, test, discrete=True)
    for name, test in {
        "errors": partial(rounds.errors, rule),
        "alphas": partial(rounds.alphas, rule, factor),
        "decision": partial(voting.decision, rule, factor, scaled),
        "probabilities": partial(voting.probabilities, rule),
    }.items():
        yield decided(statement[name], (name,), test)


CHECKS: Checks = {"adaboost.fit": _fit}
