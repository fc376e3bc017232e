"""No bound on rounding can show that a spread is exactly 0, so the data are asked instead."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.evidence import Check, Evidence, Outcome
from mlcanon.conformance.conditions.values import compare, equal
from mlcanon.conformance.families import Checks
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.evaluation.array_oracle import estimate
from mlcanon.spec.evaluation.oracle import is_large
from mlcanon.spec.language.nodes import Each, Indicator
from mlcanon.spec.language.rewrite import parts
from mlcanon.spec.language.symbols import array, d, j
from mlcanon.spec.language.values import Array
from mlcanon.spec.scale.formulas import corrected, sigma, span

_varies = array("varies", integer=True)
_SPREADS = dict.fromkeys((sigma**2, sigma, corrected, span), _varies[j])


def _with_varies(evidence: Evidence) -> Evidence:
    X, weighs = evidence.inputs["X"], evidence.inputs["sample_weight"] > 0
    varies = np.any(X[weighs.argmax()] != X, axis=0, where=weighs[:, None])
    return replace(evidence, inputs={**evidence.inputs, _varies.name: varies})


def _drift(evidence: Evidence, scaled: Array) -> Array:
    """What the sums for a column's mean and variance lose where its values repeat."""
    X, precision = evidence.inputs["X"], evidence.precision
    spread = np.where(
        evidence.inputs[_varies.name], estimate(Each(sigma, j < d), evidence.inputs), 1
    )
    sizes = np.abs(X).mean(axis=0) / spread + np.abs(scaled)
    return np.asarray([precision.drift(column) for column in X.T] * sizes)


def _scaled(statement: Statement, *, has_sums: bool, **_: Expr) -> Iterator[Check]:
    (condition,) = statement.conditions
    value = condition.value
    told = value.xreplace({one: one.xreplace(_SPREADS) for one in parts(value, Indicator)})
    small = equal(condition, ("value",), value)

    def test(evidence: Evidence) -> Outcome:
        if not is_large(value, evidence.inputs):
            return small.test(evidence)
        evidence = _with_varies(evidence)
        expected = evidence.expect(told)
        floor = _drift(evidence, expected.value) if has_sums else 0.0
        return compare(evidence.answer["value"], expected, evidence.precision.tolerance, floor)

    yield replace(small, test=test)


CHECKS: Checks = {
    "scale.standard": partial(_scaled, has_sums=True),
    "scale.min_max": partial(_scaled, has_sums=False),
}
