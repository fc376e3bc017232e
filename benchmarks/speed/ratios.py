"""The parts that compare with peers. Each prints its tables, and yields what falls short."""

import statistics
from collections.abc import Iterator, Mapping, Sequence

from benchmarks.speed.contest import INTEL, OURS, SKLEARN, Workload
from benchmarks.speed.race import Outcome, race
from benchmarks.speed.tables import figure, heading, megabytes, row, times
from benchmarks.speed.workloads import WORKLOADS

MEAN_TARGET = 10
SMALL_ROWS = 500


def _ratio(outcome: Outcome, library: str) -> str:
    if remark := outcome.figures[library].remark:
        return f"{times(outcome.ratio(library))}, {remark}"
    quality = ", but its answer is better" if library in outcome.behind else ""
    return times(outcome.ratio(library)) + (", less exact" if library in outcome.ahead else quality)


def _others(outcome: Outcome) -> str:
    named = [one for one in outcome.figures if one not in (OURS, SKLEARN)]
    return "; ".join(f"{one} {_ratio(outcome, one)}" for one in named)


def _prediction(outcome: Outcome, library: str) -> str:
    ours, theirs = outcome.figures[OURS].predict, outcome.figures.get(library)
    return times(theirs.predict / ours) if ours and theirs and theirs.predict else ""


def _worse(name: str, outcome: Outcome) -> Iterator[str]:
    if SKLEARN in outcome.behind:
        ours, theirs = (outcome.figures[one].flaw for one in (OURS, SKLEARN))
        yield f"{name}: our {outcome.measure} is {ours!r}, against {theirs!r}"


def _answers(outcomes: Mapping[str, Outcome]) -> None:
    heading("Answers", "workload", "measure", "ours", SKLEARN, "others")
    for name, outcome in outcomes.items():
        flaws = {
            library: f"{one.flaw:.{6 if abs(one.flaw) > 0.01 else 2}g}"
            for library, one in outcome.figures.items()
        }
        first = flaws.pop(OURS), flaws.pop(SKLEARN, "")
        row([name, outcome.measure, *first, "; ".join(map(" ".join, flaws.items()))])


def answers(workloads: Sequence[Workload], others: bool) -> Iterator[str]:
    """With no round timed, the last of a library's solvers stands for it."""
    outcomes = {one.name: race(one.build(one.rows), others, 0, False) for one in workloads}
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


def _short(workload: Workload, outcome: Outcome) -> Iterator[str]:
    goals = {
        SKLEARN: (workload.target and outcome.ratio(), workload.target),
        "the fastest peer": (outcome.over_fastest(), workload.over_fastest),
    }
    for whom, (ratio, target) in goals.items():
        if ratio is not None and ratio < target:
            yield f"{workload.name}: {ratio:.2f}× over {whom} is short of {target:g}×"


def fits(workloads: Sequence[Workload], others: bool, rounds: int) -> Iterator[str]:
    columns = "ours, s", f"{SKLEARN}, s", "ratio", "target", "over others", "target"
    heading("Ratios", "workload", *columns)
    outcomes, small = {}, {}
    for workload in workloads:
        name, contest = workload.name, workload.build(workload.rows)
        outcome = outcomes[name] = race(contest, others, rounds, details=workload.standing)
        if workload.standing:
            rows = min(SMALL_ROWS, workload.rows)
            small[name] = race(workload.build(rows), False, 1, details=False)
        theirs = outcome.figures.get(SKLEARN)
        seconds = figure(outcome.figures[OURS].solve), figure(theirs.solve if theirs else None)
        goals = [f"{one:g}×" if one else "" for one in (workload.target, workload.over_fastest)]
        ratio = times(outcome.ratio()) if theirs else ""
        row([name, *seconds, ratio, goals[0], _others(outcome), goals[1]])
        yield from _worse(name, outcome)
        yield from _short(workload, outcome)
    if len(small) == sum(one.standing for one in WORKLOADS):
        mean = statistics.geometric_mean(outcomes[name].ratio() for name in small)
        row(["geometric mean of the standing", "", "", times(mean), f"{MEAN_TARGET}×", "", ""])
        if mean < MEAN_TARGET:
            yield f"the geometric mean of {mean:.2f}× is short of {MEAN_TARGET}×"
    _answers(outcomes)
    _details({name: outcomes[name] for name in small}, small)


def variations(workloads: Sequence[Workload], others: bool, rounds: int) -> Iterator[str]:
    heading("Other shapes", "workload", "with", "ours, s", "ratio", "over others")
    for workload in workloads:
        for label, changes in workload.variations.items():
            contest = workload.build(**{"n": workload.rows, **changes})
            outcome = race(contest, others, rounds, details=False)
            seconds = figure(outcome.figures[OURS].solve)
            row([workload.name, label, seconds, times(outcome.ratio()), _others(outcome)])
            yield from _worse(f"{workload.name}, {label}", outcome)
            if outcome.ratio() < 1:
                yield f"{workload.name}, {label}: slower than {SKLEARN}"
