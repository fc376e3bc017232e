"""Picks the judge for a condition, by the form of its claim."""

from sympy import Expr

from mlcanon.conformance.conditions import choice, comparisons, recurrence, values
from mlcanon.conformance.conditions.evidence import Check
from mlcanon.conformance.conditions.minimum import checks as minimum
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.catalogue.penalised import Minimum
from mlcanon.spec.catalogue.statement import Condition, Statement
from mlcanon.spec.evaluation.choices import is_choice
from mlcanon.spec.language.nodes import Between
from mlcanon.spec.language.rewrite import parts
from mlcanon.spec.language.statements import Definition, Parallel
from mlcanon.spec.language.variables import NEW


def outputs_in(
    entry: Judged, condition: Condition, steps: recurrence.Steps = ()
) -> tuple[str, ...]:
    """Those that the claim speaks of, with the one that it defines first."""
    claim, inputs = condition.claim, {one.name for one in entry.inputs}
    named = {name.removeprefix(NEW) for name in recurrence.needed(steps, claim) - inputs}
    first = [claim.subject] if isinstance(claim, Definition) else []
    return tuple(dict.fromkeys(first + [one.name for one in entry.outputs if one.name in named]))


def evaluated(entry: Judged, condition: Condition, steps: recurrence.Steps = ()) -> Check:
    """The check that evaluates the claim at the inputs, the outputs and what the steps leave."""
    if condition.claim is None:
        raise TypeError(f"{entry.id}: {condition.name} has no claim, so its family must check it")
    return recurrence.judged(entry, steps, _by_form(condition, outputs_in(entry, condition, steps)))


def _by_form(condition: Condition, needs: tuple[str, ...]) -> Check:
    claim: Expr = condition.claim
    if not isinstance(claim, Definition):
        return comparisons.holds(condition, needs)
    if isinstance(claim, Parallel):
        return values.multiple(condition, needs, claim.value)
    if is_choice(claim.value):
        return choice.best(condition, needs, claim.value)
    judge = values.in_interval if parts(claim.value, Between) else values.equal
    return judge(condition, needs, claim.value)


def general(entry: Judged, statement: Statement, condition: Condition) -> list[Check]:
    """The checks of a condition that needs no code of its family's."""
    if isinstance(statement, Minimum) and (found := minimum.checks(statement.model, condition)):
        return found
    return [evaluated(entry, condition, statement.steps)]
