"""What a run did not check, in the words that the terminal, the page and JUnit share."""

from collections import defaultdict
from collections.abc import Sequence

from mlcanon.conformance.judging.results import Result, is_relation
from mlcanon.conformance.reporting.report import Report

_MOST_IDS = 5
_ENDINGS = {
    "time": "ran out of time",
    "memory": "ran out of memory",
    "declined": "was declined",
    "refused": "was refused",
    "undecided": "was left undecided",
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def undecided(result: Result) -> int:
    return result.cases - result.judged - result.declined - result.refused


def of_result(result: Result) -> list[tuple[str, str]]:
    """A lead and its text, for each line."""
    names = {
        "outputs never returned": result.unreturned_outputs,
        "checks always refused"
        if is_relation(result.id)
        else "outputs not judged": result.unjudged_outputs,
        "optional inputs never sent": result.unsent_inputs,
        "input classes not judged": result.unjudged_classes,
    }
    lines = [(lead, ", ".join(some)) for lead, some in names.items() if some]
    lines += [
        (f"{name} {_ENDINGS[one.ended]}", f"judged up to {one.size:,} of {one.top:,} {one.counts}")
        for name, one in result.reached.items()
        if one.ended in _ENDINGS and (one.size or one.ended in ("time", "memory"))
    ]
    fate = "not judged" if is_relation(result.id) else "declined"
    return lines + [(f"{count} {fate}", why) for why, count in result.declined_because.items()]


def left_out(report: Report, also_run: Sequence[str] = ()) -> str:
    """A large family of which nothing was run goes by its glob. pytest has a report for each id."""
    families = defaultdict(list)
    for id in report.left_out:
        families[id.partition(".")[0]].append(id)
    run = {id.partition(".")[0] for id in [*also_run, *(one.id for one in report.results)]}
    names = [
        ", ".join(ids) if family in run or len(ids) <= _MOST_IDS else f"{family}.*"
        for family, ids in families.items()
    ]
    return f"Left out by --only: {', '.join(names)}." if names else ""


def in_all(report: Report) -> str:
    """One sentence, or nothing if all was checked."""
    results = report.results
    ladders = [reach for one in results for reach in one.reached.values()]
    counts = [
        (len(report.left_out), "id", "left out"),
        (sum(len(one.unreturned_outputs) for one in results), "output", "never returned"),
        (
            sum(len(one.unjudged_outputs) for one in results if not is_relation(one.id)),
            "output",
            "not judged",
        ),
        (sum(len(one.unsent_inputs) for one in results), "optional input", "never sent"),
        (sum(one.declined for one in results), "case", "declined"),
        (sum(one.refused for one in results), "case", "refused"),
        (sum(map(undecided, results)), "case", "undecided"),
        (sum(one.ended == "time" for one in ladders), "ladder", "ended by a time-out"),
        (sum(one.ended == "memory" for one in ladders), "ladder", "ended for lack of memory"),
        (sum(one.not_run for one in results), "case", "not run"),
    ]
    parts = [f"{counted(count, noun)} {fate}" for count, noun, fate in counts if count]
    return f"Not checked: {', '.join(parts)}." if parts else ""
