"""The judge of a recurrence: a claim is evaluated at the values that the steps leave.

The steps run in the oracle's arithmetic. Nothing is rounded between them, and in a trial each is
jostled, but for one that only copies. They may read the inputs and the returned outputs. A name
that a step writes means the steps' value, and the returned one is `variable.new`.
"""

import marshal
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from typing import Any

from flint import ctx
from sympy import Expr, S

from mlcanon.conformance.conditions.evidence import Check, Evidence
from mlcanon.conformance.conditions.stepping import ArrayRuns, State, run_in_balls, value
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.evaluation.arithmetic import Exact
from mlcanon.spec.evaluation.oracle import Procedure, is_large
from mlcanon.spec.evaluation.tolerance import Expected
from mlcanon.spec.language.rewrite import free
from mlcanon.spec.language.statements import Becomes, Repeat, Routine, Step, every_step
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import NEW

Steps = Sequence[Step]


@lru_cache(maxsize=4)
def _runs(steps: Steps, start: bytes) -> dict[object, tuple[State, Exact]]:
    """By precision and trial, what the steps left. All claims about a case share them."""
    return {}


def _left(steps: Steps, arithmetic: Exact, start: State) -> State:
    frozen = marshal.dumps(start, 2)
    runs, key = _runs(steps, frozen), (ctx.prec, arithmetic.reach, arithmetic.seed)
    if key not in runs:
        state, spent = marshal.loads(frozen), copy(arithmetic)
        spent.go_on_from(arithmetic)
        run_in_balls(steps, spent, state)
        runs[key] = state, spent
    state, spent = runs[key]
    arithmetic.go_on_from(spent)
    return state


def _names(*parts: Expr) -> frozenset[str]:
    return frozenset(one.name for part in parts for one in free(part))


@cache
def _written(steps: Steps) -> frozenset[str]:
    return frozenset(step.subject for step in every_step(steps) if isinstance(step, Becomes))


@cache
def _mentioned(steps: Steps) -> frozenset[str]:
    own = (step for step in every_step(steps) if not isinstance(step, Routine))
    parts = (step.limit if isinstance(step, Repeat) else step for step in own)
    return _names(*parts) | _written(steps)


def needed(steps: Steps, claim: Expr) -> frozenset[str]:
    """The names that the claim reads, itself or through the steps, and that no step writes."""
    names, written = _names(claim), _written(tuple(steps))
    return (names | _mentioned(tuple(steps))) - written if names & written else names


@cache
def _procedure(steps: Steps, expression: Expr, given: frozenset[str]) -> Procedure:
    start = sorted(given & _mentioned(steps))

    def in_balls(arithmetic: Exact, values: Values) -> Any:
        left = _left(steps, arithmetic, {name: values[name] for name in start})
        return value(expression).in_balls(arithmetic, {**values, **left})

    becomes = [step for step in every_step(steps) if isinstance(step, Becomes)]
    reads = {one for one in value(expression).reads if one[0] not in _written(steps)}
    reads.update(*(value(step.value).reads for step in becomes if not value(step.value).copies))
    for step in becomes:  # a table is also read through a copy of it
        if any(name == step.subject and depth <= len(step.place) for name, depth in reads):
            reads |= value(step.value).reads
    return Procedure(tuple(sorted(given)), in_balls, frozenset(r for r in reads if r[0] in given))


def on_arrays(steps: Steps, inputs: Values) -> bool:
    """Whether the steps are too large for the ball arithmetic."""
    return is_large(_procedure(tuple(steps), S.Zero, frozenset(inputs)), inputs)


@dataclass(frozen=True)
class _After(Evidence):
    steps: Steps = ()

    def expect(self, expression: Expr, **more: object) -> Expected:
        names, written = _names(expression), _written(self.steps)
        if names & written:
            returned = [*self.answer.keys() - written, *(NEW + name for name in self.answer)]
            given = (names | _mentioned(self.steps)) & {*self.inputs, *returned, *more}
            in_arrays = partial(self._in_arrays, expression, sorted(given & _mentioned(self.steps)))
            expression = replace(_procedure(self.steps, expression, given), in_arrays=in_arrays)
        return super().expect(expression, **more)

    def _in_arrays(
        self, claim: Expr, read: list[str], values: Values, reach: float, seed: int
    ) -> Any:
        start = {name: values[name] for name in read}
        key = self.steps, *((name, id(one)) for name, one in start.items())
        runs = self._memo.setdefault(key, ArrayRuns(self.steps, start))
        return runs.claimed(claim, values, reach, seed)


def after(steps: Steps, evidence: Evidence) -> Evidence:
    """The same evidence, whose `expect` evaluates at the values that the steps leave."""
    return _After(**{**vars(evidence), "steps": tuple(steps)})


def judged(entry: Judged, steps: Steps, check: Check) -> Check:
    """The check, after the steps.

    A model is what the steps carry from the inputs to outputs of the same names. What follows from
    the model alone is judged at the returned one, where that is whole and would do as a start.
    """
    written, outputs = _written(tuple(steps)), {one.name for one in entry.outputs}
    if not (read := _names(check.condition.claim) & written):
        return check
    model = {one.name: one.domain for one in entry.inputs if one.name in written & outputs}
    follows = read <= model.keys() and model.keys().isdisjoint(check.needs)

    def at(evidence: Evidence) -> Evidence:
        returned = {name: evidence.answer[name] for name in model.keys() & evidence.answer.keys()}
        if follows and all(
            name in returned and model[name].contains(returned[name]) for name in model
        ):
            return replace(evidence, inputs={**evidence.inputs, **returned}, _memo={})
        return after(steps, evidence)

    return check.on(at)
