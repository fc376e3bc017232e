"""Witnesses that the oracle cannot derive: of outputs with many right values, and of relations.

`witnesses.json` holds an input for each of the first, with the answer of code that follows the
variant. `tests/support/witnesses.py` writes it. The suite judges each answer anew for its page.
"""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from mlcanon.conformance import families
from mlcanon.conformance.cases.classes import GIVEN
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.judging.checks import check_again, check_reply
from mlcanon.conformance.transport.protocol import Offer, Reply, from_json
from mlcanon.spec import Relation
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.language.values import Array

FILE = Path(__file__).with_name("witnesses.json")


@dataclass(frozen=True)
class Rejected:
    case: Case
    answer: Mapping[str, Array]
    broken: Mapping[str, str]
    """The text of each condition that it breaks, by name."""


def rejected(entry: Judged, name: str, case: Case, answer: object) -> Rejected | None:
    """Provided that the answer is right under the variant, and wrong without it."""
    offer = Offer(entry.id, inputs=tuple(case.inputs))
    found = check_reply(offer, case, Reply("answer", answer))
    broken = {check: one.statement for check, one in found.failures.items() if found.fails(check)}
    if not broken or check_again(offer, found, (name,)).failures:
        return None
    return Rejected(case, found.answer, broken)


@cache
def records() -> Any:
    return json.loads(FILE.read_text(encoding="utf-8"))


def script(relation: Relation, convention: str) -> str:
    """Two calls that the convention lets differ, with what they print."""
    scripts = tomllib.loads(FILE.with_name("relations.toml").read_text(encoding="utf-8"))
    return str(scripts.get(relation.id.partition(".")[2], {}).get(convention, "")).strip()


def recorded(entry: Judged) -> dict[str, Rejected]:
    found = {}
    for name, record in records().get(entry.id, {}).items():
        inputs = {key: from_json(value) for key, value in record["inputs"].items()}
        values = families.bind(entry, inputs)
        case = Case(GIVEN, {key: values[key] for key in inputs}, values)
        if witness := rejected(entry, name, case, from_json(record["answer"])):
            found[name] = witness
    return found
