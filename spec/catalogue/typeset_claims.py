"""A law's claims as lines in one style, for the terminal, Jupyter and the handbook."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

from sympy import Expr, Lt, Tuple

from mlcanon.spec import printing
from mlcanon.spec.catalogue import describe
from mlcanon.spec.language.domains import reals
from mlcanon.spec.language.nodes import Applied
from mlcanon.spec.language.rewrite import parts
from mlcanon.spec.language.statements import ForAll
from mlcanon.spec.language.variables import Variable
from mlcanon.spec.printing import Equation, Style
from mlcanon.spec.proving.claims import Claim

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
    lemmas: list[str]


def _rows(claim: Claim) -> Iterator[_Row]:
    fixed: tuple[Expr, ...] = ()
    lead = "if"
    for one in claim.hypotheses:
        if isinstance(one, Tuple):
            fixed, lead = (*fixed, one), "if"
            yield "for any", Lt(one[0], one[2] + 1, evaluate=False), fixed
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


def typeset_claims(claims: Sequence[Claim], style: Style) -> Stated:
    found = [
        (head, list(_blocks(list(alike), captions=len(claims) > 1)))
        for head, alike in groupby(claims, _variables)
    ]
    rows = [row for _, blocks in found for _, own in blocks for row in own]
    # Bound, a fixed index is told from an input. Its range is shown once, in a row of its own.
    forms = tuple(ForAll(*fixed, form) if fixed else form for _, form, fixed in rows)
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
        list(dict.fromkeys(text for claim in claims for text in claim.recalled)),
    )
