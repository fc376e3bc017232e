"""How far an entry's large cases climb. Their sizes are odd, so that no block divides them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

import sympy
from sympy import Expr

from mlcanon.spec import Formula, Problem
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.evaluation.ordering import by_order
from mlcanon.spec.language.nodes import BINDERS, Determinant, Inverse
from mlcanon.spec.language.rewrite import free, parts
from mlcanon.spec.language.symbols import EXTENTS, n
from mlcanon.spec.language.variables import sizes_of

SMALL_ROWS, USUAL_ROWS, MOST_ROWS = 72, 70_001, 10_000_000
"""What `--rows` may be, and its default."""
_ROWS = ("n", "m", "T")
_GROUPS = ("K", "clusters", "G")
_STRIDE = 16
_MOST_SPARSE_COLUMNS = 1_201


@dataclass(frozen=True)
class Ladder:
    size: str
    """What climbs. A builder finds it in `draw.sizes`, so it need not be the length of an axis."""
    rungs: Mapping[int, int]
    """Each value that it takes, rising, and under how many settings it is asked."""
    beside: Callable[[int], Mapping[str, int]] = field(default=lambda size: {})
    """Other sizes at a value of it. The rest are drawn as in a small case."""
    words: tuple[Mapping[str, str], ...] = ()
    """The settings to take first, each by some of its words."""
    least: int = 8
    """The search for the least size that fails stops here."""
    queries_repeat_rows: bool = True
    noun: str = ""
    """What it counts, unless it is one of the spec's sizes."""
    filtered: bool = True
    """Whether the family's SUITS applies to its cases."""

    @property
    def counts(self) -> str:
        return self.noun or EXTENTS[self.size].noun

    def sizes(self, size: int) -> dict[str, int]:
        return {**self.beside(size), self.size: size}

    def up_to(self, rows: int, most: int) -> "Ladder":
        """For `--rows`. Above its default, a costly ladder grows as the root of it, to `most`."""
        rungs, top = dict(self.rungs), max(self.rungs)
        if self.size in _ROWS:
            power = 1 if top >= USUAL_ROWS else 1 / 2
            wanted = min(rows, most, max(top, round(top * (rows / USUAL_ROWS) ** power)))
            while top * _STRIDE < wanted:
                top = top * _STRIDE + 1
                rungs[top] = 1
            rungs.setdefault(wanted, self.rungs[max(self.rungs)])

        def fits(size: int) -> bool:
            return all(self.sizes(size).get(name, 0) <= rows for name in _ROWS)

        return replace(self, rungs={size: rungs[size] for size in sorted(rungs) if fits(size)})


def _nested_rows(expression: Expr, rows: frozenset[Expr] = frozenset()) -> int:
    """The most indices over rows that any part of it has to run through at once."""
    rows &= free(expression)
    if isinstance(expression, BINDERS):
        rows |= {limit[0] for limit in expression.limits if n in free(limit[2])}
    return max([len(rows), *(_nested_rows(part, rows) for part in expression.args)])


@cache
def pairs_rows(entry: Judged) -> bool:
    """Whether its cost grows as the square of the rows, or faster."""
    if isinstance(entry, Formula):
        return _nested_rows(by_order(entry.value)) > 1
    assert isinstance(entry, Problem)
    return any(power.base == n for power in entry.cost.time.atoms(sympy.Pow))


def usual(entry: Judged) -> dict[str, Ladder]:
    """By input class, from the entry's sizes and its cost."""
    sizes, ladders = sizes_of(entry.inputs), {}
    is_costly = pairs_rows(entry)
    if "n" in sizes:
        rungs = {301: 2, 2_003: 1} if is_costly else {301: 2, 4_999: 2, USUAL_ROWS: 1}
        ladders["many_rows"] = Ladder("n", rungs, lambda _: {"d": 5})
        ladders["many_raw_rows"] = Ladder("n", {301: 1, max(rungs): 1}, lambda _: {"d": 3})
    if "d" in sizes:
        rows = (lambda _: {"n": 101}) if is_costly else (lambda d: {"n": 3 * d + 2})
        ladders["many_columns"] = Ladder("d", {37: 1, 259: 1}, rows, least=2)
    if groups := [name for name in _GROUPS if name in sizes]:
        ladders["many_classes"] = Ladder(
            groups[0], {19: 1, 259: 1}, lambda K: dict.fromkeys(groups, K) | {"n": 7 * K}, least=2
        )
    if "m" in sizes:
        ladders["many_queries"] = Ladder("m", {301: 1, 4_999: 1}, lambda _: {"n": 53}, least=1)
    return _of_formula(entry, ladders) if isinstance(entry, Formula) else ladders


def _of_formula(entry: Formula, ladders: dict[str, Ladder]) -> dict[str, Ladder]:
    """Raw rows tell more only where an input has an origin. Any other sizes climb together."""
    sizes = sizes_of(entry.inputs)
    raw = ladders.pop("many_raw_rows", None)
    if raw and any(one.domain.measure and one.domain.measure.shifts for one in entry.inputs):
        ladders["many_raw_rows"] = replace(raw, rungs={301: 1}) if pairs_rows(entry) else raw
    solved = parts(entry.value, Inverse) | parts(entry.value, Determinant)
    if any(n in one.args[0].shape for one in solved):
        ladders["many_rows"] = replace(ladders["many_rows"], rungs={301: 1, 521: 1})
    elif any(one.shape == (n, n) for one in (*entry.inputs, *entry.outputs)):
        ladders["many_rows"] = replace(ladders["many_rows"], rungs={301: 1, 1_031: 1})
    if others := [name for name in sizes if name not in ("n", "m", "d", *_GROUPS)]:
        rank = max(sum(str(axis) in others for axis in one.shape) for one in entry.inputs)
        top = {1: USUAL_ROWS if sizes == others else 521, 2: 259}.get(rank, 67)

        def beside(size: int) -> dict[str, int]:
            own = {name: size + 2 * at for at, name in enumerate(others)}
            return {"n": 3 * size + 2, "m": 53, **own}

        ladders["large_arrays"] = Ladder(others[0], {37: 1, top: 1}, beside, least=2)
    return ladders


def sparse(rows: Ladder) -> Ladder:
    """From an entry's ladder of rows. Its table has 40 columns, and grows towards a square."""

    def beside(size: int) -> dict[str, int]:
        return {**rows.beside(size), "d": max(2, min(size**2 // 2_265, _MOST_SPARSE_COLUMNS))}

    return replace(rows, rungs={301: 1}, beside=beside)
