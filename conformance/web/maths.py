"""The spec's expressions as MathML, which a browser lays out with no script."""

import re
from functools import cache

from latex2mathml.converter import convert
from markupsafe import Markup
from sympy import Expr

from mlcanon.spec.core import printing


@cache
def _mathml(latex: str, display: str) -> Markup:
    mathml = re.sub(r' xmlns="[^"]*"', "", convert(latex, display=display))
    return Markup(mathml)


def inline(source: Expr | str) -> Markup:
    """An expression or our own LaTeX, within a line of text. Never give it a user's text."""
    return _mathml(source if isinstance(source, str) else printing.latex(source), "inline")


def equation(expression: Expr) -> Markup:
    """An expression and the definitions that it needs, in a box that scrolls sideways."""
    first, *definitions = (_mathml(line, "block") for line in printing.latex_lines(expression))
    where = Markup('<div class="where"><span>where</span><div>{}</div></div>')
    rest = where.format(Markup().join(definitions)) if definitions else ""
    return Markup('<div class="equation" tabindex="0">{}{}</div>').format(first, rest)
