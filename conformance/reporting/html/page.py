"""Writes the page. All text passes through one filter, and the browser is told to load nothing."""

import base64
import hashlib
from collections import Counter, defaultdict
from pathlib import Path

from markupsafe import Markup, escape

from mlcanon.conformance.cases.classes import FINDING_CLASSES
from mlcanon.conformance.judging.results import SEVERITY, is_relation
from mlcanon.conformance.reporting import commands, gaps, phrases
from mlcanon.conformance.reporting.causes import Member
from mlcanon.conformance.reporting.html import plot, values
from mlcanon.conformance.reporting.html.sections import groups, sections
from mlcanon.conformance.reporting.report import Report
from mlcanon.conformance.reporting.text import printable
from mlcanon.conformance.web import font, pages

_TEMPLATES = Path(__file__).with_name("templates")
_LONGEST_NAME = 120
_MEANINGS = {
    "pass": "every judged case is within the allowance",
    "imprecise": "beyond the allowance, but close; fails only with --strict",
    "convention": "follows a named convention that is not declared",
    "unstable": "right on ordinary inputs; wrong, not finite or a slip (IndexError) on hard ones",
    "wrong": "wrong on an ordinary input",
    "error": "an exception, a malformed answer, a crash or a hang",
    "unchecked": "no case could be judged",
}
_OF_RELATIONS = _MEANINGS | {
    "pass": "the two calls agree on every judged case, as far as rounding, chance and ties allow",
    "imprecise": "the two calls differ slightly, or by an early stop; fails only with --strict",
    "unstable": "the two calls differ on a hard input",
    "wrong": "the two calls differ on an ordinary input",
    "error": "a crash or a hang",
    "unchecked": "no case could be judged; fails only with --strict",
}


def _legend(report: Report) -> dict[str, str]:
    """What each verdict that was given means, for the kinds of entry that got it."""
    given = {(one.verdict, is_relation(one.id)) for one in report.results}
    legend = {}
    for verdict in SEVERITY:
        kinds = ((False, _MEANINGS), (True, _OF_RELATIONS))
        if texts := dict.fromkeys(own[verdict] for kind, own in kinds if (verdict, kind) in given):
            legend[str(verdict)] = ". For a relation: ".join(texts)
    return legend


def _finalize(value: object) -> object:
    return values.visible(value) if type(value) is str else value


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _policy(style: str, script: str) -> str:
    """Should any text ever get out as markup, it could still run and fetch nothing."""
    return (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "font-src data:; img-src data:; base-uri 'none'; form-action 'none'"
    )


def page(report: Report, again: commands.Again) -> str:
    every = list(sections(report))
    grouped, parts = groups(every), defaultdict(list)
    listed = {one.anchor for group in grouped for one in group.listed}
    for section in sorted(every, key=lambda one: -SEVERITY[one.result.verdict]):
        parts[section.part].append(section)
    given = {one.verdict for one in report.gone}.union(*(one.verdicts for one in every))
    has_maths = any(
        (check.demand.form, check.demand.claim) != (None, None)
        for one in every
        for check in one.checks
    )
    style = pages.stylesheet(font.data_url() if has_maths else None)
    style += Markup((_TEMPLATES / "report.css").read_text(encoding="utf-8"))
    script = pages.theme_script() + Markup((_TEMPLATES / "filter.js").read_text(encoding="utf-8"))
    environment = pages.environment(_TEMPLATES)
    environment.finalize = _finalize
    environment.filters["name"] = lambda text: values.visible(text, _LONGEST_NAME)
    environment.filters["uncut"] = lambda text: escape(printable(text))
    environment.globals.update(
        again=again,
        classes=FINDING_CLASSES,
        counted=gaps.counted,
        gaps=gaps,
        plots=plot,
        phrases=phrases,
        commands=commands,
        Member=Member,
        is_relation=is_relation,
        values=values,
    )
    return environment.get_template("report.html").render(
        report=report,
        groups=grouped,
        listed=listed,
        kinds={one.entry.kind for one in every},
        parts=parts,
        meanings=_legend(report),
        verdicts=Counter(result.verdict for result in report.results),
        sections=every,
        given=[name for name in SEVERITY if name in given],
        places={cause.cause: place for place, cause in enumerate(report.causes, start=1)},
        has_scripts=any(cause.script for cause in report.causes),
        style=style,
        script=script,
        policy=_policy(style, script),
        font_notice=font.notice() if has_maths else "",
    )
