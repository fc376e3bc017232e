"""Compiles an expression to a Python function of an arithmetic and the inputs' values.

Only the spec's own expressions are compiled, never a user's text. Whole-number parts (sizes,
labels, counts of rows) run in Python integers, so they are exact and are never jostled.
"""

import math
from collections.abc import Callable, Mapping
from functools import cache, partial
from itertools import combinations
from typing import Any

import sympy
from flint import arb
from sympy import Expr
from sympy.core.relational import Relational
from sympy.core.symbol import Str

from mlcanon.spec.evaluation.arithmetic import ONE, ZERO, Exact, Memo
from mlcanon.spec.language import nodes
from mlcanon.spec.language.rewrite import free, parts, substitute

Compiled = Callable[[Exact, Mapping[str, Any]], Any]
Scope = frozenset[Expr]

_FUNCTIONS = {sympy.exp: "exp", sympy.log: "log", sympy.tanh: "tanh"}
# Each way of folding values, for whole numbers and for balls.
_FOLDS = {
    sympy.Add: ("sum", "add"),
    sympy.Sum: ("sum", "add"),
    sympy.Product: ("prod", "multiply"),
    sympy.Max: ("max", "R.greatest"),
    nodes.MaxOver: ("max", "R.greatest"),
    sympy.Min: ("min", "R.least"),
    nodes.MinOver: ("min", "R.least"),
}
_GLOBALS = {
    "arb": arb,
    "Memo": Memo,
    "ZERO": ZERO,
    "prod": math.prod,
    "square": lambda ball: ball * ball,
    "multiply": lambda factors: math.prod(factors, start=ONE),
}


@cache
def is_whole(expression: Expr) -> bool:
    if isinstance(expression, sympy.Symbol | sympy.Number | sympy.Indexed | sympy.IndexedBase):
        return bool(expression.is_integer)
    if isinstance(expression, nodes.Indicator | sympy.floor):
        return True
    if isinstance(expression, nodes.Named):
        return is_whole(expression.args[1])
    if isinstance(expression, (*nodes.BINDERS, nodes.At)):
        return is_whole(expression.args[0])
    if isinstance(expression, sympy.Pow):
        return is_whole(expression.base) and bool(expression.exp.is_Integer and expression.exp > 0)
    if isinstance(expression, sympy.Add | sympy.Mul | sympy.Max | sympy.Min | sympy.Abs):
        return all(map(is_whole, expression.args))
    return False


def _name(symbol: Expr) -> str:
    return f"_{symbol.name}"


def _negated(product: Expr) -> Expr:
    """Without its first factor, −1. sympy's own negation may multiply a sum out."""
    return sympy.Mul(*product.args[1:], evaluate=False)


def _is_guarded(term: Expr) -> bool:
    return any(isinstance(factor, nodes.Indicator) for factor in sympy.Mul.make_args(term))


