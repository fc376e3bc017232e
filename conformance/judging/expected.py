"""Learns what the conditions expect of one output, from answers that are sure to be wrong.

Those are asked that bear the output's name and need no other. The evidence's answer is ignored.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from mlcanon.conformance.conditions.evidence import Check, Evidence, Outcome
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.tolerance import OutOfRange
from mlcanon.spec.language.values import Array

_ABSURD = 1e150


def _outcomes(
    conditions: Sequence[Check], given: Evidence, output: str, *answers: Array
) -> Iterator[Outcome]:
    for condition in conditions:
        if condition.name == output and condition.applies({output: None}):
            for answer in answers:
                evidence = Evidence(given.inputs, {output: answer}, given.precision, given.offsets)
                with np.errstate(all="ignore"):
                    outcome = condition.test(evidence)
                yield outcome


def rejection(
    conditions: Sequence[Check], evidence: Evidence, output: str, shape: tuple[int, ...]
) -> Outcome | None:
    """None where the case cannot tell. Only 0 is sure to be no multiple of a direction."""
    outcomes = _outcomes(conditions, evidence, output, np.full(shape, _ABSURD), np.zeros(shape))
    try:
        return next((one for one in outcomes if one.state == "broken"), None)
    except Undecided:
        return None


def right_value(
    conditions: Sequence[Check], evidence: Evidence, output: str, shape: tuple[int, ...]
) -> object:
    """None where it is not known."""
    outcome = rejection(conditions, evidence, output, shape)
    expected = outcome.expected if outcome else None
    # Where the condition builds on the answer, its expectation is as absurd.
    is_absurd = isinstance(expected, np.ndarray) and np.any(np.abs(expected) > _ABSURD**0.5)
    return None if is_absurd else expected


def overflows(
    conditions: Sequence[Check], evidence: Evidence, output: str, shape: tuple[int, ...]
) -> bool:
    """Whether the right value is too large for the target's type."""
    try:  # an absurd answer could itself make something overflow
        next(_outcomes(conditions, evidence, output, np.zeros(shape)), None)
    except Undecided as reason:
        return isinstance(reason, OutOfRange)
    return False
