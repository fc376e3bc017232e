"""The cost of judging a right answer at ten times the rows, against the problem's own cost."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from threadpoolctl import threadpool_limits

from benchmarks.speed.growth import COLUMNS, Point, compared, value
from benchmarks.speed.measuring import allocated_peak
from benchmarks.speed.tables import heading
from mlcanon.conformance import Result, families, judge
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.cases.recipes import Climb, case_of, climbs
from mlcanon.conformance.cases.shrink import count_numbers
from mlcanon.conformance.families.ladders import USUAL_ROWS, pairs_rows
from mlcanon.conformance.targets.reference_adapter import solver
from mlcanon.spec import Problem

_FEWEST_ROWS, _MOST_ROWS = 200, 10_000
# The judges remember their latest work, so each call has a seed of its own. The best time counts,
# since at any size some data take one more trial of the tolerance rule than others.
_WARMING, _TRACED, _TIMED = 0, 1, (2, 3)


def ladder_of(entry: Problem) -> Climb | None:
    """The first on which its rows, or its moves, climb."""
    ways = climbs(entry, 0, USUAL_ROWS, optional=())
    return next((way for way in ways if way.ladder.size in ("n", "T")), None)


def costs(entry: Problem, case: Case) -> tuple[float, float]:
    """Of the fit and its queries, with the data. What no input gives, as a depth, counts as 1."""
    sizes = defaultdict(lambda: 1, case.values)
    queries = case.values.get("m", 0) * value(entry.cost.prediction, sizes)
    space = value(entry.cost.space, sizes) + count_numbers(case)
    return value(entry.cost.time, sizes) + queries, space


def _judging(entry: Problem, way: Climb, rows: int, seed: int) -> tuple[Case, Callable[[], Result]]:
    recipe = replace(way.recipes[0], size=rows, seed=seed)
    case = case_of(entry, way.input_class, recipe, "float64")
    assert case, (entry.id, recipe)
    return case, partial(judge, entry.id, case.inputs, solver(entry)(**case.inputs))


def _point(entry: Problem, way: Climb, rows: int, verdicts: set[str]) -> Point:
    timed = []
    for seed in _TIMED:
        case, call = _judging(entry, way, rows, seed)
        start = time.thread_time()
        verdicts.add(call().verdict)
        timed.append((time.thread_time() - start, costs(entry, case)[0]))
    case, call = _judging(entry, way, rows, _TRACED)
    seconds, time_cost = min(timed)
    return Point(seconds, allocated_peak(call), time_cost, costs(entry, case)[1])


def judging(problems: Sequence[Problem]) -> Iterator[str]:
    heading("Judging ten times the rows", "problem", *COLUMNS)
    for entry in problems:
        if not (way := ladder_of(entry)):
            continue
        rows = families.most_rows(entry) // (50 if pairs_rows(entry) else 10)
        rows = min(max(rows, _FEWEST_ROWS), _MOST_ROWS)
        _judging(entry, way, rows, _WARMING)[1]()
        verdicts: set[str] = set()
        with threadpool_limits(1):
            few, many = (_point(entry, way, k * rows, verdicts) for k in (1, 10))
        yield from compared(entry.id, rows, few, many)
        if verdicts != {"pass"}:
            yield f"{entry.id}: the verdicts on right answers are {', '.join(sorted(verdicts))}"
