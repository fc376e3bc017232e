"""Asks more about the finding that leads each cause: where it sets in, and how to show it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import msgspec

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.checking.plan import Plan
from mlcanon.conformance.judging.ask import Asker
from mlcanon.conformance.judging.grouping import with_causes
from mlcanon.conformance.judging.onset import SLOPES, onset
from mlcanon.conformance.judging.results import Finding, Result, is_relation
from mlcanon.conformance.judging.room import ask_with_room
from mlcanon.conformance.reporting import scripts
from mlcanon.conformance.reporting.causes import Member, by_class, ranked
from mlcanon.conformance.reporting.report import public_fields
from mlcanon.conformance.reporting.report_file import StoredFinding, StoredResult
from mlcanon.conformance.targets import bundled
from mlcanon.conformance.transport.protocol import Offer, to_json
from mlcanon.conformance.transport.session import Session
from mlcanon.spec.language.variables import suggestion

_LOSSES = ("crash", "hang")


def named(results: Sequence[Result], name: str) -> Member:
    members = (Member(result, one) for result in results for one in result.findings)
    every = {one.name: one for one in members}
    if name not in every:
        others = suggestion(name, every) or " A report gives the names, as ID:CHECK:CLASS[:LABEL]."
        raise UsageError(f"this run has no finding {name!r}.{others}")
    return every[name]


def _case(member: Member) -> Case:
    """Raises ValueError if the finding's input cannot be made again."""
    result, finding = member
    stored = msgspec.convert(public_fields(finding), StoredFinding)
    return StoredResult(result.id, [], result.label, result.dtype).case(stored)


def whole_input(member: Member) -> object:
    return to_json(dict(_case(member).inputs)) if member.finding.recipe else member.finding.input


def _with_script(plan: Plan, session: Session, offer: Offer, case: Case, member: Member) -> Finding:
    finding, is_bundled = member.finding, plan.target.name in bundled()
    if is_bundled and finding.check not in _LOSSES:
        calls = session.ask(offer, case.inputs, forms=case.forms, transcribe=True).calls
        if script := scripts.of_library(offer, case, finding, member.name, calls):
            names = (calls["names"].get(one) for one in scripts.needed(finding))
            return replace(finding, script=script, _names=tuple(filter(None, names)))
    if not plan.target.adapter:
        return finding
    is_ours = is_bundled or bool(plan.relating)
    script = scripts.of_adapter(offer, case, finding, member.name, plan.target.adapter, is_ours)
    return replace(finding, script=script)


def examined(plan: Plan, session: Session, results: Sequence[Result]) -> list[Result]:
    """With their causes named. An update also finds the onsets that choose later runs' leads."""
    results = with_causes(results)
    offers = {(one.id, one.label): one for one in session.handshake.offers}
    better: dict[str, Finding] = {}

    def ask_about(member: Member, is_shown: bool) -> None:
        result, finding = member
        if is_relation(result.id) or (result.id, result.label) not in offers:
            return
        offer = replace(offers[result.id, result.label], conventions=result.conventions)
        is_searched = finding.input_class in SLOPES and finding.check not in _LOSSES
        is_searched = is_searched and not (plan.stored or finding.onset)
        try:
            case = _case(member) if is_shown or is_searched else None
        except ValueError:
            return
        if case and is_searched:
            ask = Asker(partial(ask_with_room, session, offer))
            member = Member(result, replace(finding, onset=onset(offer, ask, case, finding)))
        better[member.name] = (
            _with_script(plan, session, offer, case, member)
            if case and is_shown
            else member.finding
        )

    def improved() -> list[Result]:
        return [
            replace(one, findings=tuple(better.get(Member(one, f).name, f) for f in one.findings))
            for one in results
        ]

    for cause in ranked(results) if plan.updating else ():
        for alike in by_class(cause._members):
            ask_about(alike[0], is_shown=False)
    results = improved()
    leads = [cause._members[0] for cause in ranked(results)]
    for member in [named(results, plan.showing)] if plan.showing else leads:
        ask_about(member, is_shown=True)
    return improved()
