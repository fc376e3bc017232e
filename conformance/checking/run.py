"""Carries a check out, from its set-up to its report, and updates its baseline."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.checking.jobs import results
from mlcanon.conformance.checking.options import Setup
from mlcanon.conformance.judging.results import Result
from mlcanon.conformance.reporting import baseline_file
from mlcanon.conformance.reporting.baseline import Baseline
from mlcanon.conformance.reporting.report import Report, listed


def _marked(known: Baseline, result: Result) -> Result:
    findings = (known.mark(result.id, result.label, True, one) for one in result.findings)
    return replace(result, findings=tuple(findings))


def _updated(report: Report, old: Baseline, path: Path) -> Report:
    new = old.updated(report)
    baseline_file.write(new, path)
    added, removed = new.known.keys() - old.known.keys(), old.known.keys() - new.known.keys()
    note = f"Wrote {path}. Findings: {len(new.known)} listed, {len(added)} added, "
    note += f"{len(removed)} removed."
    both = new.known.keys() & old.known.keys()
    if kept := sum(new.known[key].intermittent > old.known[key].intermittent for key in both):
        note += f" {kept} that these cases do not meet are kept, as intermittent."
    for result in report.results:
        news = ((one.check, one.input_class) for one in result.findings if not one.known)
        if worse := [pair for pair in news if (result.id, result.label, *pair) in old.known]:
            note += (
                f" Now worse, so reread its reason: {result.id} ({result.label}) {listed(worse)}."
            )
    if not all(map(new.reason, new.known.values())):
        note += " Give each its reason."
    marked = tuple(_marked(new, result) for result in report.results)
    return replace(report, results=marked, gone=(), notes=(*new.notes(report), note))


def carry_out(
    setup: Setup, jobs: int, progress: Callable[[int, int], object] = lambda done, total: None
) -> Report:
    """`progress` is told how many implementations are done, and of how many."""
    if jobs < 1:
        raise UsageError(f"--jobs must be at least 1, not {jobs}")
    with setup.plan.start() as session:
        offers = setup.offers(session.handshake)
        found = results(setup.plan, session, offers, jobs, lambda done: progress(done, len(offers)))
    done = {(result.id, result.label): result for result in found}
    report = setup.report(session.handshake, [done[offer.id, offer.label] for offer in offers])
    return _updated(report, setup.plan.known, setup.updating) if setup.updating else report
