"""Holds one reply against the conditions of its entry."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from math import inf

import numpy as np

from mlcanon.conformance import families
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.conditions.evidence import OPEN, Check, Evidence, Outcome, region_of
from mlcanon.conformance.judging.answers import Malformed, excerpt, read
from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.judging.error_size import relative_error
from mlcanon.conformance.judging.results import SEVERITY, Verdict
from mlcanon.conformance.transport.protocol import Offer, Reply
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.tolerance import OutOfRange, Precision
from mlcanon.spec.language.values import Array

# The checks that every entry has, beside its conditions.
NO_ANSWER = {"raised": "exception", "malformed": "answer", "crashed": "crash", "hung": "hang"}
_SURVIVED = {"answer": ("exception", "crash", "hang"), "raised": ("crash", "hang")}
# No code raises these to turn an input down.
_SLIPS = ("AttributeError", "IndexError", "KeyError", "NameError", "UnboundLocalError")
_NOT_FINITE = "The answer is not finite, or is null."
_RESTATED = " The answer is shown restated in the catalogue's convention."


@dataclass(frozen=True)
class Failure:
    """One check that fails on one case."""

    check: str
    case: Case
    verdict: Verdict
    got: object = None
    expected: object = None
    note: str = ""
    statement: str = ""
    outputs: tuple[str, ...] = ()
    """Those that the check read."""
    measure: Callable[[], float | None] | None = None
    not_finite: bool = False
    raised: tuple[str, str] = ("", "")
    """An exception's type and place."""
    is_explained: bool = False
    """Whether it passes under the variants that its diagnosis has found."""
    variants: tuple[str, ...] = ()
    """The undeclared ones among them."""
    compared: str = ""
    """The outputs that `got` consists of, if it does."""
    warning: str | None = None
    """That of the reply."""

    @cached_property
    def error(self) -> float | None:
        """How far off the answer is."""
        return self.measure() if self.measure else None


@dataclass(frozen=True)
class Checked:
    """One case, the target's reply, and what the checks made of it."""

    case: Case
    reply: Reply
    """Without its answer, which may be huge."""
    answer: Mapping[str, Array] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)
    """By check."""
    held: set[str] = field(default_factory=set)
    """The checks that it met, on a case that could tell."""
    tallied: dict[str, Failure | None] = field(default_factory=dict)
    """By condition that need hold only on most cases: how it was missed, or None if it held."""
    judged: set[str] = field(default_factory=set)
    """The outputs that a check read, on a case that could tell."""

    @property
    def is_refused(self) -> bool:
        is_meant = self.reply.kind == "raised" and self.reply.raised[0] not in _SLIPS
        return is_meant and self.case.input_class.hard

    def fails(self, check: str) -> bool:
        """By more than imprecision."""
        return check in self.failures and self.failures[check].verdict != "imprecise"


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
    return Evidence(values, answer, precision, case.offsets, _of_case=case.worked_out)


def finite_outputs(entry: Judged, case: Case, answer: Mapping[str, Array]) -> dict[str, Array]:
    """Those that the conditions are given."""
    padded = {output.name for output in entry.outputs if output.padded and output.when(case.values)}
    return {name: got for name, got in answer.items() if name in padded or np.isfinite(got).all()}


def outcome_of(condition: Check, evidence: Evidence) -> Outcome:
    try:
        with np.errstate(all="ignore"):  # an answer may be absurdly large
            return condition.test(evidence)
    except Undecided:
        return OPEN


def _severe(case: Case) -> Verdict:
    return "unstable" if case.input_class.hard else "wrong"


def _compared(got: object, answer: Mapping[str, Array], outputs: tuple[str, ...]) -> str:
    if not isinstance(got, np.ndarray | np.generic) or not outputs:
        return ""
    for name in outputs:
        if np.array_equal(np.ravel(got), answer[name].ravel()):
            return name
    if got.size != sum(answer[name].size for name in outputs):
        return ""
    joined = np.concatenate([answer[name].ravel() for name in outputs])

    def lateness(name: str) -> tuple[bool, bool]:
        own = answer[name].ravel()
        return not np.array_equal(np.ravel(got)[: len(own)], own), np.ravel(got)[0] not in own[:1]

    return " and ".join(sorted(outputs, key=lateness)) * np.array_equal(
        np.sort(got, None), np.sort(joined)
    )


