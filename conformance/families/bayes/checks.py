"""The sums of a long table, and the queries that have no posterior.

At α = 0 a row may be impossible in every class, and then any answer does.
"""

from dataclasses import replace

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.evidence import OPEN, Check, Evidence, Outcome
from mlcanon.conformance.conditions.judges import evaluated
from mlcanon.conformance.conditions.regions import Region
from mlcanon.conformance.conditions.sifting import on_rows, sifted
from mlcanon.conformance.conditions.summaries import Summaries, summarised
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.moments import Groups
from mlcanon.spec.bayes.problems import fit_multinomial
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.language.rewrite import named
from mlcanon.spec.language.values import Mask

_BY_QUERY = ("probabilities", "labels", "agreement")


def _classes(evidence: Evidence) -> Groups:
    inputs = evidence.inputs
    return Groups(evidence, inputs["y"], inputs["K"], inputs["sample_weight"])


_SUMMARIES: Summaries = {
    "W": lambda evidence: _classes(evidence).totals(),
    "C": lambda evidence: _classes(evidence).sums(),
    "Z": lambda evidence: _classes(evidence).absences(),
    "mu": lambda evidence: _classes(evidence).means(),
    "S": lambda evidence: _classes(evidence).squares(),
}


def _on_allowed_rows(check: Check, vetoes: Expr) -> Check:
    def narrowed(evidence: Evidence) -> tuple[Mask, Evidence]:
        inputs = evidence.inputs
        if inputs["alpha"] > 0:
            return np.full(inputs["m"], True), evidence
        rows = (evidence.expect(vetoes).value == 0).any(axis=1)
        return rows, on_rows(evidence, "m", rows)

    def test(evidence: Evidence) -> Outcome:
        rows, part = narrowed(evidence)
        finite = all(np.isfinite(part.answer[name]).all() for name in check.needs)
        if not rows.any() or (not finite and len(check.needs) > 1):
            return OPEN  # what is not finite is reported under its own name
        outcome = check.test(part)
        notes = [
            outcome.note,
            "" if finite else "The answer is not finite, or is null.",
            "" if rows.all() else "Only the query rows that some class allows are shown.",
        ]
        return replace(outcome, note=" ".join(filter(None, notes)))

    def region(evidence: Evidence) -> Region | None:
        rows, part = narrowed(evidence)
        found = check.region(part) if check.region and rows.any() else None
        return found and found.on_rows(rows)

    return replace(check, test=test, region=region)


def _fit(statement: Statement, **_: object) -> list[Check]:
    """The fits have the same outputs for the queries, which is all that `evaluated` asks."""
    checks = {one.name: evaluated(fit_multinomial, one) for one in statement.conditions}
    for name in _BY_QUERY:
        checks[name] = sifted(checks[name])
        if "feature_probabilities" in checks:
            vetoes = named(statement["probabilities"].claim, "vetoes")
            checks[name] = _on_allowed_rows(checks[name], vetoes)
    return [summarised(check, _SUMMARIES) for check in checks.values()]


CHECKS: Checks = dict.fromkeys(
    ("bayes.fit_gaussian", "bayes.fit_multinomial", "bayes.fit_bernoulli"), _fit
)
