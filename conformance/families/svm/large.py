"""The same checks on a large table, whose margins and scores are summed tile by tile."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families.svm.margins import pairs_of
from mlcanon.conformance.families.svm.optimum import margins, without_b
from mlcanon.conformance.families.svm.sums import kernel_sums
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.tolerance import Expected
from mlcanon.spec.language.nodes import Named
from mlcanon.spec.language.rewrite import parts, with_known
from mlcanon.spec.language.values import Array
from mlcanon.spec.language.variables import Scalar

_MOST_EXACT = 2**15


class _Summed(Expected):
    def __init__(self, value: Array, sizes: Array, reach: float) -> None:
        if not np.isfinite(value + sizes).all():
            raise Undecided("a kernel's sum overflows")
        self.value, self._steps = value, [reach * np.abs(value), reach * (np.abs(value) + sizes)]

    def allowances(self, error: Array | float = 0.0) -> Iterator[Array]:
        return iter(self._steps)

    def is_far(self, error: Array | float, allowance: Array, step: int) -> bool:
        return False


@cache
def _without_pairs(expression: Expr) -> Expr:
    """A regression's scales take the range of y and the kernel's diagonal from tables of pairs."""
    expression = with_known(expression, unit=Scalar("unit").symbol)
    for label in "KD":
        tables = [one.args[1] for one in parts(expression, Named) if one.args[0].name == label]
        expression = with_known(expression, **dict(zip([label], tables, strict=False)))
    return expression


@dataclass(frozen=True)
class _Large(Evidence):
    def expect(self, expression: Expr, **more: object) -> Expected:
        own = margins(self)
        if expression == own.levels:
            return self.once(_summed, "X", float(self.answer["b"]))
        for rows, summed in ("X", own.levels), ("query", own.scores):
            if expression == without_b(summed):
                alpha = {name: np.asarray(value) for name, value in more.items()}
                return (self.given(**alpha) if more else self).once(_summed, rows, 0.0)
        if "M" in self.answer and self.precision.trials:
            # The margins are known, and their rounding is already a part of the tolerance.
            return replace(self, precision=replace(self.precision, trials=0)).expect(expression)
        return super().expect(_without_pairs(expression), **more)


def _sums(evidence: Evidence, rows: str) -> tuple[Array, Array]:
    values, alpha = evidence.inputs, evidence.answer["alpha"]
    return kernel_sums(values, alpha if "epsilon" in values else alpha * values["y"], values[rows])


def _summed(evidence: Evidence, rows: str, b: float) -> Expected:
    """The levels of the training rows, or the scores of the queries."""
    (sums, sizes), reach = evidence.once(_sums, rows), evidence.precision.reach
    if rows == "query":
        return _Summed(sums, sizes, reach)
    targets = evidence.inputs["y"] if "epsilon" in evidence.inputs else 0.0
    levels = targets + margins(evidence).slopes * b + margins(evidence).slopes * sums
    return _Summed(levels, sizes + abs(b) + np.abs(targets), reach)


def at_size(evidence: Evidence) -> Evidence:
    """A small table stays with the ball arithmetic."""
    if pairs_of(evidence.inputs) <= _MOST_EXACT:
        return evidence
    inputs = {**evidence.inputs, "unit": margins(evidence).unit}
    return replace(_Large(**vars(evidence)), inputs=inputs)
