"""Conditions that need hold only on most cases, and so are decided by a whole run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import comb

from mlcanon.conformance.cases.classes import FINDING_CLASSES
from mlcanon.conformance.cases.shrink import complexity
from mlcanon.conformance.judging.checks import Checked, Failure

# The most that a tally's chance may be of rejecting what succeeds on half of all cases or more.
_FALSE_ALARM = 1e-4


@dataclass(frozen=True)
class Tally:
    """One such check, over the ordinary cases or the hard ones.

    Between a majority that holds and one that fails beyond chance, it judges nothing.
    """

    check: str
    checked: Sequence[Checked]

    @property
    def misses(self) -> list[Failure]:
        return [miss for one in self.checked if (miss := one.tallied[self.check])]

    @property
    def holds(self) -> bool:
        return 2 * len(self.misses) < len(self.checked)

    @property
    def fails(self) -> bool:
        """By the sign test."""
        count = len(self.checked)
        tail = sum(comb(count, missed) for missed in range(len(self.misses), count + 1))
        return bool(tail / 2**count <= _FALSE_ALARM)

    def example(self) -> Failure:
        """From the first input class with a miss, which varies least with the seed."""
        misses, classes = self.misses, list(FINDING_CLASSES)
        miss = min(
            misses, key=lambda one: (classes.index(one.case.input_class.name), complexity(one.case))
        )
        note = f"It fails on {len(misses)} of {len(self.checked)} such cases, as here. {miss.note}"
        return replace(miss, note=note.strip())


def tallies(checked: Sequence[Checked]) -> list[Tally]:
    pools = defaultdict(list)
    for one in checked:
        for check in one.tallied:
            pools[check, one.case.input_class.hard].append(one)
    return [Tally(check, pool) for (check, _), pool in pools.items()]
