"""Finds the covariance's eigenvalues for the claims, and the directions that they fix.

A stable eigensolver or SVD gives the exact answer for a matrix that is near in norm. Such a change
moves each eigenvalue, and each residual Σw − λw, by no more than its norm. So the norm of the
covariance's own allowance is a floor for them all. Nothing is asked of a component but to be an
eigenvector, which leaves signs and rotations free.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.evidence import HELD, OPEN, Check, Evidence, Outcome, broken
from mlcanon.conformance.conditions.judges import evaluated
from mlcanon.conformance.conditions.regions import Region, around
from mlcanon.conformance.conditions.sifting import by_blocks, sifted
from mlcanon.conformance.conditions.summaries import Summary, summarised, with_summaries
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.pca.spectrum import Spectrum, all_rows, lengths
from mlcanon.spec.catalogue.statement import Condition, Statement
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.nodes import Each, Max
from mlcanon.spec.language.rewrite import with_known
from mlcanon.spec.language.statements import Equals
from mlcanon.spec.language.symbols import d, k, n, scalar
from mlcanon.spec.language.values import Array
from mlcanon.spec.language.variables import Matrix, Vector
from mlcanon.spec.pca.formulas import covariance, dimensions, mu
from mlcanon.spec.pca.problems import fit

# A direction that is free to turn by more radians than this does not fix its projections.
_WIDEST_TURN = 1 / 8
_KNOWN = {"lambda": Vector("spectrum", d).whole, "Sigma": Matrix("covariance", d, d).whole}


def _mean(evidence: Evidence) -> Summary:
    means, errors = all_rows(evidence).means()
    return means[0], errors[0]


def _known(evidence: Evidence, drift: float = 0.0) -> Evidence:
    """The drift allows for all that the rounding of a large table's Σ does to Σw."""
    spectrum = Spectrum(evidence)
    known = {"spectrum": spectrum.values(), "drift": np.array(drift / evidence.precision.reach)}
    if spectrum.is_exact:
        return evidence.given(**known, covariance=evidence.expect(covariance.value).value)
    images = {"v": lambda at: (spectrum.times(at.answer["components"]), 0.0)}
    return with_summaries(evidence.given(**known), {"mu": _mean, **images})


def _evaluated(condition: Condition) -> Check:
    claim, floor = (with_known(part, **_KNOWN) for part in (condition.claim, condition.floor))
    check = evaluated(fit, replace(condition, claim=claim, floor=floor))
    return replace(check, condition=condition)


def _near_in_norm(condition: Condition) -> Check:
    """The drift takes trials, so it is worked out only for an answer that needs it."""
    check = _evaluated(replace(condition, floor=Max(condition.floor, scalar("drift"))))
    drifting = check.on(lambda evidence: _known(evidence, Spectrum(evidence).drift()))

    def test(evidence: Evidence) -> Outcome:
        outcome = check.test(_known(evidence))
        return drifting.test(evidence) if outcome.state == "broken" else outcome

    return replace(drifting, test=test)


def _singular_values(statement: Statement) -> Check:
    """They are judged by their squares, which is all that an eigensolver knows of them."""
    condition = statement["singular_values"]
    claim = Equals("variances", Each(condition.value.function**2 / (n - 1), k < dimensions))
    squares = _near_in_norm(replace(statement["variances"], claim=claim))

    def region(evidence: Evidence) -> Region | None:
        if not squares.region or not (variances := squares.region(evidence)):
            return None
        value, root = np.sqrt(variances.expected), np.sqrt(evidence.inputs["n"] - 1)
        # A root is steepest near 0, so the lower end is the farther one.
        least = variances.expected - variances.allowance
        farthest = value - np.sign(least) * np.sqrt(np.abs(least))
        return around(root * value, root * (farthest + 4 * np.spacing(value)))

    def test(evidence: Evidence) -> Outcome:
        got, divisor = evidence.answer["singular_values"], evidence.inputs["n"] - 1
        outcome = squares.test(evidence.given(variances=got * (np.abs(got) / divisor)))
        if outcome.state != "broken":
            return outcome
        right = _known(evidence).expect(with_known(condition.value, **_KNOWN))
        return replace(outcome, got=got, expected=right.value)

    return Check(condition, ("singular_values",), test, sharp=True, region=region)


def _directions(evidence: Evidence, place: Expr) -> Array:
    """One right set of components."""
    return Spectrum(evidence).vectors(_places(evidence, place))


def _places(evidence: Evidence, place: Expr) -> list[int]:
    """Of the components' eigenvalues, among all of them."""
    return [int(at) for at in evaluate(Each(place, k < dimensions), evidence.inputs)]


