"""What `list` and `show` print."""

from collections.abc import Iterable, Iterator, Sequence

from mlcanon.conformance.cli.wrapping import folded, wrapped
from mlcanon.conformance.judging.results import Json
from mlcanon.conformance.reporting.text import Page
from mlcanon.spec import Formula, Law, Problem, Relation, printing
from mlcanon.spec.catalogue import describe
from mlcanon.spec.catalogue.registry import Entry
from mlcanon.spec.catalogue.typeset import Stated, Typeset, typeset
from mlcanon.spec.language.variables import Variable

_INDENT = "  "


def _names(variables: Iterable[Variable]) -> list[str]:
    return list(dict.fromkeys(variable.name for variable in variables))


def record(entry: Entry) -> Json:
    head = {"id": entry.id, "kind": entry.kind, "title": entry.title}
    if isinstance(entry, Law):
        return {**head, "inputs": [], "outputs": [], "proof": entry.proof}
    if isinstance(entry, Relation):
        return {**head, "inputs": [], "outputs": [], "checks": list(entry.checks)}
    optional = _names(variable for variable in entry.inputs if variable.default)
    names = {"inputs": _names(entry.inputs), "outputs": _names(entry.outputs)}
    return {**head, **names, "optional": optional}


def listing(page: Page, chosen: Sequence[Entry]) -> None:
    width = max(len(entry.id) for entry in chosen)
    kinds = max(len(entry.kind) for entry in chosen)
    for entry in chosen:
        page.prose(entry.title, lead=f"{entry.id:<{width}}  {entry.kind:<{kinds}}  ")


def _columns(rows: Iterable[tuple[str, str]], width: int) -> Iterator[str]:
    listed = list(rows)
    names = max((len(name) for name, _ in listed), default=0) + 2
    for name, text in listed:
        yield from wrapped(text, width, f"{name:<{names}}", " " * names)


def _items(texts: Iterable[str], width: int) -> Iterator[str]:
    for text in texts:
        yield from wrapped(text, width, "- ", "  ")


def _joined(*parts: str) -> str:
    return "; ".join(filter(None, parts))


def _equation(equation: printing.Equation, width: int, indent: str = "") -> Iterator[str]:
    yield from folded(equation.text, width, indent)
    if equation.ranges:
        yield from folded(f"for {equation.ranges}", width, indent + _INDENT)


def _where(definitions: Sequence[printing.Equation], width: int) -> Iterator[str]:
    if definitions:
        yield "where"
    for one in definitions:
        yield from folded(one.text, width, _INDENT)


def _value(entry: Formula, width: int) -> Iterator[str]:
    first, *definitions = printing.equations(entry.value, printing.TEXT, "value")
    yield from _equation(first, width)
    yield from _where(definitions, width)


def _task(stated: Typeset, width: int) -> Iterator[str]:
    for lead, maths, depth in stated.task:
        led = printing.Equation(f"{lead} {maths.text}".strip(), maths.ranges)
        line = f"{depth * _INDENT}{led.text}  for {led.ranges}"
        fits = led.ranges and len(line) <= width
        yield from [line] if fits else _equation(led, width, depth * _INDENT)


def _conditions(stated: Typeset, width: int) -> Iterator[str]:
    for condition, claims in stated.conditions:
        yield from wrapped(condition.text, width, f"{condition.name}: ", _INDENT)
        for claim in claims:
            yield from _equation(claim, width, 2 * _INDENT)
    yield from _where(stated.definitions, width)


def _claims(stated: Stated, width: int) -> Iterator[str]:
    for part in stated.parts:
        variables = ", ".join(map(" ".join, part.variables.items()))
        yield from wrapped(f"{part.lead} {variables}:", width)
        for caption, lines in part.blocks:
            yield from wrapped(caption, width, _INDENT + "- ", 2 * _INDENT)
            for lead, maths in lines:
                led = printing.Equation(f"{lead} {maths.text}".lstrip(), maths.ranges)
                yield from _equation(led, width, _INDENT * (2 if caption else 1))
    yield from _where(stated.definitions, width)


