"""Sums and maxima over the rows that rank below a row, or above it, by one sort and no pairs.

Sorted by key and then by position, the rows fall into five stretches around any one: less, tied and
earlier, itself, tied and later, and greater. Four cuts lie between those.
"""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from types import ModuleType

import numpy as np
import sympy
from sympy import Expr, Indexed, S

from mlcanon.spec.evaluation.enclosures import Enclosure, Floats
from mlcanon.spec.language.nodes import Each, Indicator, MaxOver, Node
from mlcanon.spec.language.rewrite import free, parts, rebuild

_BLOCK = 64
# The signs of the differences in key and in position. The outer stretches have either of the last.
_SIGNS = (-1, 1), (-1, -1), (0, -1), (0, 0), (0, 1), (1, 1), (1, -1)


class Cuts(Node):
    """`Cuts(keys, later_first)`: the sorted order, and then where each cut lies for each row."""


class Running(Node):
    """`Running(terms, cuts, cut, is_after, is_max)`: for each row, those on one side of a cut."""


def cuts_of(keys: Floats, *, later_first: bool) -> Floats:
    order = np.argsort(-keys, kind="stable")[::-1] if later_first else keys.argsort(kind="stable")
    found, ranked = np.empty((5, len(keys)), np.intp), keys[order]
    found[0], found[2, order] = order, np.arange(len(keys))
    found[1, order], found[4, order] = (ranked.searchsorted(ranked, s) for s in ("left", "right"))
    found[3] = found[2] + 1
    return found


def _cumulated(terms: Floats) -> Floats:
    """Along the last axis, in nested blocks, so that no term is rounded often."""
    *outer, length = terms.shape
    if length <= _BLOCK:
        return terms.cumsum(-1)
    padded = np.concatenate([terms, np.zeros((*outer, -length % _BLOCK))], -1)
    sums = padded.reshape(*outer, -1, _BLOCK).cumsum(-1)
    sums[..., 1:, :] += _cumulated(sums[..., :-1, -1])[..., None]
    return sums.reshape(*outer, -1)[..., :length]


def running(floats: ModuleType, node: Expr, terms: Enclosure, cuts: Floats) -> Enclosure:
    cut, is_after, is_max = map(int, node.args[2:])
    order, counts, length = cuts[0], cuts[1 + cut], cuts.shape[1]
    if is_after:
        order, counts = order[::-1], length - counts

    def fold(values: Floats, factor: Floats | float = 1.0) -> Floats:
        ranked = values[..., order] * factor
        folded = np.maximum.accumulate(ranked, -1) if is_max else _cumulated(ranked)
        found = np.where(counts > 0, folded[..., counts - 1], 0)
        return np.where(counts < length, np.maximum(found, 0), found) if is_max else found

    if is_max:
        return terms.map(fold)
    roundings = (_BLOCK + 1) * (1 + length.bit_length() // 6)
    total: Enclosure = floats.contracted(fold, roundings, terms, Enclosure(np.ones(())), fold)
    return total


def _comparisons(body: Expr, index: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Each array and row such that its element there is set against that at the index."""
    for one in parts(body, Indicator):
        sides = one.args[0].args
        if sides and all(isinstance(side, Indexed) and side.rank == 1 for side in sides):
            (key, first), (other, second) = (side.args for side in sides)
            if key == other and index in (first, second) and first != second:
                yield key, second if first == index else first


def _weights(paired: Expr, key: Expr, index: Expr, row: Expr) -> list[Expr] | None:
    """The factor's value in each stretch, if it has just one."""
    found, tests = [], parts(paired, Indicator)
    if not {side for one in tests for side in one.args[0].args} <= {
        index,
        row,
        key[index],
        key[row],
    }:
        return None
    for rank, position in _SIGNS:
        at = {key[index]: S(rank), key[row]: S.Zero, index: S(position), row: S.Zero}
        found.append(
            paired.xreplace({one: S(int(bool(one.args[0].xreplace(at)))) for one in tests})
        )
    is_plain = all(one.is_Rational and one >= 0 for one in found)
    return found[1:-1] if is_plain and found[0] == found[1] and found[-1] == found[-2] else None


def _by_cuts(binder: Expr) -> Expr | None:
    (limit, *others), is_max = binder.limits, isinstance(binder, MaxOver)
    index, factors = limit[0], sympy.Mul.make_args(binder.function)
    compared = set(_comparisons(binder.function, index))
    if others or limit[1] != 0 or len(compared) != 1:
        return None
    ((key, row),) = compared
    if row not in free(binder) or row in free(limit) or not row.is_Symbol:
        return None
    paired = sympy.Mul(*(one for one in factors if row in free(one)))
    terms = Each(sympy.Mul(*(one for one in factors if row not in free(one))), limit)
    if not (weights := _weights(paired, key, index, row)) or weights[0] * weights[-1]:
        return None
    is_after = int(weights[0] == 0)
    # Ties are sorted in whichever order lets the weights only rise or only fall.
    later_first = int(bool((weights[3] - weights[1]) * (2 * is_after - 1) < 0))
    weights[1:4] = weights[3:0:-1] if later_first else weights[1:4]
    rises = [(b - a) * (2 * is_after - 1) for a, b in pairwise(weights)]
    if min(rises) < 0 or (is_max and sorted(rises) != [0, 0, 0, 1]):
        return None
    cuts = Cuts(Each(key[index], limit), later_first)
    sides = (Running(terms, cuts, cut, is_after, int(is_max))[row] for cut in range(len(rises)))
    return sympy.Add(*(rise * side for rise, side in zip(rises, sides, strict=True)))


@cache
def by_order(expression: Expr) -> Expr:
    """The same value, with `Running` in the place of each sum or maximum that it can serve."""
    if not parts(expression, Indicator):
        return expression
    args = list(map(by_order, expression.args))
    if any(new is not old and new != old for new, old in zip(args, expression.args, strict=True)):
        expression = rebuild(expression, args)
    found = _by_cuts(expression) if isinstance(expression, sympy.Sum | MaxOver) else None
    return expression if found is None else found
