"""Solves Bellman's equation, and lets tied actions share in any way."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions import choice, values
from mlcanon.conformance.conditions.evidence import HELD, Check, Evidence, Outcome, broken
from mlcanon.conformance.conditions.regions import Option, Region, around, between
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.qlearning.optimal import best_policy
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.language.rewrite import with_known
from mlcanon.spec.language.symbols import array
from mlcanon.spec.language.values import Array, Mask
from mlcanon.spec.qlearning.formulas import state_values


def _followed(evidence: Evidence, uniform: bool) -> Array:
    """The chances of each action under the policy whose state values solve the equation."""
    inputs, count = evidence.inputs, evidence.inputs["A"]
    if uniform:
        return np.full((inputs["S"], count), 1 / count)
    guess = evidence.answer.get("Q")
    if guess is None and "policy" in evidence.answer:
        guess = np.equal.outer(evidence.answer["policy"], range(count))
    return np.eye(count)[best_policy(inputs, guess)]


def _optimal_values(statement: Statement, uniform: bool = False) -> list[Check]:
    """Q is judged by its distance: a residual can be smaller than the error by the factor 1 − γ."""
    solved = with_known(statement["Q"].value, V=state_values(array("followed")))

    def greedy(evidence: Evidence) -> Iterator[Mask]:
        """An action is right if it is a best one in some table that would pass."""
        return choice.unbeaten(evidence.expect(solved), evidence.precision.tolerance)

    def following(evidence: Evidence) -> Evidence:
        return evidence.given(followed=evidence.once(_followed, uniform))

    return [
        values.equal(statement["Q"], ("Q",), solved).on(following),
        choice.among_the_right(statement["policy"], ("policy",), greedy).on(following),
    ]


def _sharing(evidence: Evidence, right: Array) -> tuple[Mask, float, float]:
    """The best actions, the least chance of each, and a slack for one given as 1 minus the others.

    Finding them takes no arithmetic, so only equal values tie.
    """
    q, precision = evidence.inputs["q"], evidence.precision
    best = q == q.max()
    least = min(evidence.inputs["epsilon"] / len(q), right[best].min())
    return best, least, precision.tolerance + precision.reach


def _is_shared(value: Expr, evidence: Evidence) -> Outcome:
    """The value, but that the best actions may pass on what they have above ε/A."""
    got, expected = evidence.answer["value"], evidence.expect(value)
    best, least, slack = _sharing(evidence, right := expected.value)
    for allowance in expected.allowances():
        if (
            (np.abs(got - right) <= allowance + slack)[~best].all()
            and (got >= least - allowance - slack)[best].all()
            and abs(got[best].sum() - right[best].sum()) <= allowance[best].sum() + slack
        ):
            return HELD
    note = "The best actions may share 1 − ε in any way; equal shares are shown."
    return broken(got, right, note if best.sum() > 1 else "")


def _chances(value: Expr, evidence: Evidence) -> Region:
    """It is wider than the test, since a region can bound no sum over the best actions alone."""
    expected = evidence.expect(value)
    best, least, slack = _sharing(evidence, right := expected.value)
    allowance = expected.allowance + slack
    if best.sum() == 1:
        return around(right, allowance)
    most = right[best].sum() - (best.sum() - 1) * least
    # One of the best actions may take what all the others fall short by.
    allowances = np.where(best, 2 * allowance[best].sum(), allowance)
    region = between(np.where(best, least, right), np.where(best, most, right), allowances)
    return replace(region, total=Option(float(right.sum()), float(allowance.sum())))


def _epsilon_greedy(statement: Statement, **settings: Expr) -> list[Check]:
    stated = statement["value"]
    test, region = partial(_is_shared, stated.value), partial(_chances, stated.value)
    return [Check(stated, ("value",), test, sharp=True, region=region)]


CHECKS: Checks = {
    "qlearning.epsilon_greedy": _epsilon_greedy,
    "qlearning.optimal_values": _optimal_values,
}
