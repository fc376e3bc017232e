"""No bound on rounding can show that a spread is exactly 0, so the data are asked instead."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.evidence import Check, Evidence, Outcome
from mlcanon.conformance.conditions.values import equal
from mlcanon.conformance.families import Checks
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.evaluation.oracle import is_large
from mlcanon.spec.language.nodes import Indicator
from mlcanon.spec.language.rewrite import parts
from mlcanon.spec.language.symbols import array, j
from mlcanon.spec.scale.formulas import corrected, sigma, span

_varies = array("varies", integer=True)
_SPREADS = dict.fromkeys((sigma**2, sigma, corrected, span), _varies[j])


def _with_varies(evidence: Evidence) -> Evidence:
    X, weighs = evidence.inputs["X"], evidence.inputs["sample_weight"] > 0
    varies = np.any(X[weighs.argmax()] != X, axis=0, where=weighs[:, None])
    return replace(evidence, inputs={**evidence.inputs, _varies.name: varies})


def _scaled(statement: Statement, **_: Expr) -> Iterator[Check]:
    (condition,) = statement.conditions
    value = condition.value
    told = value.xreplace({one: one.xreplace(_SPREADS) for one in parts(value, Indicator)})
    small, large = (equal(condition, ("value",), form) for form in (value, told))

    def test(evidence: Evidence) -> Outcome:
        return (large.on(_with_varies) if is_large(value, evidence.inputs) else small).test(
            evidence
        )

    yield replace(small, test=test)


CHECKS: Checks = {"scale.standard": _scaled, "scale.min_max": _scaled}
