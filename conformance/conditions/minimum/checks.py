"""The checks of a minimum's claims, whatever its loss and its penalty."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.evidence import OPEN, Check, Evidence, Outcome
from mlcanon.conformance.conditions.minimum import scores
from mlcanon.conformance.conditions.minimum.design import MOST_PARAMETERS, is_large
from mlcanon.conformance.conditions.minimum.minimisers import Minimisers
from mlcanon.conformance.conditions.minimum.rational import exact, rounded, with_ones
from mlcanon.conformance.conditions.minimum.scores import has_closed_form, solved
from mlcanon.conformance.conditions.regions import Region
from mlcanon.conformance.conditions.values import compare
from mlcanon.spec.catalogue.penalised import Penalised
from mlcanon.spec.catalogue.statement import Condition
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.choices import is_choice
from mlcanon.spec.evaluation.tolerance import IMPRECISE
from mlcanon.spec.language.statements import AtMinimum, Equals
from mlcanon.spec.language.symbols import q
from mlcanon.spec.language.values import Array


def _are_scores(model: Penalised, value: Expr) -> bool:
    return bool(getattr(value, "function", None) == model.plane.query_scores[q])


def _rows(evidence: Evidence, model: Penalised, output: str) -> Array:
    """Those that take θ to a parameter, or for any other output to the queries' scores."""
    if output not in model.plane.names:
        return with_ones(evidence.inputs["query"])
    features = solved(evidence, model).design.features
    if len(features) > MOST_PARAMETERS:
        raise Undecided("there are too many parameters to judge some alone")
    return np.asarray(np.eye(len(features))[(features > 0) == (output == model.plane.coef.name)])


def _linear(model: Penalised, condition: Condition, output: str) -> Check:
    """A parameter, or the queries' scores."""
    is_parameter = output in model.plane.names

    def excuse(evidence: Evidence) -> float:
        """Huge coefficients, as from a solver that misses a deficient rank, excuse no score."""
        return np.inf if is_parameter else IMPRECISE[evidence.precision.dtype]

    def test(evidence: Evidence) -> Outcome:
        rows, got = _rows(evidence, model, output), evidence.answer[output]
        return solved(evidence, model).extend(evidence, model, rows, got, excuse(evidence))

    def region(evidence: Evidence) -> Region | None:
        if not isinstance(minimisers := solved(evidence, model), Minimisers):
            return None
        free = rounded(exact(_rows(evidence, model, model.plane.coef.name)) * minimisers.null)
        if is_parameter and free.any():
            return None  # an answer may lie far out in the null space, which widens its allowance
        return minimisers.shared(evidence, _rows(evidence, model, output), excuse(evidence))

    # A solver's tolerance bounds the gradient, which is then all that a whole answer owes.
    by_gradient = is_parameter and not has_closed_form(model)
    other = tuple(name for name in model.plane.names if name != output and by_gradient)
    return Check(condition, (output,), test, unless=other, sharp=True, region=region)


def _unless_implied(model: Penalised, check: Check) -> Check:
    """A large case is not solved for what follows from a plane's gradient and from agreement."""

    def test(evidence: Evidence) -> Outcome:
        is_whole = evidence.answer.keys() >= set(model.plane.names)
        return OPEN if is_whole and is_large(evidence.inputs) else check.test(evidence)

    return replace(check, test=test)


def _at_minimum(model: Penalised, condition: Condition, output: str) -> Check:
    if output in model.plane.names or _are_scores(model, condition.value):
        return _unless_implied(model, _linear(model, condition, output))
    if is_choice(condition.value):
        return _unless_implied(model, scores.choice(model, condition))
    if getattr(condition.value, "shape", ()):
        return _unless_implied(model, scores.monotone(model, condition))
    return scores.total_loss(model, condition)


def _same_model(model: Penalised, claim: Expr, evidence: Evidence) -> Outcome:
    # A solver may predict about the data's centre, or as a projection of y.
    data = solved(evidence, model).design
    largest = np.append(data.ones, np.abs(data.extremes).max(axis=0))
    terms = largest @ np.abs(data.returned(evidence.answer, model))
    floor = evidence.precision.reach * (terms + np.abs(data.y).max())
    got, expected = evidence.answer[claim.subject], evidence.expect(claim.value)
    return compare(got, expected, evidence.precision.tolerance, floor)


def _same_minimiser(model: Penalised, outputs: tuple[str, ...], evidence: Evidence) -> Outcome:
    rows = np.vstack([_rows(evidence, model, name) for name in outputs])
    got = np.hstack([evidence.answer[name] for name in outputs])
    return solved(evidence, model).extend(evidence, model, rows, got)


def _agreement(model: Penalised, condition: Condition, claim: Expr) -> Iterator[Check]:
    """Beside one parameter alone, the scores must come from the same minimiser."""
    both = model.plane.names
    yield Check(condition, (*both, claim.subject), partial(_same_model, model, claim))
    for name, other in both, both[::-1]:
        needs = name, claim.subject
        yield Check(condition, needs, partial(_same_minimiser, model, needs), unless=(other,))


def checks(model: Penalised, condition: Condition) -> list[Check]:
    """None for a claim that can be evaluated as it stands."""
    claim = condition.claim
    if isinstance(claim, AtMinimum):
        return [_at_minimum(model, condition, claim.subject)]
    if isinstance(claim, Equals) and _are_scores(model, claim.value):
        return list(_agreement(model, condition, claim))
    if claim != model.stationary:
        return []

    def test(evidence: Evidence) -> Outcome:
        return solved(evidence, model).is_stationary(evidence, model)

    return [Check(condition, model.plane.names, test, sharp=True)]
