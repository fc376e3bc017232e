"""Asks a target again about the inputs that a report's findings hold."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from mlcanon.conformance import families
from mlcanon.conformance.cases.classes import FINDING_CLASSES
from mlcanon.conformance.judging.ask import Asker, ask_and_check
from mlcanon.conformance.judging.checks import Checked, check_again, finite_outputs
from mlcanon.conformance.judging.declared import entry_for, taken
from mlcanon.conformance.judging.diagnosis import Diagnosis, candidates, diagnose, diagnosed
from mlcanon.conformance.judging.ratios import with_ratios
from mlcanon.conformance.judging.results import Finding, Result, Tested, is_relation, offered_as
from mlcanon.conformance.judging.verdict import Fault, finding_of, result_of
from mlcanon.conformance.reporting.report import listed
from mlcanon.conformance.reporting.report_file import Outdated, Stored, StoredFinding, StoredResult
from mlcanon.conformance.transport.protocol import Handshake, Offer, Reply
from mlcanon.spec.language.values import Values


def obstacle(offer: Offer, stored: StoredResult) -> str | None:
    """Why the stored inputs cannot tell, so that all of the entry's cases must be run."""
    entry = entry_for(offer)
    if (stored.dtype, offer.dtype) == ("float64", "float32"):
        return "its stored inputs are float64, and it now takes float32"
    tallied = {one.name for one in families.checks(entry, offer.conventions) if one.mostly}
    for finding in stored.findings:
        if finding.check in tallied:
            return f"{finding.check} is tallied over many cases"
        if (form := FINDING_CLASSES[finding.input_class].form) and form not in offer.forms:
            return f"it no longer takes the form {form}"
        sent = {*finding.input, *(finding.recipe.optional if finding.recipe else ())}
        if finding.recipe:
            if not offer.large:
                return "it no longer takes large cases"
            try:
                stored.case(finding)
            except Outdated as error:
                return str(error)
        for one in entry.inputs:
            if one.name in taken(entry, offer) or not one.default or one.name not in sent:
                continue
            if not one.domain.words or finding.input[one.name] != one.default({}):
                return f"it no longer takes {one.name}"
    return None


def _is_made(offer: Offer, check: str, checked: Checked) -> bool:
    entry = entry_for(offer)
    answer = finite_outputs(entry, checked.case, checked.answer)
    conditions = families.checks(entry, offer.conventions)
    return any(one.name == check and one.applies(answer) for one in conditions)


def _convention_kept(offer: Offer, old: StoredFinding, checked: Checked) -> dict[str, Diagnosis]:
    """So few cases cannot establish a convention. They can show that the run's one still fits."""
    if old.verdict != "convention":
        return {}
    conventions = (match for match in candidates(offer) if match.is_convention)
    for match in sorted(conventions, key=lambda one: not set(old.variants) <= set(one.variants)):
        if not check_again(offer, checked, match.variants, only=old.check).fails(old.check):
            return {old.check: Diagnosis(match)}
    return {}


def _finding_again(
    offer: Offer,
    checked: Sequence[Checked],
    diagnoses: Mapping[str, Diagnosis],
    old: StoredFinding,
    now: Checked,
    check: str,
) -> Finding:
    """A check that fails `now`, on the input of the old finding."""
    kept = _convention_kept(offer, old, now) if check == old.check else {}
    failure = diagnosed(offer, now, check, kept or diagnoses)
    hint = "" if kept or failure.verdict == "error" else now.case.input_class.hint
    found = finding_of(offer, checked, Fault(failure, failure, size=old.size), hint=hint)
    # Shrinking can inflate a relative error, which would then seem to have grown.
    before = old.error if check == old.check else None
    return replace(found, error=min(float(before), found.error) if before and found.error else None)


def replay(
    offer: Offer,
    send: Callable[[Values], Reply],
    stored: StoredResult,
    mark: Callable[[Finding], Finding] = lambda finding: finding,
    *,
    measuring: bool = False,
) -> Result:
    """As `run`, with the stored inputs for cases, and no shrinking."""
    checked = ask_and_check(offer, Asker(send), list(map(stored.case, stored.findings)))
    pairs = list(zip(stored.findings, checked, strict=False))
    again = partial(_finding_again, offer, checked, diagnose(offer, checked))
    remaining, instead = {}, {}
    for old, now in pairs:
        if old.check in now.failures:
            remaining[old.check, old.input_class] = again(old, now, old.check)
            continue
        # A fix may trade one fault for another. While the first remains, the others are left out:
        # shrinking can reach inputs that trip checks which the run itself never did.
        for check in now.failures:
            instead[check, old.input_class] = again(old, now, check)
    found = [*remaining.values(), *(instead[key] for key in instead if key not in remaining)]
    result = result_of(offer, checked, list(map(mark, found)), len(stored.findings) - len(checked))

    whole = [(old, now) for old, now in pairs if now.answer.keys() >= set(old.outputs)]
    # To refuse a hard input earns no credit in a run. It does end a finding.
    ended = [old for old, now in pairs if now.is_refused]
    ended += [old for old, now in whole if old.check in now.held]
    held = frozenset((old.check, old.input_class) for old in ended)
    result = replace(result, _tested=Tested(held))
    if not found:
        # A shrunk input may be too small to confirm a right answer, which is no reason to fail.
        is_made = ended or any(_is_made(offer, old.check, now) for old, now in whole)
        result = replace(result, verdict="pass" if is_made else "unchecked")
    return with_ratios(offer, checked, result) if measuring else result


def offers(stored: Stored, handshake: Handshake) -> list[Offer]:
    """In the report's order, with a stand-in for each that the target no longer makes."""
    made = {offered_as(offer.id, offer.label): offer for offer in handshake.offers}
    found = (
        made.get(offered_as(*key), Offer(*key, dtype=one.dtype)) for key, one in stored.items()
    )
    return [one for one in dict.fromkeys(found) if one in made.values() or not is_relation(one.id)]


def notes(stored: Stored, handshake: Handshake, results: Sequence[Result]) -> list[str]:
    made = {offered_as(offer.id, offer.label): offer for offer in handshake.offers}
    lines, fixed, total = [], 0, 0
    for result in results:
        key, name = (result.id, result.label), f"{result.id} ({result.label})"
        old = dict.fromkeys((one.check, one.input_class) for one in stored[key].findings)
        total += len(old)
        if offered_as(*key) not in made:
            lines.append(f"The target no longer offers {name}. --only can leave it out.")
        elif not is_relation(result.id) and (why := obstacle(made[key], stored[key])):
            lines.append(f"{name} was run in full, because {why}.")
        now = {(one.check, one.input_class) for one in result.findings}
        absent = [key for key in old if key not in now]
        if ended := [key for key in absent if key in result._tested.held]:
            lines.append(f"{name} no longer fails {listed(ended)}.")
            fixed += len(ended)
        if untested := [key for key in absent if key not in ended]:
            lines.append(f"Stored, and not tested in this run: {name} {listed(untested)}.")
    return [*lines, f"Replay: {fixed} of {total} stored findings no longer show."]
