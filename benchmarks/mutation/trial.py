"""Whether `mlcanon check reference` would fail on a mutant, by the least work that settles it."""

import ast
import inspect
import math
import resource
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from types import FrameType
from typing import NoReturn, cast, get_args

import numpy as np

from benchmarks.mutation import asking, loading
from benchmarks.mutation.forks import Ending
from benchmarks.mutation.mutants import Mutant
from benchmarks.mutation.outcome import Outcome, Way
from benchmarks.mutation.source import Modules
from benchmarks.mutation.tracing import Run
from mlcanon.conformance.judging.checks import Checked
from mlcanon.conformance.judging.tallies import tallies

# All in CPU time. A small case hangs if it stays in one `while` loop for this multiple of its own
# time, and at least the floor. Other loops have an end. A large case is left after its multiple.
_SMALL_MULTIPLE, _LARGE_MULTIPLE, _FLOOR, _LOOKS = 100, 10, 1.5, 4
# A judge that takes so much longer than the mutant may is stopped with it.
_GRACE = 30
_MEMORY = 4 << 30
# An answer whose numbers are all this near the reference's own is not judged again.
_LAST_BITS = 2.0**-49


def _in_order(runs: Sequence[Run]) -> list[Run]:
    """One case of each id and input class, the cheap ones first, and then another of each."""
    met: Counter[tuple[str, str]] = Counter()
    turns = {}
    for run in runs:
        met[key := (run.id, run.case.input_class.name)] += 1
        turns[run] = met[key]
    return sorted(runs, key=lambda run: (turns[run], run.case.input_class.hard, run.seconds))


def warm(modules: Modules, runs: Iterable[Run]) -> None:
    """Do once what each fork would repeat: import libraries, and compile the oracle's code."""
    loading.install(modules, loading.unmutated)
    cheapest = {}
    for run in sorted(runs, key=lambda run: run.seconds, reverse=True):
        words = (value for value in run.case.inputs.values() if isinstance(value, str))
        cheapest[run.id, *words] = run
    for run in cheapest.values():
        asking.checked(run.id, run.case, asking.ask(run.id, run.case))


def _numbers(answer: object) -> Iterator[float]:
    if isinstance(answer, list):
        for part in answer:
            yield from _numbers(part)
    else:
        yield float(answer) if isinstance(answer, int | float) else math.nan


def _change(old: object, new: object) -> float:
    """Relative to the largest number of an output, and 0 if only last bits differ."""
    if old == new:
        return 0.0
    if isinstance(old, dict) and isinstance(new, dict):
        return max(_change(old[name], new.get(name)) for name in old)
    before, after = (np.array(list(_numbers(one))) for one in (old, new))
    if before.shape != after.shape or (before == after).all():
        return math.inf
    with np.errstate(all="ignore"):
        gaps = np.abs(before - after)
        if (gaps <= _LAST_BITS * np.abs(before)).all():
            return 0.0
        return float(np.nan_to_num(gaps.max() / np.abs([before, after]).max(), nan=math.inf))


@cache
def _while_loops(text: str) -> list[range]:
    loops = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.While))
    return [range(loop.lineno, (loop.end_lineno or 0) + 1) for loop in loops]


def _loops(texts: Mapping[str, str], frame: FrameType | None) -> Iterator[tuple[FrameType, range]]:
    """None in or around a generator: the solvers count its turns, and have a limit."""
    while frame and not frame.f_code.co_flags & inspect.CO_GENERATOR:
        for loop in _while_loops(texts.get(frame.f_code.co_filename, "")):
            if frame.f_lineno in loop:
                yield frame, loop
        frame = frame.f_back


