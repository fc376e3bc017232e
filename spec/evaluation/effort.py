"""How much work an expression takes, so that what would take hours is refused at once."""

from functools import cache

import sympy
from sympy import Expr
from sympy.core.symbol import Str

from mlcanon.spec.evaluation.arithmetic import Exact
from mlcanon.spec.evaluation.codegen import compiled
from mlcanon.spec.evaluation.ordering import by_order
from mlcanon.spec.evaluation.pieces import Ranges, cells, own_ranges, widest
from mlcanon.spec.language import nodes
from mlcanon.spec.language.rewrite import parts, substitute
from mlcanon.spec.language.values import Values

MOST_STEPS = 4 * 10**9
"""On arrays, which take about a minute for so many."""
# So many terms of a matrix product cost as much as one element of any other operation.
_PRODUCTS = 32


@cache
def _worded(expression: Expr, word: Expr, chosen: str) -> Expr:
    return substitute(expression, {word: Str(chosen)})


def chosen(expression: Expr, values: Values) -> Expr:
    """With each of its cases decided."""
    while cases := parts(expression, nodes.Cases):
        word = next(iter(cases)).word
        expression = _worded(expression, word, values[word.name])
    return expression


def steps(expression: Expr, values: Values, *, on_arrays: bool = True) -> int:
    """Of its costliest part. A length that depends on an index is taken at its longest."""
    seen: set[object] = set()

    def span(high: Expr, ranges: Ranges) -> range:
        ends = ({one.name: some[at] for one, some in ranges.items()} for at in (0, -1))
        return range(max(int(compiled(high)(Exact(), {**values, **end})) for end in ends) + 1)

    def most(part: Expr, ranges: Ranges) -> int:
        ranges = own_ranges(part, ranges)
        if (key := (id(part), *ranges.items())) in seen or isinstance(part, sympy.Indexed):
            return 0
        seen.add(key)
        if isinstance(part, nodes.Inverse | nodes.Determinant):
            cube = len(span(part.args[0].shape[0] - 1, ranges)) ** 3 * cells(ranges, ranges)
            return max(cube // (_PRODUCTS // 8 if on_arrays else 1), most(part.args[0], ranges))
        if not isinstance(part, nodes.BINDERS):
            return max([0, *(most(arg, ranges) for arg in part.args)])
        # sympy lists the innermost range first.
        for index, _, high in part.limits[:: 1 if isinstance(part, nodes.Binder) else -1]:
            ranges = {**ranges, index: span(high, ranges)}
            if not ranges[index]:
                return 0
        own = cells(ranges, ranges)
        if on_arrays and isinstance(part, sympy.Sum):
            longest = max((limit[0] for limit in part.limits), key=lambda one: len(ranges[one]))
            axes = widest(sympy.Mul.make_args(part.function), longest, ranges)
            own = max(own // _PRODUCTS, cells(axes, ranges))
        return max(own, most(part.function, ranges))

    expression = chosen(expression, values)
    return most(by_order(expression) if on_arrays else expression, {})
