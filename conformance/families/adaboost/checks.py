"""The statement's conditions, each judged by whichever other outputs are returned."""

from collections.abc import Iterator
from functools import partial

from mlcanon.conformance.conditions.evidence import Check
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.adaboost import rounds, voting
from mlcanon.conformance.families.adaboost.rounds import Rule
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.language.nodes import Each, Least, Named
from mlcanon.spec.language.rewrite import parts, with_known
from mlcanon.spec.language.symbols import array, i, index, n, scalar


def _fit(
    statement: Statement, factor: int | None = 1, scaled: bool = False, **_: object
) -> Iterator[Check]:
    (vote,) = parts(statement["labels"].claim, Named)
    (least,) = parts(statement["stopping"].claim, Least)
    s = index("s")
    error = with_known(least.args[0], stump=Each(array("stumps", integer=True)[s, i], i < n))
    errors = Each(error, s < scalar("S", integer=True))
    rule = Rule(tuple(statement.steps), statement.step("alpha"), vote, errors, factor, scaled)
    yield Check(statement["votes"], ("votes",), rounds.votes_are_signs, discrete=True)
    for name, needs, test in (
        ("weak_learner", ("votes",), rounds.weak_learners),
        ("stopping", (), rounds.stopping),
        ("errors", ("errors",), rounds.errors),
        ("alphas", ("alphas",), rounds.alphas),
        ("decision", ("decision",), voting.decision),
        ("labels", ("labels",), voting.labels),
        ("probabilities", ("probabilities",), voting.probabilities),
        ("agreement", (), voting.agreement),
    ):
        discrete = name in ("weak_learner", "stopping", "labels", "agreement")
        yield Check(statement[name], needs, partial(test, rule), discrete=discrete)


CHECKS: Checks = {"adaboost.fit": _fit}
