"""A statement's named sums over a long table, each worked out once and known to within a bound.

Every trial, variant and condition would else read all the rows again. The rest of the statement is
evaluated as ever, and in a trial each sum moves by up to its bound.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from sympy import Expr, log

from mlcanon.conformance.conditions.evidence import Check, Evidence
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.tolerance import Expected
from mlcanon.spec.language.nodes import Each, Named
from mlcanon.spec.language.rewrite import parts, with_known
from mlcanon.spec.language.symbols import array, index, scalar
from mlcanon.spec.language.values import Array, Values

Summary = tuple[Array | float, Array | float]
"""A value, and how far sound code may be from it. Its own error is far less."""
Summaries = Mapping[str, Callable[[Evidence], Summary]]
"""By the label of the `Named` part that each stands for."""
_FEW_NUMBERS, _FEW_COLUMNS = 1_500, 48


def is_long(evidence: Evidence) -> bool:
    X = evidence.inputs["X"]
    return bool(X.size > _FEW_NUMBERS or X.shape[1] > _FEW_COLUMNS)


def _stand_in(label: str, shape: tuple[Expr, ...]) -> Expr:
    """ln 1 is 0, so it adds nothing to a value or its size. A trial makes it up to two reaches."""
    axes = tuple(index(f"axis{at}") for at in range(len(shape)))
    names = (f"{label}_{part}" for part in ("value", "slack", "one"))
    value, slack, one = (array(name)[axes] if axes else scalar(name) for name in names)
    element = value + slack * log(one)
    limits = (axis < length for axis, length in zip(axes, shape, strict=True))
    return Named(label, Each(element, *limits) if axes else element)


@cache
def _shortened(expression: Expr, labels: frozenset[str]) -> tuple[Expr, list[str]]:
    def shapes(of: Expr) -> dict[str, tuple[Expr, ...]]:
        named = {one.args[0].name: one.shape for one in parts(of, Named)}
        return {label: named[label] for label in labels & named.keys()}

    known = {label: _stand_in(label, shape) for label, shape in shapes(expression).items()}
    short = with_known(expression, **known) if known else expression
    return short, list(shapes(short))


@dataclass(frozen=True)
class _Summarised(Evidence):
    summaries: Summaries = field(default_factory=dict)

    def _restated(self, expression: Expr) -> tuple[Expr, Values]:
        short, labels = _shortened(expression, frozenset(self.summaries))
        known: dict[str, Array] = {}
        for label in labels:
            value, bound = np.broadcast_arrays(*self.summaries[label](self))
            if not np.isfinite(value + bound).all():
                raise Undecided("a sum over the rows overflows")
            slack, one = bound / (2 * self.precision.reach), np.ones(value.shape)
            known |= {f"{label}_value": value, f"{label}_slack": slack, f"{label}_one": one}
        return short, known

    def expect(self, expression: Expr, **more: object) -> Expected:
        short, known = self._restated(expression)
        if more:
            return super().expect(short, **more, **known)
        return Evidence.expect(replace(self, inputs={**self.inputs, **known}), short)


def with_summaries(evidence: Evidence, summaries: Summaries) -> Evidence:
    """The same evidence, which takes these wherever X is long."""
    if not is_long(evidence):
        return evidence
    return _Summarised(**{**vars(evidence), "summaries": summaries})


def summarised(check: Check, summaries: Summaries) -> Check:
    return check.on(lambda evidence: with_summaries(evidence, summaries))
