"""The terminal report."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from mlcanon.conformance.cases.classes import CLASSES
from mlcanon.conformance.cli.text import Page
from mlcanon.conformance.report import SEVERITY, Finding, Json, Report, Result, grouped

_STYLES = {"pass": "green", "imprecise": "yellow", "convention": "yellow", "unchecked": "magenta"}
_LONGEST_ANSWER = 600


def _style(verdict: str) -> str:
    return "bold " + _STYLES.get(verdict, "red")


def literal(value: Json, less: float = 0) -> str:
    """Exact, and ready to paste into a test in most languages."""
    if isinstance(value, str):
        return f'"{value}"'
    if isinstance(value, Mapping):
        return "{" + ", ".join(f'"{key}": {literal(item)}' for key, item in value.items()) + "}"
    if isinstance(value, Sequence):
        return "[" + ", ".join(literal(item, less) for item in value) + "]"
    return repr(value - less if isinstance(value, float) else value)


def _name(result: Result) -> str:
    return result.id if result.label == "default" else f"{result.id} ({result.label})"


def _summary(page: Page, result: Result, width: int) -> None:
    counts = {"judged": result.judged, "declined": result.declined, "refused": result.refused}
    counts["undecided"] = result.cases - sum(counts.values())
    counts["not run"] = result.not_run
    parts = [f"{count} {name}" for name, count in counts.items() if count or name == "judged"]
    parts += [f'as "{name}"' for name in result.conventions]
    parts += [result.dtype] if result.dtype != "float64" else []
    parts += [f"tolerance {result.tolerance:g}"] if result.tolerance else []
    known = result.findings and all(finding.known for finding in result.findings)
    page.line(
        (f"{result.verdict:<10}  ", _style(result.verdict)),
        f"{_name(result):<{width}}  ",
        ("known; " if known else "", "cyan"),
        (", ".join(parts), "dim"),
    )
    for noun, names in (("outputs", result.unjudged_outputs), ("inputs", result.unjudged_classes)):
        if names:
            page.prose(", ".join(names), " " * 12, f"{noun} not judged: ", "dim")


def _finding(page: Page, result: Result, group: list[Finding], again: str) -> None:
    first = group[0]
    page.line()
    page.line(
        (first.verdict, _style(first.verdict)),
        (f"  {_name(result)}", "bold"),
        f"  {first.check}, on inputs with {CLASSES[first.input_class].text}",
        ("  (known)" if first.known else "", "cyan"),
    )
    rows = []
    for name, value in first.input.items():
        shift = first.offsets.get(name, 0)
        rows.append((name, (f"{shift:.0f} + " if shift else "") + literal(value, shift)))
    for name, value in (("got", first.got), ("expected", first.expected)):
        if value is not None:
            text = literal(value)
            rows.append(
                (name, text if len(text) <= _LONGEST_ANSWER else text[:_LONGEST_ANSWER] + "…")
            )
    width = max(8, *(len(name) for name, _ in rows))
    for name, text in rows:
        page.line((f"  {name:<{width}}  ", "dim"), text)
    page.prose(first.diagnosis, "  ")
    if first.reason:
        page.prose(first.reason, "  ", "Known: ", "cyan")
    checks = dict.fromkeys(one.check for one in group)
    classes = dict.fromkeys(one.input_class for one in group)
    for lead, (_, *others) in (("Also fails: ", checks), ("Also on: ", classes)):
        page.prose(", ".join(others), "  ", lead, "dim")
    if not first.known:
        page.line(("  Again: ", "dim"), again)


def show(page: Page, report: Report, again: Callable[[str], str]) -> None:
    """`again` gives the command that runs one id once more."""
    target = " ".join(filter(None, [report.target, report.target_version]))
    page.line((target, "bold"), f", checked by mlcanon {report.mlcanon} with seed {report.seed}")
    page.line()
    width = max(len(_name(result)) for result in report.results)
    for result in report.results:
        _summary(page, result, width)
    groups = [(result, group) for result in report.results for group in grouped(result.findings)]
    for result, group in sorted(groups, key=lambda pair: not pair[1][0].known):  # news comes last
        _finding(page, result, group, again(result.id))
    page.line()
    for known in report.gone:
        page.prose(
            f"{known.id} ({known.label}) no longer fails {known.check} on {known.input_class}. "
            "--update-baseline removes it.",
            lead="Gone: ",
        )
    for note in report.notes:
        page.prose(note)
    verdicts = Counter(result.verdict for result in report.results)
    findings = Counter(finding.known for result in report.results for finding in result.findings)
    tally = ", ".join(f"{verdicts[name]} {name}" for name in SEVERITY if verdicts[name])
    if findings:
        tally += f". Findings: {findings[False]} new, {findings[True]} known"
    page.line(("OK" if report.passed else "FAILED", _style("pass" * report.passed)), f": {tally}.")
