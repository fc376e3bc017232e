"""Time and memory at ten times the rows, against the cost expression of the spec's entry."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy

from benchmarks.speed.contest import Workload
from benchmarks.speed.measuring import allocated_peak, best_times
from benchmarks.speed.tables import figure, heading, megabytes, row, times
from mlcanon.spec import Problem, entries

# Two timings on a shared machine differ by this much, and a linear cost leaves no room for it.
NOISE = 1.3
# Fewer bytes than this are the bookkeeping of threads, and count as this many.
LEAST_MEMORY = 1e6
COLUMNS = "from rows", "to s", "time", "its cost", "to MB", "memory", "its cost"


@dataclass(frozen=True)
class Point:
    seconds: float
    memory: float
    time_cost: float
    space_cost: float


def value(cost: Any, sizes: Mapping[str, float]) -> float:
    cost = sympy.S(cost)
    return float(cost.subs({symbol: sizes[symbol.name] for symbol in cost.free_symbols}))


def costs(workload: Workload, sizes: Mapping[str, float]) -> tuple[float, float]:
    """The entry's time and space at these sizes."""
    entry = entries[workload.entry]
    assert isinstance(entry, Problem)
    if workload.predicts:  # on every training row
        return sizes["n"] * value(entry.cost.prediction, sizes), value(entry.cost.space, sizes)
    return value(entry.cost.time, sizes), value(entry.cost.space, sizes)


def _point(workload: Workload, rows: int, rounds: int) -> Point:
    contest = workload.build(rows)
    sizes = contest.sizes(contest.ours.solve())
    (seconds,) = best_times([contest.ours.solve], rounds)
    return Point(seconds, allocated_peak(contest.ours.solve), *costs(workload, sizes))


def compared(name: str, rows: int, few: Point, many: Point) -> Iterator[str]:
    """Prints a row of the table, and yields what has grown faster than its cost."""
    time = many.seconds / few.seconds, many.time_cost / few.time_cost
    more_memory = max(many.memory, LEAST_MEMORY) / max(few.memory, LEAST_MEMORY)
    memory = more_memory, many.space_cost / few.space_cost
    measured = figure(many.seconds), *map(times, time), megabytes(many.memory)
    row([name, rows, *measured, *map(times, memory)])
    for what, (grew, allowed) in (("time", time), ("memory", memory)):
        if grew > NOISE * allowed:
            yield f"{name}: {what} grew {grew:.1f}×, and its cost {allowed:.1f}×"


def growth(workloads: Sequence[Workload], rounds: int) -> Iterator[str]:
    heading("Ten times the rows", "workload", *COLUMNS)
    for workload in workloads:
        few, many = (_point(workload, k * workload.growth_rows, rounds) for k in (1, 10))
        yield from compared(workload.name, workload.growth_rows, few, many)
