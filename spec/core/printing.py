"""Expressions as LaTeX and as plain text."""

from typing import Any

import sympy
from sympy import Expr
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from mlcanon.spec.core import symbols
from mlcanon.spec.core.nodes import Each, Inverse, Named
from mlcanon.spec.core.rewrite import free

_FOLDS = {
    "Sum": (r"\sum", "sum"),
    "Product": (r"\prod", "product"),
    "MaxOver": (r"\max", "max"),
    "MinOver": (r"\min", "min"),
    "ArgMax": (r"\operatorname*{arg\,max}", "argmax"),
}


def _own_indices(named: Expr) -> list[Expr]:
    """The outer indices that a named value depends on, which its symbol must carry."""
    loose = [symbol for symbol in free(named) if symbol.is_Symbol and symbol.is_integer]
    return sorted((s for s in loose if s.name.rstrip("0123456789") in symbols.INDICES), key=str)


def _plain_array(each: Expr) -> Expr | None:
    """The input, where an array expression only repeats one."""
    element = each.function
    axes = tuple(limit[0] for limit in each.limits)
    return element.base if element.is_Indexed and element.indices == axes else None


class _Notation:
    """What both printers share: a named value prints as its symbol, and is defined afterwards."""

    _print: Any

    def __init__(self) -> None:
        super().__init__()
        self.named: list[Expr] = []

    def element(self, source: str, indices: list[str]) -> str:
        raise NotImplementedError

    def label(self, text: str) -> str:
        return text

    def _symbol(self, named: Expr, indices: tuple[Expr, ...] = ()) -> str:
        if named not in self.named:
            self.named.append(named)
        label = self.label(named.args[0].name)
        positions = [self._print(one) for one in (*_own_indices(named), *indices)]
        return self.element(label, positions) if positions else label

    def _print_Named(self, named: Expr) -> str:
        return self._symbol(named)

    def _print_At(self, at: Expr) -> str:
        source, *indices = at.args
        if isinstance(source, Named):
            return self._symbol(source, tuple(indices))
        return self.element(self._print(source), [self._print(one) for one in indices])

    def _print_Indexed(self, indexed: Expr) -> str:
        positions = [self._print(one) for one in indexed.indices]
        return self.element(self._print(indexed.base.label), positions)

    def _print_Between(self, node: Expr) -> str:
        return f"[{self._print(node.args[0])}, {self._print(node.args[1])}]"

    def _range(self, limit: Expr, at_most: str) -> str:
        symbol, low, high = (self._print(part) for part in (limit[0], limit[1], limit[2] + 1))
        return f"{symbol} < {high}" if low == "0" else f"{low} {at_most} {symbol} < {high}"

    def lines(self, expression: Expr) -> list[str]:
        lines = [self._print(expression)]
        for named in self.named:  # grows while its definitions are printed
            value = named.args[1]
            axes = tuple(limit[0] for limit in value.limits) if isinstance(value, Each) else ()
            body = self._print(value.function if axes else value)
            lines.append(f"{self._symbol(named, axes)} = {body}")
        return list(dict.fromkeys(lines))