def _ask(
    run: Run, texts: Mapping[str, str], seconds: float, hung: Callable[[], NoReturn]
) -> asking.Message | None:
    """None if it is too slow. That is no fault on a large case, nor in a loop that has an end."""
    looks, is_large = [], run.case.input_class.large

    def look(_: int, frame: FrameType | None) -> None:
        looks.append(set(_loops(texts, frame)))
        if len(looks) < _LOOKS:
            return
        if not is_large and set.intersection(*looks[-_LOOKS:]):
            hung()
        if is_large or time.process_time() > seconds:
            raise SystemExit  # the target takes any other exception for a reply

    multiple = _LARGE_MULTIPLE if is_large else _SMALL_MULTIPLE
    interval = max(_FLOOR, multiple * run.seconds) / _LOOKS
    signal.signal(signal.SIGPROF, look)
    signal.setitimer(signal.ITIMER_PROF, interval, interval)
    try:
        return asking.ask(run.id, run.case)
    except SystemExit:
        return None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _limit(seconds: float) -> None:
    cpu = math.ceil(seconds + _GRACE)
    for kind, most in ((resource.RLIMIT_CPU, cpu), (resource.RLIMIT_AS, _MEMORY)):
        resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _way(verdict: str) -> Way:
    return cast(Way, verdict) if verdict in get_args(Way) else "wrong"


def _as_a_whole(runs: Sequence[Run], new: Mapping[Run, Checked]) -> tuple[Way, str] | None:
    """All of an id's cases decide its tallies, and the verdict `unchecked`."""
    for tally in tallies([new.get(run, run.tallied) for run in runs if run.tallied]):
        if tally.fails:
            return _way(tally.example().verdict), f"the tally of {tally.check}"
    if all(run in new and not (new[run].judged or new[run].tallied) for run in runs):
        return "unchecked", ""
    return None


def attempt(
    modules: Modules,
    mutant: Mutant,
    runs: Sequence[Run],
    by_id: Mapping[str, Sequence[Run]],
    seconds: float,
    finish: Callable[[Outcome], NoReturn],
) -> Outcome:
    """`runs` are those that run the line. It replaces the reference, so it belongs in a fork."""
    _limit(seconds)
    own, text = mutant.site.module, mutant.source()
    code = loading.compiled(own, text)
    loading.install(modules, lambda module: code if module is own else loading.unmutated(module))
    texts = {loading.filename(one): text if one is own else one.text for one in modules.values()}
    found = Outcome(cases=len(runs))

    def caught(way: Way, check: str) -> NoReturn:
        kind = run.case.input_class
        note = f"{check} on {kind.name}".lstrip()
        finish(replace(found, caught=way, by=run.id, note=note, large=kind.large))

    new: dict[Run, Checked] = {}
    for run in _in_order(runs):
        if time.process_time() > seconds:
            found = replace(found, unfinished=True)
            break
        answer = _ask(run, texts, seconds, lambda: caught("hang", ""))
        found = replace(found, asked=found.asked + bool(answer))
        if answer is None or not (change := _change(run.answer, answer)):
            continue
        new[run] = checked = asking.checked(run.id, run.case, answer)
        # A diagnosis may rename such a failure, but never excuses it.
        for check in filter(checked.fails, checked.failures):
            if not asking.checked(run.id, run.case, run.answer).fails(check):
                caught(_way(checked.failures[check].verdict), check)
        if "answer" in answer:
            change = max(found.largest_change, change)
            found = replace(found, changed=found.changed + 1, largest_change=change)
        elif "answer" in run.answer:
            found = replace(found, refused=found.refused + 1, note=checked.reply.raised[0])
        found = replace(found, imprecise=found.imprecise + bool(checked.failures))
    for id in dict.fromkeys(run.id for run in new):
        if failed := _as_a_whole(by_id[id], new):
            return replace(found, caught=failed[0], by=id, note=failed[1], unfinished=False)
    return found


def outcome_of(ending: Ending[Outcome], cases: int) -> Outcome:
    """Where the fork gave no outcome, only a crash counts as caught."""
    if ending.result:
        return replace(ending.result, seconds=ending.seconds)
    bare = Outcome(cases=cases, seconds=ending.seconds)
    if ending.signal in (signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGFPE):
        return replace(bare, caught="error", note="a crash")
    return replace(bare, unfinished=True, note=ending.traceback or f"signal {ending.signal}")
