"""The spec's expressions as MathML, which a browser lays out with no script."""

from markupsafe import Markup
from sympy import Expr

from mlcanon.spec.printing import MATHML, equations

_BLOCK = Markup('<math display="block">{}</math>')


def inline(expression: Expr, *, display: bool = False) -> Markup:
    """For a line of text. It leaves out the definitions of named values."""
    text = equations(expression, MATHML)[0].text
    style = ' displaystyle="true"' * display
    return Markup(f"<math{style}>{text}</math>")


def equation(
    expression: Expr, beside: Expr | None = None, *, ranges: bool = True, name: str = "value"
) -> Markup:
    """`value = …` and its definitions, in a box that scrolls sideways.

    It leaves out the definitions that the formula `beside` it has too.
    """
    first, *definitions = equations(expression, MATHML, name)
    known = () if beside is None else equations(beside, MATHML, name)
    rows = [_BLOCK.format(Markup(first.text))]
    if first.ranges and ranges:
        rows.append(Markup(f'<div class="ranges">for <math>{first.ranges}</math></div>'))
    if own := [_BLOCK.format(Markup(one.text)) for one in definitions if one not in known]:
        rows.append(
            Markup('<div class="where"><span>where</span>{}</div>').format(Markup().join(own))
        )
    return Markup('<div class="equation" tabindex="0">{}</div>').format(Markup().join(rows))
