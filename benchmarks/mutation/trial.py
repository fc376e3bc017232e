"""Whether `mlcanon check reference` would fail on a mutant, by the least work that settles it."""

import ast
import math
import resource
import signal
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from types import FrameType
from typing import NoReturn, cast, get_args

import numpy as np

from benchmarks.mutation import asking, loading
from benchmarks.mutation.forks import Ending
from benchmarks.mutation.mutants import Mutant
from benchmarks.mutation.outcome import Outcome, Way
from benchmarks.mutation.source import Modules
from benchmarks.mutation.tracing import Run
from mlcanon.conformance.judging.checks import Checked, check_reply
from mlcanon.conformance.judging.tallies import tallies
from mlcanon.conformance.judging.verdict import verdict_on
from mlcanon.conformance.targets import resolve

# All in CPU time. A case hangs if it stays in one `while` loop for this multiple of its own time,
# and at least the floor. Other loops have an end, so they get the whole of the command's timeout.
_HANG_MULTIPLE, _HANG_FLOOR, _LOOKS = 200, 4.0, 4
# A mutant is given up, and not caught, after the timeout plus this multiple of its cases' time.
_SLOW_MULTIPLE = 10
_MEMORY = 4 << 30


def _in_order(runs: Sequence[Run]) -> list[Run]:
    """Ordinary cases first and cheap ones first, with an equal share of the time for each id."""
    groups: dict[tuple[bool, str], list[Run]] = defaultdict(list)
    for run in sorted(runs, key=_cost):
        groups[run.case.input_class.hard, run.id].append(run)
    due = {
        run: (hard, spent)
        for (hard, _), group in groups.items()
        for run, spent in zip(group, accumulate(map(_cost, group)), strict=True)
    }
    return sorted(runs, key=due.__getitem__)


def _cost(run: Run) -> float:
    return run.seconds + run.seconds_to_judge


def warm(modules: Modules, runs: Iterable[Run]) -> None:
    """Do once what each fork would repeat: import libraries, and compile the oracle's code."""
    loading.install(modules, loading.unmutated)
    cheapest = {}
    for run in sorted(runs, key=_cost, reverse=True):
        words = (value for value in run.case.inputs.values() if isinstance(value, str))
        cheapest[run.id, *words] = run
    for run in cheapest.values():
        check_reply(asking.offer(run.id), run.case, asking.reply(asking.ask(run.request)))


def _numbers(answer: object) -> Iterator[float]:
    if isinstance(answer, list):
        for part in answer:
            yield from _numbers(part)
    else:
        yield float(answer) if isinstance(answer, int | float) else math.nan


def _change(old: object, new: object) -> float:
    if isinstance(old, dict) and isinstance(new, dict):
        return max(_change(old[name], new.get(name)) for name in old)
    before, after = (np.array(list(_numbers(one))) for one in (old, new))
    if before.shape != after.shape:
        return math.inf
    with np.errstate(all="ignore"):
        gap = np.abs(before - after)[before != after].max(initial=0)
        size = np.abs(np.concatenate([before, after])).max(initial=0)
        return float(np.nan_to_num(gap / size, nan=math.inf)) if gap else 0.0


class _Watch:
    """Ends the fork when a case hangs. It counts CPU time, so the machine's load is no matter."""

    def __init__(self, texts: Mapping[str, str], hung: Callable[[Run], NoReturn]) -> None:
        self._texts, self._hung, self._timeout = texts, hung, resolve("reference", None).timeout

    def _loops(self, frame: FrameType | None) -> Iterator[tuple[FrameType, int]]:
        while frame:
            text, line = self._texts.get(frame.f_code.co_filename, ""), frame.f_lineno or 0
            for node in ast.walk(ast.parse(text)):
                if isinstance(node, ast.While) and node.lineno <= line <= (node.end_lineno or 0):
                    yield frame, node.lineno
            frame = frame.f_back

    def ask(self, run: Run) -> str:
        start, looks = time.process_time(), []

        def look(_: int, frame: FrameType | None) -> None:
            looks.append(set(self._loops(frame)))
            stuck = len(looks) >= _LOOKS and set.intersection(*looks[-_LOOKS:])
            if stuck or time.process_time() - start > self._timeout:
                self._hung(run)

        interval = min(max(_HANG_FLOOR, _HANG_MULTIPLE * run.seconds), self._timeout) / _LOOKS
        signal.signal(signal.SIGPROF, look)
        signal.setitimer(signal.ITIMER_PROF, interval, interval)
        try:
            return asking.ask(run.request)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)


