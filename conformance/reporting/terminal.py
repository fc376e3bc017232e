"""The report as text: for the terminal, and for one test in JUnit XML or pytest."""

import io
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from mlcanon.conformance.judging.results import SEVERITY, Finding, Result, is_relation, offered_as
from mlcanon.conformance.reporting import commands, gaps, phrases
from mlcanon.conformance.reporting.causes import Cause, Member
from mlcanon.conformance.reporting.commands import Again
from mlcanon.conformance.reporting.report import Report
from mlcanon.conformance.reporting.text import Page, printable

_STYLES = {"pass": "green", "imprecise": "yellow", "convention": "yellow", "unchecked": "magenta"}
_LONGEST_ANSWER, _WIDEST_TITLE = 600, 60
# A longer report lists only the implementations with news, and tells less of the lesser causes.
_SHORT_REPORT, _TOLD_CAUSES = 24, 16
State = Literal["passed", "known", "skipped", "failed"]


@dataclass(frozen=True)
class Outcome:
    """One result, as a test."""

    state: State
    kind: str
    """The verdict that decides the state, or "gone"."""
    headline: str
    text: str
    """What the terminal shows of this result."""


def _style(verdict: str) -> str:
    return "bold " + _STYLES.get(verdict, "red")


def _summary(page: Page, result: Result, width: int) -> None:
    new = phrases.new_verdict(result)
    is_known = result.findings and new != result.verdict
    page.line(
        (f"{result.verdict:<10}  ", _style(result.verdict)),
        f"{phrases.title(result):<{width}}  ",
        ((f"known, and newly {new}; " if new else "known; ") if is_known else "", "cyan"),
        (phrases.coverage(result), "dim"),
    )
    for lead, text in gaps.of_result(result):
        page.prose(text, " " * 12, f"{lead}: ", "dim")


def _values(page: Page, finding: Finding) -> None:
    rows = [("sizes", phrases.sizes(finding))] if finding.recipe else []
    for name, value in finding.input.items():
        shift = finding.offsets.get(name, 0)
        rows.append((name, phrases.offset_prefix(shift) + phrases.literal(value, shift)))
    if compared := phrases.compared(finding):
        rows.append(("values of", compared))
    for name, value in (("got", finding.got), ("expected", finding.expected)):
        if value is not None:
            text = phrases.literal(value)
            rows.append(
                (name, text if len(text) <= _LONGEST_ANSWER else text[:_LONGEST_ANSWER] + "…")
            )
    width = max([8, *(len(name) for name, _ in rows)])
    for name, text in rows:
        page.line((f"  {name:<{width}}  ", "dim"), text)


def _in_full(page: Page, cause: Cause, members: Sequence[Member], again: Again) -> None:
    """The first of some findings of one cause, with the others named under it."""
    result, first = members[0]
    page.line()
    page.line(
        (first.verdict, _style(first.verdict)),
        (f"  {phrases.title(result)}", "bold"),
        f"  {phrases.failing(first)}",
        ("  (known)" if first.known else "", "cyan"),
    )
    page.prose(cause.title, "  ", "Cause: ")
    if is_relation(result.id):
        page.line(textwrap.indent(first.script, "    "))
    else:
        _values(page, first)
    page.prose(first.diagnosis, "  ")
    page.prose(first.reason, "  ", "Known: " if first.known else "Known when milder: ", "cyan")
    for lead, names in (
        ("Also in: ", [phrases.title(one.result) for one in members]),
        ("Also fails: ", [one.finding.check for one in members]),
        ("Also on: ", [one.finding.input_class for one in members]),
    ):
        page.prose(", ".join(list(dict.fromkeys(names))[1:]), "  ", lead, "dim")
    for lead, command in commands.for_finding(members[0], again, bool(cause.script)).items():
        page.line((f"  {lead}: ", "dim"), command)


def _own(report: Report, result: Result) -> list[tuple[Cause, list[Member]]]:
    """A result's findings by cause, the new ones first."""
    return [
        (cause, own)
        for known in (False, True)
        for cause in report.causes
        if (own := [m for m in cause._members if m.result is result and m.finding.known == known])
    ]


def _ranking(page: Page, causes: Sequence[Cause], told: int, with_reasons: bool) -> None:
    """Beyond the first `told`, a known cause has only its title."""
    indent = " " * 4
    for place, cause in enumerate(causes, start=1):
        page.line(
            f"{place:>2}. ",
            (cause.title, "bold"),
            (f"  {cause.verdict}", _style(cause.verdict)),
            (", known" if cause.known else ", new", "cyan" if cause.known else "bold"),
        )
        if place <= told or not cause.known:
            page.prose(phrases.few(cause.affects), indent, "In ")
            cure = f" Cure: {cause.cure}." * bool(cause.cure)
            page.prose(phrases.facts(cause) + cure, indent)
            page.prose(cause.reason * (with_reasons and cause.known), indent, "Known: ", "cyan")


