"""At α = 0 a row may be impossible in every class. It has no posterior, and any answer does."""

from dataclasses import replace

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.evidence import OPEN, Check, Evidence, Outcome
from mlcanon.conformance.conditions.judges import evaluated
from mlcanon.conformance.conditions.regions import Region
from mlcanon.conformance.families import Checks
from mlcanon.spec.bayes.problems import fit_multinomial
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.language.rewrite import named
from mlcanon.spec.language.values import Mask


def _on_allowed_rows(check: Check, vetoes: Expr) -> Check:
    def narrowed(evidence: Evidence) -> tuple[Mask, Evidence]:
        inputs = evidence.inputs
        if inputs["alpha"] > 0:
            return np.full(inputs["m"], True), evidence
        rows = (evidence.expect(vetoes).value == 0).any(axis=1)
        answer = {name: got[rows] for name, got in evidence.answer.items() if name in check.needs}
        kept = {**inputs, "query": inputs["query"][rows], "m": int(rows.sum())}
        return rows, Evidence(kept, answer, evidence.precision)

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


def _discrete(statement: Statement, **_: object) -> list[Check]:
    """Both fits have the same outputs, which is all that `evaluated` asks of the entry."""
    vetoes = named(statement["probabilities"].claim, "vetoes")
    return [
        _on_allowed_rows(evaluated(fit_multinomial, statement[name]), vetoes)
        for name in ("probabilities", "labels", "agreement")
    ]


CHECKS: Checks = {"bayes.fit_multinomial": _discrete, "bayes.fit_bernoulli": _discrete}
