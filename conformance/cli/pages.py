"""What `show` prints."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from sympy import Expr

from mlcanon.conformance.cli.wrapping import folded, wrapped
from mlcanon.conformance.handbook import judging
from mlcanon.conformance.handbook.families import Family, described
from mlcanon.conformance.reporting.text import Page
from mlcanon.spec import Formula, Law, Problem, Relation, printing
from mlcanon.spec.catalogue import describe
from mlcanon.spec.catalogue.registry import Entry, laws_about
from mlcanon.spec.catalogue.typeset import Stated, Typeset, typeset

_INDENT = "  "
Sections = Iterator[tuple[str, Iterable[str]]]


def _columns(rows: Iterable[tuple[str, str]], width: int) -> Iterator[str]:
    listed = list(rows)
    names = max((len(name) for name, _ in listed), default=0) + 2
    for name, text in listed:
        yield from wrapped(text, width, f"{name:<{names}}", " " * names)


def _items(texts: Iterable[str], width: int) -> Iterator[str]:
    for text in texts:
        yield from wrapped(text, width, "- ", "  ")


def _joined(*parts: str, by: str = "; ") -> str:
    return by.join(filter(None, parts))


def _equation(equation: printing.Equation, width: int, indent: str = "") -> Iterator[str]:
    yield from folded(equation.text, width, indent)
    if equation.ranges:
        yield from folded(f"for {equation.ranges}", width, indent + _INDENT)


def _where(definitions: Sequence[printing.Equation], width: int) -> Iterator[str]:
    if definitions:
        yield "where"
    for one in definitions:
        yield from folded(one.text, width, _INDENT)


def _value(value: Expr, width: int) -> Iterator[str]:
    first, *definitions = printing.equations(value, printing.TEXT, "value")
    yield from _equation(first, width)
    yield from _where(definitions, width)


def _task(stated: Typeset, width: int) -> Iterator[str]:
    for lead, maths, depth in stated.task:
        led = printing.Equation(f"{lead} {maths.text}".strip(), maths.ranges)
        line = f"{depth * _INDENT}{led.text}  for {led.ranges}"
        fits = led.ranges and len(line) <= width
        yield from [line] if fits else _equation(led, width, depth * _INDENT)


def _conditions(entry: Problem, stated: Typeset, width: int) -> Iterator[str]:
    for condition, claims in stated.conditions:
        yield from wrapped(condition.text, width, f"{condition.name}: ", _INDENT)
        for claim in claims:
            yield from _equation(claim, width, 2 * _INDENT)
        more = _joined(condition.detail, judging.needs(entry, condition), by=" ")
        yield from wrapped(more, width, _INDENT, _INDENT)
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


def _witnesses(entry: Formula | Problem) -> dict[str, list[str]]:
    from mlcanon.conformance.handbook import display, examples, recorded

    found = {}
    for name, witness in examples.illustrate(entry)[1].items():
        found[name] = [
            f"{lead} {', '.join(f'{key}={display.literal(one)}' for key, one in pairs.items())}"
            for lead, pairs in examples.compared(entry, witness).items()
        ]
        if isinstance(witness, recorded.Rejected):
            found[name] += [f"breaking {check}: {text}" for check, text in witness.broken.items()]
    return found


def _variants(
    entry: Formula | Problem, names: Iterable[str], witnesses: Mapping[str, list[str]], width: int
) -> Iterator[str]:
    """Of a formula's variant, only the lines that differ from the formula's own are shown."""
    for name in names:
        yield from _items([_joined(name, entry.explain(name), by=": ")], width)
        if isinstance(entry, Formula):
            own = printing.equations(entry.written(), printing.TEXT, "value")
            for one in printing.equations(entry.written(name), printing.TEXT, "value"):
                yield from folded(one.text, width, 2 * _INDENT) if one not in own else ()
        for line in witnesses.get(name, ()):
            yield from wrapped(line, width, 2 * _INDENT, 3 * _INDENT)


def _conventions(entry: Relation, width: int, witnesses: bool) -> Iterator[str]:
    for name in entry.conventions:
        yield from _items([f"{name}: {entry.explain(name)}"], width)
        if witnesses:
            from mlcanon.conformance.handbook.recorded import script

            yield from (2 * _INDENT + line for line in script(entry, name).splitlines() if line)


def _relation(entry: Relation, width: int, witnesses: bool) -> Sections:
    claims = (printing.equations(claim, printing.TEXT)[0] for claim in entry.claims)
    yield "Statement", (line for claim in claims for line in _equation(claim, width))
    yield "Symbols", _columns(described("relation").meanings(entry).items(), width)
    yield "Applies to", wrapped(entry.applies, width)
    yield "Checks", _columns(entry.checks.items(), width)
    yield "Conventions", _conventions(entry, width, witnesses)
    yield "Check it", [f"mlcanon check MODULE:NAME --only {entry.id}"]


def _law(entry: Law, width: int) -> Sections:
    claims = entry.stated(printing.TEXT)
    yield "Statement", _claims(claims, width)
    yield "Sizes", _columns(claims.sizes.items(), width)
    yield "Speaks of", wrapped(", ".join(entry.subjects), width)
    yield from ((lead, wrapped(text, width)) for lead, text in entry.remarks(claims).items())


def _variables(entry: Formula | Problem, family: Family, width: int) -> Sections:
    inputs = [
        (x.name, _joined(x.shape, x.domain, x.limit, family.meaning(x.name)))
        for x in describe.rows(entry, entry.inputs)
    ]
    yield "Inputs", _columns(inputs, width)
    yield "Requires", _items((one.text for one in entry.requires), width)
    if isinstance(entry, Problem):
        rows = describe.rows(entry, entry.outputs)
        outputs = [(x.name, _joined(x.shape, x.limit, family.meaning(x.name))) for x in rows]
        yield "Outputs (any subset)", _columns(outputs, width)
    sizes = [(name, noun) for name, noun in describe.sizes(entry).items() if name != noun]
    yield "Sizes", _columns(sizes, width)


def _judged(entry: Formula | Problem, width: int, witnesses: bool) -> Sections:
    family, scales = described(entry.id.partition(".")[0]), list[str]()
    if isinstance(entry, Formula):
        yield "Formula", _value(entry.written(), width)
    else:
        stated = typeset(entry.statement(), printing.TEXT)
        yield "Statement", _task(stated, width)
        yield "Conditions", _conditions(entry, stated, width)
        yield "Letters", _columns(entry.letters.items(), width)
        for name, own in stated.scales.items():
            scales += folded(f"{name}: {'; '.join(one.text for one in own)}", width)
        scales += _where(stated.of_scales, width)
    yield "Note", wrapped(entry.note, width)
    yield from _variables(entry, family, width)
    yield "Tolerance", wrapped(" ".join(judging.tolerance(entry)), width)
    yield "The size that it is a share of", scales
    large = _columns(judging.large_cases(entry).items(), width)
    yield "Large cases", [*large, *wrapped(judging.most_rows(entry), width)]
    if isinstance(entry, Problem):
        yield "Assumptions", _items(entry.assumptions, width)
        costs = describe.costs(entry.cost) | {"where": entry.cost.where}
        costs["space"] += ", with the training data"
        yield "Cost", _columns(((name, text) for name, text in costs.items() if text), width)
    yield "Laws", _columns(((x.id, x.title) for x in laws_about(entry.id, [family.id])), width)
    shown = _witnesses(entry) if witnesses else {}
    yield "Conventions", _variants(entry, entry.conventions, shown, width)
    yield "Known mistakes", _variants(entry, entry.mistakes, shown, width)
    if isinstance(entry, Formula):
        yield "Evaluated as", _value(entry.value, width) if entry.value != entry.written() else ()
        yield "LaTeX", wrapped(entry.latex(), width)


def _sections(entry: Entry, width: int, witnesses: bool) -> Sections:
    if isinstance(entry, Relation):
        return _relation(entry, width, witnesses)
    return _law(entry, width) if isinstance(entry, Law) else _judged(entry, width, witnesses)


def show(page: Page, entry: Entry, *, witnesses: bool = False) -> None:
    """As wide as the terminal, within reason, and 80 columns wide in a pipe."""
    width = min(max(page.console.width, 40), 100) if page.console.is_terminal else 80
    page.line((entry.id, "bold"), f"  ({entry.kind})")
    for line in wrapped(entry.title, width):
        page.line(line)
    for heading, lines in _sections(entry, width - len(_INDENT), witnesses):
        for place, line in enumerate(lines):
            if place == 0:
                page.line()
                page.line((heading, "bold"))
            page.line(_INDENT + line)
