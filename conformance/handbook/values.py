"""What the oracle says of one case: the right answer, and where a named variant departs from it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from sympy import Expr

from mlcanon.conformance import families
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.conditions.regions import Region
from mlcanon.conformance.judging.checks import evidence_of, precision_of
from mlcanon.conformance.transport.protocol import Offer
from mlcanon.conformance.vectors.regions import regions
from mlcanon.spec import Formula, Problem
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.choices import choices, is_choice
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.values import Array, Values

_VISIBLE = 1e-3


@dataclass(frozen=True)
class Example:
    case: Case
    outputs: Mapping[str, Array]
    """Those that have one right value, or one up to a sign or a scale."""


@dataclass(frozen=True)
class Witness:
    case: Case
    output: str
    right: Array
    got: Array


def value_of(expression: Expr, values: Values) -> Array | None:
    """None where it is undefined or not finite."""
    try:
        if is_choice(expression):
            shortfall, label = choices(expression, lambda gaps: evaluate(gaps, values))
            return np.asarray(label(shortfall.argmin(axis=-1)), dtype=np.float64)
        value = evaluate(expression, values)
    except Undecided:
        return None
    return value if np.isfinite(value).all() else None


def _is_one_value(region: Region) -> bool:
    scale = max(1.0, float(np.abs(region.expected).max()))
    return bool((region.allowance <= _VISIBLE * scale).all()) and not region.alternatives


def _determined(entry: Judged, case: Case, variants: tuple[str, ...]) -> dict[str, Array]:
    if isinstance(entry, Formula):
        form = entry.variant(variants[0]).settings["value"] if variants else entry.value
        value = value_of(form, case.values)
        return {} if value is None else {"value": value}
    found = regions(entry, Offer(entry.id, conventions=variants), case)
    return {name: one.expected for name, one in found.items() if one and _is_one_value(one)}


def solved(entry: Judged, case: Case) -> Example:
    return Example(case, _determined(entry, case, ()))


def _is_rejected(entry: Judged, case: Case, answer: dict[str, Array], *variants: str) -> bool:
    evidence = evidence_of(
        entry, case, answer, precision_of(entry, Offer(entry.id), case), variants
    )
    applied = (one for one in families.checks(entry, variants) if one.applies(answer))
    return any(one.test(evidence).state == "broken" for one in applied)


def _differs(got: Array, right: Array | None) -> bool:
    """By enough to show in the digits that a page prints."""
    if right is None or right.shape != got.shape:
        return False
    scale = max(np.abs(right).max(), np.abs(got).max(), _VISIBLE)
    return bool(np.abs(got - right).max() > _VISIBLE * scale)


def departure(entry: Judged, name: str, worked: Example) -> Witness | None:
    """The variant's value of an output, provided that the entry's own conditions reject it."""
    case = worked.case
    with suppress(Undecided):
        for output, got in _determined(entry, case, (name,)).items() if worked.outputs else ():
            if not _differs(got, worked.outputs.get(output)):
                continue
            answer = {output: got}
            if isinstance(entry, Problem) and _is_rejected(entry, case, answer, name):
                continue  # code that follows the variant could not give it either
            if _is_rejected(entry, case, answer):
                return Witness(case, output, worked.outputs[output], got)
    return None
