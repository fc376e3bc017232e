"""Problems' statements and laws' claims as lines, for the terminal, Jupyter and the handbook."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, takewhile
from typing import NamedTuple

from sympy import And, Expr, Implies, Indexed, IndexedBase, Lt, Symbol, Tuple, default_sort_key

from mlcanon.spec import printing
from mlcanon.spec.catalogue import describe
from mlcanon.spec.catalogue.statement import Condition, Statement
from mlcanon.spec.language.domains import reals
from mlcanon.spec.language.nodes import Applied, Each
from mlcanon.spec.language.rewrite import free, parts
from mlcanon.spec.language.statements import (
    Becomes,
    Equals,
    Repeat,
    Scaled,
    Step,
    Universal,
    every_step,
)
from mlcanon.spec.language.symbols import EXTENTS
from mlcanon.spec.language.variables import Variable, sizes_of
from mlcanon.spec.printing import Equation, Style
from mlcanon.spec.proving.claims import Claim


def _bound(limit: Expr) -> Expr:
    index, _, last = limit
    return Lt(index, last + 1, evaluate=False)


# Problems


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
    scales: dict[str, list[Equation]]
    """What a tolerance is a share of, by the name of each condition that says so."""
    of_scales: tuple[Equation, ...]
    """The definitions that those alone need."""


def _steps(steps: Iterable[Step], depth: int, seen: set[Step]) -> Iterator[tuple[str, Expr, int]]:
    for step in steps:
        if isinstance(step, Becomes):
            yield "", step, depth
        elif isinstance(step, Repeat):
            lead = "in reverse, for each" if step.backwards else "for each"
            yield lead, _bound(step.limit), depth
            yield from _steps(step.steps, depth + 1, seen)
        elif step in seen:
            yield f"{step.name}, as above", Tuple(), depth
        else:
            seen.add(step)
            yield f"{step.name}:", Tuple(), depth
            yield from _steps(step.steps, depth + 1, seen)


def task_of(statement: Statement, role: str = "") -> Iterator[tuple[str, Expr, int]]:
    """Leading words, an expression and a depth, for each line."""
    for verb, objective in ("minimise", statement.minimise), ("maximise", statement.maximise):
        if objective is not None:
            yield role + verb, objective, 0
            yield "over", Tuple(*statement.over), 1
    for place, constraint in enumerate(statement.subject_to):
        yield "and" if place else "subject to", constraint, 1
    if statement.dual:
        yield from task_of(statement.dual, "its dual: ")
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
    task = [(lead, statement.written(form), depth) for lead, form, depth in task_of(statement)]
    claims = [
        list(map(statement.written, _conjuncts(shown_claim(one.claim))))
        for one in statement.conditions
    ]
    scales = {
        condition.name: sorted({one.args[1] for one in found}, key=default_sort_key)
        for condition, own in zip(statement.conditions, claims, strict=True)
        if (found := parts(Tuple(*own), Scaled))
    }
    forms = (*(form for _, form, _ in task), *chain(*claims))
    loops = tuple(step.limit for step in every_step(statement.steps) if isinstance(step, Repeat))
    lines, definitions = printing.lines((*forms, *chain(*scales.values())), style, loops)
    needed = printing.lines(forms, style, loops)[1] if scales else definitions
    spelled = iter(lines)
    return Typeset(
        [Line(lead, next(spelled), depth) for lead, _, depth in task],
        [
            (condition, [next(spelled) for _ in own])
            for condition, own in zip(statement.conditions, claims, strict=True)
        ],
        tuple(one for one in definitions if one in needed),
        {name: [next(spelled) for _ in own] for name, own in scales.items()},
        tuple(one for one in definitions if one not in needed),
    )


# Laws

_Row = tuple[str, Expr, tuple[Expr, ...]]
"""Leading words, a statement, and the ranges of the indices that are fixed there."""


@dataclass(frozen=True)
class Part:
    """Claims about the same variables."""

    lead: str
    variables: dict[str, str]
    """Each one's shape and domain, or at a witness its value."""
    blocks: list[tuple[str, list[tuple[str, Equation]]]]
    """Captions with their lines: the hypotheses that all share, and then each claim."""


@dataclass(frozen=True)
class Stated:
    parts: list[Part]
    definitions: tuple[Equation, ...]
    formulas: list[str]
    """The ids of those that it names."""
    sizes: dict[str, str]
    """What each size in it counts."""
    lemmas: list[str]


def _rows(claim: Claim) -> Iterator[_Row]:
    fixed: tuple[Expr, ...] = ()
    lead = "if"
    for one in claim.hypotheses:
        if isinstance(one, Tuple):
            fixed, lead = (*fixed, one), "if"
            yield "for any", _bound(one), fixed
        else:
            yield lead, one, fixed
            lead = "and"
    for place, one in enumerate(claim.conclusions):
        yield "and" if place else "then" * bool(claim.hypotheses), one, fixed


def _blocks(claims: Sequence[Claim], *, captions: bool) -> Iterator[tuple[str, list[_Row]]]:
    alike = (len(set(row)) == 1 for row in zip(*(one.hypotheses for one in claims), strict=False))
    shared = len(list(takewhile(bool, alike))) if len(claims) > 1 else 0
    if shared:
        yield "", list(_rows(claims[0]))[:shared]
    for claim in claims:
        (lead, form, fixed), *rest = list(_rows(claim))[shared:]
        yield claim.name * captions, [("if" if lead == "and" else lead, form, fixed), *rest]


def _kind(variable: Variable) -> str:
    if variable.shape and variable.domain.text == reals.text:
        return describe.shape(variable)
    return f"{describe.shape(variable)}; " * bool(variable.shape) + variable.domain.text


def _variables(claim: Claim) -> tuple[str, dict[str, str]]:
    if claim.witness:
        return "At", {name: f"= {value}" for name, value in claim.witness.items()}
    return "For all", {one.name: f"({_kind(one)})" for one in claim.variables}


def _sizes(claims: Sequence[Claim], forms: Sequence[Expr]) -> dict[str, str]:
    variables = [one for claim in claims for one in claim.variables]
    names = {*sizes_of(variables), *(one.name for one in free(Tuple(*forms)) if one.is_positive)}
    names -= {one.name for one in variables}
    return {name: EXTENTS[name].noun for name in sorted(names & EXTENTS.keys())}


def typeset_claims(claims: Sequence[Claim], style: Style) -> Stated:
    found = [
        (head, list(_blocks(list(alike), captions=len(claims) > 1)))
        for head, alike in groupby(claims, _variables)
    ]
    rows = [row for _, blocks in found for _, own in blocks for row in own]
    # Bound, a fixed index is told from an input. Its range is shown once, in a row of its own.
    forms = tuple(Universal(form, *fixed) if fixed else form for _, form, fixed in rows)
    lines, definitions = printing.lines(forms, style)
    spelled = {
        row: (row[0], Equation(line.text) if row[2] else line)
        for row, line in zip(rows, lines, strict=True)
    }
    typeset = [
        Part(*head, [(name, [spelled[row] for row in own]) for name, own in blocks])
        for head, blocks in found
    ]
    return Stated(
        typeset,
        definitions,
        sorted({one.args[0].name for one in parts(Tuple(*forms), Applied)}),
        _sizes(claims, forms),
        list(dict.fromkeys(text for claim in claims for text in claim.recalled)),
    )
