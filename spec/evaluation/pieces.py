"""How an evaluation on arrays is cut into pieces, and what is remembered of it for how long."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import reduce
from itertools import combinations, pairwise
from math import prod

from sympy import Expr

from mlcanon.spec.evaluation.tables import Table, stacked
from mlcanon.spec.language.rewrite import free

Ranges = Mapping[Expr, range]
Tables = dict[object, Table]
Fold = tuple[Expr, Callable[[Table, Table], Table]]
"""An index that is folded away, and how the results of two stretches of it are merged."""

# The elements of one piece, the longest stretch that is folded, and the most pieces of one cut.
_CELLS, _STRETCH, _PIECES = 2**17, 2**15, 8


def own_ranges(expression: Expr, ranges: Ranges) -> Ranges:
    own = free(expression) if ranges else ()
    return {index: span for index, span in ranges.items() if index in own}


def cells(axes: Iterable[Expr], ranges: Ranges) -> int:
    return prod(len(ranges[axis]) for axis in axes)


def cheapest_pair(axes: Sequence[Collection[Expr]], ranges: Ranges) -> tuple[int, int]:
    """The two of these tables whose product is smallest."""
    pairs = combinations(range(len(axes)), 2)
    return min(pairs, key=lambda pair: cells({*axes[pair[0]], *axes[pair[1]]}, ranges))


def widest(factors: Sequence[Expr], index: Expr, ranges: Ranges) -> set[Expr]:
    """The axes of the largest table that a sum of products takes."""
    axes = [{*own_ranges(one, ranges)} for one in factors if index in free(one)]
    while len(axes) > 2:
        first, second = cheapest_pair(axes, ranges)
        axes[first] |= axes.pop(second)
    return max([*axes, {*ranges} - {index}, {index}], key=lambda some: cells(some, ranges))


@dataclass
class Known:
    """The tables that are worked out. One of a piece is dropped with the piece."""

    shared: Tables = field(default_factory=dict)
    """Those that other evaluations at the same values may use."""
    unshared: Collection[str] = ()
    """The names whose values those others do not have."""
    shares_all: bool = True
    """If not, only vectors and small tables are worth their memory."""
    _own: Tables = field(default_factory=dict)
    _pieces: list[tuple[Collection[Expr], Tables]] = field(default_factory=list)

    def table(
        self,
        expression: Expr,
        ranges: Ranges,
        work: Callable[[Expr, Ranges], Table],
        indices: Collection[Expr] = (),
    ) -> Table:
        """`indices` are other names under which its ranges may have been cut."""
        key, axes = (expression, frozenset(ranges.items())), {*ranges, *indices}
        cut = (tables for some, tables in reversed(self._pieces) if not axes.isdisjoint(some))
        tables = next(cut, self._own)
        is_common = not any(one.name in self.unshared for one in free(expression))
        if (found := tables.get(key, self.shared.get(key) if is_common else None)) is None:
            found = tables[key] = work(expression, ranges)
            mid = found.value.mid
            is_cheap = self.shares_all or mid.size <= max((_CELLS, *mid.shape))
            if tables is self._own and is_cheap and is_common:
                self.shared[key] = found
        return found

    @property
    def cut(self) -> set[Expr]:
        """The indices of which only a stretch is being worked on."""
        return {index for some, _ in self._pieces for index in some}

    @contextmanager
    def piece(self, indices: Collection[Expr]) -> Iterator[None]:
        self._pieces.append((indices, {}))
        try:
            yield
        finally:
            self._pieces.pop()

    def in_pieces(
        self,
        work: Callable[[Ranges], Table],
        ranges: Ranges,
        axes: Collection[Expr],
        fold: Fold | None = None,
    ) -> Table:
        """`work` over these ranges. The longest of the axes is cut until their table is small."""
        count = -(-cells(axes, ranges) // _CELLS)
        if count > 1:
            axis, *others = sorted(axes, key=lambda one: (-len(ranges[one]), one.name))
            if others:  # square pieces repeat the least work
                count = min(count, max(2, len(ranges[axis]) // len(ranges[others[0]])))
        elif fold and len(ranges[fold[0]]) > _STRETCH:
            axis, count = fold[0], 2
        else:
            return work(ranges)
        span, merge = ranges[axis], fold[1] if fold and fold[0] == axis else None
        count = min(count, _PIECES if merge else len(span), len(span))
        spans = [span[a:b] for a, b in pairwise(len(span) * at // count for at in range(count + 1))]

        def piece(stretch: range) -> Table:
            with self.piece([axis]):
                return self.in_pieces(work, {**ranges, axis: stretch}, axes, fold)

        if merge:
            return reduce(merge, map(piece, spans))
        return stacked(axis, list(map(len, spans)), map(piece, spans))