def _variants(entry: Formula | Problem, names: Iterable[str], width: int) -> Iterator[str]:
    """Of a formula's variant, the lines that differ from the formula's own."""
    if isinstance(entry, Problem):
        yield from _items(names, width)
        return
    own = printing.equations(entry.value, printing.TEXT, "value")
    for name in names:
        yield from _items([name], width)
        for one in printing.equations(
            entry.variant(name).settings["value"], printing.TEXT, "value"
        ):
            if one not in own:
                yield from folded(one.text, width, 2 * _INDENT)


def _relation(entry: Relation, width: int) -> Iterator[tuple[str, Iterable[str]]]:
    # No other entry needs its family's docstring.
    from mlcanon.conformance.handbook.families import described

    claims = (printing.equations(claim, printing.TEXT)[0] for claim in entry.claims)
    yield "Statement", (line for claim in claims for line in _equation(claim, width))
    yield "Symbols", _columns(described("relation").meanings(entry).items(), width)
    yield "Applies to", wrapped(entry.applies, width)
    yield "Checks", _columns(entry.checks.items(), width)
    conventions = (f"{name}: {text}" for name, text in entry.conventions.items())
    yield "Conventions", _items(conventions, width)
    yield "Check it", [f"mlcanon check MODULE:NAME --only {entry.id}"]


def _sections(entry: Entry, width: int) -> Iterator[tuple[str, Iterable[str]]]:
    if isinstance(entry, Relation):
        yield from _relation(entry, width)
        return
    if isinstance(entry, Law):
        claims = entry.stated(printing.TEXT)
        yield "Statement", _claims(claims, width)
        yield from ((lead, wrapped(text, width)) for lead, text in entry.remarks(claims).items())
        return
    if isinstance(entry, Formula):
        yield "Formula", _value(entry, width)
    else:
        stated = typeset(entry.statement(), printing.TEXT)
        yield "Statement", _task(stated, width)
        yield "Conditions", _conditions(stated, width)
    inputs = describe.rows(entry, entry.inputs)
    yield "Inputs", _columns(((x.name, _joined(x.shape, x.domain, x.limit)) for x in inputs), width)
    yield "Requires", _items((one.text for one in entry.requires), width)
    if isinstance(entry, Problem):
        outputs = [(x.name, _joined(x.shape, x.limit)) for x in describe.rows(entry, entry.outputs)]
        yield "Outputs (any subset)", _columns(outputs, width)
    sizes = [(name, noun) for name, noun in describe.sizes(entry).items() if name != noun]
    yield "Sizes", _columns(sizes, width)
    if isinstance(entry, Problem):
        yield "Assumptions", _items(entry.assumptions, width)
        costs = list(describe.costs(entry.cost).items())
        yield (
            "Cost",
            _columns(costs + [("where", entry.cost.where)] * bool(entry.cost.where), width),
        )
    yield "Conventions", _variants(entry, entry.conventions, width)
    yield "Known mistakes", _variants(entry, entry.mistakes, width)
    yield "Note", wrapped(entry.note, width)
    if isinstance(entry, Formula):
        yield "LaTeX", wrapped(entry.latex(), width)


def show(page: Page, entry: Entry) -> None:
    """As wide as the terminal, within reason, and 80 columns wide in a pipe."""
    width = min(max(page.console.width, 40), 100) if page.console.is_terminal else 80
    page.line((entry.id, "bold"), f"  ({entry.kind})")
    for line in wrapped(entry.title, width):
        page.line(line)
    for heading, lines in _sections(entry, width - len(_INDENT)):
        for place, line in enumerate(lines):
            if place == 0:
                page.line()
                page.line((heading, "bold"))
            page.line(_INDENT + line)
