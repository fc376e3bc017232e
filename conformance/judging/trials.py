"""What an examination holds: its trials, their tallies, and the witnesses of its findings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import comb

from mlcanon.conformance.cases.classes import FINDING_CLASSES
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.cases.shrink import complexity
from mlcanon.conformance.conditions.evidence import Check
from mlcanon.conformance.judging.checks import Assessment, Failure
from mlcanon.conformance.transport.protocol import Reply

# The most that a tally's chance may be of rejecting what succeeds on half of all cases or more.
_FALSE_ALARM = 1e-4


@dataclass(frozen=True)
class Trial:
    case: Case
    reply: Reply
    assessment: Assessment

    @property
    def is_refused(self) -> bool:
        return self.reply.kind == "raised" and self.case.input_class.hard


@dataclass(frozen=True)
class Witness:
    """The smallest case on which a check fails worst, within one input class."""

    check: str
    case: Case
    failure: Failure
    explained: bool
    failures: int
    tallied: bool = False
    """It only illustrates a tally, so it proves nothing alone and is not shrunk."""
    farthest: "Witness | None" = None
    """The class's case with the largest error, where errors can be measured."""

    @property
    def error(self) -> float | None:
        return (self.farthest or self).failure.error


@dataclass(frozen=True)
class Tally:
    """A condition that need hold only on most cases, over the ordinary ones or the hard ones.

    Between a majority that holds and one that fails beyond chance, it judges nothing.
    """

    condition: Check
    trials: Sequence[Trial]

    @property
    def misses(self) -> list[tuple[Case, Failure]]:
        found = ((one.case, one.assessment.tallied[self.condition.name]) for one in self.trials)
        return [(case, miss) for case, miss in found if miss]

    @property
    def holds(self) -> bool:
        return 2 * len(self.misses) < len(self.trials)

    @property
    def fails(self) -> bool:
        """By the sign test."""
        count = len(self.trials)
        tail = sum(comb(count, missed) for missed in range(len(self.misses), count + 1))
        return bool(tail / 2**count <= _FALSE_ALARM)

    def witness(self) -> Witness:
        """From the first input class with a miss, which varies least with the seed."""
        misses, classes = self.misses, list(FINDING_CLASSES)
        case, miss = min(
            misses, key=lambda one: (classes.index(one[0].input_class.name), complexity(one[0]))
        )
        note = f"It fails on {len(misses)} of {len(self.trials)} such cases, as here. {miss.note}"
        failure = replace(miss, note=note.strip())
        return Witness(self.condition.name, case, failure, False, len(misses), tallied=True)
