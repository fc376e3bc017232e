"""Learns what a condition wants of one output, from answers that are sure to be wrong."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mlcanon.spec.catalogue.conditions import Condition, Evidence, Outcome
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.tolerance import OutOfRange

_ABSURD = 1e150


@dataclass(frozen=True)
class Probe:
    """Of the conditions, those that bear the output's name and need no other output are asked."""

    conditions: tuple[Condition, ...]
    evidence: Evidence
    """Its answer is ignored."""
    output: str
    shape: tuple[int, ...]

    def _outcomes(self, *fills: float) -> Iterator[Outcome]:
        given = self.evidence
        for condition in self.conditions:
            if condition.name == self.output and condition.applies({self.output: None}):
                for fill in fills:
                    answer = {self.output: np.full(self.shape, fill)}
                    evidence = Evidence(given.inputs, answer, given.precision, given.offsets)
                    with np.errstate(all="ignore"):
                        outcome = condition.test(evidence)
                    yield outcome

    def rejection(self) -> Outcome | None:
        """None where the case cannot tell. Only 0 is sure to be no multiple of a direction."""
        try:
            return next(
                (one for one in self._outcomes(_ABSURD, 0.0) if one.state == "broken"), None
            )
        except Undecided:
            return None

    def right_value(self) -> object:
        """None where it is not known."""
        expected = outcome.expected if (outcome := self.rejection()) else None
        # Where the condition builds on the answer, its expectation is as absurd.
        is_absurd = isinstance(expected, np.ndarray) and np.any(np.abs(expected) > _ABSURD**0.5)
        return None if is_absurd else expected

    def overflows(self) -> bool:
        """Whether the right value is too large for the target's type."""
        try:
            next(self._outcomes(0.0), None)  # an absurd answer could itself make something overflow
        except Undecided as reason:
            return isinstance(reason, OutOfRange)
        return False
