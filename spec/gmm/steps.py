"""A given number of EM steps, in the oracle's arithmetic, and what follows from their result."""

import marshal
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

from flint import ctx
from sympy import Expr, exp, log, pi

from mlcanon.spec.catalogue.conditions import HELD, OPEN, Condition, Evidence, Outcome
from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.evaluation.arithmetic import Exact, Jostled
from mlcanon.spec.evaluation.codegen import compiled
from mlcanon.spec.evaluation.oracle import Procedure
from mlcanon.spec.evaluation.tolerance import Expected
from mlcanon.spec.gmm import formulas as gmm
from mlcanon.spec.gmm.formulas import G, N, covariances, means, scatter
from mlcanon.spec.language.domains import open_simplex
from mlcanon.spec.language.nodes import Each, Is, Named, Sum, half
from mlcanon.spec.language.symbols import d, i, j, k, n, u
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Variable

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

    def run(self, arithmetic: Exact, start: Values) -> Values:
        """The values, with the parameters after the steps in place of the start."""
        values, kind = dict(start), start["covariance_type"]
        expectation = compiled(for_type(gmm.responsibilities.value, kind))
        updates = self.new_weights, gmm.update_means.value, _covariances(self.centre, kind)
        for _ in range(values["steps"] - self.fewer):
            values["responsibilities"] = expectation(arithmetic, values)
            new = [compiled(update)(arithmetic, values) for update in updates]
            values.update(zip(PARAMETERS, new, strict=True))
        return values


@lru_cache(maxsize=8)
def _exact_run(steps: Steps, start: bytes, bits: int) -> Values:
    """`bits` is the precision in force. EM takes no branch, so there is none to record."""
    return steps.run(Exact(), marshal.loads(start))


@lru_cache(maxsize=32)
def _trial(
    steps: Steps, start: bytes, bits: int, reach: float, seed: int
) -> tuple[Values, Jostled]:
    arithmetic = Jostled(reach, seed, [])
    return steps.run(arithmetic, marshal.loads(start)), arithmetic


@dataclass(frozen=True)
class _AfterSteps(Procedure):
    """It starts from the result of the steps. All outputs of a case share each run of them."""

    steps: Steps

    def __call__(self, arithmetic: Exact, values: Values) -> Any:
        run = self.steps, marshal.dumps(dict(values), 2), ctx.prec
        if isinstance(arithmetic, Jostled):
            fitted, spent = _trial(*run, arithmetic.reach, arithmetic.seed)
            arithmetic.go_on_from(spent)
        else:
            fitted = _exact_run(*run)
        return super().__call__(arithmetic, fitted)


def _rows(values: Values, name: str) -> dict[str, Any]:
    return {"X": values[name], "n": len(values[name])}


@cache
def _after(steps: Steps, expression: Expr, rows: str) -> Procedure:
    def run(apply: Callable[[Expr, Values], Any], values: dict[str, Any]) -> Any:
        return apply(for_type(expression, values["covariance_type"]), values | _rows(values, rows))

    return _AfterSteps(_INPUTS, run, steps)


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


def unless_plainly_likeliest(condition: Condition) -> Condition:
    """The condition on labels, which is spared where each has the largest rounded responsibility.

    Rounding keeps order, and the exact lead of 0 of a best label takes many bits to settle.
    """

    def test(evidence: Evidence) -> Outcome:
        got, shares = evidence.answer["labels"], evidence.expect(gmm.responsibilities.value).value
        largest = shares == shares.max(axis=1, keepdims=True)
        if largest.sum() == len(got) and (got == shares.argmax(axis=1)).all():
            return OPEN if largest.all() else HELD
        return condition.test(evidence)

    return replace(condition, test=test)
