"""The intercepts at which a returned α meets the statement's conditions on the margins."""

from collections.abc import Iterator, Sequence

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.comparisons import comparisons
from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families.svm.optimum import margins_of, without_b


def intercepts(evidence: Evidence, claims: Sequence[Expr]) -> Iterator[tuple[float, float]]:
    """The least and the greatest, as more of the rounding is worked out. They may be crossed."""
    y, precision = evidence.inputs["y"], evidence.precision
    at_most, at_least = np.zeros((2, len(y)), dtype=bool)
    for claim in claims:
        for one in comparisons(claim, ("alpha", "b")):
            at_most |= one.asked(evidence) & (one.sign != ">=")
            at_least |= one.asked(evidence) & (one.sign != "<=")
    floors, ceilings = np.where(y > 0, at_least, at_most), np.where(y > 0, at_most, at_least)
    margins = evidence.expect(without_b(margins_of(evidence.inputs)))
    on_margin = y * (1 - margins.value)
    for rounding in margins.allowances():
        slack = rounding + precision.tolerance + precision.reach
        low = (on_margin - slack)[floors].max(initial=-np.inf)
        yield float(low), float((on_margin + slack)[ceilings].min(initial=np.inf))


def with_intercept(evidence: Evidence, claims: Sequence[Expr]) -> Evidence:
    """With the returned b, or else the one that suits the returned α best."""
    if "b" in evidence.answer:
        return evidence
    for low, high in intercepts(evidence, claims):
        if low <= high:
            break
    ends = [end for end in (low, high) if np.isfinite(end)]
    return evidence.given(b=np.asarray(np.mean(ends) if ends else 0.0))