class _Latex(_Notation, LatexPrinter):  # type: ignore[misc]
    printmethod = None

    def element(self, source: str, indices: list[str]) -> str:
        return f"{{{source}}}_{{{', '.join(indices)}}}"

    def label(self, text: str) -> str:
        return str(self._print(sympy.Symbol(text)))

    def _print_Symbol(self, symbol: Expr) -> str:
        text, name = str(super()._print_Symbol(symbol)), str(symbol.name)
        if text.startswith("\\") or len(name.partition("_")[0].rstrip("0123456789")) == 1:
            return text
        return r"\mathrm{" + name.replace("_", r"\_") + "}"

    def _print_Pi(self, constant: Expr) -> str:
        return r"\pi"

    def _needs_mul_brackets(self, factor: Expr, first: bool = False, last: bool = False) -> bool:
        if type(factor).__name__ in _FOLDS:
            return not last
        return bool(super()._needs_mul_brackets(factor, first, last))

    def _fold(self, fold: Expr) -> str:
        sign = _FOLDS[type(fold).__name__][0]
        signs = " ".join(f"{sign}_{{{self._range(one, chr(92) + 'le')}}}" for one in fold.limits)
        return f"{signs} {self.parenthesize(fold.function, PRECEDENCE['Mul'], strict=True)}"

    _print_Sum = _print_Product = _print_MaxOver = _print_MinOver = _print_ArgMax = _fold

    def _print_Each(self, each: Expr) -> str:
        if (base := _plain_array(each)) is not None:
            return str(self._print(base.label))
        ranges = r",\ ".join(self._range(limit, r"\le") for limit in each.limits)
        return rf"\left[{self._print(each.function)}\right]_{{{ranges}}}"

    def _print_Cases(self, cases: Expr) -> str:
        rows = [
            rf"{self._print(value)} & \text{{if }} {self._print(cases.word)} = \mathrm{{{name}}}"
            for word, value in cases.branches.items()
            for name in [word.replace("_", r"\_")]
        ]
        return r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}"

    def _print_Inverse(self, inverse: Inverse) -> str:
        return rf"\left({{{self._print(inverse.args[0])}}}^{{-1}}\right)"

    def _print_Determinant(self, node: Expr) -> str:
        return rf"\det\left({self._print(node.args[0])}\right)"

    def _print_Sign(self, node: Expr) -> str:
        return rf"\operatorname{{sign}}\left({self._print(node.args[0])}\right)"

    def _print_Indicator(self, node: Expr) -> str:
        return rf"\mathbf{{1}}\left[{self._print(node.args[0])}\right]"

    def _print_XLogY(self, node: Expr) -> str:
        x, y = node.args
        factor = self.parenthesize(x, PRECEDENCE["Mul"], strict=True)
        return rf"{factor} \ln\left({self._print(y)}\right)"

    def _print_log(self, node: Expr, exp: str | None = None) -> str:
        text = rf"\ln\left({self._print(node.args[0])}\right)"
        return text if exp is None else f"{text}^{{{exp}}}"


class _Text(_Notation, StrPrinter):  # type: ignore[misc]
    printmethod = None

    def element(self, source: str, indices: list[str]) -> str:
        return f"{source}[{', '.join(indices)}]"

    def _loops(self, binder: Expr) -> str:
        ranges = ", ".join(self._range(limit, "<=") for limit in binder.limits)
        return f"{self._print(binder.function)} for {ranges}"

    def _fold(self, fold: Expr) -> str:
        return f"{_FOLDS[type(fold).__name__][1]}({self._loops(fold)})"

    _print_Sum = _print_Product = _print_MaxOver = _print_MinOver = _print_ArgMax = _fold

    def _print_Each(self, each: Expr) -> str:
        base = _plain_array(each)
        return f"[{self._loops(each)}]" if base is None else str(base.name)

    def _print_Cases(self, cases: Expr) -> str:
        rows = (f"{word}: {self._print(value)}" for word, value in cases.branches.items())
        return f"by {cases.word} {{{'; '.join(rows)}}}"

    def _call(self, node: Expr) -> str:
        return f"{type(node).__name__.lower()}({self.stringify(node.args, ', ')})"

    _print_Inverse = _print_Determinant = _print_Sign = _print_XLogY = _call
    _print_Abs = _print_Max = _print_Min = _call

    def _print_Indicator(self, node: Expr) -> str:
        relation = node.args[0]
        return f"({self._print(relation.lhs)} {relation.rel_op} {self._print(relation.rhs)})"


def latex_lines(expression: Expr) -> list[str]:
    """The expression, then one line for each symbol that it names."""
    return _Latex().lines(expression)


def latex(expression: Expr) -> str:
    formula, *definitions = latex_lines(expression)
    where = r" \quad\text{where}\quad " if definitions else ""
    return formula + where + r",\quad ".join(definitions)


def text(expression: Expr) -> list[str]:
    """The expression, then one line for each symbol that it names."""
    return _Text().lines(expression)
