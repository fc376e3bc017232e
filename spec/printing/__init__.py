"""Expressions as plain text, LaTeX and MathML.

_order     terms and factors in the textbook's order, which is not sympy's
_names     a name of its own for every index and named value
_printer   walks an expression or a claim, and decides on brackets and fractions for every style
_styles    how each style spells a part
"""

from functools import lru_cache

from sympy import Expr, Tuple

from mlcanon.spec.language.statements import ForAll
from mlcanon.spec.printing._printer import Equation, Printer
from mlcanon.spec.printing._styles import LATEX, MATHML, TEXT, Style

__all__ = ["LATEX", "MATHML", "TEXT", "Equation", "Style", "equations", "latex", "lines", "text"]


@lru_cache(maxsize=256)
def equations(expression: Expr, style: Style, name: str = "") -> tuple[Equation, ...]:
    """The expression, then the definition of each symbol that it names.

    With a name, the first is `name = …`, and an array is given by its element.
    """
    return tuple(Printer(style, expression).equations(name))


@lru_cache(maxsize=256)
def lines(
    parts: tuple[Expr, ...], style: Style, loops: tuple[Expr, ...] = ()
) -> tuple[tuple[Equation, ...], tuple[Equation, ...]]:
    """Claims, steps or expressions that share their names, and then the definitions of those.

    The counters of the `loops` are no inputs, so a named value that depends on one carries it.
    """
    printer = Printer(style, ForAll(*loops, Tuple(*parts)))
    return tuple(map(printer.line, parts)), tuple(printer.definitions())


def latex(expression: Expr) -> str:
    formula, *definitions = (one.text for one in equations(expression, LATEX))
    where = r" \quad\text{where}\quad " if definitions else ""
    return formula + where + r",\quad ".join(definitions)


def text(expression: Expr) -> list[str]:
    return [one.text for one in equations(expression, TEXT)]
