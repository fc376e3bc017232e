"""Holds one output against its part of an exact descent, which is run once for all of them."""

from collections.abc import Sequence
from math import prod

import numpy as np

from mlcanon.spec.catalogue.conditions import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.language.variables import Variable
from mlcanon.spec.mlp.descent import Descent
from mlcanon.spec.mlp.rehearsal import rehearse

# A ReLU input this many times the allowed rounding from 0 is on a known side of it.
_CLEAR = 16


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
    got, expected = evidence.answer[output.name].ravel(), evidence.expect(descent.procedure())
    start = sum(prod(member.lengths(values)) for one in earlier for member in one.members(values))
    part = slice(start, start + len(got))
    right = expected.value[part]
    error, magnitude = np.abs(got - right), np.abs(right).max()
    slack = precision.tolerance * magnitude

    def sides() -> tuple[Array, Array]:
        return error, expected.allowance[part] + slack

    # No trial may be skipped: the last can be the first to move a saturated unit.
    for whole in expected.allowances():
        allowance = whole[part]
        if (error <= allowance + slack).all():
            swallowed = magnitude > 0 and (np.abs(right) <= allowance).all()
            return OPEN if swallowed and error.any() else HELD.measured(sides)
    if values["activation"] == "relu":
        clearance = rehearse(values, values["steps"]).clearance
        if clearance <= _CLEAR * precision.reach:
            return OPEN  # rounding may have switched a unit on or off
    return broken(_shaped(output, got, values), _shaped(output, right, values)).measured(sides)
