"""Gives the stated descent its layers' sizes, and leaves it open where a ReLU may switch."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from mlcanon.conformance.conditions.evidence import OPEN, Check, Evidence, Outcome
from mlcanon.conformance.conditions.judges import evaluated
from mlcanon.conformance.conditions.recurrence import on_arrays
from mlcanon.conformance.conditions.regions import Region
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.mlp.rehearsal import rehearse
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.language.variables import Variable
from mlcanon.spec.mlp.problems import fit

# A ReLU input this many times the allowed rounding from 0 is on a known side of it.
_CLEAR = 16


def _with_sizes(evidence: Evidence) -> Evidence:
    inputs = evidence.inputs
    return evidence.given(sizes=np.array([inputs["d"], *map(len, inputs["biases"])]))


def _sized(evidence: Evidence) -> Evidence:
    return replace(evidence.once(_with_sizes), precision=evidence.precision)


def _may_switch(evidence: Evidence) -> bool:
    """On arrays the trials switch such a ReLU themselves, so the allowance covers it."""
    inputs, least = evidence.inputs, _CLEAR * evidence.precision.reach
    if inputs["activation"] != "relu" or on_arrays(fit.statement().steps, inputs):
        return False
    return rehearse(inputs, inputs["steps"]).clearance <= least


def _test(check: Check, output: Variable, evidence: Evidence) -> Outcome:
    if (outcome := check.test(evidence)).state != "broken":
        return outcome
    got, right = (output.shaped(one, evidence.inputs) for one in (outcome.got, outcome.expected))
    return OPEN if _may_switch(evidence) else replace(outcome, got=got, expected=right)


def _region(check: Check, evidence: Evidence) -> Region | None:
    return check.region(evidence) if check.region and not _may_switch(evidence) else None


def _fit(statement: Statement, **settings: object) -> Iterator[Check]:
    for output in fit.outputs:
        check = evaluated(fit, statement[output.name], statement.steps).on(_sized)
        yield replace(check, test=partial(_test, check, output), region=partial(_region, check))


CHECKS: Checks = {"mlp.fit": _fit}
