"""The sums of a long table."""

import numpy as np

from mlcanon.conformance.conditions.evidence import Check, Evidence
from mlcanon.conformance.conditions.judges import evaluated
from mlcanon.conformance.conditions.sifting import sifted
from mlcanon.conformance.conditions.summaries import Summaries, summarised
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.moments import Groups
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.lda.problems import fit


def _classes(evidence: Evidence, *, by_priors: bool = False) -> Groups:
    inputs, y = evidence.inputs, evidence.inputs["y"]
    weights = inputs["priors"] / (np.bincount(y) / len(y)) if by_priors else np.ones(inputs["K"])
    return Groups(evidence, y, inputs["K"], weights[y])


_SUMMARIES: Summaries = {
    "mu": lambda evidence: _classes(evidence).means(),
    "S_W": lambda evidence: _classes(evidence).scatter(),
    "S": lambda evidence: _classes(evidence, by_priors=True).scatter(),
}


def _fit(statement: Statement, **_: object) -> list[Check]:
    checks = {one.name: evaluated(fit, one) for one in statement.conditions}
    checks |= {name: sifted(checks[name]) for name in ("probabilities", "labels", "agreement")}
    return [summarised(check, _SUMMARIES) for check in checks.values()]


CHECKS: Checks = {"lda.fit": _fit}
