"""Carries a check out, from its plan to its report, and updates its baseline."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.base.lookup import matching
from mlcanon.conformance.checking import replay
from mlcanon.conformance.checking.jobs import results
from mlcanon.conformance.checking.leads import examined
from mlcanon.conformance.checking.plan import Plan
from mlcanon.conformance.families.ladders import SMALL_ROWS
from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.judging.grouping import with_causes
from mlcanon.conformance.judging.results import Result, is_relation, offered_as
from mlcanon.conformance.reporting import baseline_file
from mlcanon.conformance.reporting.baseline import Baseline
from mlcanon.conformance.reporting.report import Report, listed
from mlcanon.conformance.transport.protocol import Handshake, Offer


def _keys(offers: Iterable[Offer | Result]) -> set[tuple[str, str]]:
    return {offered_as(one.id, one.label) for one in offers}


def choose(plan: Plan, handshake: Handshake) -> tuple[list[Offer], list[Offer]]:
    """The offers to run, and those that --only leaves out."""
    for offer in handshake.offers:
        if not (plan.relating and is_relation(offer.id)):
            entry_for(offer)  # every slip in the adapter is told before any case is run
    offers, whose = list(handshake.offers), "the target's ids"
    if plan.stored:
        offers, whose = replay.offers(plan.stored, handshake), "the ids with findings"
    ids = matching((offer.id for offer in offers), plan.only, whose)
    chosen = [offer for offer in offers if offer.id in ids]
    if not chosen:
        raise UsageError("the target implements nothing: `mlcanon list` shows the ids to offer")
    if set(chosen).isdisjoint(handshake.offers):
        raise UsageError(
            "the target offers nothing that is to be replayed, such as "
            f"{chosen[0].id} ({chosen[0].label}): give the report's own target"
        )
    return chosen, [offer for offer in offers if offer.id not in ids]


def _require_one_seed(plan: Plan, left_out: Sequence[Offer]) -> None:
    """A baseline has one seed and case count, and findings from others would seem gone."""
    known = plan.known
    kept = {offered_as(*key[:2]) for key in known.known} & _keys(left_out)
    if kept and not known.has_cases(plan.seed, plan.cases):
        cases = f"--cases {known.cases}" if known.cases else "no --cases"
        raise UsageError(
            f"the baseline's findings for {min(kept)[0]} come from --seed {known.seed} and "
            f"{cases}: use the same, or update the whole baseline, without --only"
        )


def report_on(
    plan: Plan, handshake: Handshake, results: Sequence[Result], left_out: Sequence[Offer]
) -> Report:
    known, name, notes = plan.known, handshake.name or plan.target.name, []
    if known.target_version not in (None, handshake.version):
        notes.append(
            f"The baseline is for version {known.target_version} of {name}, and this is "
            f"{handshake.version or 'an unnamed version'}: its findings may differ."
        )
    if idle := sorted({offered_as(*key[:2]) for key in known.known} - _keys(handshake.offers)):
        names = ", ".join(f"{id} ({label})" for id, label in idle)
        notes.append(f"The baseline lists {names}, which the target does not offer.")
    is_small = {one.large for one in handshake.offers if not is_relation(one.id)} == {False}
    if is_small and plan.rows > SMALL_ROWS and not plan.stored:
        notes.append('A program gets large cases once its handshake has "large": true.')
    report = Report(
        mlcanon=version("mlcanon"),
        date=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        target=name,
        target_version=handshake.version,
        seed=plan.seed,
        cases=plan.cases,
        rows=plan.rows,
        strict=plan.strict,
        results=tuple(results),
        left_out=tuple(dict.fromkeys(offer.id for offer in left_out)),
    )
    if plan.stored:  # a few inputs cannot show that a finding has gone from its class
        return replace(report, notes=(*notes, *replay.notes(plan.stored, handshake, results)))
    return replace(report, gone=known.gone(report), notes=(*notes, *known.notes(report)))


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
        note += " Give each cause its reason."
    marked = tuple(with_causes([_marked(new, result) for result in report.results]))
    return replace(report, results=marked, gone=(), notes=(*new.notes(report), note))


def carry_out(
    plan: Plan, jobs: int, progress: Callable[[int, int], object] = lambda done, total: None
) -> Report:
    """`progress` is told how many implementations are done, and of how many."""
    if jobs < 1:
        raise UsageError(f"--jobs must be at least 1, not {jobs}")
    with plan.start() as session:
        offers, left_out = choose(plan, session.handshake)
        if plan.updating:
            _require_one_seed(plan, left_out)
        found = results(plan, session, offers, jobs, progress)
        places = {offered_as(one.id, one.label): place for place, one in enumerate(offers)}
        found.sort(key=lambda result: places[offered_as(result.id, result.label)])
        found = examined(plan, session, found)
    ids = {result.id for result in found}
    idle = ", ".join(id for id in dict(iter(places)) if is_relation(id) and id not in ids)
    if not found:
        raise UsageError(f"nothing was checked, since this does not apply to the target: {idle}")
    report = report_on(plan, session.handshake, found, left_out)
    if idle and plan.relating and not plan.relating.is_package:
        report = replace(report, notes=(*report.notes, f"Does not apply: {idle}."))
    return _updated(report, plan.known, plan.updating) if plan.updating else report
