"""Which code checks which condition."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from mlcanon.conformance.conditions.evidence import (
    OPEN,
    Check,
    Evidence,
    Outcome,
    decided,
)
from mlcanon.conformance.conditions.judges import evaluated
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.tsne import affinities, embeddings
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.tsne.problems import fit


def _bandwidths(statement: Statement, squared: bool = True) -> Iterator[Check]:
    yield affinities.widths(statement["sigma"], squared)
    yield affinities.probabilities(statement["conditional"], squared)
    yield affinities.probabilities(statement["P"], squared)


def _fit(
    statement: Statement, squared: bool = True, free: bool = False, by_row: bool = False
) -> Iterator[Check]:
    sign = evaluated(fit, statement["cost_sign"])

    def not_negative(evidence: Evidence) -> Outcome:
        """Any other cost may be that of some embedding, so this earns no credit."""
        outcome = sign.test(evidence)
        return outcome if outcome.state == "broken" else OPEN

    cost = partial(embeddings.cost, statement, squared, free, by_row)
    descends = partial(embeddings.descends, statement, squared)
    keeps_neighbours = partial(embeddings.keeps_neighbours, squared)
    yield affinities.probabilities(statement["P"], squared)
    yield decided(statement["cost"], ("cost", "embedding"), cost, sharp=True)
    yield replace(sign, test=not_negative, unless=("embedding",))
    yield decided(statement["descent"], ("embedding",), descends, mostly=True)
    yield decided(statement["neighbours"], ("embedding",), keeps_neighbours, mostly=True)


CHECKS: Checks = {"tsne.bandwidths": _bandwidths, "tsne.fit": _fit}
