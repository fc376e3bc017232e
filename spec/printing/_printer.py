"""Walks an expression or a claim, and decides for every style where brackets and fractions go."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

import sympy
from sympy import Expr
from sympy.core.relational import Relational

from mlcanon.spec.language import nodes
from mlcanon.spec.language.rewrite import free, parts, substitute
from mlcanon.spec.language.statements import Definition, Scaled, Universal
from mlcanon.spec.printing._names import Name, Names
from mlcanon.spec.printing._order import Term, name_of, over_and_under, term, terms
from mlcanon.spec.printing._styles import Style, letters

_FOLDS = {
    sympy.Sum: "sum",
    sympy.Product: "product",
    nodes.MaxOver: "max",
    nodes.MinOver: "min",
    nodes.ArgMax: "argmax",
}
_SEARCHES = {nodes.Greatest: "max", nodes.Least: "min", nodes.Minimiser: "argmin"}
_CALLS = {nodes.Determinant: "det", nodes.Sign: "sign", nodes.Between: "between"}
_OPEN = (*_FOLDS, nodes.Cases)


class _Grip(IntEnum):
    """How tightly a part holds together. An open one would take in a factor on its right."""

    SUM, OPEN, PRODUCT, POWER, ATOM = range(5)


_Part = tuple[str, _Grip]


@dataclass(frozen=True)
class Equation:
    text: str
    ranges: str = ""
    """Of the indices on its left."""
    named: Expr | None = field(default=None, compare=False)
    """What it defines, unless that depends on an index of the formula."""


def _is_logarithm(factor: Expr) -> bool:
    inner = factor.function if isinstance(factor, sympy.Sum) else factor
    return isinstance(inner, sympy.log | nodes.XLogY)


def _has_sum(product: Term) -> bool:
    return any(isinstance(one, sympy.Sum | sympy.Product) for one in product.factors)


def _is_tall(factor: Expr) -> bool:
    """Whether it is a bracket that holds a sum or a fraction."""
    inner = terms(factor) if factor.is_Add else []
    return any(_has_sum(one) or over_and_under(one)[1].factors for one in inner)


def _is_word(factor: Expr) -> bool:
    return bool(name_of(factor)) and letters(name_of(factor)) is None


def _plain(claim: Expr) -> Expr:
    return claim.args[0] if isinstance(claim, Scaled) else claim


def _links(first: Expr, second: Expr) -> tuple[Expr | str, ...] | None:
    """x ≥ a and x ≤ b as a ≤ x ≤ b."""
    if all(isinstance(one, Relational) and one.rel_op[0] in "<>" for one in (first, second)):
        for low, high in (first, second), (second, first):
            if low.gts == high.lts:
                signs = [one.rel_op.replace(">", "<") for one in (low, high)]
                return low.lts, signs[0], low.gts, signs[1], high.gts
    return None


class Printer:
    def __init__(self, style: Style, whole: Expr) -> None:
        self._style, self._whole, self._names = style, whole, Names(whole)

    def equations(self, name: str) -> list[Equation]:
        whole = self._whole
        first = self._equation((name, 0), [], whole) if name else Equation(self._at(whole))
        return [first, *self.definitions()]

    def line(self, part: Expr) -> Equation:
        """A claim, a step or an expression. The ranges of an outer `ForAll` stand apart."""
        if isinstance(part, Definition):
            return self._equation((part.subject, 0), part.place, part.value, part.sign)
        if not isinstance(part, Universal):
            return Equation(self._at(part))
        return self._ranged(part)

    def definitions(self) -> Iterator[Equation]:
        """Of the named values in what has been printed."""
        names = self._names
        for named in names.defined:  # grows while the definitions are printed
            outer = names.outer_indices(named)
            equation = self._equation(names.label(named), outer, named.args[1], bound=outer)
            yield replace(equation, named=None if outer else named)

    def _equation(
        self,
        name: Name,
        place: Sequence[Expr],
        value: Expr,
        sign: str = "=",
        bound: Sequence[Expr] = (),
    ) -> Equation:
        limits = value.limits if isinstance(value, nodes.Each) else ()
        axes, style = [limit[0] for limit in limits], self._style
        with self._names.binding([*bound, *axes]):
            left = self._scripted(name, [*place, *axes])
            right = self._at(value.function if limits else value)
            ranges = style.listed([self._range(limit) for limit in limits])
        return Equation(style.row(left, style.operator(sign), right), ranges)

    def _ranged(self, binder: Expr) -> Equation:
        with self._names.binding([limit[0] for limit in binder.limits]):
            ranges = self._style.listed([self._range(limit) for limit in binder.limits])
            return Equation(self._at(binder.function), ranges)

    def _held(self, part: _Part, grip: _Grip) -> str:
        return part[0] if part[1] >= grip else self._style.fenced(part[0])

    def _at(self, expression: Expr, grip: _Grip = _Grip.SUM) -> str:
        return self._held(self._part(expression), grip)

    def _listed(self, expressions: Sequence[Expr]) -> str:
        return self._style.listed([self._at(one) for one in expressions])

    def _part(self, node: Expr) -> _Part:
        style = self._style
        if node.is_Integer and node >= 0:
            return style.number(int(node)), _Grip.ATOM
        if node.is_Add:
            return self._sum(terms(node))
        if (
            node.is_Mul
            or node.is_Rational
            or (node.is_Pow and node.exp.is_Rational and node.exp < 0)
        ):
            return self._sum([term(node)])
        if node.is_Pow:
            return self._power(*node.args)
        if (element := self._element(node)) is not None:
            return self._scripted(*element), _Grip.ATOM
        if isinstance(node, nodes.Derivative):
            both = (style.row(style.operator("d"), self._at(x, _Grip.ATOM)) for x in node.args[2:])
            return style.fraction(*both), _Grip.SUM if style.flat else _Grip.PRODUCT
        if isinstance(node, nodes.At) and isinstance(each := node.args[0], nodes.Each):
            places = zip((limit[0] for limit in each.limits), node.args[1:], strict=True)
            return self._part(substitute(each.function, dict(places)))
        if isinstance(node, tuple(_FOLDS)):
            return self._fold(node, self._part)
        if function := _SEARCHES.get(type(node)):
            over, objective = list(map(self._at, node.args[1:])), self._at(node.args[0], _Grip.OPEN)
            return style.fold(function, over, objective), _Grip.ATOM if style.flat else _Grip.OPEN
        if _is_logarithm(node):
            return self._logarithm(node, None)
        if isinstance(node, nodes.Inverse) and not style.flat:
            return self._power(node.arg, sympy.S.NegativeOne)
        if isinstance(node, nodes.Cases):
            rows = [(style.name(word), self._at(value)) for word, value in node.branches.items()]
            return style.cases(self._at(node.word), rows), _Grip.OPEN
        return self._atom(node), _Grip.ATOM

    def _atom(self, node: Expr) -> str:
        style = self._style
        if isinstance(node, nodes.At):
            source = self._at(node.args[0], _Grip.ATOM)
            return style.scripts(source, self._listed(node.args[1:]), "")
        if isinstance(node, nodes.Each):
            element = self._ranged(node)
            return style.array(element.text, element.ranges)
        if isinstance(node, nodes.Applied):
            id, given = self._at(node.args[0]), [self._chain(x, "=", y) for x, y in node.args[2:]]
            return style.row(id, style.fenced(style.listed(given))) if given else id
        if isinstance(node, nodes.Indicator):
            test = node.args[0]
            return style.indicator(self._chain(test.lhs, test.rel_op, test.rhs))
        if isinstance(node, Relational):
            return self._chain(node.lhs, node.rel_op.replace("==", "="), node.rhs)
        if isinstance(node, sympy.Tuple):
            return self._listed(node.args)
        if isinstance(node, Scaled | Universal | Definition | sympy.Implies | sympy.And):
            return self._claim(node)
        if node is sympy.pi:
            return style.name("pi")
        if node is sympy.E:
            return style.call("exp", style.number(1))
        if not node.args:  # the oracle refuses such a constant, and says why
            return style.name(str(node))
        function = _CALLS.get(type(node), type(node).__name__.lower())
        return style.call(function, self._listed(node.args))

    def _claim(self, node: Expr) -> str:
        style = self._style
        if isinstance(node, Scaled):
            return self._at(_plain(node))
        if isinstance(node, Universal | Definition):
            line = self.line(node)
            ranges = (style.words("for"), line.ranges) if line.ranges else ()
            return style.row(line.text, *ranges)
        if isinstance(node, sympy.Implies):
            premise, conclusion = map(self._at, node.args)
            return style.row(premise, style.operator("implies"), conclusion)
        if len(node.args) == 2 and (links := _links(*map(_plain, node.args))):
            return self._chain(*links)
        pieces = []
        for one in node.args:
            loose = isinstance(one, sympy.Implies | Universal)
            pieces += [style.words("and"), style.fenced(self._at(one)) if loose else self._at(one)]
        return style.row(*pieces[1:])

    def _element(self, node: Expr) -> tuple[Name, Sequence[Expr]] | None:
        """The name and the indices of a symbol, of an element, or of a slice of an input."""
        if isinstance(node, sympy.Symbol | sympy.IndexedBase):
            return self._names.of(node), ()
        if isinstance(node, sympy.Indexed):
            return self._names.of(node.base), node.indices
        if isinstance(node, nodes.Named) and not isinstance(node, nodes.Notation):
            return self._names.label(node), self._names.outer_indices(node)
        if isinstance(node, nodes.At) and (source := self._element(node.args[0])):
            return source[0], (*source[1], *node.args[1:])
        if isinstance(node, nodes.Each) and isinstance(node.function, sympy.Indexed):
            axes, indices = tuple(limit[0] for limit in node.limits), node.function.indices
            fixed = indices[: -len(axes)]
            if indices[-len(axes) :] == axes and all(free(one).isdisjoint(axes) for one in fixed):
                return self._names.of(node.function.base), fixed
        return None

    def _scripted(self, name: Name, indices: Sequence[Expr], exponent: str = "") -> str:
        style = self._style
        base = style.name(*name)
        if not indices and not exponent:
            return base
        has_subscript = (letters(name[0]) or ("", ""))[1]
        if not style.flat and ((has_subscript and indices) or (name[1] and exponent)):
            base = style.fenced(base)
        return style.scripts(base, self._listed(indices), exponent)

    def _power(self, base: Expr, exponent: Expr) -> _Part:
        style = self._style
        if exponent is sympy.S.Half:
            return style.call("sqrt", self._at(base)), _Grip.ATOM if style.flat else _Grip.POWER
        raised = self._at(exponent, _Grip.ATOM if style.flat else _Grip.SUM)
        if (element := self._element(base)) is not None:
            return self._scripted(*element, raised), _Grip.POWER
        return style.scripts(self._at(base, _Grip.ATOM), "", raised), _Grip.POWER

    def _chain(self, *links: Expr | str) -> str:
        spell = self._style.operator
        return self._style.row(*(spell(x) if isinstance(x, str) else self._at(x) for x in links))

    def _range(self, limit: Expr) -> str:
        index, low, high = limit
        return self._chain(*((low, "<=") if low != 0 else ()), index, "<", high + 1)

    def _fold(self, fold: Expr, show: Callable[[Expr], _Part]) -> _Part:
        function, body = _FOLDS[type(fold)], fold.function
        if function == "argmax" and term(body).coefficient == -1:
            function, body = "argmin", -body
        indices = [limit[0] for limit in fold.limits]
        # A range that depends on another index must follow it.
        limits = sorted(fold.limits, key=lambda one: (len(free(one) & {*indices}), one[0].name))
        with self._names.binding([limit[0] for limit in limits]):
            ranges, inner = [self._range(limit) for limit in limits], show(body)
        if self._style.flat:
            return self._style.fold(function, ranges, inner[0]), _Grip.ATOM
        return self._style.fold(function, ranges, self._held(inner, _Grip.OPEN)), _Grip.OPEN

    def _logarithm(self, node: Expr, base: Expr | None) -> _Part:
        if isinstance(node, sympy.Sum):
            return self._fold(node, lambda body: self._logarithm(body, base))
        style, argument = self._style, self._at(node.args[-1])
        call = style.call("log", argument, self._at(base)) if base else style.call("ln", argument)
        if isinstance(node, sympy.log):
            return call, _Grip.ATOM
        factor = self._at(node.args[0], _Grip.PRODUCT)
        sign = style.operator("dot" if _is_word(node.args[0]) else "times")
        return style.row(factor, sign, call), _Grip.PRODUCT

    def _sum(self, summands: Sequence[Term]) -> _Part:
        if len(summands) == 1 and summands[0].coefficient > 0:
            return self._quotient(summands[0])
        pieces: list[str] = []
        for one, following in zip(summands, [*summands[1:], None], strict=True):
            if one.coefficient < 0:
                pieces.append(self._style.operator("-" if pieces else "negate"))
            elif pieces:
                pieces.append(self._style.operator("+"))
            # In Σ x − y, a reader could take y to be summed too.
            is_unclear = following and _has_sum(one) and not _has_sum(following)
            pieces.append(
                self._held(self._quotient(one), _Grip.PRODUCT if is_unclear else _Grip.OPEN)
            )
        return self._style.row(*pieces), _Grip.SUM

    def _quotient(self, product: Term) -> _Part:
        """The absolute value of a term."""
        style, (over, under) = self._style, over_and_under(product)
        base = next(
            (x for x in under.factors if x.func is sympy.log and x.args[0].is_Integer), None
        )
        if base is not None and sum(map(_is_logarithm, over.factors)) == 1:
            under = Term(under.coefficient, tuple(x for x in under.factors if x is not base))
            base = base.args[0]
        else:
            base = None
        if under == Term(1, ()):
            return self._product(over, base)
        if style.flat:
            top = self._held(self._product(over, base), _Grip.OPEN)
            return style.fraction(top, self._held(self._product(under), _Grip.POWER)), _Grip.PRODUCT
        # A long factor stands beside a short fraction, as in (1/n) Σ.
        long: tuple[type, ...] = _OPEN
        if not any(parts(one, kind) for one in under.factors for kind in (sympy.Add, nodes.Binder)):
            long += (sympy.exp,) if under.factors else (sympy.Function, sympy.Pow)
        beside = tuple(one for one in over.factors if isinstance(one, long) or _is_tall(one))
        kept = Term(over.coefficient, tuple(one for one in over.factors if one not in beside))
        fraction = style.fraction(self._product(kept, base)[0], self._product(under)[0])
        if not beside:
            return fraction, _Grip.PRODUCT
        rest = self._product(Term(1, beside), base)
        row = style.row(fraction, style.operator("times"), self._held(rest, _Grip.OPEN))
        return row, _Grip.OPEN if rest[1] == _Grip.OPEN else _Grip.PRODUCT

    def _factors(self, factors: Sequence[Expr], base: Expr | None) -> Iterator[tuple[_Part, bool]]:
        """Each with whether it is a word. The tests x ≥ 0 and x < n become one."""
        tests = [one.args[0] for one in factors if isinstance(one, nodes.Indicator)]
        floors = {one.lhs: one for one in tests if one.rel_op == ">="}
        ceilings = {one.lhs: one for one in tests if one.rel_op == "<" and one.lhs in floors}
        for factor in factors:
            test = factor.args[0] if isinstance(factor, nodes.Indicator) else None
            if test is not None and test.lhs in ceilings and test == floors[test.lhs]:
                chain = self._chain(test.rhs, "<=", test.lhs, "<", ceilings[test.lhs].rhs)
                yield (self._style.indicator(chain), _Grip.ATOM), False
            elif _is_logarithm(factor):
                yield self._logarithm(factor, base), False
            elif test not in ceilings.values():
                yield self._part(factor), _is_word(factor)

    def _product(self, product: Term, base: Expr | None = None) -> _Part:
        style, factors = self._style, list(self._factors(product.factors, base))
        if product.coefficient == 1 and len(factors) == 1:
            return factors[0][0]
        pieces = [style.number(int(product.coefficient))] * (
            product.coefficient != 1 or not factors
        )
        grip, after_word = _Grip.PRODUCT if factors else _Grip.ATOM, False
        for place, (part, is_word) in enumerate(factors):
            if pieces:
                is_number = product.factors[place].is_Pow and product.factors[place].base.is_Integer
                dotted = after_word or (is_word and place > 0) or is_number
                pieces.append(style.operator("dot" if dotted else "times"))
            if place == len(factors) - 1 and part[1] == _Grip.OPEN:
                grip = _Grip.OPEN
            pieces.append(self._held(part, grip))
            after_word = is_word
        return style.row(*pieces), grip
