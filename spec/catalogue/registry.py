"""The catalogue of entries by id. A family is imported when one of its ids is first asked for."""

import importlib
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlcanon.spec.catalogue.entries import Formula, Problem
    from mlcanon.spec.catalogue.laws import Law

_KINDS = ("formula", "problem", "law")
_entries: "dict[str, Formula | Problem | Law]" = {}


def register(entry: Any) -> None:
    if _entries.setdefault(entry.id, entry) is not entry:
        raise ValueError(f"two entries have the id {entry.id}")


@cache
def families() -> tuple[str, ...]:
    return tuple(sorted(one.parent.name for one in Path(__file__).parents[1].glob("*/formulas.py")))


def _load(family: str, kind: str) -> None:
    """A family is a package with a module for each kind of entry that it has."""
    if (Path(__file__).parents[1] / family / f"{kind}s.py").exists():
        importlib.import_module(f"mlcanon.spec.{family}.{kind}s")


class Entries(Mapping[str, "Formula | Problem | Law"]):
    def __getitem__(self, id: str) -> "Formula | Problem | Law":
        family = str(id).partition(".")[0]
        for kind in _KINDS:
            if id not in _entries and family in families():
                _load(family, kind)
        return _entries[id]

    def __iter__(self) -> Iterator[str]:
        for family in families():
            for kind in _KINDS:
                _load(family, kind)
                own = (entry for entry in _entries.values() if entry.id.startswith(f"{family}."))
                yield from [entry.id for entry in own if entry.kind == kind]

    def __len__(self) -> int:
        return sum(1 for _ in self)
