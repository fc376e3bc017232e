"""The one place where symbols are made: sympy tells equal names apart by their assumptions."""

from dataclasses import dataclass

from sympy import Expr, IndexedBase, Symbol


@dataclass(frozen=True)
class Extent:
    """What a size counts, the range that cases draw it from, and the least that they shrink to."""

    noun: str
    low: int
    high: int
    least: int = 1


EXTENTS: dict[str, Extent] = {}


def size(name: str, extent: Extent) -> Expr:
    if EXTENTS.setdefault(name, extent) != extent:
        raise ValueError(f"the size {name} is already the number of {EXTENTS[name].noun}")
    return Symbol(name, integer=True, positive=True)


def index(name: str) -> Expr:
    return Symbol(name, integer=True)


def scalar(name: str, *, integer: bool = False) -> Expr:
    return Symbol(name, integer=True) if integer else Symbol(name, real=True)


def array(name: str, *, integer: bool = False) -> Expr:
    return IndexedBase(name, integer=True) if integer else IndexedBase(name, real=True)


n = size("n", Extent("rows", 4, 12))
m = size("m", Extent("query rows", 3, 6))
d = size("d", Extent("features", 2, 3))
K = size("K", Extent("classes", 2, 4, least=2))

INDICES = tuple("ijkqruv")
i, j, k, q, r, u, v = map(index, INDICES)
