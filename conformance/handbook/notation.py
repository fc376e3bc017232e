"""Every symbol that the entries use, for the notation page."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from mlcanon.conformance.handbook.families import Family
from mlcanon.spec import Formula, Problem, Relation, printing
from mlcanon.spec.catalogue import describe
from mlcanon.spec.language.rewrite import free


@dataclass(frozen=True)
class Symbol:
    name: str
    meaning: str
    forms: list[str]
    """Each shape and domain that it has somewhere in its family."""
    user: str
    """The id of the first entry that has it."""


def sizes(families: Iterable[Family]) -> list[tuple[str, str, list[Family]]]:
    """Each with what it counts, and the families that have it."""
    users: dict[tuple[str, str], dict[str, Family]] = defaultdict(dict)
    for family in families:
        for entry in family.entries:
            if isinstance(entry, Formula | Problem):
                for size in describe.sizes(entry).items():
                    users[size][family.id] = family
    ordered = sorted(users, key=lambda size: (len(size[0]) > 1, size[0].lower()))
    return [(*size, list(users[size].values())) for size in ordered]


def cost_letters(problem: Problem, family: Family) -> dict[str, str]:
    """What the letters in its costs mean, but for those that its `where` explains."""
    costs = describe.cost_terms(problem.cost).values()
    used = {symbol.name for cost in costs for symbol in free(cost)}
    known = {
        **{one.name: family.meaning(one.name) for one in problem.inputs},
        **{name: f"the number of {noun}" for name, noun in describe.sizes(problem).items()},
    }
    return {name: meaning for name, meaning in known.items() if name in used}


def variables(family: Family) -> list[Symbol]:
    """The inputs and outputs, and the letters and functions of relations."""
    found: dict[str, Symbol] = {}
    for entry in family.entries:
        if isinstance(entry, Relation):
            for name, meaning in family.meanings(entry).items():
                found.setdefault(name, Symbol(name, meaning, [], entry.id))
        elif isinstance(entry, Formula | Problem):
            outputs = entry.outputs if isinstance(entry, Problem) else ()
            for row in describe.rows(entry, [*entry.inputs, *outputs]):
                one = found.setdefault(
                    row.name, Symbol(row.name, family.meaning(row.name), [], entry.id)
                )
                # Where the family gives it no meaning, its domain must do.
                form = (one.meaning and row.shape) or "; ".join(
                    filter(None, (row.shape, row.domain))
                )
                one.forms.extend([form] * (form not in one.forms))
    return list(found.values())


def definitions(family: Family) -> dict[str, str]:
    """The symbols that its formulas name, as MathML, each with the first id that has it."""
    found: dict[str, str] = {}
    for entry in family.entries:
        if isinstance(entry, Formula):
            for one in printing.equations(entry.written(), printing.MATHML, "value")[1:]:
                found.setdefault(one.text, entry.id)
    return found
