"""How much harm a finding does."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from mlcanon.conformance.cases.classes import FINDING_CLASSES
from mlcanon.conformance.judging.onset import SLOPES
from mlcanon.conformance.judging.results import Finding, Result, is_relation
from mlcanon.spec import Problem, entries
from mlcanon.spec.language.symbols import m

_LARGE = 0.01
_HARD_BUT_EVERYDAY = ("full_mantissa", "many_raw_rows", "large_csr")
_MILD = {"convention": 1, "imprecise": 2}


class Harm(NamedTuple):
    """The least is the worst."""

    mildness: int
    excuses: int
    """How many of these it is not: silent, large, in predictions, everyday, at the defaults."""
    rarity: float
    """0 on ordinary data, and 1 at the end of what is everyday."""


def _is_prediction(result: Result, finding: Finding) -> bool:
    """Where an entry has no queries, any output is what its user came for."""
    if is_relation(result.id):
        return not any(name.endswith("_") for name in finding.outputs)
    entry = entries[result.id]
    outputs = entry.outputs if isinstance(entry, Problem) else ()
    queried = {one.name for one in outputs if m in one.shape}
    return not queried or not queried.isdisjoint(finding.outputs)


def _rarity(findings: Sequence[Finding]) -> float:
    kind = FINDING_CLASSES[findings[0].input_class]
    onsets = [onset for one in findings if (onset := one.onset or one._recalled.onset)]
    if onsets and kind.name in SLOPES:
        return math.log(min(onsets)) / math.log(SLOPES[kind.name].everyday)
    if kind.hard and kind.name not in _HARD_BUT_EVERYDAY:
        return math.inf
    return 0 if kind.is_basic else 1


def harm(result: Result, finding: Finding, alike: Sequence[Finding] = ()) -> Harm:
    """Those `alike` are of its cause, implementation and input class, and may know the onset."""
    kind, rarity = FINDING_CLASSES[finding.input_class], _rarity([finding, *alike])
    has_setting = "(" in result.label if is_relation(result.id) else result.label != "default"
    marks = [
        not (finding.warned or finding.verdict == "error" or finding.error == math.inf),
        (finding.error or _LARGE) >= _LARGE,
        _is_prediction(result, finding),
        rarity <= 1,
        not (has_setting or kind.form or (kind.optional and not kind.large)),
    ]
    return Harm(_MILD.get(finding.verdict, 0), marks.count(False), rarity)
