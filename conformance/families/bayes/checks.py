"""The sums of a long table, the sieves for its queries, and those that have no posterior.

At α = 0 a row may be impossible in every class, and then any answer does.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.evidence import OPEN, Check, Evidence, Outcome
from mlcanon.conformance.conditions.judges import evaluated
from mlcanon.conformance.conditions.regions import Region
from mlcanon.conformance.conditions.sifting import Scorer, on_rows, sifted_decisions
from mlcanon.conformance.conditions.summaries import Summaries, summarised
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.moments import Groups, squared_distances
from mlcanon.spec.bayes.problems import fit_multinomial
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.language.rewrite import named
from mlcanon.spec.language.values import Array, Mask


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


def _by_density(statement: Statement, evidence: Evidence) -> Callable[[Array], Array]:
    names = "priors", "means", "variances"
    priors, means, variances = (evidence.expect(statement[name].value).value for name in names)
    peaks = np.log(priors) - np.log(variances).sum(axis=1) / 2
    return lambda rows: peaks[:, None] - squared_distances(means, 0.5 / variances, rows)


def _by_counts(statement: Statement, absent: bool, evidence: Evidence) -> Callable[[Array], Array]:
    """A chance of 0 gets a finite logarithm, which a count of 0 cancels."""
    names = "priors", "feature_probabilities"
    priors, p = (evidence.expect(statement[name].value).value for name in names)
    there, missing = np.fmax(np.log([p, 1 - p]), -1e200)

    def scores(rows: Array) -> Array:
        counts = rows.T.astype(np.float64)
        logs = there @ counts + (missing @ (1 - counts) if absent else 0)
        return np.asarray(logs + np.log(priors)[:, None])

    return scores


def _checks(statement: Statement, scorer: Scorer) -> dict[str, Check]:
    """The fits have the same outputs for the queries, which is all that `evaluated` asks."""
    checks = {one.name: evaluated(fit_multinomial, one) for one in statement.conditions}
    return sifted_decisions(checks, scorer)


def _gaussian(statement: Statement, **_: object) -> list[Check]:
    checks = _checks(statement, partial(_by_density, statement))
    return [summarised(check, _SUMMARIES) for check in checks.values()]


def _discrete(counts_absences: bool, statement: Statement, **_: object) -> list[Check]:
    checks = _checks(statement, partial(_by_counts, statement, counts_absences))
    vetoes = named(statement["probabilities"].claim, "vetoes")
    for name in "probabilities", "labels", "agreement":
        checks[name] = _on_allowed_rows(checks[name], vetoes)
    return [summarised(check, _SUMMARIES) for check in checks.values()]


CHECKS: Checks = {
    "bayes.fit_gaussian": _gaussian,
    "bayes.fit_multinomial": partial(_discrete, False),
    "bayes.fit_bernoulli": partial(_discrete, True),
}
