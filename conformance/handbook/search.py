"""The search's files. `assets/search.js` gives these records to Lunr, in the reader's browser.

Lunr is under the MIT licence. It is copied as MkDocs ships it, with its notices.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field

from mlcanon.conformance.handbook import names
from mlcanon.conformance.handbook.display import anchor
from mlcanon.conformance.handbook.families import Family, families
from mlcanon.conformance.web.shipped import shipped
from mlcanon.spec import Law, Problem, Relation
from mlcanon.spec.catalogue.registry import Entry


@dataclass(frozen=True)
class Record:
    """A place that a search can lead to."""

    page: str
    kind: str
    title: str
    text: str = ""
    anchor: str = ""
    family: str = ""
    names: list[tuple[str, str]] = field(default_factory=list)
    """Each with the library that uses it, if it is not a common name."""


def _common(called: Iterable[str]) -> list[tuple[str, str]]:
    return [(name, "") for name in called]


def _names(id: str) -> list[tuple[str, str]]:
    tables = {"": names.listed()["common"], **names.libraries()}
    return [(name, library) for library, table in tables.items() for name in table.get(id, ())]


def _texts(entry: Entry) -> list[str]:
    if isinstance(entry, Law):
        return [entry.assumes, entry.method]
    if isinstance(entry, Relation):
        return [entry.applies]
    texts = [entry.note, *(one.name for one in (*entry.inputs, *entry.outputs))]
    if isinstance(entry, Problem):
        texts += [f"{one.name} {one.text}" for one in entry.statement().conditions]
        texts += entry.assumptions
    return texts


def _of_entry(entry: Entry, family: Family) -> Iterator[Record]:
    id, text = entry.id, " ".join(_texts(entry))
    yield Record(id, entry.kind, entry.title, text, family=family.name, names=_names(id))
    if isinstance(entry, Law):
        return
    for name in entry.conventions:
        yield Record(id, "convention", name, entry.explain(name), anchor(name))
    if isinstance(entry, Relation):
        for name, text in entry.checks.items():
            yield Record(id, "check", name, text, f"check-{name}")
    else:
        for name in entry.mistakes:
            yield Record(id, "mistake", name, entry.explain(name), anchor(name))


def records() -> Iterator[Record]:
    """A page comes before its anchors."""
    costs = _common(["time complexity", "space complexity", "big O", "running time", "memory"])
    yield Record("costs", "page", "Costs of all the algorithms", names=costs)
    yield Record("notation", "page", "Notation", names=_common(["signs", "symbols", "glossary"]))
    yield Record("libraries", "page", "Other libraries' names")
    for library in names.libraries():
        yield Record("libraries", "library", library, anchor=anchor(library))
    for family in families():
        text = " ".join([family.tagline, *family.account])
        yield Record(family.id, "family", family.name, text, names=_names(family.id))
        for entry in family.entries:
            yield from _of_entry(entry, family)


def index_script() -> str:
    """A script, since a page that is opened from a file may not fetch JSON."""
    data = {
        "fillers": names.listed()["fillers"].split(),
        "alike": [group.split() for group in names.listed()["alike"]],
        "records": [{k: v for k, v in asdict(one).items() if v} for one in records()],
    }
    return f"const SEARCH = {json.dumps(data, separators=(',', ':'))};\n"


def lunr() -> bytes:
    return shipped("mkdocs", "contrib/search/templates/search/lunr.js")
