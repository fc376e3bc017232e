"""The report as text: for the terminal, and for one test in JUnit XML or pytest."""

import io
import json
import re
import shlex
import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np

from mlcanon.conformance.cases.classes import FINDING_CLASSES
from mlcanon.conformance.judging.results import (
    SEVERITY,
    Finding,
    Json,
    Result,
    grouped,
    is_relation,
    offered_as,
)
from mlcanon.conformance.reporting import gaps
from mlcanon.conformance.reporting.report import Known, Report
from mlcanon.conformance.reporting.text import Page, printable
from mlcanon.conformance.transport.protocol import to_json

_STYLES = {"pass": "green", "imprecise": "yellow", "convention": "yellow", "unchecked": "magenta"}
_LONGEST_ANSWER, _WIDEST_TITLE = 600, 60
_REPEATED = ("seed", "cases", "rows", "strict", "timeout", "python", "baseline", "replay", "like")
State = Literal["passed", "known", "skipped", "failed"]
Again = Callable[[Result], str]
"""Gives the command that runs a result's id once more."""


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


def literal(value: Json, less: float = 0) -> str:
    """Exact, and ready to paste into a test in most languages."""
    shown = to_json(np.asarray(value, float) - less) if less else value
    return json.dumps(shown, ensure_ascii=False)


def title(result: Result) -> str:
    return result.id if result.label == "default" else f"{result.id} ({result.label})"


def offset_prefix(shift: float, gap: str = " ") -> str:
    return f"{shift:.0f} +{gap}" if shift else ""


def sizes(finding: Finding) -> str:
    """Those of an input that is stored as a recipe."""
    counts = cast(Mapping[str, int], (finding.recipe or {})["sizes"])
    return ", ".join(f"{name} = {count:,}" for name, count in counts.items())


def coverage(result: Result) -> str:
    """What became of the cases, and what was declared."""
    counts = {"judged": result.judged, "declined": result.declined, "refused": result.refused}
    counts["undecided"] = gaps.undecided(result)
    counts["not run"] = result.not_run
    parts = [f"{count} {name}" for name, count in counts.items() if count or name == "judged"]
    if (rows := result.reached.get("many_rows")) and rows.size:
        parts.append(f"up to {rows.size:,} {rows.counts}")
    parts += [f"in {gaps.counted(len(result.forms), 'form')}"] if result.forms else []
    parts += [gaps.counted(len(result.settings), "other setting")] if result.settings else []
    parts += [f'as "{name}"' for name in result.conventions]
    parts += [result.dtype] if result.dtype != "float64" else []
    parts += [f"tolerance {result.tolerance:g}"] if result.tolerance else []
    return ", ".join(parts)


def _cause(finding: Finding) -> str:
    return f"{finding.check}, on inputs with {FINDING_CLASSES[finding.input_class].text}"


def _summary(page: Page, result: Result, width: int) -> None:
    known = result.findings and all(finding.known for finding in result.findings)
    page.line(
        (f"{result.verdict:<10}  ", _style(result.verdict)),
        f"{title(result):<{width}}  ",
        ("known; " if known else "", "cyan"),
        (coverage(result), "dim"),
    )
    for lead, text in gaps.of_result(result):
        page.prose(text, " " * 12, f"{lead}: ", "dim")


def _values(page: Page, finding: Finding) -> None:
    rows = [("sizes", sizes(finding))] if finding.recipe else []
    for name, value in finding.input.items():
        shift = finding.offsets.get(name, 0)
        rows.append((name, offset_prefix(shift) + literal(value, shift)))
    for name, value in (("got", finding.got), ("expected", finding.expected)):
        if value is not None:
            text = literal(value)
            rows.append(
                (name, text if len(text) <= _LONGEST_ANSWER else text[:_LONGEST_ANSWER] + "…")
            )
    width = max([8, *(len(name) for name, _ in rows)])
    for name, text in rows:
        page.line((f"  {name:<{width}}  ", "dim"), text)


