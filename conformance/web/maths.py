"""The spec's expressions as MathML, which a browser lays out with no script."""

from collections.abc import Sequence

from markupsafe import Markup
from sympy import Expr

from mlcanon.spec.printing import MATHML, Equation, equations, lines

_BLOCK = Markup('<math display="block">{}</math>')


def inline(expression: Expr) -> Markup:
    """For a table's cell. It leaves out the definitions of named values."""
    return Markup(f'<math displaystyle="true">{equations(expression, MATHML)[0].text}</math>')


def boxed(first: Equation | None, definitions: Sequence[Equation] = ()) -> Markup:
    """An equation and what it names, in a box that scrolls sideways."""
    rows = [_BLOCK.format(Markup(first.text))] if first else []
    if first and first.ranges:
        rows.append(Markup(f'<div class="ranges">for <math>{first.ranges}</math></div>'))
    if own := [_BLOCK.format(Markup(one.text)) for one in definitions]:
        rows.append(
            Markup('<div class="where"><span>where</span>{}</div>').format(Markup().join(own))
        )
    return Markup('<div class="equation" tabindex="0">{}</div>').format(Markup().join(rows))


def equation(expression: Expr, beside: Expr | None = None, *, ranges: bool = True) -> Markup:
    """`value = …`, without the definitions that the formula `beside` it has too."""
    first, *definitions = equations(expression, MATHML, "value")
    known = () if beside is None else equations(beside, MATHML, "value")
    own = [one for one in definitions if one not in known]
    return boxed(first if ranges else Equation(first.text), own)


def claim(stated: Expr) -> Markup:
    (line,), definitions = lines((stated,), MATHML)
    return boxed(line, definitions)
