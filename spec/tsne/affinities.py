"""Judges bandwidths and probabilities. A search's tolerance is on each row's perplexity."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from sympy import Expr

from mlcanon.spec.catalogue.conditions import HELD, OPEN, Evidence, Outcome, broken, compare
from mlcanon.spec.language.values import Array
from mlcanon.spec.tsne import formulas
from mlcanon.spec.tsne.search import Rows, rows_of

UNSQUARED = "distances not squared"
_ACROSS = np.linspace(-1, 1, 5)[:, None]
# A weight of e⁻⁵⁰ times the nearest neighbour's, and this share of the tolerance, do not count.
_NEGLIGIBLE_EXPONENT, _NEGLIGIBLE_SHARE = 50, 1 / 64


@cache
def shares_and_perplexities(squared: bool) -> tuple[Expr, Expr]:
    """The probabilities and their perplexities, in terms of X and sigma."""
    entry = formulas.conditional
    shares = entry.value if squared else entry.variant(UNSQUARED).settings["value"]
    return shares, formulas.perplexity.of(conditional=shares)


def _joined(rows: Array) -> Array:
    return np.asarray((rows + rows.T) / (2 * len(rows)))


@dataclass(frozen=True)
class Band:
    """The exact probabilities, and how far each may be from its value."""

    value: Array
    allowance: Array

    def joint(self) -> "Band":
        return Band(_joined(self.value), _joined(self.allowance))

    @property
    def is_vague(self) -> bool:
        """Whether an answer of 0 would pass."""
        return bool((self.allowance >= self.value).all())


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


def bands(evidence: Evidence, squared: bool) -> Iterator[Band]:
    """What a search within the tolerance can give; then what the rounding of X adds to that."""
    rows, precision = rows_of(evidence.inputs["X"], squared), evidence.precision

    def band(beta: Array, rounding: Array | float) -> Band:
        shares = rows.probabilities(beta)
        exact = shares[len(shares) // 2]
        return Band(exact, np.abs(shares - exact).max(axis=0) + rounding)

    spread = precision.tolerance + precision.reach
    beta = evidence.once(_solutions, squared, spread)
    yield band(beta, 0.0)
    if not _rounding_may_matter(evidence, rows, beta[len(beta) // 2]):
        return
    sigma = rows.sigma(beta[len(beta) // 2])
    shares, perplexities = (
        evidence.expect(form, sigma=sigma) for form in shares_and_perplexities(squared)
    )
    wider = np.minimum(spread + perplexities.allowance / perplexities.value, np.log(len(sigma)))
    yield band(_solutions(evidence, squared, tuple(wider)), shares.allowance)


def probabilities(output: str, squared: bool, evidence: Evidence) -> Outcome:
    got, precision = evidence.answer[output], evidence.precision

    def shaped() -> Iterator[Band]:
        return (rows.joint() if output == "P" else rows for rows in bands(evidence, squared))

    def sides(band: Band) -> tuple[Array, Array]:
        slack = (precision.tolerance + precision.reach) * band.value.max()
        return np.abs(got - band.value), band.allowance + slack

    for band in shaped():
        if np.less_equal(*sides(band)).all():
            return OPEN if band.is_vague else HELD.measured(lambda: sides([*shaped()][-1]))
    return broken(got, band.value).measured(lambda: sides(band))


def bandwidths(squared: bool, evidence: Evidence) -> Outcome:
    got, inputs = evidence.answer["sigma"], evidence.inputs
    wanted, note = np.full(len(got), inputs["perplexity"]), "A bandwidth is positive."
    parts = []
    if (got > 0).all():
        reached = evidence.expect(shares_and_perplexities(squared)[1])
        outcome = compare(wanted, reached, 0.0, evidence.precision.tolerance * inputs["perplexity"])
        if outcome.state != "broken":
            return outcome
        parts.append(outcome)
        worst = int(np.abs(reached.value - wanted).argmax())
        note = f"Row {worst} has the perplexity {reached.value[worst]:.9g}."
    rows = rows_of(inputs["X"], squared)
    return broken(got, rows.sigma(rows.solve(wanted)), note).measured_by(parts)
