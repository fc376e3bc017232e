"""Variables and hypotheses, and the steps that follow from them."""

from collections.abc import Iterator, Sequence
from copy import copy
from itertools import islice
from typing import Any

import sympy
from sympy import Expr

from mlcanon.spec.catalogue.laws import Claim, Label, Malformed
from mlcanon.spec.language import nodes
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Variable
from mlcanon.spec.proving import atoms, facts, sampling
from mlcanon.spec.proving.signs import Fact, Reasoner
from mlcanon.spec.proving.statements import ANY, NONNEGATIVE, WORDS, ZERO, Statement
from mlcanon.spec.proving.unfold import Scope, Unfolder

SECOND_CHECKS = 2
SAMPLES = 60


class Given:
    """Any values of the variables within their domains, at any sizes.

    The oracle checks every step again where the hypotheses hold, so they cannot be vacuous. Where
    draws do not meet them, as with an equation, one of the `examples` must.

    An axis of a constant length makes the steps "fixed sizes", unless it is the length that the
    law itself has `stated`, such as two classes.
    """

    def __init__(
        self, *variables: Variable, examples: Sequence[Values] = (), stated: int | None = None
    ) -> None:
        if len({variable.name for variable in variables}) < len(variables):
            raise Malformed("two variables have one name")
        self._variables, self._examples = variables, examples
        self._arrays = facts.arrays_of(variables)
        axes = {axis for variable in variables for axis in variable.shape if axis.is_Integer}
        self._label: Label = "fixed sizes" if axes - {stated} else "all sizes"
        self._scope: Scope = {}
        self._fixed: tuple[Expr, ...] = ()
        self._hypotheses: tuple[Statement, ...] = ()
        self._facts: tuple[Fact, ...] = ()
        for variable in variables:
            for statement in facts.of_domain(variable):
                self._learn(statement)

    def assuming(self, *hypotheses: Statement) -> "Given":
        """A narrower setting. What is shown in it stays in it."""
        narrower = copy(self)
        for hypothesis in hypotheses:
            narrower._learn(hypothesis)
        narrower._hypotheses += hypotheses
        return narrower

    def fixing(self, *ranges: Any) -> "Given":
        """A setting with one index from each range, such as `r < n`, for hypotheses to be about."""
        narrower = copy(self)
        for limit in nodes.limits(*ranges):
            symbol, start, _ = limit
            if symbol in narrower._scope or start != 0:
                raise Malformed(f"the index {symbol} must be new, and start at 0")
            length = Unfolder(self._reasoner()).length(limit, {})
            narrower._scope = {**narrower._scope, symbol: atoms.ranged(symbol.name, length)}
            narrower._fixed += (limit,)
        return narrower

    def recall(self, lemma: facts.Lemma) -> Statement:
        """Take a classical lemma as known from here on."""
        self._learn(lemma.statement)
        return lemma.statement

    def show(self, name: str, statement: Statement, *by: Any, squared: bool = False) -> Claim:
        """Prove a statement, which is known from here on.

        Each certificate in `by` must equal the greater side less the other. Together they must
        leave that difference no sign but the stated ones. With `squared`, neither side is
        negative, and the difference is that of their squares.
        """
        certificates = [sympy.sympify(certificate, strict=True) for certificate in by]
        try:
            unproved = self._fault(statement, certificates, squared)
            fault = self._refutation(statement, SECOND_CHECKS, least=1) or unproved
        except Malformed as error:
            raise Malformed(f"{name}: {error}") from None
        if not fault:
            self._learn(statement)
        return Claim(name, self._label, fault)

    def sample(self, name: str, statement: Statement) -> Claim:
        """Check a statement with the oracle on drawn inputs. It does not become known."""
        try:
            return Claim(name, "numerical", self._refutation(statement, SAMPLES, least=SAMPLES))
        except Malformed as error:
            raise Malformed(f"{name}: {error}") from None

    def _reasoner(self) -> Reasoner:
        return Reasoner(self._arrays, self._facts)

    def _learn(self, statement: Statement) -> None:
        unfold = Unfolder(self._reasoner())
        for scope in unfold.cases(statement.limits, self._scope):
            value = unfold(statement.left, scope) - unfold(statement.right, scope)
            if statement.signs == ZERO and isinstance(value, atoms.Power) and value.args[1] == 2:
                value = value.args[0]  # only 0 has the square 0
            positions = (scope[limit[0]] for limit in statement.limits)
            indices = tuple(position for position in positions if position.is_Symbol)
            self._facts += (Fact(value, statement.signs, indices),)

    def _fault(self, statement: Statement, certificates: list[Expr], squared: bool) -> str:
        reasoner = self._reasoner()
        unfold, normal = Unfolder(reasoner), reasoner.normal
        for scope in unfold.cases(statement.limits, self._scope):
            left, right = unfold(statement.left, scope), unfold(statement.right, scope)
            if squared:
                if not reasoner.sign(left) | reasoner.sign(right) <= NONNEGATIVE:
                    return "nothing shows that neither side is negative"
                left, right = atoms.Power(left, 2), atoms.Power(right, 2)
            difference = atoms.Group(left) - atoms.Group(right)
            signs = ZERO if normal.vanishes(normal(difference)) else ANY
            for certificate in (unfold(certificate, scope) for certificate in certificates):
                if not normal.vanishes(normal(difference) - normal(certificate)):
                    return "a certificate is not the difference of the two sides"
                signs &= reasoner.sign(certificate)
            if not (
                signs <= statement.signs or signs & reasoner.sign(difference) <= statement.signs
            ):
                return f"nothing shows that the sides' difference is {WORDS[statement.signs]}"
        return ""

    def _inputs(self) -> Iterator[Values]:
        candidates = sampling.inputs(self._variables, self._examples)
        return sampling.meeting(self._hypotheses, self._fixed, candidates)

    def _refutation(self, statement: Statement, count: int, *, least: int) -> str:
        """A counterexample among `count` inputs, of which the oracle must decide `least`."""
        decided = 0
        for values in islice(self._inputs(), count):
            if (verdict := sampling.decide(statement, values)) is False:
                return sampling.counterexample(values)
            decided += bool(verdict)
        if decided < least:
            raise Malformed(f"only {decided} inputs meet the hypotheses and give it a value")
        return ""
