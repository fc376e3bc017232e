"""Judges bandwidths and probabilities. A search's tolerance is on each row's perplexity."""

from collections.abc import Iterator

import numpy as np

from mlcanon.conformance.conditions.comparisons import TELLING
from mlcanon.conformance.conditions.evidence import HELD, OPEN, Check, Evidence, Outcome, broken
from mlcanon.conformance.conditions.regions import Region, around
from mlcanon.conformance.families.knn.distances import between
from mlcanon.conformance.families.tsne.search import VANISHING, blocks, rows_of, weights_at
from mlcanon.spec.catalogue.statement import Condition
from mlcanon.spec.evaluation.array_oracle import growth
from mlcanon.spec.language.values import Array

# Across a narrower spread of perplexities, a probability is furthest off at an end.
_NARROW = 2.0**-8
# A weight of e⁻⁵⁰ times the nearest neighbour's, and this share of the tolerance, do not count.
_NEGLIGIBLE_EXPONENT, _NEGLIGIBLE_SHARE = 50, 1 / 64
# So many columns are transposed at a time, which keeps them in the cache.
_BAND = 32


def _beta(evidence: Evidence, squared: bool) -> Array:
    inputs = evidence.inputs
    return rows_of(inputs["X"], squared).solve(np.full(inputs["n"], inputs["perplexity"]))


def _joint(rows: Array) -> Array:
    joint = np.empty(rows.shape)
    for start in range(0, len(rows), _BAND):
        at = slice(start, start + _BAND)
        joint[at] = (rows[at] + rows[:, at].copy().T) / (2 * len(rows))
    return joint


def solved(evidence: Evidence, squared: bool, joint: bool) -> Array:
    """The probabilities at the bandwidths that have the perplexity."""
    if joint:
        return _joint(evidence.once(solved, squared, False))
    return rows_of(evidence.inputs["X"], squared).probabilities(evidence.once(_beta, squared))


def _rounding_may_matter(evidence: Evidence, squared: bool) -> bool:
    """By a bound on how far it moves an exponent, which spares most cases a pass over the pairs."""
    precision, beta = evidence.precision, evidence.once(_beta, squared)
    rows = rows_of(evidence.inputs["X"], squared)
    shift = 2 * precision.reach * np.abs(evidence.inputs["X"]).sum(axis=1).max()
    step = np.sqrt(beta) * shift / rows.unit
    exponent = beta * rows.nearest + _NEGLIGIBLE_EXPONENT
    moved = 2 * np.sqrt(exponent) * step + step**2 + 8 * precision.reach * exponent
    return not moved.max() < _NEGLIGIBLE_SHARE * precision.tolerance


def _rounding(evidence: Evidence, squared: bool) -> tuple[Array, Array]:
    """How far it moves each probability, and relatively each perplexity, at the right widths."""
    inputs, precision, beta = evidence.inputs, evidence.precision, evidence.once(_beta, squared)
    X, rows, places = inputs["X"], rows_of(inputs["X"], squared), np.arange(inputs["n"])
    exponents, shares = beta[:, None] * rows.gaps, evidence.once(solved, squared, False)
    pairs = np.nonzero(places[:, None] < places)
    value, margin = between(X, X, pairs[0], pairs[1], precision)
    moves = np.zeros(shares.shape)
    moves[pairs] = moves[pairs[::-1]] = margin * (2 * value + margin) if squared else margin
    moves *= (beta / rows.unit**2)[:, None]
    least, most = (
        weights_at(np.clip(exponents + one, -VANISHING, None)) for one in (moves, -moves)
    )
    # A weight's own move is part of its row's total too.
    total, tiny = shares.max(axis=1, keepdims=True) ** -1, np.finfo(float).tiny
    others = (np.maximum(one.sum(axis=1, keepdims=True) - one, tiny) for one in (least, most))
    high, low = (one / (one + rest) for one, rest in zip((most, least), others, strict=True))
    moved = np.maximum(high - shares, shares - low) + precision.reach * growth(len(X)) * shares
    surprises = np.minimum(exponents, VANISHING) + np.log(total)
    entropy = np.log(inputs["perplexity"])
    summed = precision.reach * growth(len(X)) * (1 + 2 * entropy)
    return moved, np.linalg.norm(moved * (surprises - entropy), axis=1) + summed


