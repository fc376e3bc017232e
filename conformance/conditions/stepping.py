"""Takes the steps of a recurrence, in the ball arithmetic or on whole arrays.

Radii that are carried along grow exponentially, even where the steps contract. So on arrays, and
late in a long run of balls, each step starts from the midpoints that the last one left. That rounds
no more than sound float64 code does, and a trial moves each step a thousand times as far. On arrays
a trial's comparisons go by its own values, so it also shows what a switch at a kink changes.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import count, takewhile
from typing import Any

import numpy as np
from flint import arb
from sympy import Expr, Indexed, Symbol

from mlcanon.spec.evaluation.arithmetic import Exact
from mlcanon.spec.evaluation.array_oracle import Estimates, Jostled
from mlcanon.spec.evaluation.codegen import compiled, is_whole
from mlcanon.spec.evaluation.effort import chosen
from mlcanon.spec.evaluation.exponentials import rescaled
from mlcanon.spec.language.nodes import BINDERS, Each
from mlcanon.spec.language.rewrite import free, rebuild
from mlcanon.spec.language.statements import Repeat, Routine, Step
from mlcanon.spec.language.symbols import array, scalar

State = dict[str, Any]
# No small case takes so many steps.
_ENCLOSED_STEPS = 200


def _whole(expression: Expr, state: State) -> int:
    return int(compiled(expression)(Exact(), state))


class Value:
    """An expression that loads only the rows that it reads, so its cost is not the table's."""

    def __init__(self, expression: Expr) -> None:
        self._rows: dict[tuple[Expr, ...], str] = {}
        self.reads: set[tuple[str, int]] = set()
        """Each array, with the number of leading indices that pick the part that is read."""
        self._form = self._cut(expression, frozenset())
        element = expression.function if isinstance(expression, Each) else expression
        self.copies = isinstance(element, Indexed | Symbol)
        self._places = [
            (name, base.name, [*map(compiled, place)])
            for (base, *place), name in self._rows.items()
        ]

    def _cut(self, node: Expr, bound: frozenset[Expr]) -> Expr:
        """With a name of its own for each row, or element, at leading indices that are free."""
        if isinstance(node, Indexed):
            fixed = tuple(takewhile(lambda one: bound.isdisjoint(free(one)), node.indices))
            self.reads.add((node.base.name, len(fixed)))
            if node.is_integer or not fixed:
                return node
            name = self._rows.setdefault((node.base, *fixed), f"_row{len(self._rows)}")
            rest = node.indices[len(fixed) :]
            return array(name)[rest] if rest else scalar(name)
        if isinstance(node, BINDERS):
            bound |= {limit[0] for limit in node.limits}
        args = [self._cut(arg, bound) for arg in node.args]
        return node if args == list(node.args) else rebuild(node, args)

    def _load(self, arithmetic: Exact, state: State) -> None:
        for name, source, place in self._places:
            row = state[source]
            for position in place:
                row = row[Exact.inside(int(position(arithmetic, state)), len(row))]
            state[name] = row

    def in_balls(self, arithmetic: Exact, state: State) -> Any:
        self._load(arithmetic, state)
        return compiled(self._form)(Exact() if self.copies else arithmetic, state)

    def in_arrays(self, state: State, reach: float, seed: int) -> Any:
        self._load(Exact(), state)
        form, exact = chosen(self._form, state), Estimates(state)
        arrays = Jostled(exact, reach, seed) if reach and not self.copies else exact
        with np.errstate(all="ignore"):
            found = arrays(form, {}).value.mid
            if not np.isfinite(found).all():
                found = arrays(rescaled(form), {}).value.mid
        return found.astype(int).tolist() if is_whole(form) else found


value = cache(Value)


def _put(holder: Any, place: Sequence[int], new: Any) -> Any:
    """An array that is no input grows as it is written. What is not written yet is undefined."""
    if not place:
        return new
    rows = holder if isinstance(holder, list) else [*holder] if np.ndim(holder) else []
    rows += [math.nan] * (place[0] + 1 - len(rows))
    rows[place[0]] = _put(rows[place[0]], place[1:], new)
    return rows


def _run(steps: Sequence[Step], evaluate: Callable[[Value], Any], state: State) -> None:
    for step in steps:
        if isinstance(step, Routine):
            _run(step.steps, evaluate, state)
        elif isinstance(step, Repeat):
            counter, *ends = step.limit
            first, last = (_whole(end, state) for end in ends)
            for turn in range(first, last + 1)[:: -1 if step.backwards else 1]:
                state[counter.name] = turn
                _run(step.steps, evaluate, state)
        else:
            name, new = step.subject, evaluate(value(step.value))
            place = [_whole(position, state) for position in step.place]
            state[name] = _put(state.get(name), place, new)


def _centred(balls: Any) -> Any:
    if isinstance(balls, list):
        return list(map(_centred, balls))
    return balls.mid() if isinstance(balls, arb) and balls.is_finite() else balls


def run_in_balls(steps: Sequence[Step], arithmetic: Exact, state: State) -> None:
    taken = count()

    def evaluate(one: Value) -> Any:
        found = one.in_balls(arithmetic, state)
        return found if next(taken) < _ENCLOSED_STEPS else _centred(found)

    _run(steps, evaluate, state)


class ArrayRuns:
    """What the steps leave from one start, exactly and in each trial. All claims share them."""

    def __init__(self, steps: Sequence[Step], start: State) -> None:
        self._steps, self._start = steps, start
        self._left: dict[tuple[float, int], State] = {}

    def _run(self, reach: float, seed: int) -> State:
        state = {name: [*one] if type(one) is list else one for name, one in self._start.items()}
        seeds = count((seed << 32) + 1)
        _run(self._steps, lambda one: one.in_arrays(state, reach, next(seeds)), state)
        return state

    def claimed(self, claim: Expr, values: State, reach: float, seed: int) -> Any:
        """Arrays of different shapes, such as a network's layers, are joined into a flat one."""
        if (reach, seed) not in self._left:
            self._left[reach, seed] = self._run(reach, seed)
        state = {**values, **self._left[reach, seed]}
        limits = claim.limits if isinstance(claim, Each) else ()
        if not any(limits[0][0] in free(limit) for limit in limits[1:]):
            return value(claim).in_arrays(state, reach, seed)
        part, (counter, _, last) = value(Each(claim.function, *limits[1:])), limits[0]
        states = ({**state, counter.name: at} for at in range(_whole(last, state) + 1))
        return np.concatenate([part.in_arrays(one, reach, seed) for one in states], axis=None)
