"""The judge of a recurrence: a claim is evaluated at the values that the steps leave.

The steps run in the oracle's arithmetic. Nothing is rounded between them, and in a trial each is
jostled, but for one that only copies. They may read the inputs and the returned outputs. A name
that a step writes means the steps' value, and the returned one is `variable.new`.
"""

import marshal
import math
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import takewhile
from typing import Any

from flint import ctx
from sympy import Expr, Indexed, Symbol

from mlcanon.conformance.conditions.evidence import Check, Evidence
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.evaluation.arithmetic import Exact
from mlcanon.spec.evaluation.codegen import compiled
from mlcanon.spec.evaluation.oracle import Procedure
from mlcanon.spec.evaluation.tolerance import Expected
from mlcanon.spec.language.nodes import BINDERS, Each
from mlcanon.spec.language.rewrite import free, rebuild
from mlcanon.spec.language.statements import Becomes, Repeat, Routine, Step, every_step
from mlcanon.spec.language.symbols import array, scalar
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import NEW

Steps = Sequence[Step]
State = dict[str, Any]


class _Value:
    """An expression that loads only the rows that it reads, so its cost is not the table's."""

    def __init__(self, expression: Expr) -> None:
        self._rows: dict[tuple[Expr, ...], str] = {}
        self._run = compiled(self._cut(expression, frozenset()))
        self._places = [
            (name, base.name, [*map(compiled, place)])
            for (base, *place), name in self._rows.items()
        ]
        element = expression.function if isinstance(expression, Each) else expression
        self._copies = isinstance(element, Indexed | Symbol)

    def _cut(self, node: Expr, bound: frozenset[Expr]) -> Expr:
        """With a name of its own for each row, or element, at leading indices that are free."""
        if isinstance(node, Indexed):
            fixed = tuple(takewhile(lambda one: bound.isdisjoint(free(one)), node.indices))
            if node.is_integer or not fixed:
                return node
            name = self._rows.setdefault((node.base, *fixed), f"_row{len(self._rows)}")
            rest = node.indices[len(fixed) :]
            return array(name)[rest] if rest else scalar(name)
        if isinstance(node, BINDERS):
            bound |= {limit[0] for limit in node.limits}
        args = [self._cut(arg, bound) for arg in node.args]
        return node if args == list(node.args) else rebuild(node, args)

    def __call__(self, arithmetic: Exact, state: State) -> Any:
        for name, source, place in self._places:
            row = state[source]
            for position in place:
                row = row[Exact.inside(position(arithmetic, state), len(row))]
            state[name] = row
        return self._run(Exact() if self._copies else arithmetic, state)


_value = cache(_Value)


def _put(holder: Any, place: Sequence[int], value: Any) -> Any:
    """An array that is no input grows as it is written. What is not written yet is undefined."""
    if not place:
        return value
    rows = holder if isinstance(holder, list) else []
    rows += [math.nan] * (place[0] + 1 - len(rows))
    rows[place[0]] = _put(rows[place[0]], place[1:], value)
    return rows


def _run(steps: Steps, arithmetic: Exact, state: State) -> None:
    for step in steps:
        if isinstance(step, Routine):
            _run(step.steps, arithmetic, state)
        elif isinstance(step, Repeat):
            counter, *ends = step.limit
            first, last = (compiled(end)(arithmetic, state) for end in ends)
            for turn in range(first, last + 1)[:: -1 if step.backwards else 1]:
                state[counter.name] = turn
                _run(step.steps, arithmetic, state)
        else:
            name, value = step.subject, _value(step.value)(arithmetic, state)
            place = [compiled(position)(arithmetic, state) for position in step.place]
            state[name] = _put(state.get(name), place, value)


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
        _run(steps, spent, state)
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

    def run(arithmetic: Exact, values: Values) -> Any:
        left = _left(steps, arithmetic, {name: values[name] for name in start})
        return _value(expression)(arithmetic, {**values, **left})

    return Procedure(tuple(sorted(given)), run)


@dataclass(frozen=True)
class _After(Evidence):
    steps: Steps = ()

    def expect(self, expression: Expr, **more: object) -> Expected:
        names, written = _names(expression), _written(self.steps)
        if names & written:
            returned = [*self.answer.keys() - written, *(NEW + name for name in self.answer)]
            given = (names | _mentioned(self.steps)) & {*self.inputs, *returned, *more}
            expression = _procedure(self.steps, expression, given)
        return super().expect(expression, **more)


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
