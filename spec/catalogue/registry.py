"""The catalogue of entries by id. A family is imported when one of its ids is first asked for."""

import importlib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

from mlcanon.spec.catalogue.entries import Formula, Problem
from mlcanon.spec.catalogue.laws import Law
from mlcanon.spec.catalogue.relations import Relation

Entry = Formula | Problem | Law | Relation
_KINDS = (Formula, Problem, Law, Relation)
_ROOT = Path(__file__).parents[1]


@cache
def families() -> tuple[str, ...]:
    """Those of algorithms, which the reference has too."""
    files = (*_ROOT.glob("*/formulas.py"), *_ROOT.glob("*/problems.py"))
    return tuple(sorted({one.parent.name for one in files}))


def folders() -> tuple[str, ...]:
    """All that hold entries."""
    return (*families(), "relation")


@cache
def _listed(family: str, kind: type[Entry]) -> dict[str, Entry]:
    """The family's own entries among the names of its module for that kind, in their order."""
    if not (_ROOT / family / f"{kind.kind}s.py").exists():
        return {}
    found: dict[str, Entry] = {}
    for one in vars(importlib.import_module(f"mlcanon.spec.{family}.{kind.kind}s")).values():
        is_own = isinstance(one, kind) and one.id.startswith(f"{family}.")
        if is_own and found.setdefault(one.id, one) is not one:
            raise ValueError(f"two entries have the id {one.id}")
    return found


def laws_about(id: str, among: Iterable[str]) -> list[Law]:
    """Those of these families."""
    laws = (one for family in among for one in _listed(family, Law).values())
    return [one for one in laws if isinstance(one, Law) and id in one.subjects]


class Entries(Mapping[str, Entry]):
    def __getitem__(self, id: str) -> Entry:
        family = str(id).partition(".")[0]
        for kind in _KINDS if family in folders() else ():
            if id in (listed := _listed(family, kind)):
                return listed[id]
        raise KeyError(id)

    def __iter__(self) -> Iterator[str]:
        return (id for family in folders() for kind in _KINDS for id in _listed(family, kind))

    def __len__(self) -> int:
        return sum(1 for _ in self)
