"""Asks a target about one implementation, and shrinks what fails."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from math import copysign
from operator import attrgetter

from mlcanon.conformance.cases.generate import Case, finish, generate
from mlcanon.conformance.cases.shrink import shrink
from mlcanon.conformance.judging.checks import NOT_FINITE, Assessment, Failure
from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.judging.examination import Examination
from mlcanon.conformance.judging.ratios import measured
from mlcanon.conformance.judging.results import Finding, Result, grouped
from mlcanon.conformance.judging.trials import Witness
from mlcanon.conformance.transport.protocol import Offer, Reply
from mlcanon.spec.language.values import Values

# Each of these costs a restart, and a hang the timeout too. After so many, an entry is given up.
_PATIENCE = {"hung": 2, "crashed": 6, "garbled": 6}
# Questions spent on shrinking: for each finding that is shown in full, and for all other
# new ones together. A known finding is met in every run, so it gets few.
_FOR_EACH, _FOR_THE_REST, _FOR_A_KNOWN_ONE, _FOR_A_CRASH = 250, 400, 12, 6
_AT_A_TIME = 32
_SMALLER_OFFSETS = (2.0**8, 2.0**14, 2.0**20, 2.0**27, 2.0**33)


class Questioner:
    def __init__(self, ask: Callable[[Values], Reply]) -> None:
        self._ask = ask
        self._lost: Counter[str] = Counter()

    @property
    def exhausted(self) -> bool:
        return any(self._lost[kind] >= most for kind, most in _PATIENCE.items())

    def __call__(self, case: Case) -> Reply:
        reply = self._ask(case.inputs)
        self._lost[reply.kind] += 1
        return reply


def _shows(finding: Finding, mark: Callable[[Finding], Finding], failure: Failure) -> bool:
    """A finding that is new for its size alone needs an input that has such an error."""
    return finding.known or not mark(replace(finding, error=failure.error)).known


def _shrunk(
    exam: Examination,
    ask: Questioner,
    witness: Witness,
    budget: int,
    shows: Callable[[Failure], bool],
) -> tuple[Witness, int]:
    if witness.farthest and not shows(witness.failure):
        case, failure, explained = attrgetter("case", "failure", "explained")(witness.farthest)
        witness = replace(witness, case=case, failure=failure, explained=explained)
    smallest, check = witness, witness.check

    def still_fails(case: Case) -> bool:
        nonlocal smallest
        if ask.exhausted and check != "crash":
            return False
        reply = ask(case)
        if (failure := exam.failure(check, case, reply)) is None:
            return False
        failure, explained = exam.classify(check, case, reply, failure)
        same = (failure.verdict, explained) == (witness.failure.verdict, witness.explained)
        same &= (NOT_FINITE in failure.note) == (NOT_FINITE in witness.failure.note)
        if check == "exception":  # a smaller input may raise for another reason
            same &= failure.note.partition(":")[0] == witness.failure.note.partition(":")[0]
            same &= failure.note.rpartition("(")[2] == witness.failure.note.rpartition("(")[2]
        if same := same and shows(failure):
            smallest = replace(witness, case=case, failure=failure)
        return same

    _, asked = shrink(exam.entry, witness.case, exam.offer.dtype, still_fails, budget)
    return smallest, asked


def _at_offset(
    exam: Examination, ask: Questioner, witness: Witness, size: float
) -> Assessment | None:
    """The witness's check on the same data with another offset. None if that gets no answer."""
    case = witness.case
    offsets = {name: copysign(size, shift) for name, shift in case.offsets.items()}
    moved = {name: case.inputs[name] - case.offsets[name] + offsets[name] for name in offsets}
    inputs, dtype = {**case.inputs, **moved}, exam.offer.dtype
    other = finish(exam.entry, case.input_class, inputs, offsets if size else {}, dtype)
    if other is None or ask.exhausted or (reply := ask(other)).kind != "answer":
        return None
    return exam.assessor(other, reply).assess(witness.check)


def _remark(exam: Examination, ask: Questioner, witness: Witness, leads: bool) -> str:
    """What a hard input's class suggests. For an offset, it is put to the test."""
    case = witness.case
    if not case.offsets or (centred := _at_offset(exam, ask, witness, 0)) is None:
        return case.input_class.hint
    if witness.check in centred.failures:
        return "The same data fails without the offset too."
    onset, shown = "", max(map(abs, case.offsets.values()))
    for size in (size for size in _SMALLER_OFFSETS if leads and size < shown):
        moved = _at_offset(exam, ask, witness, size)
        failure = moved.failures.get(witness.check) if moved else None
        if failure and failure.verdict == witness.failure.verdict:
            onset = f", and already fails at {size:.0f}"
            break
    return f"The same data passes without the offset{onset}. {case.input_class.hint}"


def _budget(witness: Witness, finding: Finding, leads: bool, spare: int) -> int:
    """The questions to spend on shrinking. A finding that `leads` its group is shown in full."""
    if witness.check in ("crash", "hang"):
        return _FOR_A_CRASH if leads and witness.check == "crash" else 0
    if finding.known:
        return _FOR_A_KNOWN_ONE if leads else 0
    return _FOR_EACH if leads else min(spare, _FOR_EACH)


def cases_for(offer: Offer, seed: int, number: int | None) -> list[Case]:
    entry = entry_for(offer)
    taken = [variable.name for variable in entry.inputs] if offer.any_inputs else offer.inputs
    return generate(entry, seed, number, offer.dtype, taken)


def run(
    offer: Offer,
    ask: Callable[[Values], Reply],
    cases: Sequence[Case],
    mark: Callable[[Finding], Finding] = lambda finding: finding,
    *,
    shrinking: bool = True,
    measuring: bool = False,
) -> Result:
    """`mark` says which findings are known, so that the new ones are shrunk first."""
    exam, question = Examination(offer), Questioner(ask)
    # Taking turns at every case, the target and the judge would each run on cold caches. The first
    # goes alone, so that a slip in the adapter shows at once.
    for start, end in pairwise([0, *range(1, len(cases), _AT_A_TIME), len(cases)]):
        replies = [(case, question(case)) for case in cases[start:end] if not question.exhausted]
        for case, reply in replies:
            exam.add(case, reply)

    witnesses = exam.witnesses()
    findings = [mark(exam.finding(witness)) for witness in witnesses]
    leading = [group[0] for group in grouped(findings)]
    ordinary = {one.check for one in witnesses if not one.case.input_class.hard}
    spare = _FOR_THE_REST
    for position, witness in enumerate(witnesses):
        if witness.tallied:
            continue
        leads = findings[position] in leading
        budget = _budget(witness, findings[position], leads, spare) if shrinking else 0
        shows = partial(_shows, findings[position], mark)
        witness, asked = _shrunk(exam, question, witness, budget, shows)
        spare -= 0 if leads else asked
        hard_only = witness.check not in ordinary and witness.failure.verdict != "error"
        remark = _remark(exam, question, witness, leads and shrinking) if hard_only else ""
        findings[position] = mark(exam.finding(witness, remark))
    result = exam.result(findings, not_run=len(cases) - len(exam.trials))
    return measured(exam, result) if measuring else result
