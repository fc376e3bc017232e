"""Serves the families that are not statements yet."""

import numpy as np
from sympy import S

from mlcanon.conformance.conditions import choice, comparisons, values
from mlcanon.conformance.conditions.evidence import *  # noqa: F403
from mlcanon.conformance.conditions.evidence import HELD, Evidence, Outcome, broken, whole_numbers
from mlcanon.conformance.conditions.evidence import Check as Condition
from mlcanon.conformance.conditions.values import compare  # noqa: F401
from mlcanon.spec.catalogue import statement
from mlcanon.spec.evaluation.choices import choices, is_choice  # noqa: F401
from mlcanon.spec.evaluation.oracle import Procedure
from mlcanon.spec.language.nodes import Between
from mlcanon.spec.language.rewrite import parts
from mlcanon.spec.language.statements import Eq, Scaled


def equals(output, text, expression, *, shares=False):
    condition = statement.Condition(output, text, None, S.One if shares else None)
    if isinstance(expression, Procedure):
        return values.equal(condition, (output,), expression)
    judge = values.in_interval if parts(expression, Between) else values.equal
    return (choice.best if is_choice(expression) else judge)(condition, (output,), expression)


def parallel(output, text, expression):
    return values.multiple(statement.Condition(output, text), (output,), expression)


def vanishes(name, text, needs, residual, scale):
    return comparisons.holds(statement.Condition(name, text, Scaled(Eq(residual, 0), scale)), needs)


def _most_probable(evidence: Evidence) -> Outcome:
    labels, shares = evidence.answer["labels"], evidence.answer["probabilities"]
    slack = evidence.precision.reach + evidence.precision.tolerance
    best = shares >= shares.max(axis=1, keepdims=True) - slack
    if (best & (labels[:, None] == np.arange(shares.shape[1]))).any(axis=1).all():
        return HELD
    note = "The expected labels are those of the returned probabilities."
    return broken(whole_numbers(labels), shares.argmax(axis=1), note)


labels_follow_probabilities = Condition(
    "agreement",
    "each label is a most probable class",
    ("labels", "probabilities"),
    _most_probable,
    discrete=True,
)
