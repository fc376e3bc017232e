"""The statement's conditions, as far as the returned outputs let them be judged."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from mlcanon.conformance.conditions.evidence import OPEN, Check, Evidence, Outcome, decided
from mlcanon.conformance.conditions.judges import evaluated
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.forest import bootstrap, voting
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.forest.problems import fit


def _fit(statement: Statement, **_: object) -> Iterator[Check]:
    for name, test in {
        "samples": bootstrap.valid,
        "uniform": bootstrap.uniform,
        "replacement": bootstrap.with_replacement,
        "independent": bootstrap.independent,
    }.items():
        yield decided(statement[name], ("samples",), test, discrete=True)
    yield decided(statement["fully_grown"], ("votes",), voting.fully_grown)
    shares, mean = (statement[name].value for name in ("probabilities", "predictions"))
    for name, test in {
        "labels": partial(voting.labels, shares),
        "probabilities": partial(voting.probabilities, shares),
        "predictions": partial(voting.predictions, mean),
    }.items():
        yield decided(statement[name], (name,), test, discrete=name == "labels")
    agreement = evaluated(fit, statement["agreement"])

    def without_credit(evidence: Evidence) -> Outcome:
        """Two outputs that agree may both be wrong."""
        outcome = agreement.test(evidence)
        return outcome if outcome.state == "broken" else OPEN

    yield replace(agreement, test=without_credit)


CHECKS: Checks = {"forest.fit": _fit}
