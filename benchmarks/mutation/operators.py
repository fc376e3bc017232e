r"""The changes that make a mutant. Each replaces one node of the syntax tree.

| kind | change |
|---|---|
| arithmetic | + ↔ −, * ↔ /, // → *, % → //, ** → *, @ → *, & ↔ \|, ^ → &, << ↔ >>; also in `+=` |
| unary | −x, ~x and `not x` → x |
| constant | n → n ± 1; x → 2x and x/2; 0.0 → 1.0; True ↔ False |
| comparison | each to its negation, and < ↔ <=, > ↔ >= |
| boolean | and ↔ or |
| bound | a range or a slice starts one later or ends one sooner; a range ends one later |
| index | i → i − 1, which wraps around where i + 1 would just raise; two neighbours swapped |
| extreme | min ↔ max, minimum ↔ maximum, argmin ↔ argmax |

A bound or an index that is a literal changes as a constant, so that no mutant is made twice.
"""

import ast
from collections.abc import Iterator
from copy import copy
from typing import TypeAlias, TypeVar

N = TypeVar("N", bound=ast.AST)
Change: TypeAlias = tuple[str, ast.AST, ast.AST]
"""The kind, a node, and what replaces it."""

_ARITHMETIC: dict[type[ast.operator], type[ast.operator]] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult,
    ast.Mod: ast.FloorDiv,
    ast.Pow: ast.Mult,
    ast.MatMult: ast.Mult,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
    ast.BitXor: ast.BitAnd,
    ast.LShift: ast.RShift,
    ast.RShift: ast.LShift,
}
_COMPARISONS: dict[type[ast.cmpop], tuple[type[ast.cmpop], ...]] = {
    ast.Lt: (ast.LtE, ast.GtE),
    ast.LtE: (ast.Lt, ast.Gt),
    ast.Gt: (ast.GtE, ast.LtE),
    ast.GtE: (ast.Gt, ast.Lt),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
}
_EXTREMES = {"min": "max", "minimum": "maximum", "argmin": "argmax"}
_EXTREMES |= {high: low for low, high in _EXTREMES.items()}


def _with(node: N, **fields: object) -> N:
    changed = copy(node)
    vars(changed).update(fields)
    return changed


def _others(value: object) -> tuple[float, ...]:
    if isinstance(value, bool):
        return (not value,)
    if isinstance(value, int):
        return value + 1, value - 1
    if isinstance(value, float):
        return (2 * value, value / 2) if value else (1.0,)
    return ()


def _literal(value: float) -> ast.expr:
    """A negative constant would be printed without the brackets that −1 ** n needs."""
    return ast.UnaryOp(ast.USub(), ast.Constant(-value)) if value < 0 else ast.Constant(value)


def _by_one(kind: str, node: ast.expr | None, *operators: ast.operator) -> Iterator[Change]:
    bare = node.operand if isinstance(node, ast.UnaryOp) else node
    if node and not isinstance(bare, ast.Constant | ast.Slice | ast.Starred):
        for operator in operators:
            yield kind, node, ast.BinOp(node, operator, ast.Constant(1))


def _of_range(call: ast.Call) -> Iterator[Change]:
    if len(call.args) == 1:
        yield "bound", call, _with(call, args=[ast.Constant(1), *call.args])
    else:
        yield from _by_one("bound", call.args[0], ast.Add())
    yield from _by_one("bound", call.args[:2][-1], ast.Sub(), ast.Add())


def _of_index(index: ast.expr) -> Iterator[Change]:
    parts = index.elts if isinstance(index, ast.Tuple) else [index]
    for part in parts:
        yield from _by_one("index", part, ast.Sub())
    for at in range(len(parts) - 1):
        if ast.dump(parts[at]) != ast.dump(parts[at + 1]):
            swapped = [*parts[:at], parts[at + 1], parts[at], *parts[at + 2 :]]
            yield "index", index, _with(index, elts=swapped)


def changes(node: ast.AST) -> Iterator[Change]:
    """What may be done to this node, or to its bounds and indices."""
    match node:
        case ast.Constant(value):
            for other in _others(value):
                yield "constant", node, _literal(other)
        case ast.BinOp(op=operator) | ast.AugAssign(op=operator):
            yield "arithmetic", node, _with(node, op=_ARITHMETIC[type(operator)]())
        case ast.UnaryOp(ast.USub() | ast.Not() | ast.Invert(), operand):
            yield "unary", node, operand
        case ast.Compare(ops=tests):
            for at, test in enumerate(tests):
                for new in _COMPARISONS[type(test)]:
                    yield (
                        "comparison",
                        node,
                        _with(node, ops=[*tests[:at], new(), *tests[at + 1 :]]),
                    )
        case ast.BoolOp(word):
            yield "boolean", node, _with(node, op=ast.Or() if type(word) is ast.And else ast.And())
        case ast.Call(ast.Name("range")):
            yield from _of_range(node)
        case ast.Call(ast.Name(name) as function) if name in _EXTREMES:
            yield "extreme", function, _with(function, id=_EXTREMES[name])
        case ast.Call(ast.Attribute(attr=name) as method) if name in _EXTREMES:
            yield "extreme", method, _with(method, attr=_EXTREMES[name])
        case ast.Subscript(slice=index):
            yield from _of_index(index)
        case ast.Slice(lower, upper):
            yield from _by_one("bound", lower, ast.Add())
            yield from _by_one("bound", upper, ast.Sub())
