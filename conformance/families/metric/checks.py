"""Rounding decides whether a share is reached exactly, so sound code may go either way."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Expr

from mlcanon.conformance.conditions.evidence import Check, Evidence
from mlcanon.conformance.conditions.values import in_interval
from mlcanon.conformance.families import Checks
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.evaluation.array_oracle import growth
from mlcanon.spec.language.nodes import Between
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.symbols import scalar
from mlcanon.spec.metric.inputs import share

_slack = scalar("slack")


def _with_slack(evidence: Evidence) -> Evidence:
    precision, weights = evidence.precision, evidence.inputs["sample_weight"]
    slack = max(precision.reach * float(growth(len(weights))), precision.drift(weights))
    return replace(evidence, inputs={**evidence.inputs, _slack.name: slack})


def _quantile(statement: Statement, **_: Expr) -> Iterator[Check]:
    """Each end of the interval is that of a share that lies a little further out."""
    (condition,) = statement.conditions
    if isinstance(condition.value, Between):
        low, high = condition.value.args
        low = substitute(low, {share.symbol: share - _slack})
        high = substitute(high, {share.symbol: share + _slack})
        yield in_interval(condition, ("value",), Between(low, high)).on(_with_slack)


CHECKS: Checks = {"metric.quantile": _quantile}
