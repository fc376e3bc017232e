"""One contest, run: the answers are compared first, and then the times."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from benchmarks.speed.contest import OURS, SKLEARN, Contest, Runner
from benchmarks.speed.measuring import best_times, resident_peak, timed

# A peer whose first call takes so many seconds is timed by that alone. None compiles for so long.
_ONLY_ONCE = 60


@dataclass(frozen=True)
class Figures:
    """Of one library's fastest solver. Times are seconds, and memory is bytes."""

    flaw: float
    solve: float
    predict: float | None
    memory: float | None
    remark: str | None


@dataclass(frozen=True)
class Outcome:
    """`behind` has the peers with a better answer than ours, and `ahead` those with a worse."""

    measure: str
    figures: Mapping[str, Figures]
    behind: frozenset[str]
    ahead: frozenset[str]

    def ratio(self, library: str = SKLEARN) -> float:
        return self.figures[library].solve / self.figures[OURS].solve

    def over_fastest(self) -> float | None:
        """Among the peers that solve the same problem as well as we do."""
        alike = {library for library, one in self.figures.items() if one.remark is None}
        return min(map(self.ratio, alike - {OURS} - self.ahead), default=None)


def _fastest(runners: Sequence[Runner], times: Sequence[float]) -> list[int]:
    by_time = sorted(range(len(runners)), key=times.__getitem__, reverse=True)
    return sorted({runners[index].library: index for index in by_time}.values())


def race(contest: Contest, others: bool, rounds: int, details: bool = True) -> Outcome:
    """`others` are the peers beside scikit-learn. `details` adds prediction and memory."""
    runners = [contest.ours, *(one for one in contest.peers if others or one.library == SKLEARN)]
    answers, firsts = zip(*(timed(runner.solve) for runner in runners), strict=True)  # compiling
    flaws = [runner.flaw(answer) for runner, answer in zip(runners, answers, strict=True)]
    again = [index for index, first in enumerate(firsts) if first < _ONLY_ONCE or not index]
    best = dict(zip(again, best_times([runners[i].solve for i in again], rounds), strict=True))
    times = [best.get(index, first) for index, first in enumerate(firsts)]
    kept = _fastest(runners, times)
    asks = {i: partial(ask, answers[i]) for i in kept if details and (ask := runners[i].predict)}
    for ask_once in asks.values():
        ask_once()
    predictions = dict(zip(asks, best_times([*asks.values()], rounds), strict=True))
    figures = {
        runners[i].library: Figures(
            flaws[i],
            times[i],
            predictions.get(i),
            resident_peak(runners[i].solve) if details else None,
            say(answers[i]) if (say := runners[i].remark) else None,
        )
        for i in kept
    }
    theirs = {library: one.flaw for library, one in figures.items() if library != OURS}
    return Outcome(
        contest.measure,
        figures,
        frozenset(one for one, flaw in theirs.items() if not contest.as_good(flaws[0], flaw)),
        frozenset(one for one, flaw in theirs.items() if not contest.as_good(flaw, flaws[0])),
    )
