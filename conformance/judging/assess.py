"""Holds one reply against the conditions of its entry."""

from dataclasses import dataclass, field

import numpy as np

from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.judging.answers import Malformed, excerpt, read
from mlcanon.conformance.report import SEVERITY, Verdict
from mlcanon.conformance.transport.protocol import Reply
from mlcanon.spec.core.arithmetic import Undecided
from mlcanon.spec.core.conditions import OPEN, Condition, Evidence, Outcome
from mlcanon.spec.core.entries import Judged
from mlcanon.spec.core.oracle import Array
from mlcanon.spec.core.tolerance import OutOfRange, Precision

# The checks that every entry has, beside its conditions.
_NO_ANSWER = {"raised": "exception", "malformed": "answer", "crashed": "crash", "hung": "hang"}
_ABSURD = 1e150
NOT_FINITE = "The answer is not finite, or is null."


@dataclass(frozen=True)
class Failure:
    verdict: Verdict
    got: object = None
    expected: object = None
    note: str = ""
    statement: str = ""


@dataclass
class Assessment:
    failures: dict[str, Failure] = field(default_factory=dict)
    """By check."""
    returned: set[str] = field(default_factory=set)
    judged: set[str] = field(default_factory=set)
    tallied: dict[str, Failure | None] = field(default_factory=dict)
    """By condition that need hold only on most cases: how it was missed, or None if it held."""

    def fail(self, check: str, failure: Failure) -> None:
        known = self.failures.get(check)
        if known is None or SEVERITY[failure.verdict] > SEVERITY[known.verdict]:
            self.failures[check] = failure


def _test(condition: Condition, evidence: Evidence) -> Outcome:
    try:
        with np.errstate(all="ignore"):  # an answer may be absurdly large
            return condition.test(evidence)
    except Undecided:
        return OPEN


def _evidence(
    entry: Judged,
    case: Case,
    answer: dict[str, Array],
    precision: Precision,
    variants: tuple[str, ...],
) -> Evidence:
    values = dict(case.values)
    for variant in map(entry.variant, variants):
        values.update(variant.inputs(values))
    # One variant's inputs may bear on how another's outputs are restated.
    for variant in map(entry.variant, variants):
        for name in variant.outputs.keys() & answer.keys():
            answer = {**answer, name: np.asarray(variant.outputs[name](answer[name], values))}
    return Evidence(values, answer, precision, case.offsets)


def assess(
    entry: Judged,
    case: Case,
    reply: Reply,
    precision: Precision,
    variants: tuple[str, ...] = (),
    only: str | None = None,
) -> Assessment:
    """Judge under the named conventions or mistakes; with `only`, by that one check."""
    result, hard = Assessment(), case.input_class.hard
    severe: Verdict = "unstable" if hard else "wrong"
    if reply.kind == "declined" or (reply.kind == "raised" and hard):
        return result
    try:
        if reply.kind != "answer":
            raise Malformed(reply.message)
        answer = read(entry, case.values, reply.answer)
    except Malformed as error:
        check = _NO_ANSWER.get(reply.kind, "answer")
        verdict: Verdict = severe if hard and check == "answer" else "error"
        result.fail(check, Failure(verdict, excerpt(reply.answer), note=str(error)))
        return result

    result.returned = set(answer)
    for output in entry.outputs:
        if not output.padded and not np.isfinite(answer.get(output.name, 0)).all():
            got = answer.pop(output.name)
            try:
                expected = _right_value(entry, case, output.name, got, precision, variants)
            except OutOfRange:
                continue  # no finite answer is right
            result.fail(output.name, Failure(severe, got, expected, NOT_FINITE))
            result.judged.add(output.name)

    evidence = _evidence(entry, case, answer, precision, variants)
    for condition in entry.conditions(variants):
        if not condition.applies(answer) or only not in (None, condition.name):
            continue
        outcome = _test(condition, evidence)
        if condition.mostly:
            miss = Failure(severe, outcome.got, outcome.expected, outcome.note, condition.statement)
            if outcome.state != "open":
                result.tallied[condition.name] = miss if outcome.state == "broken" else None
            continue
        if outcome.state != "open":
            result.judged |= answer.keys() & {*condition.needs, *condition.also}
        if outcome.state == "broken":
            near = (
                not condition.discrete and _test(condition, evidence.loosened()).state != "broken"
            )
            note = outcome.note
            if any(evidence.answer[name] is not answer[name] for name in answer):
                note += " The answer is shown restated in the catalogue's convention."
            found = outcome.got, outcome.expected, note.strip(), condition.statement
            result.fail(condition.name, Failure("imprecise" if near else severe, *found))
    return result


def _right_value(
    entry: Judged,
    case: Case,
    output: str,
    got: Array,
    precision: Precision,
    variants: tuple[str, ...],
) -> object:
    """What the output's own condition expects, found by giving it a surely wrong answer.

    Raises OutOfRange where the right value overflows.
    """
    own = [c for c in entry.conditions(variants) if c.name == output and c.applies({output: got})]
    if not own:
        return None

    def answering(value: float) -> Evidence:
        return _evidence(entry, case, {output: np.full_like(got, value)}, precision, variants)

    try:
        with np.errstate(all="ignore"):
            own[0].test(answering(0))  # an absurd answer could itself make something overflow
    except OutOfRange:
        raise
    except Undecided:
        return None
    expected = _test(own[0], answering(_ABSURD)).expected
    # Where the condition builds on the answer, its expectation is as absurd.
    is_absurd = isinstance(expected, np.ndarray) and np.any(np.abs(expected) > _ABSURD**0.5)
    return None if is_absurd else expected
