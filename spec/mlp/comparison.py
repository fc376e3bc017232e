"""Holds one output against its part of an exact descent, which is run once for all of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import prod

import numpy as np

from mlcanon.spec.core.conditions import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.spec.core.oracle import Array, Values
from mlcanon.spec.core.tolerance import Expected, Precision
from mlcanon.spec.core.variables import Variable
from mlcanon.spec.mlp.descent import Descent
from mlcanon.spec.mlp.rehearsal import rehearse

# A ReLU input this many times the allowed rounding from 0 is on a known side of it.
_CLEAR = 16
# An error this many times all that a trial has shown is not worth further trials.
_HOPELESS = 256


@dataclass(frozen=True)
class _Question:
    descent: Descent
    precision: Precision
    fingerprint: tuple[object, ...]
    values: Values = field(compare=False)


def _fingerprint(value: object) -> object:
    if isinstance(value, list):
        return tuple(map(_fingerprint, value))
    return (value.shape, value.tobytes()) if isinstance(value, np.ndarray) else value


# A diagnosis asks about the same descents again for each of the outputs.
@lru_cache(maxsize=1024)
def _answer(question: _Question) -> Expected:
    return Expected(question.descent.procedure(), question.values, question.precision, {})


def _expected(evidence: Evidence, descent: Descent) -> Expected:
    values = evidence.inputs
    fingerprint = tuple(_fingerprint(values[name]) for name in descent.procedure().inputs)
    rounding = replace(evidence.precision, tolerance=0.0)
    return _answer(_Question(descent, rounding, fingerprint, values))


def _shaped(output: Variable, flat: Array, values: Values) -> object:
    shapes = [member.lengths(values) for member in output.members(values)]
    pieces = np.split(flat, np.cumsum([prod(shape) for shape in shapes[:-1]], dtype=int))
    arrays = [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]
    return arrays if output.member else arrays[0]


def follows(
    descent: Descent, earlier: Sequence[Variable], output: Variable, evidence: Evidence
) -> Outcome:
    """The tolerance rule, for the output that the descent gives after the `earlier` ones."""
    values, precision = evidence.inputs, evidence.precision
    got, expected = evidence.answer[output.name].ravel(), evidence.once(_expected, descent)
    start = sum(prod(member.lengths(values)) for one in earlier for member in one.members(values))
    part = slice(start, start + len(got))
    right = expected.value[part]
    error, magnitude = np.abs(got - right), np.abs(right).max()
    slack = precision.tolerance * magnitude
    for trials, whole in enumerate(expected.allowances()):
        allowance = whole[part]
        if (error <= allowance + slack).all():
            swallowed = magnitude > 0 and (np.abs(right) <= allowance).all()
            return OPEN if swallowed and error.any() else HELD
        if trials > 1 and error.max() > _HOPELESS * allowance.max() + slack:
            break
    if values["activation"] == "relu":
        clearance = rehearse(values, values["steps"]).clearance
        if clearance <= _CLEAR * precision.reach:
            return OPEN  # rounding may have switched a unit on or off
    return broken(_shaped(output, got, values), _shaped(output, right, values))
