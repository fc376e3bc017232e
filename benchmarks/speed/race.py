"""One contest, run: the answers are compared first, and then the times."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from benchmarks.speed.contest import OURS, SKLEARN, Contest, Runner
from benchmarks.speed.measuring import best_times, resident_peak


@dataclass(frozen=True)
class Figures:
    """Of one library's fastest solver. Times are seconds, and memory is bytes."""

    flaw: float
    solve: float
    predict: float | None
    memory: float | None


@dataclass(frozen=True)
class Outcome:
    """`behind` has the peers with a better answer than ours, and `ahead` those with a worse."""

    measure: str
    figures: Mapping[str, Figures]
    behind: frozenset[str]
    ahead: frozenset[str]

    def ratio(self, library: str = SKLEARN) -> float:
        return self.figures[library].solve / self.figures[OURS].solve


def _fastest(runners: Sequence[Runner], times: Sequence[float]) -> list[int]:
    by_time = sorted(range(len(runners)), key=times.__getitem__, reverse=True)
    return sorted({runners[index].library: index for index in by_time}.values())


def race(contest: Contest, libraries: Sequence[str], rounds: int, details: bool = True) -> Outcome:
    """`details` adds the time of a prediction, and the memory."""
    runners = [contest.ours, *(one for one in contest.peers if one.library in libraries)]
    answers = [runner.solve() for runner in runners]  # which also compiles
    flaws = [runner.flaw(answer) for runner, answer in zip(runners, answers, strict=True)]
    times = best_times([runner.solve for runner in runners], rounds)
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
