"""Variables and hypotheses, and the steps that follow from them."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cache, lru_cache, partial
from itertools import islice
from typing import Any

import sympy
from sympy import Expr

from mlcanon.spec.language import nodes
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Variable
from mlcanon.spec.proving import atoms, facts, sampling
from mlcanon.spec.proving.claims import Claim, Label, Malformed
from mlcanon.spec.proving.signs import Fact, Reasoner
from mlcanon.spec.proving.statements import ANY, NONNEGATIVE, WORDS, ZERO, Statement
from mlcanon.spec.proving.unfold import Scope, Unfolder

SECOND_CHECKS = 2
SAMPLES = 60


@lru_cache(maxsize=32)
def _unfolder(variables: tuple[Variable, ...], known: tuple[Fact, ...]) -> Unfolder:
    """It keeps what it works out, for the false twin's first steps are the law's."""
    return Unfolder(Reasoner(facts.arrays_of(variables), known))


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
        axes = {axis for variable in variables for axis in variable.shape if axis.is_Integer}
        self._label: Label = "fixed sizes" if axes - {stated} else "all sizes"
        self._scope: Scope = {}
        self._setting: tuple[Statement | Expr, ...] = ()
        """The hypotheses and the ranges of the fixed indices, in their order."""
        self._shown: tuple[Claim, ...] = ()
        self._recalled: tuple[str, ...] = ()
        self._facts: Callable[[], tuple[Fact, ...]] = tuple
        for variable in variables:
            for statement in facts.of_domain(variable):
                self._learn(statement)

    def assuming(self, *hypotheses: Statement) -> "Given":
        """A narrower setting. What is shown in it stays in it."""
        narrower = copy(self)
        for hypothesis in hypotheses:
            narrower._learn(hypothesis)
        narrower._setting += hypotheses
        return narrower

    def fixing(self, *ranges: Any) -> "Given":
        """A setting with one index from each range, such as `r < n`, for hypotheses to be about."""
        narrower = copy(self)
        for limit in nodes.limits(*ranges):
            symbol, start, _ = limit
            if symbol in narrower._scope or start != 0:
                raise Malformed(f"the index {symbol} must be new, and start at 0")
            length = _unfolder(self._variables, ()).length(limit, {})
            narrower._scope = {**narrower._scope, symbol: atoms.ranged(symbol.name, length)}
            narrower._setting += (limit,)
        return narrower

    def recall(self, lemma: facts.Lemma) -> Statement:
        """Take a classical lemma as known from here on."""
        self._learn(lemma.statement)
        self._recalled += (lemma.text,)
        return lemma.statement

    def show(self, name: str, statement: Statement, *by: Any, squared: bool = False) -> Claim:
        """Claim a proof of a statement. If that holds, the statement is known from here on.

        Each certificate in `by` must equal the greater side less the other. Together they must
        leave that difference no sign but the stated ones. With `squared`, neither side is
        negative, and the difference is that of their squares.
        """
        before, certificates = copy(self), [sympy.sympify(one, strict=True) for one in by]

        def check() -> str:
            before._unfolded(statement)  # what may be undefined is malformed, and not false
            refuted = before._refutation(statement, SECOND_CHECKS, least=1)
            return refuted or before._fault(statement, certificates, squared)

        claim = self._claim(name, self._label, check, statement)
        self._learn(statement, claim)
        self._shown += (claim,)
        return claim

    def step(self, statement: Statement, *by: Any) -> Statement:
        """Show what is only on the way to a conclusion. It is checked with the next one."""
        self.show(f"step {len(self._shown) + 1}", statement, *by)
        return statement

    def sample(self, name: str, statement: Statement) -> Claim:
        """Claim that the oracle finds no counterexample among draws. It does not become known."""
        check = partial(self._refutation, statement, SAMPLES, least=SAMPLES)
        return self._claim(name, "numerical", check, statement)

    def _claim(self, name: str, label: Label, check: Callable[[], str], what: Statement) -> Claim:
        hypotheses = tuple(one.form if isinstance(one, Statement) else one for one in self._setting)
        stated = self._variables, hypotheses, (what.form,)
        return Claim(name, label, check, *stated, self._shown, self._recalled)

    def _learn(self, statement: Statement, proof: Claim | None = None) -> None:
        """The work waits until a later step is checked."""
        before = copy(self)
        self._facts = cache(
            lambda: before._facts() + (() if proof and proof.fault else before._unfolded(statement))
        )

    def _unfolded(self, statement: Statement) -> tuple[Fact, ...]:
        unfold, found = _unfolder(self._variables, self._facts()), []
        for scope in unfold.cases(statement.limits, self._scope):
            left, right = (unfold(side, scope) for side in statement.sides)
            value = left - right
            if statement.signs == ZERO and isinstance(value, atoms.Power) and value.args[1] == 2:
                value = value.args[0]  # only 0 has the square 0
            positions = (scope[limit[0]] for limit in statement.limits)
            indices = tuple(position for position in positions if position.is_Symbol)
            found.append(Fact(value, statement.signs, indices))
        return tuple(found)

    def _fault(self, statement: Statement, certificates: list[Expr], squared: bool) -> str:
        unfold = _unfolder(self._variables, self._facts())
        reasoner, normal = unfold.reasoner, unfold.reasoner.normal
        for scope in unfold.cases(statement.limits, self._scope):
            left, right = (unfold(side, scope) for side in statement.sides)
            if squared:
                if not reasoner.sign(left) | reasoner.sign(right) <= NONNEGATIVE:
                    return "nothing shows that neither side is negative"
                left, right = atoms.Power(left, 2), atoms.Power(right, 2)
            difference = atoms.Group(left) - atoms.Group(right)
            signs = ZERO if not certificates and normal.vanishes(normal(difference)) else ANY
            for certificate in (unfold(certificate, scope) for certificate in certificates):
                if not normal.vanishes(normal(difference) - normal(certificate)):
                    return "a certificate is not the difference of the two sides"
                signs &= reasoner.sign(certificate)
            if not (
                signs <= statement.signs or signs & reasoner.sign(difference) <= statement.signs
            ):
                return f"nothing shows that the sides' difference is {WORDS[statement.signs]}"
        return ""

    def _refutation(self, statement: Statement, count: int, *, least: int) -> str:
        """A counterexample among `count` inputs, of which the oracle must decide `least`."""
        candidates, decided = sampling.inputs(self._variables, self._examples), 0
        for values in islice(sampling.meeting(self._setting, candidates), count):
            if (verdict := statement.holds(values)) is False:
                return sampling.counterexample(values)
            decided += bool(verdict)
        if decided < least:
            raise Malformed(f"only {decided} inputs meet the hypotheses and give it a value")
        return ""


def witness(name: str, example: Mapping[Variable, object], *statements: Statement) -> Claim:
    """Claim that there is an input at which the statements hold, by naming it."""
    named = {variable.name: value for variable, value in example.items()}

    def check() -> str:
        values = sampling.bound(list(example), named)
        verdicts = [statement.holds(values) for statement in statements]
        if not verdicts or None in verdicts:
            raise Malformed("there is nothing to evaluate at the witness")
        return "" if all(verdicts) else sampling.counterexample(values)

    conclusions = tuple(statement.form for statement in statements)
    return Claim(name, None, check, tuple(example), conclusions=conclusions, witness=named)