def _leeway(evidence: Evidence, squared: bool, tolerance: float, rounded: bool) -> Array:
    inputs, beta = evidence.inputs, evidence.once(_beta, squared)
    rows, shares = rows_of(inputs["X"], squared), evidence.once(solved, squared, False)
    spread = np.full(inputs["n"], tolerance + evidence.precision.reach)
    rounding, blur = evidence.once(_rounding, squared) if rounded else (0.0, 0.0)
    spread, moved = np.minimum(spread + blur, np.log(len(spread))), np.zeros(shares.shape)
    for part in (-1, 1) if spread.max() < _NARROW else (-1, -0.5, 0.5, 1):
        there = rows.probabilities(rows.solve(inputs["perplexity"] * np.exp(part * spread), beta))
        there -= shares
        np.maximum(moved, np.abs(there, out=there), out=moved)
    moved += rounding
    return moved


def leeways(evidence: Evidence, squared: bool, joint: bool) -> Iterator[Array]:
    """How far a search within the tolerance moves a probability; then with the rounding of X."""
    for rounded in False, True:
        if not rounded or _rounding_may_matter(evidence, squared):
            moved = evidence.once(_leeway, squared, evidence.precision.tolerance, rounded)
            yield _joint(moved) if joint else moved


def probabilities(condition: Condition, squared: bool) -> Check:
    is_joint = condition.name == "P"

    def exact(evidence: Evidence) -> tuple[Array, float]:
        value, precision = evidence.once(solved, squared, is_joint), evidence.precision
        return value, (precision.tolerance + precision.reach) * value.max()

    def regions(evidence: Evidence) -> Iterator[Region]:
        value, slack = exact(evidence)
        widest = np.zeros(value.shape)
        for leeway in leeways(evidence, squared, is_joint):
            widest = np.maximum(widest, leeway)
            yield around(value, widest + slack)

    def region(evidence: Evidence) -> Region:
        return [*regions(evidence)][-1]

    def test(evidence: Evidence) -> Outcome:
        got = evidence.answer[condition.name]

        def sides() -> tuple[Array, Array]:
            whole = region(evidence)
            return np.abs(got - whole.expected), whole.allowance

        # An answer this close needs no leeway, which takes two more searches and n×n temporaries.
        value, slack = exact(evidence)
        errors = (np.abs(got[at] - value[at]).max() for at in blocks(len(got)))
        if all(error <= slack for error in errors) and slack < value.max():
            return HELD.measured(sides)
        for right in regions(evidence):
            if right.holds(got):
                return OPEN if (right.allowance >= right.expected).all() else HELD.measured(sides)
        return broken(got, right.expected).measured(sides)

    return Check(condition, (condition.name,), test, sharp=True, region=region)


def widths(condition: Condition, squared: bool) -> Check:
    """The perplexity that each returned bandwidth gives, relative to the one that is asked for."""

    def right(evidence: Evidence) -> Array:
        return rows_of(evidence.inputs["X"], squared).sigma(evidence.once(_beta, squared))

    def allowances(evidence: Evidence) -> Iterator[Array | float]:
        yield evidence.precision.tolerance + evidence.precision.reach
        yield whole(evidence)

    def whole(evidence: Evidence) -> Array:
        spread = np.full(evidence.inputs["n"], next(allowances(evidence)))
        matters = _rounding_may_matter(evidence, squared)
        return np.asarray(spread + (evidence.once(_rounding, squared)[1] if matters else 0))

    def test(evidence: Evidence) -> Outcome:
        got, rows = evidence.answer["sigma"], rows_of(evidence.inputs["X"], squared)
        if not (got > 0).all():
            return broken(got, right(evidence), "A bandwidth is positive.")
        reached, wanted = rows.perplexities(rows.beta(got)), evidence.inputs["perplexity"]
        error = np.abs(reached / wanted - 1)
        for allowance in allowances(evidence):
            if (error <= allowance).all():
                is_vague = np.max(allowance) - evidence.precision.tolerance >= TELLING
                return OPEN if is_vague else HELD.measured(lambda: (error, whole(evidence)))
        row = (error - allowance).argmax()
        note = f"Row {row} has the perplexity {reached[row]:.10g}, which must be {wanted:.10g}."
        return broken(got, right(evidence), note).measured(lambda: (error, allowance))

    def region(evidence: Evidence) -> Region:
        inputs, sigma = evidence.inputs, right(evidence)
        rows, wanted = rows_of(inputs["X"], squared), inputs["perplexity"]
        slack, beta = wanted * whole(evidence), evidence.once(_beta, squared)
        ends = np.array([rows.sigma(rows.solve(wanted + one, beta)) for one in (-slack, slack)])
        bounded = (wanted - slack > rows.ties) & (wanted + slack < inputs["n"] - 1)
        return around(sigma, np.where(bounded, np.abs(ends - sigma).max(axis=0), np.inf))

    return Check(condition, ("sigma",), test, sharp=True, region=region)