def _finding(page: Page, result: Result, group: list[Finding], again: str) -> None:
    first = group[0]
    page.line()
    page.line(
        (first.verdict, _style(first.verdict)),
        (f"  {title(result)}", "bold"),
        f"  {_cause(first)}",
        ("  (known)" if first.known else "", "cyan"),
    )
    if first.script:
        page.line(textwrap.indent(first.script, "    "))
    else:
        _values(page, first)
    page.prose(first.diagnosis, "  ")
    if first.reason:
        page.prose(first.reason, "  ", "Known: ", "cyan")
    checks = dict.fromkeys(one.check for one in group)
    classes = dict.fromkeys(one.input_class for one in group)
    for lead, (_, *others) in (("Also fails: ", checks), ("Also on: ", classes)):
        page.prose(", ".join(others), "  ", lead, "dim")
    if not first.known:
        page.line(("  Again: ", "dim"), again)


def gone(known: Known) -> str:
    return (
        f"{known.id} ({known.label}) no longer fails {known.check} on {known.input_class}. "
        "--update-baseline removes it."
    )


def rerun(target: str | Sequence[str], options: Mapping[str, object]) -> Again:
    """Gives the command that checks one id once more, from the options of `check` by name."""
    words = [
        word
        for name in _REPEATED
        if (value := options.get(name))
        for word in ([f"--{name}"] if value is True else [f"--{name}", str(value)])
    ]
    for flag, name in (("--grid", "grid"), ("--convention", "conventions")):
        words += [
            word for one in cast(Sequence[str], options.get(name) or ()) for word in (flag, one)
        ]

    def again(result: Result) -> str:
        if not isinstance(target, str):
            return shlex.join(["mlcanon", "check", "--only", result.id, *words, "--", *target])
        subject = re.split(r"\W", result.label)[0]  # in the place of a package's glob
        one = re.sub(r"(?<=:)\w*[*?[][\w*?[\]]*$", subject, target)
        return shlex.join(["mlcanon", "check", one, "--only", result.id, *words])

    return again


def as_test(report: Report, result: Result, again: Again) -> Outcome:
    groups = grouped(result.findings)
    lost = [one for one in report.gone if (one.id, one.label) == (result.id, result.label)]
    text = io.StringIO()
    page = Page(plain=text)
    _summary(page, result, 0)
    for group in groups:
        _finding(page, result, group, again(result))
    for known in lost:
        page.prose(gone(known), lead="Gone: ")

    def outcome(state: State, kind: str, why: str) -> Outcome:
        return Outcome(state, kind, printable(" ".join(f"{kind}: {why}".split())), text.getvalue())

    if result.verdict == "unchecked":
        return outcome(
            "failed" if result.fails(strict=report.strict) else "skipped",
            "unchecked",
            "no case could be judged",
        )
    if result.fails(strict=report.strict):
        news = (one for group in groups for one in group if not one.known)
        worst = max(news, key=lambda one: SEVERITY[one.verdict])
        return outcome("failed", worst.verdict, _cause(worst))
    if lost and report.strict:
        return outcome("failed", "gone", gone(lost[0]))
    if first := next((group[0] for group in groups if group[0].known), None):
        return outcome("known", first.verdict, f"{_cause(first)} (known). {first.reason}")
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


def show(page: Page, report: Report, again: Again) -> None:
    target = " ".join(filter(None, [report.target, report.target_version]))
    page.line((target, "bold"), f", checked by mlcanon {report.mlcanon} with seed {report.seed}")
    page.line()
    rows = _rows(report.results)
    width = min(max(len(title(result)) for result in rows), _WIDEST_TITLE)
    for result in rows:
        _summary(page, result, width)
    groups = [(result, group) for result in report.results for group in grouped(result.findings)]
    for result, group in sorted(groups, key=lambda pair: not pair[1][0].known):  # news comes last
        _finding(page, result, group, again(result))
    page.line()
    for known in report.gone:
        page.prose(gone(known), lead="Gone: ")
    for note in (*report.notes, gaps.left_out(report), gaps.in_all(report)):
        page.prose(note)
    verdicts = Counter(result.verdict for result in report.results)
    findings = Counter(finding.known for result in report.results for finding in result.findings)
    tally = ", ".join(f"{verdicts[name]} {name}" for name in SEVERITY if verdicts[name])
    if findings:
        tally += f". Findings: {findings[False]} new, {findings[True]} known"
    page.line(("OK" if report.passed else "FAILED", _style("pass" * report.passed)), f": {tally}.")
