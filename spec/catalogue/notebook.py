"""Entries as Markdown with LaTeX, which Jupyter typesets."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sympy import Expr

from mlcanon.spec.catalogue import describe
from mlcanon.spec.catalogue.judged import Cost, Judged
from mlcanon.spec.catalogue.typeset import Stated, typeset
from mlcanon.spec.printing import LATEX, Equation, equations


def _prose(text: str) -> str:
    """Backquotes keep their meaning, and nothing else has one."""
    pieces = text.split("`")
    pieces[::2] = [
        re.sub(r"[\\*_|<>$&\[\]]", lambda c: f"&#{ord(c[0])};", one) for one in pieces[::2]
    ]
    return "`".join(pieces)


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heads, [":--"] * len(heads), *([_prose(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _remark(lead: str, texts: Iterable[str], separator: str = "; ") -> str:
    joined = separator.join(map(_prose, texts))
    return joined and f"**{lead}:** {joined}"


def _titled(id: str, kind: str, title: str, *blocks: str) -> str:
    return "\n\n".join(filter(None, [f"**`{id}`** ({kind}): {_prose(title)}", *blocks]))


def _inputs(entry: Judged) -> list[str]:
    rows = describe.rows(entry, entry.inputs)
    cells = [
        (f"`{one.name}`", one.shape, "; ".join(filter(None, (one.domain, one.limit))))
        for one in rows
    ]
    return [
        _table(("input", "shape", "domain"), cells),
        _remark("Requires", (one.text for one in entry.requires)),
    ]


def _closing(entry: Judged) -> list[str]:
    return [
        _remark("Conventions", entry.conventions),
        _remark("Known mistakes", entry.mistakes),
        _prose(entry.note),
    ]


def _display(equation: Equation, lead: str = "") -> str:
    words = lead and rf"\text{{{lead}}} \quad "
    ranges = equation.ranges and rf" \qquad \text{{for }} {equation.ranges}"
    return f"$${words}{equation.text}{ranges}$$"


def _where(definitions: Sequence[Equation]) -> list[str]:
    return ["where" * bool(definitions), *(f"$${one.text}$$" for one in definitions)]


def formula(entry: Judged, value: Expr) -> str:
    first, *definitions = equations(value, LATEX, "value")
    blocks = [_display(first), *_where(definitions), *_inputs(entry), *_closing(entry)]
    return _titled(entry.id, "formula", entry.title, *blocks)


def _statement(entry: Judged) -> Iterator[str]:
    stated = typeset(entry.statement(), LATEX)
    yield from (_display(line.maths, line.lead) for line in stated.task)
    for condition, claims in stated.conditions:
        yield f"`{condition.name}`: {_prose(condition.text)}"
        yield from map(_display, claims)
        yield _prose(condition.detail)
    yield from _where(stated.definitions)


def problem(
    entry: Judged, letters: Mapping[str, str], assumptions: Sequence[str], cost: Cost
) -> str:
    outputs = [
        (f"`{one.name}`", one.shape, one.limit) for one in describe.rows(entry, entry.outputs)
    ]
    costs = ", ".join(f"{name} ${text}$" for name, text in describe.costs(cost, LATEX).items())
    blocks = [
        *_statement(entry),
        _remark("Letters", (f"`{name}`: {text}" for name, text in letters.items())),
        *_inputs(entry),
        _table(("output", "shape", ""), outputs),
        _remark("Assumptions", assumptions, " "),
        f"**Cost:** {costs}" + _prose(cost.where and f"; {cost.where}"),
        *_closing(entry),
    ]
    return _titled(entry.id, "problem", entry.title, *blocks)


def law(id: str, title: str, stated: Stated, remarks: Mapping[str, str]) -> str:
    blocks = []
    for part in stated.parts:
        variables = (f"`{name}` {text}" for name, text in part.variables.items())
        blocks.append(_remark(part.lead, variables, ", "))
        for caption, lines in part.blocks:
            blocks += [_prose(caption), *(_display(maths, lead) for lead, maths in lines)]
    closing = (_remark(lead, [text]) for lead, text in remarks.items())
    return _titled(id, "law", title, *blocks, *_where(stated.definitions), *closing)


def relation(
    id: str,
    title: str,
    claims: Sequence[Expr],
    applies: str,
    named: Mapping[str, Mapping[str, str]],
) -> str:
    shown = (_display(equations(claim, LATEX)[0]) for claim in claims)
    lists = (
        _table((head, ""), ((f"`{name}`", text) for name, text in rows.items()))
        for head, rows in named.items()
        if rows
    )
    return _titled(id, "relation", title, *shown, _remark("Applies to", [applies]), *lists)
