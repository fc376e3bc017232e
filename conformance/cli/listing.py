"""What `list` prints."""

from collections.abc import Iterable, Sequence

from mlcanon.conformance.judging.results import Json
from mlcanon.conformance.reporting.text import Page
from mlcanon.spec import Law, Relation
from mlcanon.spec.catalogue.registry import Entry
from mlcanon.spec.language.variables import Variable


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
