"""The report as JUnit XML: one test case for each implementation, and the causes by rank."""

from collections import Counter
from xml.etree import ElementTree

from mlcanon.conformance.reporting import gaps, phrases, terminal
from mlcanon.conformance.reporting.commands import Again
from mlcanon.conformance.reporting.report import Report
from mlcanon.conformance.reporting.text import printable


def _add(
    parent: ElementTree.Element, tag: str, text: str = "", **attributes: object
) -> ElementTree.Element:
    """ElementTree escapes markup, but would write the characters that XML 1.0 forbids."""
    legal = {name: printable(str(value)) for name, value in attributes.items()}
    element = ElementTree.SubElement(parent, tag, legal)
    element.text = printable(text)
    return element


def xml(report: Report, again: Again, seconds: float) -> bytes:
    """Known findings are skipped tests, which is how pytest writes expected failures."""
    outcomes = [terminal.as_test(report, result, again) for result in report.results]
    states = Counter(outcome.state for outcome in outcomes)
    totals = {"tests": len(outcomes), "failures": states["failed"], "errors": 0}
    counts = {**{name: str(count) for name, count in totals.items()}, "time": f"{seconds:.3f}"}
    root = ElementTree.Element("testsuites", {"name": "mlcanon", **counts})
    # The format's timestamp has no zone.
    own = {
        "skipped": str(states["known"] + states["skipped"]),
        "timestamp": report.date.removesuffix("Z"),
    }
    suite = _add(root, "testsuite", name=report.target, **counts, **own)
    properties = _add(suite, "properties")
    for name in ("mlcanon", "target_version", "seed", "cases", "strict"):
        if (value := getattr(report, name)) is not None:
            _add(properties, "property", name=name, value=value)
    for cause in report.causes:
        _add(properties, "property", name="cause", value=cause.title)
    for result, outcome in zip(report.results, outcomes, strict=True):
        group = f"{report.target}.{result.id.partition('.')[0]}"
        case = _add(suite, "testcase", classname=group, name=phrases.title(result))
        if outcome.state == "failed":
            _add(case, "failure", outcome.text, message=outcome.headline, type=outcome.kind)
            continue
        if outcome.state in ("known", "skipped"):
            _add(case, "skipped", message=outcome.headline)
        _add(case, "system-out", outcome.text)
    if notes := list(
        filter(
            None,
            [
                phrases.strictness(report),
                terminal.ranking(report),
                *report.notes,
                gaps.left_out(report),
            ],
        )
    ):
        _add(suite, "system-out", "\n".join(notes))
    ElementTree.indent(root)
    content: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return content + b"\n"
