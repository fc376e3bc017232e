"""Claims and steps, which are spelled from the expressions in them."""

import sympy
from sympy import Expr
from sympy.core.relational import Relational

from mlcanon.spec.language.statements import Definition, Scaled, Universal
from mlcanon.spec.printing._printer import Equation, Printer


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


class ClaimPrinter(Printer):
    def line(self, part: Expr) -> Equation:
        """A claim, a step or an expression. The ranges of an outer `ForAll` stand apart."""
        if isinstance(part, Definition):
            return self._equation((part.subject, 0), part.place, part.value, part.sign)
        if not isinstance(part, Universal):
            return Equation(self._at(part))
        with self._names.binding([limit[0] for limit in part.limits]):
            ranges = self._style.listed([self._range(limit) for limit in part.limits])
            return Equation(self._at(part.function), ranges)

    def _atom(self, node: Expr) -> str:
        style = self._style
        if isinstance(node, sympy.Tuple):
            return self._listed(node.args)
        if isinstance(node, Scaled):
            return self._at(_plain(node))
        if isinstance(node, Universal | Definition):
            line = self.line(node)
            ranges = (style.words("for"), line.ranges) if line.ranges else ()
            return style.row(line.text, *ranges)
        if isinstance(node, sympy.Implies):
            premise, conclusion = map(self._at, node.args)
            return style.row(premise, style.operator("implies"), conclusion)
        if not isinstance(node, sympy.And):
            return super()._atom(node)
        if len(node.args) == 2 and (links := _links(*map(_plain, node.args))):
            return self._chain(*links)
        pieces = []
        for one in node.args:
            loose = isinstance(one, sympy.Implies | Universal)
            pieces += [style.words("and"), style.fenced(self._at(one)) if loose else self._at(one)]
        return style.row(*pieces[1:])
