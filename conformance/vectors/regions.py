"""Asks the spec which values of each output it would accept on a case."""

from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from mlcanon.conformance import families
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.conditions.evidence import region_of
from mlcanon.conformance.conditions.regions import Option, Region
from mlcanon.conformance.judging.checks import evidence_of, precision_of
from mlcanon.conformance.transport.protocol import Offer
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.language.variables import Variable, applicable


def _shape(output: Variable, values: Values) -> tuple[int, ...] | None:
    """None if the answer chooses a length, such as a number of nodes."""
    if any(size.name not in values for axis in output.shape for size in axis.free_symbols):
        return None
    if output.member:
        return (sum(prod(member.lengths(values)) for member in output.members(values)),)
    return output.lengths(values)


def _restated(region: Region, factor: Array) -> Region:
    """In the terms of a convention, whose outputs times the factor are the catalogue's."""
    if np.all(factor == 1):
        return region

    def divided(value: Any, allowance: Any, by: Any) -> tuple[Any, Any]:
        quotient = np.divide(value, by)
        return quotient, np.divide(allowance, np.abs(by)) + 4 * np.spacing(np.abs(quotient))

    others = [(at, Option(*divided(*one, factor.flat[at]))) for at, one in region.alternatives]
    expected, allowance = divided(region.expected, region.allowance, factor)
    return replace(region, expected=expected, allowance=allowance, alternatives=others)


def regions(entry: Judged, offer: Offer, case: Case) -> dict[str, Region | None]:
    """For each output that applies to the case. None where no element of it is determined."""
    evidence = evidence_of(entry, case, {}, precision_of(entry, offer, case), offer.conventions)
    values, variants = evidence.inputs, [entry.variant(name) for name in offer.conventions]

    def region(output: Variable) -> Region | None:
        if (shape := _shape(output, values)) is None:
            return None
        try:
            found = region_of(families.checks(entry, offer.conventions), output.name, evidence)
        except Undecided:
            return None
        if found is None or not np.isfinite(found.expected + found.allowance).any():
            return None
        # A convention restates an output by a factor for each element, which ones reveal.
        factor = np.ones(shape)
        for variant in variants:
            if output.name in variant.outputs:
                factor = np.asarray(variant.outputs[output.name](factor, values))
        expected, allowance = found.expected.reshape(shape), found.allowance.reshape(shape)
        return _restated(replace(found, expected=expected, allowance=allowance), factor)

    with np.errstate(all="ignore"):
        return {output.name: region(output) for output in applicable(entry.outputs, case.values)}