class _Writer:
    def __init__(self) -> None:
        self.tables: dict[tuple[Expr, tuple[Expr, ...]], str] = {}
        self.bodies: dict[str, tuple[str, str]] = {}
        """By table, its parameters and the code for an entry."""
        self.in_turn: dict[str, str] = {}
        """By table, a look-up that never meets one key twice."""
        self.constants: dict[str, arb] = {}

    def lines(self, expression: Expr) -> list[str]:
        """The tables and the result. A table that would save no work is written out in place."""
        text = f"return {self.code(expression, frozenset())}"
        for table, (parameters, body) in reversed(self.bodies.items()):
            lookup = self.in_turn.get(table)
            if lookup and lookup in text and text.count(f"{table}[") == 1:
                text = text.replace(lookup, f"({body})")
            else:
                text = f"{table} = Memo(lambda {parameters}: {body})\n{text}"
        return text.splitlines()

    def ball(self, expression: Expr, scope: Scope) -> str:
        if isinstance(expression, sympy.Integer):
            name = f"c{expression}".replace("-", "_")
            self.constants[name] = arb(int(expression))
            return name
        code = self.code(expression, scope)
        return f"arb({code})" if is_whole(expression) else code

    def code(self, expression: Expr, scope: Scope) -> str:
        if isinstance(expression, sympy.Symbol):
            return _name(expression)
        if isinstance(expression, sympy.Integer):
            return f"({expression})"
        if isinstance(expression, (*nodes.BINDERS, nodes.Named, nodes.Inverse)) or (
            expression.is_Rational or expression.func in _FUNCTIONS
        ):
            return self.memoised(expression, scope)
        return self.inline(expression, scope)

    def memoised(self, expression: Expr, scope: Scope, at: Mapping[Expr, str] | None = None) -> str:
        """Read a subexpression from its table, with the indices in `at` set to the given code."""
        at = at or {}
        keys = tuple(sorted(free(expression) & scope, key=str))
        if (expression, keys) not in self.tables:
            body = self.inline(expression, frozenset(keys))
            table = self.tables[expression, keys] = f"table{len(self.tables)}"
            self.bodies[table] = ", ".join(map(_name, keys)), body
        table = self.tables[expression, keys]
        key = "".join(f"{at.get(symbol, _name(symbol))}, " for symbol in keys)
        if scope == {*keys} and all(code == _name(symbol) for symbol, code in at.items()):
            self.in_turn[table] = f"{table}[({key})]"
        return f"{table}[({key})]"

    def inline(self, expression: Expr, scope: Scope) -> str:
        args = expression.args
        if isinstance(expression, sympy.Symbol | sympy.Integer):
            return self.code(expression, scope)
        if isinstance(expression, sympy.Rational):
            return f"(arb({expression.p}) / {expression.q})"
        if expression in (sympy.pi, sympy.E):
            return "arb.pi()" if expression == sympy.pi else "arb.const_e()"
        if isinstance(expression, sympy.Indexed):
            return self.read(_name(expression.base), expression.indices, scope)
        if isinstance(expression, nodes.At):
            return self.element(args[0], args[1:], scope)
        if isinstance(expression, nodes.Solution):
            return self.array(args[1], scope, partial(self.fold, rounds=False))
        if isinstance(expression, nodes.Named):
            return self.code(args[1], scope)
        if isinstance(expression, nodes.Each):
            return self.array(expression, scope, self.code)
        if expression.func in _FOLDS:
            return self.fold(expression, scope)
        if isinstance(expression, sympy.Mul | nodes.Indicator):
            return self.product(expression, scope)
        if isinstance(expression, sympy.Pow):
            return self.power(expression, scope)
        if expression.func in _FUNCTIONS:
            return f"R.rounded({self.ball(args[0], scope)}).{_FUNCTIONS[expression.func]}()"
        if isinstance(expression, sympy.Abs):
            return f"abs({self.code(args[0], scope)})"
        if isinstance(expression, sympy.floor):
            top, bottom = sympy.fraction(sympy.together(args[0]))
            if is_whole(top) and is_whole(bottom):
                return f"({self.code(top, scope)} // {self.code(bottom, scope)})"
            return f"R.floor({self.ball(args[0], scope)})"
        if isinstance(expression, nodes.Between):
            return f"{self.ball(args[0], scope)}.max({self.ball(args[1], scope)}.min(ZERO))"
        if isinstance(expression, nodes.XLogY):
            return f"R.xlogy({self.ball(args[0], scope)}, {self.ball(args[1], scope)})"
        if isinstance(expression, nodes.Inverse):
            return f"R.inverse({self.code(args[0], scope)})"
        if isinstance(expression, nodes.Determinant):
            return f"R.matrix({self.code(args[0], scope)}).det()"
        raise TypeError(f"the oracle does not take {type(expression).__name__}: {expression}")

    def read(self, source: str, indices: tuple[Expr, ...], scope: Scope) -> str:
        for position in indices:
            code = self.code(position, scope)
            source += f"[{code}]" if position in scope else f"[R.inside({code}, len({source}))]"
        return source

    def element(self, source: Expr, indices: tuple[Expr, ...], scope: Scope) -> str:
        if len(indices) != len(source.shape):
            raise TypeError(f"{len(indices)} indices for the shape {source.shape} of {source}")
        while type(source) is nodes.Named:
            source = source.args[1]
        if not isinstance(source, nodes.Each):
            return self.read(self.code(source, scope), indices, scope)
        at = {}
        for (symbol, _, high), position in zip(source.limits, indices, strict=True):
            code, length = self.code(position, scope), self.code(high + 1, scope)
            at[symbol] = code if position in scope else f"R.inside({code}, {length})"
        return self.memoised(source.function, scope | set(at), at)

    def loop(self, limit: Expr, scope: Scope) -> str:
        symbol, low, high = limit
        return (
            f"for {_name(symbol)} in range({self.code(low, scope)}, {self.code(high + 1, scope)})"
        )

    def array(self, each: Expr, scope: Scope, write: Callable[[Expr, Scope], str]) -> str:
        inner = scope | {limit[0] for limit in each.limits}
        code = write(each.function, inner)
        loops = [self.loop(limit, scope) for limit in each.limits]
        if any(one[0] in free(other[2]) for one, other in combinations(each.limits, 2)):
            return f"[{code} {' '.join(loops)}]"  # arrays whose shapes differ, as one vector
        for loop in reversed(loops):
            code = f"[{code} {loop}]"
        return code

    def fold(self, expression: Expr, scope: Scope, *, rounds: bool = True) -> str:
        whole = is_whole(expression)
        write = self.code if whole else self.ball
        if expression.is_Add and len(expression.args) == 2 and not whole:
            first, second = expression.args
            if second.is_Mul and second.args[0] == -1:
                return f"minus({write(first, scope)}, {write(_negated(second), scope)})"
            return f"plus({write(first, scope)}, {write(second, scope)})"
        if isinstance(expression, nodes.BINDERS):
            loops = []
            for limit in reversed(expression.limits):  # sympy lists the innermost range first
                loops.append(self.loop(limit, scope))
                scope |= {limit[0]}
            term = expression.function
            if isinstance(expression, sympy.Sum) and _is_guarded(term):
                code, tests = self.factors(term, scope)  # what is ruled out need not be added
                items = f"{code} {' '.join(loops)} if {tests}"
            else:
                items = f"{write(term, scope)} {' '.join(loops)}"
        else:
            items = ", ".join(write(arg, scope) for arg in expression.args)
        return f"{_FOLDS[expression.func][rounds and not whole]}([{items}])"

    def product(self, expression: Expr, scope: Scope) -> str:
        code, tests = self.factors(expression, scope)
        if not tests:
            return f"({code})"
        return f"({code} if {tests} else {'0' if is_whole(expression) else 'ZERO'})"

    def factors(self, expression: Expr, scope: Scope) -> tuple[str, str]:
        """The product without its indicators, and the test that they stand for."""
        guards, above, below = [], [], []
        for factor in sympy.Mul.make_args(expression):
            if isinstance(factor, nodes.Indicator):
                guards.append(factor.args[0])
            elif factor.is_Pow and factor.exp.is_Rational and factor.exp < 0:
                below.append(factor.base**-factor.exp)
            else:
                above.append(factor)
        code = " * ".join(self.code(factor, scope) for factor in above) or "1"
        code = f"-{code.removeprefix('(-1) * ')}" if code.startswith("(-1) * ") else code
        if below and all(map(is_whole, above)):
            code = f"arb({code})"
        code += "".join(f" / {self.code(factor, scope)}" for factor in below)
        return code, " and ".join(self.relation(guard, scope) for guard in guards)

    def relation(self, relation: Expr, scope: Scope) -> str:
        if relation in (sympy.true, sympy.false):
            return str(relation)
        if not isinstance(relation, Relational):
            raise TypeError(f"an indicator takes one relation, not {relation}")
        left, right, sign = relation.lhs, relation.rhs, relation.rel_op
        if is_whole(left) and is_whole(right):
            return f"{self.code(left, scope)} {sign} {self.code(right, scope)}"
        return f"R.holds({self.ball(left, scope)}, {sign!r}, {self.ball(right, scope)})"

    def power(self, expression: Expr, scope: Scope) -> str:
        base, exponent = expression.args
        if is_whole(expression):
            return f"({self.code(base, scope)} ** {exponent})"
        ball = self.ball(base, scope)
        if exponent == 2:
            return f"square({ball})"
        if is_whole(exponent):
            return f"R.power({ball}, {self.code(exponent, scope)})"
        if exponent.is_Rational and exponent.q == 2:
            return f"R.power({ball}.sqrt(), {exponent.p})"
        return f"(R.rounded({ball}) ** {self.ball(exponent, scope)})"


def _by_word(expression: Expr, word: Expr) -> Compiled:
    """Each word's form is compiled by itself, when it is first needed."""

    @cache
    def form(chosen: str) -> Compiled:
        return compiled(substitute(expression, {word: Str(chosen)}))

    return lambda arithmetic, values: form(values[word.name])(arithmetic, values)


@cache
def compiled(expression: Expr) -> Compiled:
    """A function that gives a ball, an integer, or nested lists of them."""
    if cases := parts(expression, nodes.Cases):
        return _by_word(expression, min((one.word for one in cases), key=str))
    writer = _Writer()
    lines = ["add, plus, minus = R.add, R.plus, R.minus"]
    for symbol in sorted(free(expression), key=str):
        value = f"values[{symbol.name!r}]"
        lines.append(f"{_name(symbol)} = {value if is_whole(symbol) else f'R.load({value})'}")
    source = "\n    ".join(["def run(R, values):", *lines, *writer.lines(expression)])
    namespace: dict[str, Any] = {**_GLOBALS, **writer.constants}
    exec(compile(source, "<mlcanon oracle>", "exec"), namespace)
    run: Compiled = namespace["run"]
    return run