def _limit(runs: Sequence[Run]) -> None:
    seconds = math.ceil(resolve("reference", None).timeout + _SLOW_MULTIPLE * sum(map(_cost, runs)))
    for kind, most in ((resource.RLIMIT_CPU, seconds + 30), (resource.RLIMIT_AS, _MEMORY)):
        resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _way(verdict: str) -> Way:
    return cast(Way, verdict) if verdict in get_args(Way) else "wrong"


def attempt(
    modules: Modules,
    mutant: Mutant,
    runs: Sequence[Run],
    by_id: Mapping[str, Sequence[Run]],
    finish: Callable[[Outcome], NoReturn],
) -> Outcome:
    """`runs` are those that run the line. It replaces the reference, so it belongs in a fork."""
    _limit(runs)
    own, text = mutant.site.module, mutant.source()
    code = loading.compiled(own, text)
    loading.install(modules, lambda module: code if module is own else loading.unmutated(module))
    texts = {loading.filename(one): text if one is own else one.text for one in modules.values()}
    found = Outcome(cases=len(runs))

    def hung(run: Run) -> NoReturn:
        finish(replace(found, caught="hang", by=run.id, note=f"on {run.case.input_class.name}"))

    watch = _Watch(texts, hung)
    new: dict[Run, Checked] = {}
    for run in _in_order(runs):
        if (answer := watch.ask(run)) == run.answer:
            continue
        reply = asking.reply(answer)
        new[run] = check_reply(asking.offer(run.id), run.case, reply)
        failures = new[run].failures
        # A diagnosis may rename such a failure, but never excuses it.
        for check, failure in failures.items():
            if failure.verdict != "imprecise":
                note = f"{check} on {run.case.input_class.name}"
                return replace(found, caught=_way(failure.verdict), by=run.id, note=note)
        old = asking.reply(run.answer)
        if reply.kind == old.kind == "answer":
            change = max(found.largest_change, _change(old.answer, reply.answer))
            found = replace(found, changed=found.changed + 1, largest_change=change)
        elif old.kind == "answer":
            found = replace(found, refused=found.refused + 1, note=reply.raised[0])
        found = replace(found, imprecise=found.imprecise + bool(failures))
    for id in dict.fromkeys(run.id for run in new):
        # All of the id's cases decide its tallies, and the verdict `unchecked`.
        checked = [new.get(run, run.checked) for run in by_id[id]]
        if verdict_on(asking.offer(id), checked).fails():
            for tally in tallies(checked):
                if tally.fails:
                    note = f"the tally of {tally.check}"
                    return replace(found, caught=_way(tally.example().verdict), by=id, note=note)
            return replace(found, caught="unchecked", by=id)
    return found


def outcome_of(ending: Ending[Outcome], cases: int) -> Outcome:
    """Where the fork gave no outcome, only a crash counts as caught."""
    if ending.result:
        return replace(ending.result, seconds=ending.seconds)
    bare = Outcome(cases=cases, seconds=ending.seconds)
    if ending.signal in (signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGFPE):
        return replace(bare, caught="error", note="a crash")
    if ending.signal == signal.SIGXCPU:
        return replace(bare, unfinished=True, note=f"given up after {ending.seconds:.0f} s")
    return replace(bare, unfinished=True, note=ending.traceback or f"signal {ending.signal}")
