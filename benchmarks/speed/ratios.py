"""The parts that compare with peers. Each prints its tables, and yields what falls short."""

import statistics
from collections.abc import Iterator, Mapping, Sequence

from benchmarks.speed.contest import INTEL, LIGHTGBM, OURS, SKLEARN, Workload
from benchmarks.speed.race import Outcome, race
from benchmarks.speed.tables import figure, heading, megabytes, row, times
from benchmarks.speed.workloads import WORKLOADS

MEAN_TARGET = 5
SMALL_ROWS = 500


def _ratio(outcome: Outcome, library: str) -> str:
    quality = ", but its answer is better" if library in outcome.behind else ""
    return times(outcome.ratio(library)) + (", less exact" if library in outcome.ahead else quality)


def _others(outcome: Outcome) -> str:
    named = [one for one in (INTEL, LIGHTGBM) if one in outcome.figures]
    return "; ".join(f"{one} {_ratio(outcome, one)}" for one in named)


def _prediction(outcome: Outcome, library: str) -> str:
    ours, theirs = outcome.figures[OURS].predict, outcome.figures.get(library)
    return times(theirs.predict / ours) if ours and theirs and theirs.predict else ""


def _worse(name: str, outcome: Outcome) -> Iterator[str]:
    if SKLEARN in outcome.behind:
        ours, theirs = (outcome.figures[one].flaw for one in (OURS, SKLEARN))
        yield f"{name}: our {outcome.measure} is {ours!r}, against {theirs!r}"


def _answers(outcomes: Mapping[str, Outcome]) -> None:
    heading("Answers", "workload", "measure", "ours", SKLEARN, "other")
    for name, outcome in outcomes.items():
        flaws = [f"{one.flaw:.{6 if one.flaw > 0.01 else 2}g}" for one in outcome.figures.values()]
        row([name, outcome.measure, *flaws, *[""] * (3 - len(flaws))])


def answers(workloads: Sequence[Workload], libraries: Sequence[str]) -> Iterator[str]:
    """With no round timed, the last of a library's solvers stands for it."""
    outcomes = {one.name: race(one.build(one.rows), libraries, 0, False) for one in workloads}
    _answers(outcomes)
    for name, outcome in outcomes.items():
        yield from _worse(name, outcome)


def _details(outcomes: Mapping[str, Outcome], small: Mapping[str, Outcome]) -> None:
    heading(
        "Prediction, a small call and memory",
        *("workload", "prediction ms", f"over {SKLEARN}", f"over {INTEL}"),
        *(f"{SMALL_ROWS} rows, ms", f"over {SKLEARN}", "peak MB", f"{SKLEARN}'s"),
    )
    for name, outcome in outcomes.items():
        ours, theirs = outcome.figures[OURS], outcome.figures[SKLEARN]
        row(
            [
                name,
                figure(ours.predict and 1000 * ours.predict),
                *(_prediction(outcome, library) for library in (SKLEARN, INTEL)),
                figure(1000 * small[name].figures[OURS].solve),
                times(small[name].ratio()),
                *(megabytes(one.memory) for one in (ours, theirs)),
            ]
        )


def fits(workloads: Sequence[Workload], libraries: Sequence[str], rounds: int) -> Iterator[str]:
    heading("Ratios", "workload", "ours, s", f"{SKLEARN}, s", "ratio", "target", "over others")
    outcomes, small = {}, {}
    for workload in workloads:
        name = workload.name
        outcome = outcomes[name] = race(workload.build(workload.rows), libraries, rounds)
        rows = min(SMALL_ROWS, workload.rows)
        small[name] = race(workload.build(rows), [SKLEARN], 1, details=False)
        seconds = [figure(outcome.figures[one].solve) for one in (OURS, SKLEARN)]
        row([name, *seconds, times(outcome.ratio()), f"{workload.target:g}×", _others(outcome)])
        yield from _worse(name, outcome)
        if outcome.ratio() < workload.target:
            yield f"{name}: {outcome.ratio():.2f}× is short of {workload.target:g}×"
    mean = statistics.geometric_mean(outcome.ratio() for outcome in outcomes.values())
    row(["geometric mean", "", "", times(mean), f"{MEAN_TARGET}×", ""])
    if len(workloads) == len(WORKLOADS) and mean < MEAN_TARGET:
        yield f"the geometric mean of {mean:.2f}× is short of {MEAN_TARGET}×"
    _answers(outcomes)
    _details(outcomes, small)


def variations(
    workloads: Sequence[Workload], libraries: Sequence[str], rounds: int
) -> Iterator[str]:
    heading("Other shapes", "workload", "with", "ours, s", "ratio", "over others")
    for workload in workloads:
        for label, changes in workload.variations.items():
            contest = workload.build(**{"n": workload.rows, **changes})
            outcome = race(contest, libraries, rounds, details=False)
            seconds = figure(outcome.figures[OURS].solve)
            row([workload.name, label, seconds, times(outcome.ratio()), _others(outcome)])
            yield from _worse(f"{workload.name}, {label}", outcome)
            if outcome.ratio() < 1:
                yield f"{workload.name}, {label}: slower than {SKLEARN}"
