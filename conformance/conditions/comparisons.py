"""Equations and inequalities among the outputs, under `ForAll`, `&` and `Implies`.

A comparison may be off by the allowances of its two sides, plus the tolerance times its scale.
A premise counts only where it holds by more than the tolerance and the reach, times its scale.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import sympy
from sympy import Expr

from mlcanon.conformance.conditions.evidence import HELD, OPEN, Check, Evidence, Outcome, broken
from mlcanon.spec import printing
from mlcanon.spec.catalogue.statement import Condition
from mlcanon.spec.evaluation.tolerance import Expected, OutOfRange, joint_allowances
from mlcanon.spec.language.nodes import Each
from mlcanon.spec.language.rewrite import free
from mlcanon.spec.language.statements import Scaled, Universal
from mlcanon.spec.language.values import Array, Mask
from mlcanon.spec.language.variables import NEW

TELLING = 0.25
"""Where rounding moves a side by this share of its scale, meeting a comparison is no evidence."""
_DEMANDS = {"==": "", "<=": "at most ", ">=": "at least "}


@cache
def _over(side: Expr, limits: tuple[Expr, ...]) -> Expr:
    return Each(side, *limits) if any(limit[0] in free(side) for limit in limits) else side


@dataclass(frozen=True)
class Comparison:
    """It is asked at each index of its limits where the premises hold."""

    subject: Expr
    """The side that holds an output."""
    sign: str
    bound: Expr
    scale: Expr | None
    limits: tuple[Expr, ...]
    premises: "tuple[Comparison, ...]" = ()

    def expect(self, evidence: Evidence, side: Expr) -> Expected:
        return evidence.expect(_over(side, self.limits))

    def sides(self, evidence: Evidence) -> tuple[Expected, Expected]:
        return self.expect(evidence, self.subject), self.expect(evidence, self.bound)

    def size(self, evidence: Evidence) -> Array | float:
        if self.scale is None:
            return max(side.size for side in self.sides(evidence))
        return np.abs(self.expect(evidence, self.scale).value)

    def is_sure(self, evidence: Evidence) -> Mask:
        """Of a premise, which is a strict inequality."""
        (subject, bound), precision = self.sides(evidence), evidence.precision
        lead = {">": 1, "<": -1}[self.sign] * (subject.value - bound.value)
        return np.asarray(lead > (precision.tolerance + precision.reach) * self.size(evidence))

    def asked(self, evidence: Evidence) -> Mask:
        asked = np.array(True)
        for premise in self.premises:
            asked = asked & premise.is_sure(evidence)
        return asked

    def nearest(self, evidence: Evidence) -> Array:
        """The subject's values, moved as little as it takes to meet the comparison."""
        got, bound = (side.value for side in self.sides(evidence))
        low = -np.inf if self.sign == "<=" else bound
        high = np.inf if self.sign == ">=" else bound
        return np.where(self.asked(evidence), np.clip(got, low, high), got)


def comparisons(
    claim: Expr, outputs: Collection[str], limits: tuple[Expr, ...] = ()
) -> Iterator[Comparison]:
    """The claim holds just when all of these do."""
    if isinstance(claim, Universal):
        yield from comparisons(claim.function, outputs, limits + claim.limits)
    elif isinstance(claim, sympy.And):
        for part in claim.args:
            yield from comparisons(part, outputs, limits)
    elif isinstance(claim, sympy.Implies):
        premises = tuple(comparisons(claim.args[0], outputs, limits))
        for one in comparisons(claim.args[1], outputs, limits):
            yield replace(one, premises=premises + one.premises)
    else:
        relation, scale = claim.args if isinstance(claim, Scaled) else (claim, None)
        if not any(one.name.removeprefix(NEW) in outputs for one in free(relation.lhs)):
            relation = relation.reversed
        yield Comparison(relation.lhs, relation.rel_op, relation.rhs, scale, limits)


def _told(comparison: Comparison, evidence: Evidence, excess: Array) -> str:
    """Where the comparison is furthest from holding, and what its sides are there."""
    at = np.unravel_index(excess.argmax(), excess.shape)

    def there(side: Expected) -> str:
        return f"{np.broadcast_to(side.value, excess.shape)[at]:.10g}"

    def said(one: Comparison) -> str:
        return f"{printing.text(one.subject)[0]} is {there(one.sides(evidence)[0])}"

    places = [f"{limit[0]} = {place}" for limit, place in zip(comparison.limits, at, strict=False)]
    lead = f"At {', '.join(places)}, " if places else "Here "
    facts = " and ".join(dict.fromkeys(map(said, (*comparison.premises, comparison))))
    demand = _DEMANDS[comparison.sign] + there(comparison.sides(evidence)[1])
    return f"{lead}{facts}, which must be {demand}."


def _outcome(comparison: Comparison, evidence: Evidence, floor: Array | float) -> Outcome:
    try:
        subject, bound = comparison.sides(evidence)
    except OutOfRange:
        # These raise it again, unless the answer alone is to blame.
        comparison.size(evidence)
        right = comparison.expect(evidence, comparison.bound).value
        return broken(None, right, f"{printing.text(comparison.subject)[0]} overflows.")
    nearest, size = comparison.nearest(evidence), comparison.size(evidence)
    error, slack = np.abs(subject.value - nearest), floor + evidence.precision.tolerance * size

    def sides() -> tuple[Array, Array]:
        return error, subject.allowance + bound.allowance + slack

    for rounding in joint_allowances(subject, bound, np.add, error):
        if (error <= rounding + slack).all():
            blurred = (rounding + floor >= TELLING * size) & (size > 0)
            return OPEN if blurred.any() else HELD.measured(sides)
    note = _told(comparison, evidence, error - rounding - slack)
    return broken(subject.value, nearest, note).measured(lambda: (error, rounding + slack))


def _all_hold(condition: Condition, parts: list[Comparison], evidence: Evidence) -> Outcome:
    outcomes = [_outcome(one, evidence, evidence.floor(condition)) for one in parts]
    worst = min(outcomes, key=lambda one: ("broken", "open", "held").index(one.state))
    return worst if worst is OPEN else worst.measured_by(outcomes)


def holds(condition: Condition, needs: tuple[str, ...]) -> Check:
    parts = list(comparisons(condition.claim, needs))
    for one in parts:
        if one.sign not in _DEMANDS or any(each.sign not in ("<", ">") for each in one.premises):
            raise TypeError(f"{condition.name}: a premise must be strict, and nothing else may be")
    sharp = any(one.sign == "==" and not one.premises for one in parts)
    return Check(condition, needs, partial(_all_hold, condition, parts), sharp=sharp)
