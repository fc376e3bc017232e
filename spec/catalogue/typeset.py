"""A problem's statement as lines in one style, for the terminal, Jupyter and the handbook."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sympy import And, Expr, Implies, Indexed, IndexedBase, Lt, Symbol, Tuple

from mlcanon.spec import printing
from mlcanon.spec.catalogue.statement import Condition, Statement
from mlcanon.spec.language.nodes import Each
from mlcanon.spec.language.statements import Becomes, Equals, Repeat, Step, Universal, every_step
from mlcanon.spec.printing import Equation, Style


class Line(NamedTuple):
    """Words, then mathematics, as in "minimise …"."""

    lead: str
    maths: Equation
    depth: int


@dataclass(frozen=True)
class Typeset:
    task: list[Line]
    """The objective with its constraints, and the steps."""
    conditions: list[tuple[Condition, list[Equation]]]
    definitions: tuple[Equation, ...]


def _steps(steps: Iterable[Step], depth: int, seen: set[Step]) -> Iterator[tuple[str, Expr, int]]:
    for step in steps:
        if isinstance(step, Becomes):
            yield "", step, depth
        elif isinstance(step, Repeat):
            index, _, last = step.limit
            lead = "in reverse, for each" if step.backwards else "for each"
            yield lead, Lt(index, last + 1, evaluate=False), depth
            yield from _steps(step.steps, depth + 1, seen)
        elif step in seen:
            yield f"{step.name}, as above", Tuple(), depth
        else:
            seen.add(step)
            yield f"{step.name}:", Tuple(), depth
            yield from _steps(step.steps, depth + 1, seen)


def _task(statement: Statement, role: str = "") -> Iterator[tuple[str, Expr, int]]:
    for verb, objective in ("minimise", statement.minimise), ("maximise", statement.maximise):
        if objective is not None:
            yield role + verb, objective, 0
            yield "over", Tuple(*statement.over), 1
    for place, constraint in enumerate(statement.subject_to):
        yield "and" if place else "subject to", constraint, 1
    if statement.dual:
        yield from _task(statement.dual, "its dual: ")
    yield from _steps(statement.steps, 0, set())


def shown_claim(claim: Expr | None) -> Expr | None:
    """None for one that only hands on what the steps or the minimiser hold under that name."""
    if isinstance(claim, Equals):
        element = claim.value.function if isinstance(claim.value, Each) else claim.value
        source = element.base if isinstance(element, Indexed) else element
        if isinstance(source, Symbol | IndexedBase) and source.name == claim.subject:
            return None
    return claim


def _conjuncts(claim: Expr | None) -> list[Expr]:
    """Each implication and each `ForAll` of a conjunction gets a line of its own."""
    if isinstance(claim, Universal):
        return [Universal(one, *claim.limits) for one in _conjuncts(claim.function)]
    if isinstance(claim, And) and any(isinstance(one, Implies | Universal) for one in claim.args):
        return [part for one in claim.args for part in _conjuncts(one)]
    return [] if claim is None else [claim]


def typeset(statement: Statement, style: Style) -> Typeset:
    task = list(_task(statement))
    claims = [_conjuncts(shown_claim(one.claim)) for one in statement.conditions]
    parts = (*(part for _, part, _ in task), *(one for own in claims for one in own))
    loops = (step.limit for step in every_step(statement.steps) if isinstance(step, Repeat))
    lines, definitions = printing.lines(parts, style, tuple(loops))
    spelled = iter(lines)
    return Typeset(
        [Line(lead, next(spelled), depth) for lead, _, depth in task],
        [
            (condition, [next(spelled) for _ in own])
            for condition, own in zip(statement.conditions, claims, strict=True)
        ],
        definitions,
    )
