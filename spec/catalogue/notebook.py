"""Entries as Markdown with LaTeX, which Jupyter typesets."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from mlcanon.spec.catalogue import describe
from mlcanon.spec.printing import LATEX, equations

if TYPE_CHECKING:
    from mlcanon.spec.catalogue.entries import Formula, Judged, Problem
    from mlcanon.spec.catalogue.laws import Law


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


def _card(entry: "Judged | Law", *blocks: str) -> str:
    head = f"**`{entry.id}`** ({entry.kind}): {_prose(entry.title)}"
    return "\n\n".join(filter(None, [head, *blocks]))


def _inputs(entry: "Judged") -> list[str]:
    rows = describe.rows(entry, entry.inputs)
    cells = [
        (f"`{one.name}`", one.shape, "; ".join(filter(None, (one.domain, one.limit))))
        for one in rows
    ]
    return [
        _table(("input", "shape", "domain"), cells),
        _remark("Requires", (one.text for one in entry.requires)),
    ]


def _closing(entry: "Judged") -> list[str]:
    return [
        _remark("Conventions", entry.conventions),
        _remark("Known mistakes", entry.mistakes),
        _prose(entry.note),
    ]


def formula(entry: "Formula") -> str:
    first, *definitions = equations(entry.value, LATEX, "value")
    ranges = first.ranges and rf" \qquad \text{{for }} {first.ranges}"
    lines = [f"$${first.text}{ranges}$$", "where" * bool(definitions)]
    lines += [f"$${one.text}$$" for one in definitions]
    return _card(entry, *lines, *_inputs(entry), *_closing(entry))


def problem(entry: "Problem") -> str:
    outputs = [
        (f"`{one.name}`", one.shape, one.limit) for one in describe.rows(entry, entry.outputs)
    ]
    conditions = [(f"`{name}`", statement) for name, statement in describe.conditions(entry)]
    costs = ", ".join(f"{name} ${cost}$" for name, cost in describe.costs(entry, LATEX).items())
    return _card(
        entry,
        *_inputs(entry),
        _table(("output", "shape", ""), outputs),
        _table(("condition", "what a right answer meets"), conditions),
        _remark("Assumptions", entry.assumptions, " "),
        f"**Cost:** {costs}" + _prose(entry.cost.where and f"; {entry.cost.where}"),
        *_closing(entry),
    )


def law(entry: "Law") -> str:
    return _card(
        entry,
        _remark(f"Proof ({entry.proof})", [describe.PROOFS[entry.proof], entry.method], " "),
        _remark("False twin, which the same check rejects", [entry.twin]),
    )
