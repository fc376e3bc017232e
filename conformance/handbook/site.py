"""The site's files. The page of the entry `family.name` is `family.name.html`."""

import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment

from mlcanon.conformance.handbook import display, judging, notation, recorded, signs
from mlcanon.conformance.handbook.examples import compared, illustrate
from mlcanon.conformance.handbook.families import Family, families
from mlcanon.conformance.handbook.names import libraries
from mlcanon.conformance.handbook.search import index_script, lunr
from mlcanon.conformance.handbook.textbook import listing
from mlcanon.conformance.transport.pool import mapped, usual_jobs
from mlcanon.conformance.web import font, maths, pages
from mlcanon.spec import Law, Relation, entries
from mlcanon.spec.catalogue import describe
from mlcanon.spec.catalogue.laws import PROOFS
from mlcanon.spec.catalogue.registry import folders, laws_about
from mlcanon.spec.catalogue.typeset import typeset
from mlcanon.spec.printing import MATHML

_HERE = Path(__file__).parent
_FONT_NOTICE = "font-notice.txt"
_SCRIPTS = ("contents.js", "search.js", "search-box.js")


@cache
def _environment() -> Environment:
    made = pages.environment(_HERE / "templates")
    made.filters.update(
        prose=display.prose,
        symbol=display.symbol,
        order=display.order,
        sentence=display.sentence,
    )
    made.globals.update(
        typeset=lambda entry: typeset(entry.statement(), MATHML),
        PROOFS=PROOFS,
        boxed=maths.boxed,
        families=families(),
        version=version("mlcanon"),
        describe=describe,
        display=display,
        judging=judging,
        notation=notation,
        signs=signs,
        compared=compared,
        script=recorded.script,
        entries=entries,
        laws_about=partial(laws_about, among=folders()),
        listing=listing,
    )
    return made


def _render(template: str, **context: object) -> str:
    return (
        _environment()
        .get_template(f"{template}.html")
        .render({"family": None, "entry": None, **context})
    )


def entry_page(id: str) -> str:
    entry = entries[id]
    (family,) = (one for one in families() if entry in one.entries)
    if isinstance(entry, Law):
        return _render("law", entry=entry, family=family, stated=entry.stated(MATHML))
    if isinstance(entry, Relation):
        return _render("relation", entry=entry, family=family)
    example, witnesses = illustrate(entry)
    return _render(entry.kind, entry=entry, family=family, example=example, witnesses=witnesses)


@cache
def figures() -> dict[str, Any]:
    """By family. They are drawn in a process of their own, which alone loads the reference."""
    command = [sys.executable, "-P", "-m", "mlcanon.conformance.handbook.figures"]
    settings = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    run = subprocess.run(command, env=settings, capture_output=True, text=True, errors="replace")
    if run.returncode:
        raise RuntimeError(f"the figures could not be drawn:\n{run.stderr}")
    drawn: dict[str, Any] = json.loads(run.stdout)
    return drawn


def _front_page() -> str:
    counts = Counter(entry.kind for entry in entries.values())
    counts.update(entry.proof for entry in entries.values() if isinstance(entry, Law))
    return _render("index", counts=counts)


def _family_page(family: Family) -> str:
    return _render("family", family=family, figure=figures().get(family.id))


def _assets(*names: str) -> str:
    return "".join((_HERE / "assets" / name).read_text(encoding="utf-8") for name in names)


def _fixed() -> dict[str, Callable[[], str | bytes]]:
    """All but the entries' pages."""
    return {
        font.FILE: font.contents,
        _FONT_NOTICE: font.notice,
        "handbook.css": lambda: (
            str(pages.stylesheet(font.FILE)) + _assets("handbook.css", "search.css")
        ),
        "handbook.js": lambda: str(pages.theme_script()) + _assets(*_SCRIPTS),
        "handbook-index.js": index_script,
        "lunr.js": lunr,
        "libraries.html": partial(_render, "libraries", libraries=libraries()),
        "index.html": _front_page,
        **{f"{name}.html": partial(_render, name) for name in ("costs", "notation")},
        **{f"{family.id}.html": partial(_family_page, family) for family in families()},
    }


def names() -> list[str]:
    return [*_fixed(), *(f"{id}.html" for id in entries)]


def files() -> Iterator[tuple[str, bytes]]:
    for name, make in _fixed().items():
        content = make()
        yield name, content if isinstance(content, bytes) else content.encode()
    ids = list(entries)
    for id, page in zip(ids, mapped(entry_page, ids, usual_jobs()), strict=True):
        yield f"{id}.html", page.encode()
