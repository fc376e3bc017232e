"""Holds one reply against the conditions of its entry."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from math import inf

import numpy as np

from mlcanon.conformance import families
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.conditions.evidence import OPEN, Check, Evidence, Outcome
from mlcanon.conformance.judging.answers import Malformed, excerpt, read
from mlcanon.conformance.judging.error_size import relative_error
from mlcanon.conformance.judging.expected import overflows, right_value
from mlcanon.conformance.judging.results import SEVERITY, Verdict
from mlcanon.conformance.transport.protocol import Offer, Reply
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.tolerance import Precision
from mlcanon.spec.language.values import Array

# The checks that every entry has, beside its conditions.
NO_ANSWER = {"raised": "exception", "malformed": "answer", "crashed": "crash", "hung": "hang"}
_SURVIVED = {"answer": ("exception", "crash", "hang"), "raised": ("crash", "hang")}
NOT_FINITE = "The answer is not finite, or is null."
_RESTATED = " The answer is shown restated in the catalogue's convention."


@dataclass(frozen=True)
class Failure:
    verdict: Verdict
    got: object = None
    expected: object = None
    note: str = ""
    statement: str = ""
    outputs: tuple[str, ...] = ()
    """Those that the check read."""
    measure: Callable[[], float | None] | None = field(default=None, compare=False)

    @cached_property
    def error(self) -> float | None:
        """How far off the answer is."""
        return self.measure() if self.measure else None


@dataclass
class Assessment:
    failures: dict[str, Failure] = field(default_factory=dict)
    """By check."""
    returned: set[str] = field(default_factory=set)
    judged: set[str] = field(default_factory=set)
    tallied: dict[str, Failure | None] = field(default_factory=dict)
    """By condition that need hold only on most cases: how it was missed, or None if it held."""
    made: set[str] = field(default_factory=set)
    """The checks that the reply gave what they need."""
    held: set[str] = field(default_factory=set)
    """Those of them that it met, on a case that could tell."""

    def fail(self, check: str, failure: Failure) -> None:
        known = self.failures.get(check)
        if known is None or SEVERITY[failure.verdict] > SEVERITY[known.verdict]:
            self.failures[check] = failure


def _test(condition: Check, evidence: Evidence) -> Outcome:
    try:
        with np.errstate(all="ignore"):  # an answer may be absurdly large
            return condition.test(evidence)
    except Undecided:
        return OPEN


def precision_of(entry: Judged, offer: Offer, case: Case) -> Precision:
    iterative = entry.is_iterative(case.values)
    return Precision.of(offer.dtype, iterative=iterative, tolerance=offer.tolerance)


def evidence_of(
    entry: Judged,
    case: Case,
    answer: dict[str, Array],
    precision: Precision,
    variants: tuple[str, ...],
) -> Evidence:
    """The case as the variants read it, and the answer restated in the catalogue's terms."""
    values = dict(case.values)
    for variant in map(entry.variant, variants):
        values.update(variant.inputs(values))
    # One variant's inputs may bear on how another's outputs are restated.
    for variant in map(entry.variant, variants):
        for name in variant.outputs.keys() & answer.keys():
            answer = {**answer, name: np.asarray(variant.outputs[name](answer[name], values))}
    return Evidence(values, answer, precision, case.offsets)


class Assessor:
    """One reply under the named conventions or mistakes. No condition is tested twice."""

    def __init__(
        self,
        entry: Judged,
        case: Case,
        reply: Reply,
        precision: Precision,
        variants: tuple[str, ...] = (),
    ) -> None:
        survived = _SURVIVED.get(reply.kind, ())
        self._found = Assessment(made=set(survived), held=set(survived))
        hard = case.input_class.hard
        self._severe: Verdict = "unstable" if hard else "wrong"
        self._waiting: list[Check] = []
        self._outcomes: dict[str, list[Outcome]] = defaultdict(list)
        if reply.kind == "declined" or (reply.kind == "raised" and hard):
            return
        try:
            if reply.kind != "answer":
                raise Malformed(reply.message)
            answer = read(entry, case.values, reply.answer)
        except Malformed as error:
            check = NO_ANSWER.get(reply.kind, "answer")
            verdict: Verdict = self._severe if hard and check == "answer" else "error"
            self._found.fail(check, Failure(verdict, excerpt(reply.answer), note=str(error)))
            return

        self._found.returned, conditions = set(answer), families.checks(entry, variants)
        for output in entry.outputs:
            if not output.padded and not np.isfinite(answer.get(output.name, 0)).all():
                name, got = output.name, answer.pop(output.name)
                bare = evidence_of(entry, case, {}, precision, variants)
                if not overflows(conditions, bare, name, got.shape):  # or no finite answer is right
                    right = right_value(conditions, bare, name, got.shape)
                    failure = Failure(self._severe, got, right, NOT_FINITE, outputs=(name,))
                    self._found.fail(name, replace(failure, measure=lambda: inf))
                    self._found.judged.add(name)
        # An output that is no condition of its own is only held to be finite.
        well_formed = {"answer", *answer.keys() - {one.name for one in conditions}}
        self._found.made |= well_formed
        self._found.held |= well_formed
        self._evidence = evidence_of(entry, case, answer, precision, variants)
        self._restated = any(self._evidence.answer[name] is not answer[name] for name in answer)
        self._waiting = [condition for condition in conditions if condition.applies(answer)]

    def _apply(self, condition: Check) -> None:
        found, evidence = self._found, self._evidence
        outcome = _test(condition, evidence)
        self._outcomes[condition.name].append(outcome)
        found.made.add(condition.name)
        if outcome.state == "open":
            return
        failure = None
        outputs = tuple(
            one for one in (*condition.needs, *condition.also) if one in evidence.answer
        )
        if outcome.state == "broken":
            note = outcome.note + _RESTATED * (self._restated and not condition.mostly)
            values = outcome.got, outcome.expected
            failure = Failure(self._severe, *values, note.strip(), condition.statement, outputs)
        if condition.mostly:
            found.tallied[condition.name] = failure
            return
        found.judged.update(outputs)
        if failure is None:
            found.held.add(condition.name)
            return
        loose = outcome if condition.discrete else _test(condition, evidence.loosened())
        verdict: Verdict = failure.verdict if loose.state == "broken" else "imprecise"
        measure = partial(relative_error, outcome, loose, evidence.precision.outer_tolerance)
        found.fail(condition.name, replace(failure, verdict=verdict, measure=measure))

    def assess(self, only: str | None = None) -> Assessment:
        """All that is known once every check, or `only` that one, has been made."""
        waiting, self._waiting = self._waiting, []
        for condition in waiting:
            if only in (None, condition.name):
                self._apply(condition)
            else:
                self._waiting.append(condition)
        return self._found

    def outcomes(self, check: str) -> list[Outcome]:
        """Of the check's conditions that apply."""
        self.assess(check)
        return self._outcomes[check]


def assess(entry: Judged, case: Case, reply: Reply, precision: Precision) -> Assessment:
    return Assessor(entry, case, reply, precision).assess()
