"""The sums of a long table, and the sieve for its queries."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.evidence import Check, Evidence
from mlcanon.conformance.conditions.judges import evaluated
from mlcanon.conformance.conditions.sifting import sifted_decisions
from mlcanon.conformance.conditions.summaries import Summaries, summarised
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.moments import Groups
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.language.rewrite import named
from mlcanon.spec.language.values import Array
from mlcanon.spec.lda.formulas import mu
from mlcanon.spec.lda.problems import fit


def _classes(evidence: Evidence, *, by_priors: bool = False) -> Groups:
    y, count = evidence.inputs["y"], evidence.inputs["K"]
    if not by_priors:
        return Groups(evidence, y, count, np.broadcast_to(1.0, len(y)))
    return Groups(evidence, y, count, (evidence.inputs["priors"] / (np.bincount(y) / len(y)))[y])


_SUMMARIES: Summaries = {
    "mu": lambda evidence: _classes(evidence).means(),
    "S_W": lambda evidence: _classes(evidence).scatter(),
    "S": lambda evidence: _classes(evidence, by_priors=True).scatter(),
}


def _scorer(covariance: Expr, evidence: Evidence) -> Callable[[Array], Array]:
    """About the first mean, so that an offset does not blur it."""
    means = evidence.expect(mu).value
    origin, gaps = means[0], means - means[0]
    try:
        slopes = np.linalg.solve(evidence.expect(covariance).value, gaps.T).T
    except np.linalg.LinAlgError:
        raise Undecided("the covariance is singular in float64") from None
    levels = np.log(evidence.inputs["priors"]) - (slopes * gaps).sum(axis=1) / 2
    return lambda rows: slopes @ (rows - origin).T + levels[:, None]


def _fit(statement: Statement, **_: object) -> list[Check]:
    scorer = partial(_scorer, named(statement["probabilities"].claim, "Sigma"))
    checks = sifted_decisions(
        {one.name: evaluated(fit, one) for one in statement.conditions}, scorer
    )
    return [summarised(check, _SUMMARIES) for check in checks.values()]


CHECKS: Checks = {"lda.fit": _fit}