def _turns(evidence: Evidence, place: Expr) -> Array:
    """How far each component may turn: without limit unless its eigenvalue stands apart."""
    values, precision = Spectrum(evidence).values(), evidence.precision
    places = _places(evidence, place)
    gaps = [np.abs(np.delete(values, at) - values[at]).min(initial=np.inf) for at in places]
    bound = Spectrum(evidence).drift() + (precision.reach + precision.tolerance) * values[0]
    turns = 2 * bound / np.array(gaps) + precision.reach * values.size + precision.tolerance
    return np.where(turns < _WIDEST_TURN, turns, np.inf)


def _up_to_sign(expected: Array, allowance: Any, axis: int) -> Region:
    """Each line along the axis may be negated. Its best-known element tells whether it was."""
    allowance = np.broadcast_to(np.where(np.isnan(allowance), np.inf, allowance), expected.shape)
    best = (np.abs(expected) - allowance).argmax(axis=axis, keepdims=True)

    def at_best(array: Any) -> Any:
        return np.broadcast_to(np.take_along_axis(array, best, axis), expected.shape)

    told = at_best(np.abs(expected) > allowance)
    pivots = at_best(np.arange(expected.size).reshape(expected.shape))
    region = around(expected * np.sign(at_best(expected)), np.where(told, allowance, np.inf))
    return replace(region, up_to="sign", pivots=pivots.ravel().tolist())


def _variance_lost(evidence: Evidence) -> str:
    """By the space that the components span."""
    spectrum, got = Spectrum(evidence), evidence.answer["components"]
    basis = np.linalg.qr(got.T)[0].T
    best = spectrum.values()[: len(got)].sum()
    lost = best - (spectrum.times(basis) * basis).sum()
    is_told = lost > evidence.precision.reach * best
    return f" The variance that they keep is {lost:.3g} short of {best:.6g}." * bool(is_told)


def _components(condition: Condition, place: Expr) -> Check:
    check = _near_in_norm(condition)
    note = "One right answer is shown: signs, and rotations among equal eigenvalues, are free."

    def test(evidence: Evidence) -> Outcome:
        if (outcome := check.test(evidence)).state != "broken":
            return outcome
        got = evidence.answer["components"]
        told = note + _variance_lost(evidence)
        return replace(outcome, got=got, expected=_directions(evidence, place), note=told)

    def region(evidence: Evidence) -> Region:
        return _up_to_sign(_directions(evidence, place), _turns(evidence, place)[:, None], axis=1)

    return replace(check, test=test, region=region)


def _projected(evidence: Evidence, components: Array) -> Array:
    mean = evidence.expect(mu).value
    return by_blocks(lambda rows: components @ (rows - mean).T, evidence.inputs["query"]).T


def _projection_errors(evidence: Evidence) -> Array:
    plain = _projected(evidence, evidence.answer["components"])
    return np.asarray(np.abs(plain - evidence.answer["projections"]).max(axis=1))


def _signed(expected: Array, got: Array) -> Array:
    return expected * np.where((expected * got).sum(axis=0) < 0, -1, 1)


def _projections_alone(condition: Condition, place: Expr) -> Check:
    """An eigenvalue that stands apart fixes its column up to sign. The others are open."""
    floored = replace(condition, floor=with_known(condition.floor, **_KNOWN))

    def right(evidence: Evidence) -> tuple[Array, Array]:
        expected = evidence.expect(condition.value, components=_directions(evidence, place))
        distances = lengths(evidence.inputs["query"] - evidence.expect(mu).value)
        rounding = expected.allowance + _known(evidence).floor(floored)
        return expected.value, np.outer(distances, _turns(evidence, place)) + rounding

    def doubts(evidence: Evidence) -> Array:
        got, fixed = evidence.answer["projections"], np.isfinite(_turns(evidence, place))
        plain = _projected(evidence, _directions(evidence, place))
        return np.asarray(np.abs(got - _signed(plain, got))[:, fixed].max(axis=1, initial=0))

    def test(evidence: Evidence) -> Outcome:
        got, (expected, allowance) = evidence.answer["projections"], right(evidence)
        fixed, expected = np.isfinite(allowance).all(axis=0), _signed(expected, got)
        if not (np.abs(got - expected) <= allowance)[:, fixed].all():
            return broken(got, np.where(fixed, expected, got), "The sign of each column is free.")
        return HELD if fixed.all() else OPEN

    def region(evidence: Evidence) -> Region:
        return _up_to_sign(*right(evidence), axis=0)

    check = Check(condition, ("projections",), test, ("components",), sharp=True, region=region)
    return summarised(sifted(check, doubts), {"mu": _mean})


def _fit(statement: Statement, place: Expr = k, **_: object) -> Iterator[Check]:
    yield summarised(evaluated(fit, statement["mean"]), {"mu": _mean})
    yield _near_in_norm(statement["variances"])
    yield _singular_values(statement)
    yield _components(statement["components"], place)
    yield sifted(_evaluated(statement["projections"]), _projection_errors).on(_known)
    yield _projections_alone(statement["projections"], place)


CHECKS: Checks = {"pca.fit": _fit}
