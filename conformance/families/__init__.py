"""What an entry's statement cannot give by itself, found by the entry's id.

A family may have two modules here, each with tables by id:

FAMILY/cases.py    BUILD edits drawn inputs in place, to meet the requirements or to show more.
                   SUITS keeps cases to those that a sound solver can finish.
                   REQUIRES decides those requirements that take a solver, and is keyed by them.
                   LADDERS changes the usual ladders of large cases, by input class; None drops one.
                   MOST_ROWS is the most that an entry's judges take, where the usual is not.
                   LINEAR tells those inputs of a costly entry whose rows the judges never pair.
FAMILY/checks.py   CHECKS takes the statement and the variants' settings, and gives the checks of
                   those conditions that take code. The general judges check the others.
"""

import importlib
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from mlcanon.conformance.conditions.evidence import Check
from mlcanon.conformance.conditions.judges import general
from mlcanon.conformance.families.ladders import MOST_ROWS, Ladder, pairs_rows, sparse, usual
from mlcanon.spec.catalogue.judged import Bound, Judged, Requirement
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.values import Values

Builders = Mapping[str, Callable[[dict[str, Any], Draw], None]]
Filters = Mapping[str, Callable[[Values], bool]]
Deciders = Mapping[Requirement, Callable[[Values], bool]]
Ladders = Mapping[str, Mapping[str, Ladder | None]]
Checks = Mapping[str, Callable[..., Iterable[Check]]]
_MOST_PAIRED_ROWS = 5_000


@cache
def _table(id: str, module: str, name: str) -> Mapping[Any, Any]:
    family = id.partition(".")[0]
    if not (Path(__file__).parent / family / f"{module}.py").exists():
        return {}
    return getattr(importlib.import_module(f"{__name__}.{family}.{module}"), name, {})


def build(entry: Judged, values: dict[str, Any], draw: Draw) -> None:
    if builder := _table(entry.id, "cases", "BUILD").get(entry.id):
        builder(values, draw)


def suits(entry: Judged, values: Values) -> bool:
    """A user's own data need not."""
    test = _table(entry.id, "cases", "SUITS").get(entry.id)
    return test is None or bool(test(values))


@cache
def ladders_of(entry: Judged) -> dict[str, Ladder]:
    """By input class. Only an offer of sparse rows climbs `large_csr`."""
    every = {**usual(entry), **_table(entry.id, "cases", "LADDERS").get(entry.id, {})}
    if rows := every.get("many_rows"):
        every["large_csr"] = every.get("large_csr") or sparse(rows)
    return {name: ladder for name, ladder in every.items() if ladder}


def most_rows(entry: Judged) -> int:
    most = _MOST_PAIRED_ROWS if pairs_rows(entry) else MOST_ROWS
    return int(_table(entry.id, "cases", "MOST_ROWS").get(entry.id, most))


def is_linear(entry: Judged, values: Values) -> bool:
    test = _table(entry.id, "cases", "LINEAR").get(entry.id)
    return test is not None and bool(test(values))


def bind(
    entry: Judged, inputs: Mapping[str, object], admit: Callable[[Values], None] | None = None
) -> Bound:
    """Check inputs, and return them with their sizes and defaults. Raises ValueError."""
    values, deciders = entry.bind(inputs, admit), _table(entry.id, "cases", "REQUIRES")
    for requirement in entry.requires:
        if requirement in deciders and not deciders[requirement](values):
            raise ValueError(f"{entry.id} requires that {requirement.text}")
    return values


@cache
def checks(entry: Judged, variants: tuple[str, ...] = ()) -> tuple[Check, ...]:
    """In the order of the statement's conditions."""
    statement, code = entry.statement(variants), _table(entry.id, "checks", "CHECKS").get(entry.id)
    coded = list(code(statement, **entry.settings(variants))) if code else []
    found: list[Check] = []
    for condition in statement.conditions:
        words = condition.name, condition.text
        own = [one for one in coded if (one.name, one.statement) == words]
        found += own or general(entry, statement, condition)
    return tuple(found)
