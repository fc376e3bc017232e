"""One answer to one case, a check that is made of it, and the check's outcome."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.regions import Region
from mlcanon.spec.catalogue.statement import Condition
from mlcanon.spec.evaluation.array_oracle import Shared
from mlcanon.spec.evaluation.tolerance import Expected, Precision
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.language.variables import NEW

Result = TypeVar("Result")


@dataclass(frozen=True)
class Evidence:
    """One answer to one case. The answer's values are float arrays of the right shapes."""

    inputs: Values
    answer: Mapping[str, Array]
    precision: Precision
    offsets: Mapping[str, float] = field(default_factory=dict)
    _memo: dict[object, Any] = field(default_factory=dict)
    _of_case: dict[object, Any] = field(default_factory=dict)
    is_brief: bool = False
    """Only the state of an outcome is read, so a costly explanation may be left out."""

    def expect(self, expression: Expr, **more: object) -> Expected:
        """An expression of the inputs, the outputs and `more`."""
        if not more and expression in self._memo:
            known: Expected = self._memo[expression]
            return known
        new = {NEW + name: value for name, value in self.answer.items()}
        values = {**self.answer, **new, **self.inputs, **more}
        moved = {NEW + name: shift for name, shift in self.offsets.items() if name in self.answer}
        shared = replace(self._memo.setdefault(Shared, Shared()), apart_from=more.keys())
        expected = Expected(expression, values, self.precision, {**self.offsets, **moved}, shared)
        if not more:
            self._memo[expression] = expected
        return expected

    def floor(self, condition: Condition) -> Array | float:
        """What the condition adds to every allowance."""
        if condition.floor is None:
            return 0.0
        return self.precision.reach * self.expect(condition.floor).value

    def once(self, work: Callable[..., Result], *args: object) -> Result:
        """`work(self, *args)`, shared among conditions. It must not read the tolerance."""
        if (work, args) not in self._memo:
            self._memo[work, args] = work(self, *args)
        result: Result = self._memo[work, args]
        return result

    def _digest(self, values: Array) -> object:
        """An input or an output is read only once. It is kept, so that no other gets its id."""
        if id(values) in self._of_case:
            return self._of_case[id(values)][0]
        read = values[:1] if values.strides == (0,) else values
        digest = values.shape, zlib.crc32(np.ascontiguousarray(read).data)
        if any(values is one for one in (*self.inputs.values(), *self.answer.values())):
            self._of_case[id(values)] = digest, values
        return digest

    def for_case(self, work: Callable[[], Result], *key: object) -> Result:
        """`work()`, shared among all the variants and answers of the case.

        The key names it, and holds all that it reads and that may differ among those.
        """
        key = tuple(self._digest(one) if isinstance(one, np.ndarray) else one for one in key)
        if key not in self._of_case:
            self._of_case[key] = work()
        result: Result = self._of_case[key]
        return result

    def given(self, **outputs: Array) -> "Evidence":
        """As if the answer held these outputs too."""
        return replace(self, answer={**self.answer, **outputs}, _memo={})

    def loosened(self) -> "Evidence":
        return replace(self, precision=self.precision.loosened())


@dataclass(frozen=True)
class Outcome:
    """`open` means that this case cannot tell a right answer from a wrong one."""

    state: Literal["held", "open", "broken"]
    got: object = None
    expected: object = None
    note: str = ""
    ratio: Callable[[], float] | None = field(default=None, compare=False)
    """Works out the largest error over its whole allowance. No verdict depends on it."""

    def measured(self, sides: Callable[[], tuple[Any, Any]]) -> "Outcome":
        """With a ratio. `sides` gives the errors and their allowances, and is called late."""

        def ratio() -> float:
            error, allowance = sides()
            return float(np.where(error == 0, 0, np.divide(error, allowance)).max(initial=0))

        return Outcome(self.state, self.got, self.expected, self.note, ratio)

    def measured_by(self, parts: Sequence["Outcome"]) -> "Outcome":
        """With the largest ratio among the outcomes that this one sums up."""
        ratios = [part.ratio for part in parts if part.ratio]
        return replace(self, ratio=lambda: max(ratio() for ratio in ratios)) if ratios else self


HELD, OPEN = Outcome("held"), Outcome("open")


def broken(got: object, expected: object, note: str = "") -> Outcome:
    return Outcome("broken", got, expected, note)


@dataclass(frozen=True)
class Check:
    """A condition's test, for an answer that has every output in `needs` and none in `unless`."""

    condition: Condition
    needs: tuple[str, ...]
    test: Callable[[Evidence], Outcome]
    unless: tuple[str, ...] = ()
    discrete: bool = False
    """A discrete condition is right or wrong, never imprecise."""
    also: tuple[str, ...] = ()
    """Outputs that it does without, but judges where they are returned."""
    sharp: bool = False
    """It pins a real number down, so meeting it even once is no coincidence."""
    mostly: bool = False
    """It need hold only on most of the cases that it can judge, so a whole run is tallied."""
    region: Callable[[Evidence], Region | None] | None = None
    """What it accepts of its one output. The evidence holds no answer."""

    @property
    def name(self) -> str:
        return self.condition.name

    @property
    def statement(self) -> str:
        return self.condition.text

    def applies(self, answer: Mapping[str, object]) -> bool:
        return all(name in answer for name in self.needs) and answer.keys().isdisjoint(self.unless)

    def on(self, change: Callable[[Evidence], Evidence]) -> "Check":
        """The same check and region, of the evidence as `change` gives it."""
        region = self.region
        return replace(
            self,
            test=lambda evidence: self.test(change(evidence)),
            region=region and (lambda evidence: region(change(evidence))),
        )

    def without_credit(self) -> "Check":
        """For a condition that wrong answers meet too."""

        def test(evidence: Evidence) -> Outcome:
            outcome = self.test(evidence)
            return outcome if outcome.state == "broken" else OPEN

        return replace(self, test=test)


def region_of(checks: Sequence[Check], output: str, evidence: Evidence) -> Region | None:
    """What the checks accept of an output that is returned alone. Raises Undecided."""
    for check in checks:
        if check.region and check.needs == (output,) and check.applies({output: None}):
            with np.errstate(all="ignore"):
                return check.region(evidence)
    return None