def ranking(report: Report) -> str:
    text = io.StringIO()
    _ranking(Page(plain=text), report.causes, len(report.causes), with_reasons=True)
    return text.getvalue()


def as_test(report: Report, result: Result, again: Again) -> Outcome:
    own = _own(report, result)
    lost = [one for one in report.gone if (one.id, one.label) == (result.id, result.label)]
    text = io.StringIO()
    page = Page(plain=text)
    _summary(page, result, 0)
    for cause, members in own:
        _in_full(page, cause, members, again)
    for known in lost:
        page.prose(phrases.gone(known), lead="Gone: ")

    def outcome(state: State, kind: str, why: str) -> Outcome:
        return Outcome(state, kind, printable(" ".join(f"{kind}: {why}".split())), text.getvalue())

    if result.verdict == "unchecked":
        return outcome(
            "failed" if result.fails(strict=report.strict) else "skipped",
            "unchecked",
            "no case could be judged",
        )
    if result.fails(strict=report.strict):
        news = (one.finding for _, members in own for one in members if not one.finding.known)
        worst = max(news, key=lambda one: SEVERITY[one.verdict])
        return outcome("failed", worst.verdict, phrases.failing(worst))
    if lost and report.strict:
        return outcome("failed", "gone", phrases.gone(lost[0]))
    if first := next((some[0].finding for _, some in own if some[0].finding.known), None):
        return outcome("known", first.verdict, f"{phrases.failing(first)} (known). {first.reason}")
    return outcome("passed", result.verdict, f"{result.judged} judged")


def _rows(results: Sequence[Result]) -> list[Result]:
    """Among several subjects, the relations that one passes share a row, as do the unchecked."""
    subjects = {offered_as(one.id, one.label)[1] for one in results if is_relation(one.id)}
    alike = defaultdict(list)
    for one in results:
        shares = len(subjects) > 1 and is_relation(one.id) and not one.findings
        alike[one.label, one.verdict if shares else one.id].append(one)
    return [
        replace(
            some[0],
            id=gaps.counted(len(some), "relation"),
            settings=max((one.settings for one in some), key=len),
            declined_because={} if some[0].verdict == "pass" else some[0].declined_because,
            cases=sum(one.cases for one in some),
            judged=sum(one.judged for one in some),
            declined=sum(one.declined for one in some),
            refused=sum(one.refused for one in some),
            not_run=sum(one.not_run for one in some),
        )
        if some[1:]
        else some[0]
        for some in alike.values()
    ]


def show(page: Page, report: Report, again: Again, everything: bool = False) -> None:
    target = " ".join(filter(None, [report.target, report.target_version]))
    page.line((target, "bold"), f", checked by mlcanon {report.mlcanon} with seed {report.seed}")
    page.prose(phrases.strictness(report), style="bold")
    rows, causes = _rows(report.results), report.causes
    is_whole = everything or len(rows) <= _SHORT_REPORT
    if causes:
        page.line()
        page.line((f"{gaps.counted(len(causes), 'cause')}, the most harmful first:", "bold"))
        _ranking(page, causes, len(causes) if is_whole else _TOLD_CAUSES, with_reasons=is_whole)
    if rows := [one for one in rows if is_whole or one.fails(strict=True)]:
        page.line()
        width = min(max(len(phrases.title(result)) for result in rows), _WIDEST_TITLE)
        for result in rows:
            _summary(page, result, width)
    for result in report.results if everything else ():
        for cause, members in _own(report, result):
            if members[0].finding.known:
                _in_full(page, cause, members, again)
    for cause in causes:  # news comes last
        if news := [one for one in cause._members if not one.finding.known]:
            _in_full(page, cause, news, again)
    page.line()
    for known in report.gone:
        page.prose(phrases.gone(known), lead="Gone: ")
    for note in (*report.notes, gaps.left_out(report), gaps.in_all(report)):
        page.prose(note)
    if not everything and (not is_whole or any(one.known for one in causes)):
        page.prose("--all shows every implementation, and the known findings in full.", style="dim")
    word, counts = phrases.standing(report)
    style = _style({"OK": "pass", "Failed": "wrong"}.get(word, "imprecise"))
    verdicts = f"{counts}. Verdicts: {phrases.tally(report)}" if counts else phrases.tally(report)
    page.line((word.upper(), style), f": {verdicts}.")
