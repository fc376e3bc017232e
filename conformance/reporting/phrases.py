"""A report's data in the words that the terminal, the page and JUnit share."""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np

from mlcanon.conformance.cases.classes import FINDING_CLASSES
from mlcanon.conformance.judging.onset import SLOPES
from mlcanon.conformance.judging.results import SEVERITY, Finding, Json, Result, title_of
from mlcanon.conformance.reporting import gaps
from mlcanon.conformance.reporting.causes import Cause
from mlcanon.conformance.reporting.report import Known, Report
from mlcanon.conformance.transport.protocol import to_json

_MOST_NAMES = 3


def literal(value: Json, less: float = 0) -> str:
    """Exact, and ready to paste into a test in most languages."""
    shown = to_json(np.asarray(value, float) - less) if less else value
    return json.dumps(shown, ensure_ascii=False)


def title(result: Result) -> str:
    return title_of(result.id, result.label)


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


def gone(known: Known) -> str:
    return (
        f"{known.id} ({known.label}) no longer fails {known.check} on {known.input_class}. "
        "--update-baseline removes it."
    )


def failing(finding: Finding) -> str:
    return f"{finding.check}, on inputs with {FINDING_CLASSES[finding.input_class].text}"


def compared(finding: Finding) -> str:
    """What `got` and `expected` are values of. Empty where that goes without saying."""
    if (
        finding.expected is None
        or isinstance(finding.got, Mapping)
        or finding.outputs == ("value",)
    ):
        return ""
    return finding.compared or f"what {finding.check} compares, from {few(finding.outputs)}"


def new_verdict(result: Result) -> str:
    """The worst of its new findings, if it has any."""
    new = [one.verdict for one in result.findings if not one.known]
    return max(new, key=SEVERITY.__getitem__) if new else ""


def few(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names) if more < 2 else f"{', '.join(names[:_MOST_NAMES])} and {more} more"


def _ten(power: int) -> str:
    return f"{10.0**power:,.{max(0, -power)}f}" if -4 <= power <= 6 else f"1e{power}"


def _trigger(cause: Cause) -> str:
    if cause.onset:
        power = round(math.log10(cause.onset))
        return "from " + SLOPES[cause.input_class].text.format(_ten(power), small=_ten(-power))
    reach = cause._members[0].result.reached.get(cause.input_class)
    least = f", from {cause.size:,} {reach.counts}" if cause.size and reach else ""
    return f"on inputs with {FINDING_CLASSES[cause.input_class].text}{least}"


def _extent(error: float) -> str:
    if error == math.inf:
        return "not finite"
    if error >= 10:
        return f"off by up to {error:.2g} times its size"
    return (
        f"off by up to {100 * float(f'{error:.2g}'):g}%"
        if error >= 1e-4
        else f"off by up to {error:.1g} of its size"
    )


def facts(cause: Cause) -> str:
    """From what input on, how far off, and whether the library warns, as a sentence."""
    lead = cause._members[0].finding
    parts = [_trigger(cause)]
    if cause.error:
        what = lead.compared.partition("[")[0] or lead.check
        parts.append(f"{'the result' if what == 'value' else what} {_extent(cause.error)}")
    if cause.warned is not None and lead.verdict != "error":
        parts.append("it warns" if cause.warned else "no warning")
    text = "; ".join(parts)
    return f"{text[0].upper()}{text[1:]}."


def standing(report: Report) -> tuple[str, str]:
    """A word for the run, which is "OK" only if nothing is wrong, and its counts of causes."""
    known = sum(one.known for one in report.causes)
    new = len(report.causes) - known
    parts = [gaps.counted(new, "new cause")] if new else ["no new cause"] * bool(known)
    parts += [f"{gaps.counted(known, 'known cause')} still there"] * bool(known)
    parts += [f"{gaps.counted(len(report.gone), 'known finding')} gone"] * bool(report.gone)
    word = "Known faults" if known else "Imprecise" if new else "OK"
    return word if report.passed else "Failed", ", ".join(parts)


def strictness(report: Report) -> str:
    """Where --strict decides the exit code, and the causes do not show why."""
    if report.strict and report.gone:
        return (
            f"--strict fails this run for {gaps.counted(len(report.gone), 'known finding')} that "
            "the target no longer shows. --update-baseline mends that."
        )
    is_spared = report.passed and not all(one.known for one in report.causes)
    return "Imprecise answers fail only with --strict." * is_spared


def tally(report: Report) -> str:
    verdicts = Counter(result.verdict for result in report.results)
    return ", ".join(f"{verdicts[name]} {name}" for name in SEVERITY if verdicts[name])
