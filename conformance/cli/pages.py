"""What `list` and `show` print."""

from collections.abc import Iterable, Sequence

from mlcanon.conformance.cli.text import Page
from mlcanon.conformance.report import Json
from mlcanon.spec import Formula, Law, Problem
from mlcanon.spec.core import printing
from mlcanon.spec.core.variables import Variable

Entry = Formula | Problem | Law


def _names(variables: Iterable[Variable]) -> list[str]:
    return list(dict.fromkeys(variable.name for variable in variables))


def record(entry: Entry) -> Json:
    head = {"id": entry.id, "kind": entry.kind, "title": entry.title}
    if isinstance(entry, Law):
        return {**head, "inputs": [], "outputs": [], "proof": entry.proof}
    optional = _names(variable for variable in entry.inputs if variable.default)
    names = {"inputs": _names(entry.inputs), "outputs": _names(entry.outputs)}
    return {**head, **names, "optional": optional}


def listing(page: Page, chosen: Sequence[Entry]) -> None:
    width = max(len(entry.id) for entry in chosen)
    for entry in chosen:
        page.prose(entry.title, lead=f"{entry.id:<{width}}  {entry.kind:<7}  ")


def _section(page: Page, heading: str, rows: Iterable[tuple[str, str]]) -> None:
    unique = list(dict.fromkeys(rows))
    if unique:
        page.line()
        page.line((heading, "bold"))
        width = max(len(name) for name, _ in unique)
        for name, text in unique:
            page.prose(text or "\xa0", "  ", f"{name:<{width}}  " if width else "")


def _shape(variable: Variable) -> str:
    if variable.member:
        return f"a list of {variable.shape[0]} arrays"
    axes = (f"({axis})" if axis.is_Add else str(axis) for axis in variable.shape)
    return " × ".join(axes) or "scalar"


def _input(variable: Variable) -> tuple[str, str]:
    shape = "" if variable.domain.words else f"{_shape(variable)}; "
    return variable.name, f"{'optional; ' if variable.default else ''}{shape}{variable.domain.text}"


def _variants(entry: Formula | Problem, names: Iterable[str]) -> list[tuple[str, str]]:
    if isinstance(entry, Problem):
        return [("", name) for name in names]
    return [(name, printing.text(entry.variant(name).settings["value"])[0]) for name in names]


def show(page: Page, entry: Entry) -> None:
    page.line((entry.id, "bold"), f"  ({entry.kind})")
    page.prose(entry.title)
    if isinstance(entry, Law):
        _section(page, f"Proof: {entry.proof}", [("", entry.method)])
        _section(page, "False twin, which the same check rejects", [("", entry.twin)])
        return
    if isinstance(entry, Formula):
        _section(page, "Value", [("", line) for line in printing.text(entry.value)])
    _section(page, "Inputs", map(_input, entry.inputs))
    _section(page, "Requires", [("", one.text) for one in entry.requires])
    if isinstance(entry, Problem):
        _section(page, "Outputs (any subset)", [(one.name, _shape(one)) for one in entry.outputs])
        _section(page, "Conditions", [(one.name, one.statement) for one in entry.conditions()])
        _section(page, "Assumptions", [("", text) for text in entry.assumptions])
        cost = entry.cost
        orders = [(name, f"O({getattr(cost, name)})") for name in ("time", "space", "prediction")]
        rest = [("parameters", str(cost.parameters)), *([("where", cost.where)] * bool(cost.where))]
        _section(page, "Cost", orders + rest)
    _section(page, "Conventions", _variants(entry, entry.conventions))
    _section(page, "Known mistakes", _variants(entry, entry.mistakes))
    _section(page, "Note", [("", entry.note)] if entry.note else [])
    if isinstance(entry, Formula):
        page.line()
        page.line(("LaTeX", "bold"))
        page.line("  " + entry.latex())
