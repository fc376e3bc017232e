"""A given number of EM steps, in the oracle's arithmetic, and what follows from their result."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from sympy import Expr, exp, log, pi

from mlcanon.spec.core.conditions import Condition, Evidence, Outcome
from mlcanon.spec.core.domains import open_simplex
from mlcanon.spec.core.fitting import X
from mlcanon.spec.core.nodes import Each, Is, Named, Sum, half
from mlcanon.spec.core.oracle import Procedure, Values
from mlcanon.spec.core.symbols import d, i, j, k, n, u
from mlcanon.spec.core.tolerance import Expected
from mlcanon.spec.core.variables import Variable
from mlcanon.spec.gmm import formulas as gmm
from mlcanon.spec.gmm.formulas import G, N, covariances, means, scatter

PARAMETERS = ("weights", "means", "covariances")
_INPUTS = ("X", "query", *PARAMETERS, "steps", "covariance_type", "n", "m", "d", "G")

# With diagonal covariances nothing is inverted, which spares d² terms for each row.
_variance = covariances[k, j, j]
_exponent = Sum((X[i, j] - means[k, j]) ** 2 / _variance + log(2 * pi * _variance), j < d)
_diagonal_phi = Named("phi", Each(exp(-half * _exponent), i < n, k < G))


@cache
def for_type(expression: Expr, covariance_type: str) -> Expr:
    return (
        expression if covariance_type == "full" else expression.xreplace({gmm.phi: _diagonal_phi})
    )


@cache
def _covariances(centre: Expr | Variable, covariance_type: str) -> Expr:
    kept = 1 if covariance_type == "full" else Is(j, u)
    return Each(kept * scatter(centre) / N[k], k < G, j < d, u < d)


@dataclass(frozen=True)
class Steps:
    """EM, or with other settings one of its known mistakes."""

    centre: Expr = gmm.mu
    new_weights: Expr = gmm.update_weights.value
    fewer: int = 0

    def run(self, apply: Callable[[Expr, Values], Any], values: dict[str, Any]) -> None:
        """Put the parameters after the steps in place of the start."""
        kind = values["covariance_type"]
        updates = self.new_weights, gmm.update_means.value, _covariances(self.centre, kind)
        for _ in range(values["steps"] - self.fewer):
            values["responsibilities"] = apply(for_type(gmm.responsibilities.value, kind), values)
            values.update(zip(PARAMETERS, [apply(one, values) for one in updates], strict=True))


def _rows(values: Values, name: str) -> dict[str, Any]:
    return {"X": values[name], "n": len(values[name])}


@cache
def _after(steps: Steps, expression: Expr, rows: str) -> Procedure:
    def run(apply: Callable[[Expr, Values], Any], values: dict[str, Any]) -> Any:
        steps.run(apply, values)
        return apply(for_type(expression, values["covariance_type"]), values | _rows(values, rows))

    return Procedure(_INPUTS, run)


@dataclass(frozen=True)
class _Fitted(Evidence):
    """In its expressions the parameters are those after the steps, and X is the input `rows`."""

    steps: Steps = Steps()
    rows: str = "X"

    def expect(self, expression: Expr, **more: object) -> Expected:
        return super().expect(_after(self.steps, expression, self.rows), **more)


@dataclass(frozen=True)
class _Returned(Evidence):
    """In its expressions the parameters are the answer's, and X is the input `rows`."""

    rows: str = "X"

    def expect(self, expression: Expr, **more: object) -> Expected:
        given = {name: self.answer[name] for name in PARAMETERS} | _rows(self.inputs, self.rows)
        return super().expect(for_type(expression, self.inputs["covariance_type"]), **given, **more)


def after(steps: Steps, condition: Condition, rows: str = "X") -> Condition:
    """The condition, at the exact parameters that the steps lead to."""

    def test(evidence: Evidence) -> Outcome:
        return condition.test(_Fitted(**vars(evidence), steps=steps, rows=rows))

    return replace(condition, test=test)


def _is_mixture(evidence: Evidence) -> bool:
    answer = evidence.answer
    if not answer.keys() >= {*PARAMETERS}:
        return False
    return open_simplex.contains(answer["weights"]) and covariances.domain.contains(
        answer["covariances"]
    )


def at_result(steps: Steps, condition: Condition, rows: str = "X") -> Condition:
    """The condition, at the returned parameters if they are a whole mixture, or else the exact."""
    otherwise = after(steps, condition, rows).test

    def test(evidence: Evidence) -> Outcome:
        if evidence.once(_is_mixture):
            return condition.test(_Returned(**vars(evidence), rows=rows))
        return otherwise(evidence)

    return replace(condition, test=test)