def _test(condition: Check, evidence: Evidence, found: Checked) -> None:
    """Adds what the condition makes of the answer to `found`."""
    outcome, name, failure = outcome_of(condition, evidence), condition.name, None
    if outcome.state == "open":
        return
    outputs = tuple(one for one in (*condition.needs, *condition.also) if one in evidence.answer)
    if outcome.state == "broken":
        is_restated = any(got is not found.answer[one] for one, got in evidence.answer.items())
        note = outcome.note + _RESTATED * (is_restated and not condition.mostly)
        shown = outcome.got, outcome.expected, note.strip(), condition.statement, outputs
        compared = _compared(outcome.got, found.answer, outputs)
        failure = Failure(name, found.case, _severe(found.case), *shown, compared=compared)
    if condition.mostly:
        found.tallied[name] = failure
        return
    found.judged.update(outputs)
    if failure is None:
        found.held.add(name)
        return
    loose = outcome if condition.discrete else outcome_of(condition, evidence.loosened())
    verdict: Verdict = failure.verdict if loose.state == "broken" else "imprecise"
    # Several conditions may share a name.
    if name not in found.failures or SEVERITY[verdict] > SEVERITY[found.failures[name].verdict]:
        measure = partial(relative_error, outcome, loose, evidence.precision.outer_tolerance)
        found.failures[name] = replace(failure, verdict=verdict, measure=measure)


def check_answer(
    entry: Judged,
    case: Case,
    answer: Mapping[str, Array],
    precision: Precision,
    variants: tuple[str, ...] = (),
    *,
    only: str | None = None,
    first: str | None = None,
    skip: Collection[str] = (),
) -> Checked:
    """Under the named conventions or mistake, and without the checks in `skip`.

    To save time, it makes `only` one check, or makes one `first`, stops if that fails, and
    explains no failure at length.
    """
    conditions, finite = families.checks(entry, variants), finite_outputs(entry, case, answer)
    # An output that is no condition of its own is only held to be finite.
    held = {"answer", *_SURVIVED["answer"], *finite.keys() - {one.name for one in conditions}}
    found = Checked(case, Reply("answer"), answer, held=held)
    for name in (name for name in answer if name not in finite and name not in skip):
        try:
            region = region_of(conditions, name, evidence_of(entry, case, {}, precision, variants))
        except OutOfRange:  # no finite answer is right
            continue
        except Undecided:
            region = None
        right = region.expected if region and np.isfinite(region.allowance).all() else None
        failure = Failure(name, case, _severe(case), answer[name], right, _NOT_FINITE)
        found.failures[name] = replace(
            failure, outputs=(name,), measure=lambda: inf, not_finite=True, compared=name
        )
        found.judged.add(name)
    evidence = replace(evidence_of(entry, case, finite, precision, variants), is_brief=bool(first))
    wanted = (one for one in conditions if one.name not in skip)
    for condition in sorted(wanted, key=lambda one: one.name != first):
        if first and found.fails(first):
            break
        if only in (None, condition.name) and condition.applies(finite):
            _test(condition, evidence, found)
    return found


def _with_warning(found: Checked, warning: str | None) -> Checked:
    failures = {name: replace(one, warning=warning) for name, one in found.failures.items()}
    tallied = {name: one and replace(one, warning=warning) for name, one in found.tallied.items()}
    reply = replace(found.reply, warning=warning)
    return replace(found, reply=reply, failures=failures, tallied=tallied)


def check_reply(
    offer: Offer, case: Case, reply: Reply, only: str | None = None, skip: Collection[str] = ()
) -> Checked:
    """Under the declared conventions. Raises UsageError for an output that the entry lacks."""
    entry, survived = entry_for(offer), set(_SURVIVED.get(reply.kind, ()))
    if reply.kind == "answer":
        try:
            answer = read(entry, case.values, reply.answer)
        except Malformed as error:
            reply = Reply("malformed", reply.answer, str(error))
        else:
            precision = precision_of(entry, offer, case)
            found = check_answer(
                entry, case, answer, precision, offer.conventions, only=only, skip=skip
            )
            return _with_warning(found, reply.warning)
    found = Checked(case, replace(reply, answer=None), held=survived)
    check = NO_ANSWER.get(reply.kind, "answer")
    if reply.kind != "declined" and not found.is_refused and check not in skip:
        is_fatal = check in ("crash", "hang")
        verdict: Verdict = "unstable" if case.input_class.hard and not is_fatal else "error"
        found.failures[check] = Failure(
            check, case, verdict, excerpt(reply.answer), note=reply.message, raised=reply.raised
        )
    return found


def check_again(
    offer: Offer,
    before: Checked,
    variants: tuple[str, ...],
    *,
    only: str | None = None,
    first: str | None = None,
) -> Checked:
    """The same reply under other conventions, or under a mistake."""
    if before.reply.kind != "answer":
        return before
    entry, case = entry_for(offer), before.case
    precision = precision_of(entry, offer, case)
    found = check_answer(entry, case, before.answer, precision, variants, only=only, first=first)
    return _with_warning(found, before.reply.warning)
