"""Prints what users may rely on, one name to a line, as facts that a compatible change keeps.

A release adds to tests/fixtures/surface.txt with `python tests/support/surface.py`. No fact that
has been released may leave it.
"""

import dataclasses
import importlib
import inspect
import typing

from typer.main import get_command

from mlcanon.conformance.cases.classes import FINDING_CLASSES
from mlcanon.conformance.cli import app
from mlcanon.conformance.families import checks
from mlcanon.conformance.judging.results import Verdict
from mlcanon.spec import Law, Relation, entries
from mlcanon.spec.catalogue.registry import families

MODULES = ["spec", "reference", "conformance", "conformance.adapter"]
MODULES += [f"reference.{family}" for family in families()]
ESTIMATORS = "reference.estimators"

# An entry's other members serve the suite.
_OF_ENTRIES = {
    "Formula": ["id", "kind", "title", "evaluate", "expression", "latex"],
    "Problem": ["id", "kind", "title"],
    "Law": ["id", "kind", "title", "proof", "prove"],
    "Relation": ["id", "kind", "title", "claims", "checks", "applies", "conventions"],
}


def _parameters(function):
    """A new optional parameter after the others changes none of these."""
    listed = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    facts = [f"needs {sum(one.default is one.empty for one in listed)}"]
    for place, one in enumerate(listed):
        prefix = {one.KEYWORD_ONLY: "", one.VAR_KEYWORD: "**"}.get(one.kind, f"{place}:")
        default = "" if one.default is one.empty else f"={one.default!r}"
        facts.append(f"{prefix}{one.name}{default}")
    return facts


def _own(kind):
    """What a class defines, with its bases in this project. scikit-learn adds the requests."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("mlcanon.")]
    names = {name for base in ours for name in vars(base)}
    return sorted(name for name in names if name[0] != "_" and not name.endswith("_request"))


def _members(kind):
    if kind.__name__ not in _OF_ENTRIES:
        return _own(kind)
    entry = next(one for one in entries.values() if isinstance(one, kind))
    return [name for name in _OF_ENTRIES[kind.__name__] if hasattr(entry, name)]


def _class(path, kind):
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    members = _members(kind)
    names = sorted({*members, *(one.name for one in fields if not one.name.startswith("_"))})
    yield path, ["class", *names]
    if ESTIMATORS in path:
        yield f"{path}()", _parameters(kind)
    for name in members:
        if inspect.isfunction(member := getattr(kind, name, None)):
            yield f"{path}.{name}()", _parameters(member)


def _python():
    for name in [*MODULES, ESTIMATORS]:
        module = importlib.import_module(f"mlcanon.{name}")
        for member in module.__all__:
            path, thing = f"{name}.{member}", getattr(module, member)
            if inspect.isclass(thing):
                yield from _class(path, thing)
            elif inspect.isfunction(thing):
                yield f"{path}()", _parameters(thing)
            else:
                yield path, ["value"]


def _commands():
    whole = get_command(app)
    for name, command in {"": whole, **whole.commands}.items():
        flags = [flag for one in command.params for flag in one.opts if flag.startswith("-")]
        yield f"mlcanon {name}".strip(), ["command", *flags]


def _entry(entry):
    yield entry.kind
    if isinstance(entry, Law):
        return
    if isinstance(entry, Relation):
        yield from (f"check {name}" for name in entry.checks)
        yield from (f"convention {name}" for name in entry.conventions)
        return
    for one in entry.inputs:
        yield f"in {one.name}"
        yield from (f"{one.name}={word}" for word in one.domain.words)
    yield from (f"out {one.name}" for one in entry.outputs)
    yield from (f"check {one.name}" for one in checks(entry))
    yield from (f"convention {name}" for name in entry.conventions)
    yield from (f"mistake {name}" for name in entry.mistakes)


def surface():
    ids = {id: list(dict.fromkeys(_entry(entries[id]))) for id in entries}
    words = {"verdicts": list(typing.get_args(Verdict)), "input classes": list(FINDING_CLASSES)}
    return {**dict(_python()), **dict(_commands()), **ids, **words}


if __name__ == "__main__":
    for name, facts in surface().items():
        print(name, *facts, sep=" | ")
