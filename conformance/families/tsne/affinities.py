"""Judges bandwidths and probabilities. A search's tolerance is on each row's perplexity."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.evidence import HELD, OPEN, Check, Evidence, Outcome, broken
from mlcanon.conformance.conditions.judges import evaluated
from mlcanon.conformance.conditions.regions import Region, around
from mlcanon.conformance.families.tsne.search import Rows, rows_of
from mlcanon.spec.catalogue.statement import Condition
from mlcanon.spec.evaluation.tolerance import Expected
from mlcanon.spec.language.values import Array
from mlcanon.spec.tsne import formulas
from mlcanon.spec.tsne.problems import bandwidths, neighbour_probabilities

_ACROSS = np.linspace(-1, 1, 5)[:, None]
# A weight of e⁻⁵⁰ times the nearest neighbour's, and this share of the tolerance, do not count.
_NEGLIGIBLE_EXPONENT, _NEGLIGIBLE_SHARE = 50, 1 / 64

SHARES = {squared: neighbour_probabilities(squared) for squared in (True, False)}
_PERPLEXITIES = {key: formulas.perplexity.of(conditional=p) for key, p in SHARES.items()}


def _solutions(evidence: Evidence, squared: bool, spread: float | tuple[float, ...]) -> Array:
    """β at perplexities across a relative spread. The middle one is the target."""
    inputs = evidence.inputs
    logarithms = _ACROSS * np.broadcast_to(spread, inputs["n"])
    return rows_of(inputs["X"], squared).solve(inputs["perplexity"] * np.exp(logarithms))


def _rounding_may_matter(evidence: Evidence, rows: Rows, beta: Array) -> bool:
    """By a bound on how far it moves an exponent, which spares most cases the slow trials."""
    precision = evidence.precision
    shift = 2 * precision.reach * np.abs(evidence.inputs["X"]).sum(axis=1).max()
    step = np.sqrt(beta) * shift / rows.unit
    exponent = beta * rows.nearest + _NEGLIGIBLE_EXPONENT
    moved = 2 * np.sqrt(exponent) * step + step**2 + 8 * precision.reach * exponent
    return not moved.max() < _NEGLIGIBLE_SHARE * precision.tolerance


def _near_solutions(evidence: Evidence, squared: bool) -> Array:
    spread = evidence.precision.tolerance + evidence.precision.reach
    return evidence.once(_solutions, squared, spread)


def _sigma(evidence: Evidence, squared: bool) -> Array:
    beta = _near_solutions(evidence, squared)
    return rows_of(evidence.inputs["X"], squared).sigma(beta[len(beta) // 2])


def solved(evidence: Evidence, squared: bool, expression: Expr) -> Expected:
    """The expression at the bandwidths that have the perplexity."""
    return evidence.expect(expression, sigma=_sigma(evidence, squared))


def leeways(evidence: Evidence, squared: bool, joint: bool) -> Iterator[Array]:
    """How far a search within the tolerance moves a probability; then with the rounding of X."""
    rows, precision = rows_of(evidence.inputs["X"], squared), evidence.precision

    def leeway(beta: Array, rounding: Array | float) -> Array:
        shares = rows.probabilities(beta)
        moved = np.abs(shares - shares[len(shares) // 2]).max(axis=0) + rounding
        return np.asarray((moved + moved.T) / (2 * len(moved)) if joint else moved)

    beta = _near_solutions(evidence, squared)
    yield leeway(beta, 0.0)
    if _rounding_may_matter(evidence, rows, beta[len(beta) // 2]):
        reached = solved(evidence, squared, _PERPLEXITIES[squared])
        spread = precision.tolerance + precision.reach + reached.allowance / reached.value
        beta = _solutions(evidence, squared, tuple(np.minimum(spread, np.log(len(spread)))))
        yield leeway(beta, solved(evidence, squared, SHARES[squared]).allowance)


def probabilities(condition: Condition, squared: bool) -> Check:
    def regions(evidence: Evidence) -> Iterator[Region]:
        value, precision = solved(evidence, squared, condition.value).value, evidence.precision
        slack, widest = (precision.tolerance + precision.reach) * value.max(), np.zeros(value.shape)
        for leeway in leeways(evidence, squared, joint=condition.name == "P"):
            widest = np.maximum(widest, leeway)
            yield around(value, widest + slack)

    def region(evidence: Evidence) -> Region:
        return [*regions(evidence)][-1]

    def test(evidence: Evidence) -> Outcome:
        got = evidence.answer[condition.name]

        def sides() -> tuple[Array, Array]:
            whole = region(evidence)
            return np.abs(got - whole.expected), whole.allowance

        for right in regions(evidence):
            if right.holds(got):
                return OPEN if (right.allowance >= right.expected).all() else HELD.measured(sides)
        return broken(got, right.expected).measured(sides)

    return Check(condition, (condition.name,), test, sharp=True, region=region)


def widths(condition: Condition, squared: bool) -> Check:
    """The equation's check, which shows bandwidths, and knows those that meet it."""
    equation = evaluated(bandwidths, condition)

    def test(evidence: Evidence) -> Outcome:
        got = evidence.answer["sigma"]
        if not (got > 0).all():
            return broken(got, _sigma(evidence, squared), "A bandwidth is positive.")
        if (outcome := equation.test(evidence)).state != "broken":
            return outcome
        return replace(outcome, got=got, expected=_sigma(evidence, squared))

    def region(evidence: Evidence) -> Region:
        inputs, sigma = evidence.inputs, _sigma(evidence, squared)
        rows, wanted = rows_of(inputs["X"], squared), inputs["perplexity"]
        # The test works the rounding out at the returned bandwidths, where it may be larger.
        rounding = 2 * solved(evidence, squared, _PERPLEXITIES[squared]).allowance
        slack = evidence.precision.tolerance * wanted + rounding
        ends = rows.sigma(rows.solve(np.array([wanted - slack, wanted + slack])))
        bounded = (wanted - slack > rows.ties) & (wanted + slack < inputs["n"] - 1)
        return around(sigma, np.where(bounded, np.abs(ends - sigma).max(axis=0), np.inf))

    return replace(equation, test=test, region=region)
